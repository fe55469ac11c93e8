"""What turns texts into vectors R(x), whatever engine computes them."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.core.progress import Advance, ignore
from clausewise.model.batching import TOKEN_BUDGET, by_length
from clausewise.model.tokens import ChunkTokenizer, Tokens

TEXTS_AT_ONCE = 8192


class Encoder(ABC):
    """Keeps no state between calls, and may be called from several threads. An engine supplies `run`."""

    title: str
    """The name to use in messages."""
    tokenizer: ChunkTokenizer
    width: int
    abilities: frozenset[str] = frozenset()
    """What it offers beyond R, for the explainers that ask: "gradients" and "max_pool"."""
    bfloat16: bool = False
    token_budget: int = TOKEN_BUDGET
    """The most tokens in one batch."""

    @property
    def settled(self) -> bool:
        """Whether its answers no longer depend on the texts that it reads, so that copies of it answer alike."""
        return True

    @abstractmethod
    def run(self, chunks: Sequence[Tokens]) -> Floats:
        """The vectors of one batch of chunks, shape (chunks, width)."""

    def attention(self, chunks: Sequence[Tokens]) -> list[Floats]:
        """Each layer's self-attention for one batch, shape (chunks, length, length); none if there is none to see."""
        return []

    def with_bfloat16(self, bfloat16: bool) -> "Encoder":
        """This encoder multiplying in bfloat16 or in fp32. The engine and an export keep their own precision."""
        return self

    def in_torch(self) -> Any:
        """The same as a `TorchEncoder`, which can train and be exported; None for an export."""
        return None

    def on_cpu_engine(self) -> "Encoder | None":
        """The same on the engine, wherever this one runs; None if the engine cannot run it."""
        return None

    def at_full_depth(self) -> "Encoder":
        """This encoder without early exits, whose vectors are fit to decide by but not to compare."""
        return self

    def for_head(self, weight: Floats) -> "Encoder":
        """This encoder, free to give 0 for the parts of R that a head with these weights does not read."""
        return self

    def rounded(self) -> "Encoder":
        """This encoder with rounded products, where that is faster. Nothing has checked what the rounding costs."""
        return self

    def represent(self, texts: Sequence[str], advance: Advance = ignore) -> Floats:
        """R(x) of each text, shape (texts, width). `advance` is called with numbers of texts done."""
        vectors = np.empty((len(texts), self.width), dtype=np.float32)
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            rows = slice(start, start + TEXTS_AT_ONCE)
            vectors[rows] = self.represent_tokens(self.tokenizer.tokenize(texts[rows]), advance)
        return vectors

    def represent_tokens(self, tokens: Sequence[Tokens], advance: Advance = ignore) -> Floats:
        """R(x) of tokenised texts: the mean of each text's chunks, weighted by their lengths."""
        cut = [self.tokenizer.chunks(ids) for ids in tokens]
        chunks = [chunk for text in cut for chunk in text]
        vectors = self.represent_chunks(chunks, lambda share: advance(share * len(tokens)))
        if len(chunks) == len(tokens):
            return vectors
        lengths = np.array([self.tokenizer.length(chunk) for chunk in chunks], dtype=np.float32)[:, None]
        starts = np.cumsum([0, *map(len, cut[:-1])])
        return np.add.reduceat(vectors * lengths, starts) / np.add.reduceat(lengths, starts)

    def represent_chunks(self, chunks: Sequence[Tokens], advance: Advance = ignore) -> Floats:
        """The vector of each chunk, in order; equal chunks are encoded once. `advance` gets shares that sum to 1."""
        places: dict[bytes, int] = {}
        index = [places.setdefault(chunk.tobytes(), len(places)) for chunk in chunks]
        return self.run_in_batches([np.frombuffer(key, dtype=np.int32) for key in places], advance)[index]

    def run_in_batches(self, chunks: Sequence[Tokens], advance: Advance) -> Floats:
        """`run` over any number of chunks."""
        lengths = [self.tokenizer.length(chunk) for chunk in chunks]
        total, vectors = sum(lengths), np.zeros((len(chunks), self.width), dtype=np.float32)
        batches = list(by_length(lengths, self.token_budget))
        with closing(self.run_each([[chunks[place] for place in batch] for batch in batches])) as results:
            for batch, found in zip(batches, results, strict=True):
                vectors[batch] = found
                advance(sum(lengths[place] for place in batch) / total)
        return vectors

    def run_each(self, batches: Sequence[Sequence[Tokens]]) -> Generator[Floats, None, None]:
        """`run` on each batch, in order."""
        yield from map(self.run, batches)
