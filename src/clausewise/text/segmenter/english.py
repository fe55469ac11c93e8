"""The English network: a vector for each word that it knows, and two scores for each word of a text."""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from clausewise.text.segmenter.network import Network, Weights
from clausewise.text.segmenter.tokens import Tokens

DILATIONS = (1, 1, 2, 4, 7, 1, 3, 1)
"""A network of fewer layers has the first of these."""


class WordScores(NamedTuple):
    """What the network makes of each word."""

    unit: np.ndarray
    """The log-odds that a discourse unit starts here."""
    sentence: np.ndarray
    """The log-odds that a sentence or a request starts here, whatever the punctuation."""


def row_of(word: str, vocabulary: dict[str, int]) -> int:
    """The row of a word's vector. An unknown word has that of its ending, or of its kind."""
    if (row := vocabulary.get(word)) is not None:
        return row
    if word[0].isdigit():
        return vocabulary["<number>"]
    if not word.isascii():
        return vocabulary["<accented>" if max(word) < "\u0250" else "<script>"]
    return vocabulary.get("-" + word[-3:]) or vocabulary.get("-" + word[-1]) or vocabulary["<unknown>"]


class English:
    """A network with its vocabulary."""

    def __init__(self, weights: Weights) -> None:
        self.vocabulary = {word: row for row, word in enumerate(weights["vocabulary"].tobytes().decode().split())}
        self.foreign = weights["foreign"]
        """For each row, above 0 where the word speaks for a language other than English."""
        self.network = Network(weights, DILATIONS[: len(weights["kernels"])])

    def rows(self, tokens: Tokens) -> np.ndarray:
        rows = np.fromiter(map(self.vocabulary.get, tokens.words, repeat(-1)), np.intp, len(tokens.words))
        unknown = np.flatnonzero(rows < 0).tolist()
        rows[unknown] = [row_of(tokens.words[word], self.vocabulary) for word in unknown]
        return rows

    def score(self, rows: np.ndarray, tokens: Tokens) -> WordScores:
        return WordScores(*self.network.logits(rows, tokens).T)
