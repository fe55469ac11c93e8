"""The kind of network that every learned segmenter is: word vectors, residual dilated convolutions, scores.

Weights and activations are whole numbers, small enough for float32 to add them without rounding. So the scores are
the same in any batch and with any BLAS.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

import numpy as np

from clausewise.text.segmenter.tokens import SHAPES, SIDES, Tokens

MAX_ACTIVATION = 191
_LIMITS = np.float32(0), np.float32(MAX_ACTIVATION)
_BLOCK = 384  # So many words are scored at once, which keeps the work in the processor's cache.
_LOADING = threading.Lock()

Weights = Mapping[str, np.ndarray]
Reader = TypeVar("Reader")


def contexts(tokens: Tokens) -> np.ndarray:
    """For each word, the row of the vector for its gap and shape."""
    return ((tokens.marks * SIDES + tokens.brackets) * SIDES + tokens.quotes) * SHAPES + tokens.shapes


class Network:
    """Trained weights, as `scripts/segmenter` stores them."""

    def __init__(self, weights: Weights, dilations: Sequence[int]) -> None:
        self.words = weights["words"]
        self.contexts, self.kernels, self.scales, self.biases, self.head, self.head_scale, self.head_bias = (
            weights[name].astype(np.float32)
            for name in ("contexts", "kernels", "scales", "biases", "head", "head_scale", "head_bias")
        )
        self._reach = sum(dilations)  # Each word sees so far to either side.
        # (layers, words, 3): the places that a layer reads. Those beyond either end of a block index `_no_text`.
        self._windows = np.arange(_BLOCK + 2 * self._reach)[:, None] + np.outer(dilations, (-1, 0, 1))[:, None]
        self._no_text = np.full(max(dilations), -1)

    def logits(self, rows: np.ndarray, tokens: Tokens) -> np.ndarray:
        """(words, scores). Each word has one row of the word vectors, or several whose vectors stand side by side."""
        context_rows, sizes = contexts(tokens), np.diff(tokens.firsts)
        owners = np.arange(len(sizes)).repeat(sizes)
        logits = np.empty((len(rows), len(self.head_bias)), np.float32)
        for first in range(0, len(rows), _BLOCK):
            seen = slice(max(0, first - self._reach), first + _BLOCK + self._reach)
            block = self._block(rows[seen], context_rows[seen], owners[seen])
            logits[first : first + _BLOCK] = block[first - seen.start :][:_BLOCK]
        return logits

    def _block(self, rows: np.ndarray, context_rows: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """`owners` numbers each word's text."""
        count = len(rows)
        padded = np.zeros((count + 1, self.contexts.shape[1]), np.float32)  # The last row stands beyond a text's ends.
        state = padded[:-1]
        state += self.contexts[context_rows]
        vectors = self.words[rows].reshape(count, -1)
        state[:, : vectors.shape[1]] += vectors
        windows = self._windows[:, :count]
        is_inside = np.concatenate([owners, self._no_text])[windows] == owners[:, None]
        for window, kernel, scale, bias in zip(
            np.where(is_inside, windows, count), self.kernels, self.scales, self.biases, strict=True
        ):
            change = padded.take(window, axis=0).reshape(count, len(kernel)) @ kernel
            change *= scale
            change += bias
            state += np.rint(change.clip(*_LIMITS, out=change), out=change)
        return state @ self.head * self.head_scale + self.head_bias


def shipped(reader: Callable[[Weights], Reader], name: str) -> Reader:
    """What `reader` makes of a file of weights in the package, which the first call reads."""
    with _LOADING:
        found: Reader = _read(reader, name)
    return found


@cache
def _read(reader: Callable[[Weights], Any], name: str) -> Any:
    with (files(__package__) / f"{name}.npz").open("rb") as file:
        return reader(dict(np.load(file, allow_pickle=False)))
