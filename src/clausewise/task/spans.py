"""Checking the spans that a user gives: `clauses` to score, and `rationales` to learn from or to compare with."""

import numbers
import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

from clausewise.core.errors import InputError
from clausewise.core.messages import listed
from clausewise.core.values import is_blank, native, parsed, trim
from clausewise.text import Span
from clausewise.text.phrases import find_quote

SpanColumn = Sequence[Sequence[Span] | None]
"""For each text its spans, or None."""

_QUOTES = "\"'“”„‘’«»「」"
_BETWEEN_QUOTES = (
    re.compile(r"[\r\n]+"),
    re.compile(r"\|"),
    re.compile(rf"(?<=[{_QUOTES}])(?:\s*[,;]\s*|\s+(?:and\s+)?)(?=[{_QUOTES}])"),
    re.compile(r"[;；]"),
    re.compile(r"\[?(?:\.{3,}|…)\]?"),
    re.compile(r"[,，、]"),
)
"""What people type between several quotes in one cell, from the surest sign to the least sure."""
_RANGE = re.compile(r"[\[(]?\s*(\d{1,9})\s*[-–:,]\s*(\d{1,9})\s*[\])]?")


class Mark(tuple[int, int]):
    """The `(start, end)` of marked evidence. `label` is what the person called it, which may be a class."""

    label: Any

    def __new__(cls, span: Span, label: Any = None) -> Self:
        mark = super().__new__(cls, span)
        mark.label = label
        return mark


def label_of(span: Span) -> Any:
    """What the person called a mark, if anything."""
    return span.label if isinstance(span, Mark) else None


def checked_spans(name: str, given: Any, texts: Sequence[str], *, disjoint: bool) -> list[list[Span] | None]:
    """For each text its spans in text order, or None where it has none. `name` is the argument's, for messages."""
    if given is None:
        return [None] * len(texts)
    if not _is_list(given):
        raise InputError(f"{name} must hold one list of [start, end] pairs for each text, not {reprlib.repr(given)}.")
    rows = list(given)
    if len(rows) != len(texts):
        raise InputError(
            f"{name} has {len(rows):,} entries for {len(texts):,} texts. "
            "Give one list of [start, end] pairs, or None, for each text."
        )
    return [
        checked_row(f"The {name} of row {number}", spans, text, disjoint=disjoint)
        for number, (spans, text) in enumerate(zip(rows, texts, strict=True), 1)
    ]


def checked_row(what: str, spans: Any, text: str, *, disjoint: bool) -> list[Span] | None:
    """One text's spans in text order. `what` opens the message, as in "The clauses of row 3".

    Spans that need not be `disjoint` are marks, which may also be quotes, or have a label.
    """
    if (spans := native(spans)) is None:
        return None
    if not disjoint:
        return None if is_blank(spans) or is_blank(text) else sorted(_marks(what, parsed(spans), text))
    if not _is_list(spans):
        raise InputError(f"{what} must be a list of [start, end] pairs, not {reprlib.repr(spans)}.")
    found = sorted(_checked_pair(what, pair, len(text)) for pair in spans)
    for first, second in pairwise(found):
        if second[0] < first[1]:
            raise InputError(f"{what} overlap: {list(first)} and {list(second)}. Each must end before the next starts.")
    return found


def _marks(what: str, given: Any, text: str) -> list[Span]:
    if isinstance(given, Mapping):
        return _from_object(what, given, text)
    if not _is_list(given):  # A spreadsheet stores the quote "404" as a number.
        return _typed(what, str(int(given) if _is_whole(given) else given), text)
    items = list(given)
    if len(items) in (2, 3) and all(isinstance(edge, numbers.Real) for edge in items[:2]):
        return [Mark(_checked_pair(what, items[:2], len(text)), *items[2:])]
    if any(isinstance(item, numbers.Real) for item in items):
        raise InputError(f"{what} must be [start, end] pairs of whole numbers, but one is {reprlib.repr(items)}.")
    return [mark for item in items if not is_blank(item) for mark in _marks(what, item, text)]


def _from_object(what: str, given: Mapping[str, Any], text: str) -> list[Span]:
    """As `explain`, Label Studio and doccano write a span. Its own `text` is trusted above its offsets."""
    edges = [given.get(name, given.get(f"{name}_offset")) for name in ("start", "end")]
    quote, names = given.get("text"), given.get("labels") or given.get("label")
    if isinstance(quote, str) and not is_blank(quote):
        agree = all(map(_is_whole, edges)) and text[slice(*map(int, edges))].strip() == quote.strip()
        spans = [_checked_pair(what, edges, len(text))] if agree else _typed(what, quote, text)
    else:
        spans = [_checked_pair(what, given if None in edges else edges, len(text))]
    return [Mark(span, name) for span in spans for name in (names if isinstance(names, list) else [names])]


def _typed(what: str, cell: str, text: str, level: int = 0) -> list[Span]:
    """A quote; failing that, a range such as 4-17; failing that, several of either."""
    bare = trim(cell).strip(_QUOTES)
    for quote in dict.fromkeys([cell, bare, bare.strip(".…,; ")]):
        if span := find_quote(quote, text):
            return [Mark(span)]
    if edges := _RANGE.fullmatch(bare):
        return [Mark(_checked_pair(what, [*map(int, edges.groups())], len(text)))]
    for after, separator in enumerate(_BETWEEN_QUOTES[level:], level + 1):
        if (parts := separator.split(cell))[1:] and (parts := [part for part in parts if not is_blank(part)]):
            return [mark for part in parts for mark in _typed(what, part, text, after)]
    raise InputError(
        f"{what} quote {listed([bare])}, which is not in that row's text. Copy the words from the text, "
        "and put | between several quotes."
    )


def _checked_pair(what: str, pair: Any, length: int) -> Span:
    values = list(pair) if _is_list(pair) else []
    if isinstance(pair, Mapping):  # As `explain` writes them.
        values = [pair.get("start"), pair.get("end")]
    if len(values) != 2 or not all(map(_is_whole, values)):
        raise InputError(f"{what} must be [start, end] pairs of whole numbers, but one is {reprlib.repr(pair)}.")
    start, end = map(int, values)
    if not 0 <= start < end <= length:
        raise InputError(
            f"{what} include [{start}, {end}], which is no part of a text of {length:,} characters. "
            "Count characters from 0, with start before end."
        )
    return start, end


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
