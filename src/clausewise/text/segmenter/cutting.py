"""From texts to spans, a few pages at a time, so that time is linear and memory bounded."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clausewise.text.characters import Span
from clausewise.text.clauses import trim
from clausewise.text.segmenter.tokens import Tokens, masked

_BATCH_CHARS, PASSAGE_CHARS = 50_000, 20_000
SENTENCE_END, LAST_SPACE = re.compile(r"(?s).*(?:\n|(?:[a-z]{5}| )[.!?] (?=[^\W\d]))"), re.compile(r"(?s).*\s")
_SPACE = re.compile(r"\s|\Z")


class Passage(NamedTuple):
    """A part of a text that is cut by itself."""

    text: str
    masked: str
    row: int
    """The number of its text."""
    start: int
    """Its place in that text."""

    def part(self, start: int, end: int) -> "Passage":
        return Passage(self.text[start:end], self.masked[start:end], self.row, self.start + start)

    def placed(self, spans: Sequence[Span]) -> list[Span]:
        """Spans of the passage as spans of its text."""
        return [(self.start + start, self.start + end) for start, end in spans]


Cutter = Callable[[list[Passage]], list[list[Span]]]
"""Passages to their clauses, as spans of their texts."""


def segment(texts: Sequence[str], cut: Cutter, ends: Sequence[re.Pattern[str]]) -> list[list[Span]]:
    """The clauses of each text. A passage of a long one stops at the first of `ends` that it has, or the next space."""
    found: list[list[Span]] = [[] for _ in texts]
    for batch in _batches(texts, ends):
        for passage, spans in zip(batch, cut(batch), strict=True):
            found[passage.row] += spans
    return found


def _batches(texts: Sequence[str], ends: Sequence[re.Pattern[str]]) -> Iterator[list[Passage]]:
    batch: list[Passage] = []
    size = 0
    for row, text in enumerate(texts):
        for passage in _passages(Passage(text, masked(text), row, 0), ends):
            batch.append(passage)
            size += len(passage.text) + 1
            if size >= _BATCH_CHARS:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _passages(whole: Passage, ends: Sequence[re.Pattern[str]]) -> Iterator[Passage]:
    text, start = whole.masked, 0
    while len(text) - start > PASSAGE_CHARS:
        half, limit = start + PASSAGE_CHARS // 2, start + PASSAGE_CHARS
        matches = (pattern.match(text, half, limit) for pattern in ends)
        end = (next(filter(None, matches), None) or next(_SPACE.finditer(text, limit))).end()
        yield whole.part(start, end)
        start = end
    yield whole.part(start, len(text)) if start else whole


def clauses(
    batch: Sequence[Passage], tokens: Tokens, words: list[int], cut_in: Callable[[str, str], int | None]
) -> list[list[Span]]:
    """The clauses that start at these words, each passage's first among them. A passage without words has none."""
    starts, offsets = tokens.starts[words].tolist(), tokens.offsets.tolist()
    place = cache(cut_in)
    found = []
    for number, (first, last) in enumerate(pairwise(np.searchsorted(words, tokens.firsts).tolist())):
        passage, bounds = batch[number], [0]
        for word, at in zip(words[first + 1 : last], starts[first + 1 : last], strict=True):
            if (before := place(tokens.gaps[word], tokens.text[at])) is not None:
                bounds.append(at - offsets[number] - before)
        spans = [trim(passage.text, start, end) for start, end in pairwise([*bounds, len(passage.text)])]
        found.append(passage.placed(spans) if first < last else [])
    return found


def totals(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The sum of the values from each bound to the next."""
    return np.diff(np.concatenate([[0], values.cumsum()])[bounds])
