"""From texts to spans, a few pages at a time, so that time is linear and memory bounded."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clausewise.text.characters import Span
from clausewise.text.clauses import split_clauses, trim
from clausewise.text.segmenter.joining import clause_starts
from clausewise.text.segmenter.network import WordScores, shipped_network
from clausewise.text.segmenter.tokens import Tokens, cut_in, masked, tokenize

_BATCH_CHARS, _PASSAGE_CHARS = 50_000, 20_000
# The last good place to end a passage, or else the last space.
_PASSAGE_ENDS = [re.compile(r"(?s).*(?:\n|(?:[a-z]{5}| )[.!?] (?=[^\W\d]))"), re.compile(r"(?s).*\s")]
_SPACE = re.compile(r"\s|\Z")

Decide = Callable[[Tokens, WordScores], list[int]]
"""Gives the numbers of the words that start a clause, in order, each text's first word among them."""


class _Passage(NamedTuple):
    row: int
    start: int
    masked: str


def segment(texts: Sequence[str], decide: Decide = clause_starts) -> list[list[Span]]:
    """The clauses of each text. One that is not English, or has no word, is cut at its punctuation."""
    found: list[list[Span]] = [[] for _ in texts]
    batch: list[_Passage] = []
    size = 0
    for row, text in enumerate(texts):
        for passage in _passages(row, masked(text)):
            if len(passage.masked) > _PASSAGE_CHARS:  # So long a run without a space is no English.
                _cut(texts, batch, decide, found)
                found[row] += _at_punctuation(text, passage)
                batch, size = [], 0
                continue
            batch.append(passage)
            size += len(passage.masked) + 1
            if size >= _BATCH_CHARS:
                _cut(texts, batch, decide, found)
                batch, size = [], 0
    _cut(texts, batch, decide, found)
    return found


def _passages(row: int, text: str) -> Iterator[_Passage]:
    start = 0
    while len(text) - start > _PASSAGE_CHARS:
        half, limit = start + _PASSAGE_CHARS // 2, start + _PASSAGE_CHARS
        matches = (pattern.match(text, half, limit) for pattern in _PASSAGE_ENDS)
        end = (next(filter(None, matches), None) or next(_SPACE.finditer(text, limit))).end()
        yield _Passage(row, start, text[start:end])
        start = end
    yield _Passage(row, start, text[start:])


def _at_punctuation(text: str, passage: _Passage) -> list[Span]:
    spans = split_clauses(text[passage.start : passage.start + len(passage.masked)])
    return [(passage.start + start, passage.start + end) for start, end in spans]


def _cut(texts: Sequence[str], batch: list[_Passage], decide: Decide, found: list[list[Span]]) -> None:
    """Add the clauses of these passages to those found for their texts."""
    if not batch:
        return
    tokens = tokenize([passage.masked for passage in batch])
    scores = shipped_network().score(tokens)
    foreign = np.diff(np.concatenate([[0], scores.foreign.cumsum()])[tokens.firsts]).tolist()
    words = decide(tokens, scores)
    starts, offsets = tokens.starts[words].tolist(), tokens.offsets.tolist()
    place = cache(cut_in)
    for number, (first, last) in enumerate(pairwise(np.searchsorted(words, tokens.firsts).tolist())):
        row, start, passage = batch[number]
        text = texts[row]
        if first == last or foreign[number] > 0:
            found[row] += _at_punctuation(text, batch[number])
            continue
        end, shift = start + len(passage), start - offsets[number]
        for word, at in zip(words[first + 1 : last], starts[first + 1 : last], strict=True):
            if (before := place(tokens.gaps[word], tokens.text[at])) is not None:
                found[row].append(trim(text, start, at + shift - before))
                start = at + shift - before
        found[row].append(trim(text, start, end))
