"""The network: word vectors, then residual dilated convolutions, and two scores for each word.

Weights and activations are whole numbers, small enough for float32 to add them without rounding. So the scores are
the same in any batch and with any BLAS.
"""

import threading
from functools import cache
from importlib.resources import files
from itertools import repeat
from typing import NamedTuple

import numpy as np

from clausewise.text.segmenter.tokens import SHAPES, SIDES, Tokens

DILATIONS = (1, 1, 2, 4, 7, 1)
MAX_ACTIVATION = 191
_LIMITS = np.float32(0), np.float32(MAX_ACTIVATION)
# So many words are scored at once, which keeps the work in the processor's cache. Each sees so far to either side.
_BLOCK, _REACH = 384, sum(DILATIONS)
_WINDOWS = np.arange(_BLOCK + 2 * _REACH)[:, None] + np.outer(DILATIONS, (-1, 0, 1))[:, None]
"""(layers, words, 3): the places that a layer reads. Those beyond either end of a block index `_NO_TEXT`."""
_NO_TEXT = np.full(max(DILATIONS), -1)
_LOADING = threading.Lock()


class WordScores(NamedTuple):
    """What the network makes of each word."""

    unit: np.ndarray
    """The log-odds that a discourse unit starts here."""
    sentence: np.ndarray
    """The log-odds that a sentence or a request starts here, whatever the punctuation."""
    foreign: np.ndarray
    """Above 0 where the word speaks for a language other than English."""


def row_of(word: str, vocabulary: dict[str, int]) -> int:
    """The row of a word's vector. An unknown word has that of its ending, or of its kind."""
    if (row := vocabulary.get(word)) is not None:
        return row
    if word[0].isdigit():
        return vocabulary["<number>"]
    if not word.isascii():
        return vocabulary["<accented>" if max(word) < "\u0250" else "<script>"]
    return vocabulary.get("-" + word[-3:]) or vocabulary.get("-" + word[-1]) or vocabulary["<unknown>"]


def contexts(tokens: Tokens) -> np.ndarray:
    """For each word, the row of the vector for its gap and shape."""
    return ((tokens.marks * SIDES + tokens.brackets) * SIDES + tokens.quotes) * SHAPES + tokens.shapes


class SegmenterNetwork:
    """The trained weights, as `scripts/segmenter` stores them."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.vocabulary = {word: row for row, word in enumerate(weights["vocabulary"].tobytes().decode().split())}
        self.words, self.foreign = weights["words"], weights["foreign"]
        self.contexts, self.kernels, self.scales, self.biases, self.head, self.head_scale, self.head_bias = (
            weights[name].astype(np.float32)
            for name in ("contexts", "kernels", "scales", "biases", "head", "head_scale", "head_bias")
        )

    def score(self, tokens: Tokens) -> WordScores:
        count = len(tokens.words)
        rows = np.fromiter(map(self.vocabulary.get, tokens.words, repeat(-1)), np.intp, count)
        unknown = np.flatnonzero(rows < 0).tolist()
        rows[unknown] = [row_of(tokens.words[word], self.vocabulary) for word in unknown]
        context_rows, sizes = contexts(tokens), np.diff(tokens.firsts)
        owners = np.arange(len(sizes)).repeat(sizes)
        logits = np.empty((count, 2), np.float32)
        for first in range(0, count, _BLOCK):
            seen = slice(max(0, first - _REACH), first + _BLOCK + _REACH)
            block = self._logits(rows[seen], context_rows[seen], owners[seen])
            logits[first : first + _BLOCK] = block[first - seen.start :][:_BLOCK]
        return WordScores(logits[:, 0], logits[:, 1], self.foreign[rows])

    def _logits(self, rows: np.ndarray, context_rows: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """Logits (words, 2) from three arrays (words,); `owners` numbers each word's text."""
        count = len(rows)
        padded = np.zeros((count + 1, self.contexts.shape[1]), np.float32)  # The last row stands beyond a text's ends.
        state = padded[:-1]
        state += self.contexts[context_rows]
        state[:, : self.words.shape[1]] += self.words[rows]
        windows = _WINDOWS[:, :count]
        is_inside = np.concatenate([owners, _NO_TEXT])[windows] == owners[:, None]
        for window, kernel, scale, bias in zip(
            np.where(is_inside, windows, count), self.kernels, self.scales, self.biases, strict=True
        ):
            change = padded.take(window, axis=0).reshape(count, len(kernel)) @ kernel
            change *= scale
            change += bias
            state += np.rint(change.clip(*_LIMITS, out=change), out=change)
        return state @ self.head * self.head_scale + self.head_bias


def shipped_network() -> SegmenterNetwork:
    """The network in the package, which the first call reads."""
    with _LOADING:
        return _read()


@cache
def _read() -> SegmenterNetwork:
    with (files(__package__) / "learned-1.npz").open("rb") as file:
        return SegmenterNetwork(dict(np.load(file, allow_pickle=False)))
