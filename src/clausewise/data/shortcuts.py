"""Boilerplate that gives a class away: a signature, a footer or a template line that one class has and the others lack.

A telling word is no boilerplate. Boilerplate is the same words in the same order, set apart from the rest of a text
that says something else.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import regex
from msgspec import Struct

from clausewise.core.messages import argument
from clausewise.core.values import single_labels
from clausewise.text.characters import LINE_BREAK, SPACELESS, WRITTEN_BREAK
from clausewise.text.phrases import NUMBER, Ignored

_ROWS_A_CLASS, _ROWS_IN_ALL, _CHARACTERS_AN_END = 200, 20_000, 2000
"""How much is searched. Of a long text, its opening and its end."""
_LEAST_ROWS, _LEAST_SHARE, _TIMES_THE_OTHERS = 5, 0.25, 4
_MOSTLY = 0.8
_SEED_WORDS, _MOST_WORDS, _OTHER_WORDS, _MOST_FOUND = 3, 300, 3, 5

_WORD = regex.compile(rf"{WRITTEN_BREAK}(*SKIP)(*FAIL)|\d+|{SPACELESS}|[[\p{{L}}\p{{M}}'’]--{SPACELESS}]+", regex.V1)
_LINE = regex.compile(rf"{LINE_BREAK}|{WRITTEN_BREAK}|[\[\]|]|(?<!\w)[-_=*~]{{2}}", regex.V1)
_SENTENCE = regex.compile(r"[.!?:…](?:\W*\s|$)|[。！？]", regex.V1)
_JOINED, _STOP, _APART = range(3)
"""What stands between two words: a space or a comma; the end of a sentence; a line break, a bracket or a rule."""


class Shortcut(Struct, frozen=True):
    """`text` is in `share` of the rows of the class `label`, and in `other_share` of the other rows."""

    text: str
    label: Any
    share: float
    other_share: float

    def warning(self) -> str:
        others = (
            f"{self.other_share:.0%}" if self.other_share >= 0.005 else "almost none" if self.other_share else "none"
        )
        return (
            f"{self.text!r} is in {self.share:.0%} of the rows of {self.label!r} and in {others} of the others, so a "
            f"model may learn that in place of what the texts say. If it is boilerplate, train with "
            f"{argument('ignore', self.text)}."
        )


class _Words:
    """A text's words, in small letters and with all numbers alike."""

    def __init__(self, text: str) -> None:
        long = len(text) > 2 * _CHARACTERS_AN_END
        self.text = f"{text[:_CHARACTERS_AN_END]} {text[-_CHARACTERS_AN_END:]}" if long else text
        self.spans = [word.span() for word in _WORD.finditer(self.text)]
        words = (self.text[start:end] for start, end in self.spans)
        self.words = tuple(NUMBER if word.isdecimal() else word.casefold().replace("’", "'") for word in words)

    def gap(self, place: int) -> int:
        """Before the word at this place. A text's ends count as a sentence's."""
        start = self.spans[place - 1][1] if place else 0
        between = self.text[start : self.spans[place][0] if place < len(self.spans) else None]
        if _LINE.search(between if 0 < place < len(self.spans) else between.strip()):
            return _APART
        return _STOP if place in (0, len(self.spans)) or _SENTENCE.search(between) else _JOINED

    def quote(self, place: int, length: int) -> str:
        return " ".join(self.text[self.spans[place][0] : self.spans[place + length - 1][1]].split())


class _Place(NamedTuple):
    row: _Words
    start: int


def find_shortcuts(texts: Sequence[str], labels: Sequence[Any]) -> list[Shortcut]:
    """The strongest first. The shares are those of a sample of each class.

    >>> texts = [f"it will not {verb}. Sent from my phone" for verb in ("open", "sync", "save", "load", "end")]
    >>> texts += ["please add a dark mode"] * 5
    >>> find_shortcuts(texts, ["bug"] * 5 + ["wish"] * 5)[0].label
    'bug'
    """
    members = defaultdict(list)
    for row, label in enumerate(labels):
        for each in single_labels(label):
            members[each].append(row)
    size = max(4 * _LEAST_ROWS, min(_ROWS_A_CLASS, _ROWS_IN_ALL // max(1, len(members))))
    found: list[Shortcut] = []
    for label, rows in members.items():
        own = list(dict.fromkeys(texts[row] for row in _spread(rows, size)))
        if len(own) < _LEAST_ROWS or len(rows) == len(texts):
            continue
        for phrase in islice(_boilerplate([*map(_Words, own)]), _MOST_FOUND):
            others = _spread(sorted(set(range(len(texts))) - set(rows)), 2 * _ROWS_A_CLASS)
            share, other_share = _share(phrase, own), _share(phrase, [texts[row] for row in others])
            if share >= max(_LEAST_SHARE, _TIMES_THE_OTHERS * other_share):
                found.append(Shortcut(phrase, label, share, other_share))
    return sorted(found, key=lambda each: each.other_share - each.share)[:_MOST_FOUND]


def _spread(rows: list[int], most: int) -> list[int]:
    return rows[:: len(rows) // most | 1]  # An odd step, as classes may alternate.


def _share(phrase: str, texts: list[str]) -> float:
    find, end = Ignored((phrase,)).find, _CHARACTERS_AN_END
    return sum(bool(find(text if len(text) <= 2 * end else f"{text[:end]} {text[-end:]}")) for text in texts) / len(
        texts
    )


def _boilerplate(rows: list[_Words]) -> Iterator[str]:
    """Each recurring run of words, grown as far as most of its rows agree, if it stands apart."""
    least = max(_LEAST_ROWS, _LEAST_SHARE * len(rows))
    taken: set[_Place] = set()
    for length in range(_SEED_WORDS, 0, -1):
        runs = [[row.words[start : start + length] for start in range(len(row.words) - length + 1)] for row in rows]
        for seed, count in Counter(run for own in runs for run in dict.fromkeys(own)).most_common(_MOST_WORDS):
            if count < least:
                break
            places = [_Place(row, own.index(seed)) for row, own in zip(rows, runs, strict=True) if seed in own]
            if sum(place in taken for place in places) > len(places) / 2:
                continue
            places, size = _trimmed(*_grown(places, length)) if length == _SEED_WORDS else (places, length)
            if _stands_apart(places, size, len(rows)):
                taken.update(_Place(row, start + step) for row, start in places for step in range(size))
                yield _as_typed([row.quote(start, size) for row, start in places])


def _grown(places: list[_Place], size: int) -> tuple[list[_Place], int]:
    for forward in (True, False):
        while size < _MOST_WORDS:
            beside = [row.words[start + size :][:1] if forward else row.words[:start][-1:] for row, start in places]
            word, count = Counter(beside).most_common(1)[0]
            if not word or count < _MOSTLY * len(places):
                break
            kept = (place for place, own in zip(places, beside, strict=True) if own == word)
            places, size = [_Place(row, start if forward else start - 1) for row, start in kept], size + 1
    return places, size


def _trimmed(places: list[_Place], size: int) -> tuple[list[_Place], int]:
    """Without a word or two of the next sentence that happen to agree, as the "What" of many questions does."""
    stops = [
        at for at in range(size + 1) if sum(row.gap(start + at) > _JOINED for row, start in places) > len(places) / 2
    ]
    end = stops[-1] if stops and stops[-1] >= max(_SEED_WORDS, size - 2) else size
    return places, end


def _stands_apart(places: list[_Place], size: int, rows: int) -> bool:
    """The fewer its words, the more clearly. One or two must open or end the text, on a line or in brackets."""
    places = [place for place in places if len(place.row.words) >= size + _OTHER_WORDS]
    if len(places) < max(_LEAST_ROWS, _LEAST_SHARE * rows):
        return False
    gaps = [sorted([row.gap(start), row.gap(start + size)]) for row, start in places]

    def mostly(weaker: int, stronger: int) -> bool:
        return sum(low >= weaker and high >= stronger for low, high in gaps) >= _MOSTLY * len(gaps)

    first = sum(start == 0 for _, start in places) >= _MOSTLY * len(places)
    last = sum(start + size == len(row.words) for row, start in places) >= _MOSTLY * len(places)
    if size < _SEED_WORDS:
        return (first or last) and mostly(_STOP, _APART)
    if mostly(_STOP, _STOP):
        return True
    # Appended to texts that lack a full stop, a signature has only the text's end and its capital to show for itself.
    opens = sum(row.gap(start) > _JOINED or row.quote(start, 1)[0].isupper() for row, start in places)
    if last and opens >= len(places) / 2:
        return len(places) >= rows / 2
    return len(places) >= max(2 * _LEAST_ROWS, 0.7 * rows) and size >= (4 if last else 6)


def _as_typed(quotes: list[str]) -> str:
    """The commonest spelling, with `{number}` where the digits vary."""
    pieces = [regex.split(r"(\d+)", quote) for quote in quotes]
    shape = Counter(tuple(each[::2]) for each in pieces).most_common(1)[0][0]
    columns = zip(*(each for each in pieces if tuple(each[::2]) == shape), strict=True)
    return "".join(column[0] if len(set(column)) == 1 else NUMBER for column in columns)
