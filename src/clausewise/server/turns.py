"""Threads take turns at the model, one batch at a time, so that costly work gives way to cheap work.

Side by side they would fight for the cores and the interpreter, and each would be slow.
"""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from clausewise.core.arrays import Floats
from clausewise.model.encoder import Encoder
from clausewise.model.tokens import Tokens


class Turns:
    """Start-time fair queueing: the next turn goes to the waiting thread that has been charged least for its time."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._charged: dict[int, float] = {}
        self._waiting: list[int] = []
        self._holder: int | None = None
        self._started = self._price = 0.0
        self._clock = 0.0
        """The charge at which the latest turn began. A thread that was idle starts from here, with nothing saved up."""

    def take(self, price: float) -> None:
        """End this thread's turn, if it has one, and wait for its next. `price` is the charge for a second of it."""
        me = threading.get_ident()
        with self._changed:
            self.leave()
            self._charged[me] = max(self._charged.get(me, 0.0), self._clock)
            self._waiting.append(me)
            self._changed.wait_for(
                lambda: self._holder is None and min(self._waiting, key=self._charged.__getitem__) == me
            )
            self._waiting.remove(me)
            self._holder, self._clock, self._started, self._price = me, self._charged[me], time.perf_counter(), price

    def leave(self) -> None:
        """End this thread's turn, if it has one."""
        with self._changed:
            if self._holder == threading.get_ident():
                self._charged[self._holder] += (time.perf_counter() - self._started) * self._price
                self._holder = None
                self._changed.notify_all()


class PausingEncoder(Encoder):
    """Another encoder, which calls `pause` with each batch before it reads it."""

    def __init__(self, inner: Encoder, token_budget: int, pause: Callable[[Sequence[Tokens]], None]) -> None:
        self._inner: Any = inner
        self.token_budget = token_budget
        self.abilities = inner.abilities
        self.pause = pause

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def at_full_depth(self) -> Encoder:
        return self._around(self._inner.at_full_depth())

    def rounded(self) -> Encoder:
        return self._around(self._inner.rounded())

    def _around(self, inner: Encoder) -> Encoder:
        return self if inner is self._inner else PausingEncoder(inner, self.token_budget, self.pause)

    def run(self, chunks: Sequence[Tokens]) -> Floats:
        self.pause(chunks)
        return self._inner.run(chunks)

    def attention(self, chunks: Sequence[Tokens]) -> list[Floats]:
        self.pause(chunks)
        return self._inner.attention(chunks)

    def pad(self, chunks: Sequence[Tokens]) -> Any:
        """Methods that need gradients run the backbone themselves, on what they get here."""
        self.pause(chunks)
        return self._inner.pad(chunks)
