"""What every encoder on ONNX Runtime shares: its sessions, and how its batches share the cores."""

import copy
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from clausewise.core.arrays import Floats
from clausewise.model.encoder import Encoder
from clausewise.model.engine import runtime
from clausewise.model.tokens import Tokens

BLOCK_TOKENS = 512
"""For each thread: enough to pay for fetching a layer's weights, and few enough for its values to stay in the cache."""


class RuntimeEncoder(Encoder):
    """A subclass keeps its sessions in `_kept`, under keys that include `threads`."""

    threads: int | None = None
    """Of one batch. None is as many as pay."""

    def __init__(self) -> None:
        self._kept = runtime.PerProcess()

    @property
    def bounded(self) -> bool:
        """Whether a batch needs little memory, however long its texts are."""
        return self.tokenizer.window is not None

    def run_each(self, batches: Sequence[Sequence[Tokens]]) -> Generator[Floats, None, None]:
        """Where there are batches enough, each core takes whole ones, which is faster than sharing every product."""
        if not 1 < (cores := runtime.cores()) <= len(batches) / 2:
            yield from map(self.run, batches)
            return
        single = copy.copy(self)
        single.threads = 1
        yield from self._pool(cores).map(single.run, batches)

    def _pool(self, threads: int) -> ThreadPoolExecutor:
        """The threads are kept, since each new one would hold on to another of glibc's heaps."""
        return self._kept.get(("pool", threads), partial(ThreadPoolExecutor, threads))
