"""The one idea: a text becomes a vector R(x), and a linear head W turns that into probabilities.

Whatever needs only R and W (prediction, clause attention, DSA, occlusion) is written against `Model`, in NumPy.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from clausewise.models.batching import by_length
from clausewise.models.tokens import PieceTokenizer, Tokens
from clausewise.reporter import Advance, ignore

Floats = NDArray[np.floating]
Item = TypeVar("Item")

_TEXTS_AT_ONCE = 8192


class Workers:
    """Who runs a model's batches: this process alone, except while several train it together."""

    def share(self, items: list[Item]) -> list[Item]:
        """This process's part of a list that every process has."""
        return items

    def total(self, values: Floats) -> Floats:
        """The sum over the processes."""
        return values


class Model(ABC):
    """Runs in evaluation mode, keeps no state between calls, and may be called from several threads."""

    title: str
    """The name to use in messages."""
    tokenizer: PieceTokenizer
    temperature: float = 1.0
    workers: Workers = Workers()
    in_bfloat16: bool = False
    """Whether to multiply in bfloat16. An exported graph keeps the precision that it was written in."""

    @property
    @abstractmethod
    def weights(self) -> Floats:
        """W, shape (classes, width)."""

    @property
    @abstractmethod
    def bias(self) -> Floats:
        """Shape (classes,)."""

    @abstractmethod
    def run(self, pieces: Sequence[Tokens]) -> Floats:
        """The vectors of one batch of pieces, shape (pieces, width)."""

    def attention(self, pieces: Sequence[Tokens]) -> list[Floats]:
        """Each layer's self-attention for one batch, shape (pieces, length, length); none if there is none to see."""
        return []

    def represent(self, texts: Sequence[str], advance: Advance = ignore) -> Floats:
        """R(x) of each text, shape (texts, width). `advance` is called with numbers of texts done."""
        vectors = np.empty((len(texts), self.weights.shape[1]), dtype=np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            chunk = slice(start, start + _TEXTS_AT_ONCE)
            vectors[chunk] = self.represent_tokens(self.tokenizer.encode(texts[chunk]), advance)
        return vectors

    def represent_tokens(self, tokens: Sequence[Tokens], advance: Advance = ignore) -> Floats:
        """R(x) of tokenised texts: the mean of each text's pieces, weighted by their lengths."""
        cut = [self.tokenizer.pieces(ids) for ids in tokens]
        pieces = [piece for text in cut for piece in text]
        vectors = self.represent_pieces(pieces, lambda share: advance(share * len(tokens)))
        if len(pieces) == len(tokens):
            return vectors
        weights = np.array([self.tokenizer.weight(piece) for piece in pieces], dtype=np.float32)[:, None]
        starts = np.cumsum([0, *map(len, cut[:-1])])
        return np.add.reduceat(vectors * weights, starts) / np.add.reduceat(weights, starts)

    def represent_pieces(self, pieces: Sequence[Tokens], advance: Advance = ignore) -> Floats:
        """The vector of each piece, in order; equal pieces are encoded once. `advance` gets shares that sum to 1."""
        places: dict[bytes, int] = {}
        index = [places.setdefault(piece.tobytes(), len(places)) for piece in pieces]
        distinct = [np.frombuffer(key, dtype=np.int32) for key in places]
        mine = self.workers.share(list(range(len(distinct))))
        lengths = [self.tokenizer.weight(distinct[item]) for item in mine]
        total = sum(lengths)
        vectors = np.zeros((len(distinct), self.weights.shape[1]), dtype=np.float32)
        for batch in by_length(lengths):
            items = [mine[place] for place in batch]
            vectors[items] = self.run([distinct[item] for item in items])
            advance(sum(lengths[place] for place in batch) / total)
        return self.workers.total(vectors)[index]

    def logits(self, vectors: Floats) -> Floats:
        """`(W·R + b) / T`, shape (..., classes)."""
        # einsum stays off BLAS, whose idle threads would spin against torch's.
        return (np.einsum("...d,cd->...c", vectors, self.weights).astype(np.float64) + self.bias) / self.temperature

    def probabilities(self, vectors: Floats) -> Floats:
        """Shape (..., classes)."""
        return softmax(self.logits(vectors))


def softmax(scores: Floats) -> Floats:
    """Over the last axis."""
    exponents = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return exponents / exponents.sum(axis=-1, keepdims=True)
