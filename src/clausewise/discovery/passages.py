"""Cutting texts into the passages that get a topic: a whole text, or each of its clauses, without boilerplate."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from clausewise.core.arrays import unit
from clausewise.core.values import text_key
from clausewise.discovery.numbers import Cutting, Sizes
from clausewise.discovery.words import is_spaceless
from clausewise.model.vectors import Vectors
from clausewise.text import Segmenter, Span
from clausewise.text.content import content

_DIGITS = re.compile(r"\d+")
_SENTENCE = re.compile(r"\S[^\n.!?。！？]*(?:[.!?]+(?=[^\s.!?])[^\n.!?。！？]*)*[.!?。！？]*")
_LETTERS_A_SPACELESS_WORD = 2


class Passage(NamedTuple):
    """A stretch of the text at a place among the texts, and what the encoder reads of it."""

    row: int
    start: int
    end: int
    content: str
    is_clause: bool


def repeat_key(passage: str) -> str:
    """The form under which passages are repeats: case, spacing, numbers and closing punctuation do not count."""
    return _DIGITS.sub("0", text_key(passage)).rstrip(" .,;!?。！？")


@dataclass(frozen=True)
class Cutter:
    """How one file's texts are cut. A text of at most `whole` words is one passage."""

    split: Segmenter
    boilerplate: frozenset[str]
    whole: int
    by_clause: bool = True
    """If not, the topics are those of whole texts. The few texts that are cut are then also read whole."""

    @classmethod
    def of(cls, texts: Sequence[str], split: Segmenter, vectors: Vectors) -> Self:
        """From different texts in random order. Those that keep to one subject, as news do, lose by being cut."""
        cutter = cls(split, _boilerplate(texts), Cutting.short_text)
        longer = [text for text in texts if _length(text) > Cutting.short_text][: Cutting.most_to_compare]
        if _likeness_within_texts(cutter.cut(longer), vectors) >= Cutting.one_subject:
            cutter = replace(cutter, whole=Cutting.longest_whole_text)
        clauses = [passage.is_clause for passage in cutter.cut(texts[: Sizes.rows_cut_at_once])]
        return replace(cutter, by_clause=sum(clauses) >= Cutting.share_of_clauses * len(clauses))

    def cut(self, texts: Sequence[str]) -> list[Passage]:
        """The passages of all the texts, in order."""
        bodies = [self._body(text) for text in texts]
        shown = [text[start:end] for text, (start, end) in zip(texts, bodies, strict=True)]
        long = [row for row, text in enumerate(shown) if _length(text) > self.whole]
        clauses = dict(zip(long, self.split([shown[row] for row in long]), strict=True))
        passages = []
        for row, (text, (offset, stop)) in enumerate(zip(shown, bodies, strict=True)):
            if row not in clauses or not self.by_clause:
                passages.append(Passage(row, offset, stop, content(text), False))
            for start, end in clauses.get(row, []):
                passages.append(Passage(row, offset + start, offset + end, content(text[start:end]), True))
        return passages

    def _body(self, text: str) -> Span:
        """The text without the boilerplate and white space at its ends."""
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        if self.boilerplate:
            own = [match.span() for match in _SENTENCE.finditer(text) if repeat_key(match[0]) not in self.boilerplate]
            start, end = (own[0][0], len(text[: own[-1][1]].rstrip())) if own else (0, 0)
        return min(start, end), end


def _length(text: str) -> int:
    """About how many words."""
    spaceless = 0 if text.isascii() else sum(map(is_spaceless, text))
    return max(len(text.split()), spaceless // _LETTERS_A_SPACELESS_WORD)


def _boilerplate(texts: Sequence[str]) -> frozenset[str]:
    """Sentences that many different texts hold word for word, at the same distance from their start or their end."""
    sentences = [[repeat_key(sentence) for sentence in _SENTENCE.findall(text)] for text in texts]
    counts = Counter(key for own in sentences for key in set(own))
    fewest = max(Cutting.boilerplate_rows, Cutting.boilerplate_share * len(texts))
    places: dict[str, Counter[int]] = defaultdict(Counter)
    for own in sentences:
        # Where a text is made of nothing but common sentences, those are what it says.
        if any(counts[key] < fewest for key in own):
            for place, key in enumerate(own):
                if counts[key] >= fewest and _length(key) >= Cutting.boilerplate_words:
                    places[key].update([place, place - len(own)])
    fixed = {
        key: place
        for key, own in places.items()
        for place, count in own.most_common(1)
        if count >= Cutting.same_place * counts[key]
    }
    rivals = Counter(fixed.values())
    return frozenset(key for key, place in fixed.items() if rivals[place] <= Cutting.most_in_a_place)


def _likeness_within_texts(passages: Sequence[Passage], vectors: Vectors) -> float:
    """The mean cosine between a clause and the next of its text, seen from the middle of all clauses."""
    rows = np.array([passage.row for passage in passages])
    if (follows := rows[1:] == rows[:-1]).sum() < Cutting.fewest_to_compare:
        return 0.0
    points = unit(vectors.of([passage.content for passage in passages], "Reading clauses"))
    points = unit(points - points.mean(0))
    return float((points[1:] * points[:-1]).sum(1)[follows].mean())
