"""The network for all other languages. It has learned the final cuts, so no rules with lists of words follow it."""

import re

import numpy as np

from clausewise.text.segmenter.any_script import DOUBTFUL, JOINED, LIST_COMMA, Vocabulary
from clausewise.text.segmenter.network import Network, Weights
from clausewise.text.segmenter.tokens import CLOSES, COMMA, GLUED, LINE, NEITHER, SPACE, START, STOP, SYMBOL, Tokens

DILATIONS = (1, 2, 4, 8, 1, 13, 3, 1)
# Thresholds, in log-odds.
_WITHOUT_MARK, _AT_MARK, _BETWEEN_LONG_STRETCHES = 1.5, -0.25, -2.0
_MORE_AT_BRACKET, _MORE_AFTER_QUOTE = 2.0, 3.0
_LONG_BEFORE, _LONG_AFTER = 8, 3
_USER_NAME = re.compile(r"@\w+")


class Multilingual:
    """A network with its vocabulary."""

    def __init__(self, weights: Weights) -> None:
        self.vocabulary = Vocabulary(weights["vocabulary"].tobytes())
        self.network = Network(weights, DILATIONS)

    def clause_starts(self, tokens: Tokens) -> list[int]:
        """The numbers of the words that start a clause."""
        scores = self.network.logits(self.vocabulary.rows(tokens), tokens)[:, 0]
        is_cut = (scores > _thresholds(tokens)) & (tokens.marks != GLUED)
        return np.flatnonzero(is_cut | np.isin(tokens.marks, (STOP, LINE, START))).tolist()


def _thresholds(tokens: Tokens) -> np.ndarray:
    """A cut needs the less support, the less likely it is to leave a fragment.

    What negates or reports is mostly short, as are asides in brackets, and after a quote comes who said it.
    """
    marks = tokens.marks
    found = np.full(len(marks), _WITHOUT_MARK)
    marked = np.flatnonzero(~np.isin(marks, (GLUED, SPACE, SYMBOL, JOINED, DOUBTFUL, LIST_COMMA)))
    lengths = np.diff(marked, append=len(marks))
    is_long = (lengths[:-1] >= _LONG_BEFORE) & (lengths[1:] >= _LONG_AFTER)
    found[marked[1:]] = np.where(is_long, _BETWEEN_LONG_STRETCHES, _AT_MARK)
    found[tokens.brackets != NEITHER] += _MORE_AT_BRACKET
    found[(tokens.quotes == CLOSES) & (marks == COMMA)] += _MORE_AFTER_QUOTE
    if "@" in tokens.text:  # Users' names say nothing alone.
        ends = [names.end() for names in _USER_NAME.finditer(tokens.text)]
        after = tokens.starts.searchsorted(ends)
        after = after[after < len(marks)]
        found[after[marks[after] == SPACE]] = np.inf
    return found
