"""Label cells to labels: lists taken apart, and one spelling for each class."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

import regex

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.ratings import read_rating
from clausewise.core.values import is_blank, label_key, parsed, trim, without_surrogates
from clausewise.data.annotations import span_cure
from clausewise.data.exports import label_studio
from clausewise.data.table import NO_SEPARATOR, Notes

_SEPARATORS = (",", ";", "|", "#", "，", "、")
_ANY_SEPARATOR = re.compile(f"[{''.join(_SEPARATORS)}]")
_DECORATED = regex.compile(
    r"""(?=.*\p{L})(?:([*_`"'])(?P<inner>.+)\1|[“‘„«](?P<inner>.+)[”’“»]|(?P<inner>.*[^.])[.。])"""
)
_WHOLE = r"0|-?[1-9][0-9]{0,14}"
_TYPES: list[tuple[re.Pattern[str], Callable[[str], Any]]] = [
    (re.compile(_WHOLE), int),
    (re.compile(rf"{_WHOLE}|-?(?:0|[1-9][0-9]{{0,8}})\.[0-9]{{0,3}}[1-9]"), float),
    (re.compile("true|false", re.IGNORECASE), lambda label: label.lower() == "true"),
]
_MOST_WHOLE_RATINGS = 11
_SPAN_KEYS = {"start", "start_offset", "startOffset", "begin"}


def holds_spans(value: Any) -> bool:
    """Whether a cell marks stretches of the text, as exports of entity projects do."""
    value = parsed(value)
    return isinstance(value, list) and any(
        not _SPAN_KEYS.isdisjoint(item)
        if isinstance(item, dict)
        else isinstance(item, list | tuple) and len(item) >= 2 and all(isinstance(edge, int) for edge in item[:2])
        for item in value
    )


def _unpacked(value: Any) -> Any:
    """One label or a list of them, out of the objects that annotation tools wrap them in."""
    value = parsed(value)
    if isinstance(value, dict):
        if (names := label_studio.labels_in(value)) is not None:
            return names
        for key in ("choices", "label", "labels", "name", "value"):
            if key in value:
                return _unpacked(value[key])
        if all(flag in (0, 1) for flag in value.values()):  # spaCy: {"sport": 1, "politics": 0}
            return [label for label, flag in value.items() if flag]
    if isinstance(value, list | tuple):
        labels = []
        for item in value:
            inner = _unpacked(item) if isinstance(item, dict) else [item]
            labels += inner if isinstance(inner, list) else [inner]
        return [label for label in labels if not is_blank(label)]
    return value


def label_parts(value: Any) -> list[Any]:
    """The single labels that a cell may hold, for judging a column."""
    value = _unpacked(value)
    if isinstance(value, str):
        return _ANY_SEPARATOR.split(value)
    return [part for part in (value if isinstance(value, list) else [value]) if not isinstance(part, list | dict)]


def parse_labels(rows: list[list[Any]], where: str, separator: str | None, notes: Notes) -> list[list[Any] | None]:
    """From each row's label cells its list of labels, or None if they are blank. `where` names the file."""
    known: dict[str, Any] = {}  # few cells differ, and one that spells a list is slow to parse

    def plain(cell: Any, row: int) -> Any:
        if not isinstance(cell, str):
            return _plain(cell, f"{where}, row {row}")
        if cell not in known:
            known[cell] = _plain(cell, f"{where}, row {row}")
        return known[cell]

    filled = [[value for cell in row if not is_blank(value := plain(cell, at))] for at, row in enumerate(rows, 1)]
    if separator is None:
        separator = _find_separator({value for row in filled for value in row if isinstance(value, str)}, notes)
    return [[label for value in row for label in _split(value, separator)] if row else None for row in filled]


def _plain(value: Any, where: str) -> Any:
    if holds_spans(value := parsed(value)):
        raise InputError(
            f"{where}: the labels mark spans inside the text, and a classifier needs labels for whole texts. "
            + span_cure()
        )
    value = _unpacked(value)
    if any(isinstance(part, list | tuple | dict) for part in (value if isinstance(value, list) else [value])):
        raise InputError(f"{where}: the label is nested data. Name a column of plain labels with {argument('label')}.")
    return value


def _split(value: Any, separator: str) -> list[Any]:
    if not isinstance(value, str) or separator == NO_SEPARATOR:
        return value if isinstance(value, list) else [value]
    return [trim(part) for part in value.split(separator) if not is_blank(part)]


def _find_separator(cells: set[str], notes: Notes) -> str:
    """A mark separates labels if the pieces recombine, and is part of a name ("Food, drink") if they do not."""
    whole = {label_key(cell): cell for cell in sorted(cells)}
    doubts = []
    for separator in sorted(_SEPARATORS, key=lambda mark: -sum(mark in key for key in whole)):
        compound = sorted(key for key in whole if len(_split(key, separator)) > 1)
        if not compound or (separator == "," and _are_decimals(compound, whole.keys())):
            continue
        parts = {label_key(part) for key in compound for part in _split(key, separator)}
        alone = len(parts & whole.keys())
        recombine = alone > len(parts) / 2 or len(parts) < len(compound)
        shared = alone >= len(parts) / 2 and len(compound) > 1
        if recombine or shared or (separator in ";|" and alone):
            notes.append(
                f"Labels were split at {separator!r}. To keep them whole, give {argument('label_separator', 'none')}."
            )
            return separator
        example = listed([trim(whole[compound[0]])])
        doubts.append(f"{example} was read as one label. To split it, give {argument('label_separator', separator)}.")
    notes.extend(doubts[:1])
    return NO_SEPARATOR


def _are_decimals(compound: list[str], cells: Iterable[str]) -> bool:
    """Whether the commas are decimal ones. A list of class numbers has no class twice, and few that only come last."""
    if all(re.fullmatch(r"-?\d,[27]?5", cell) or getattr(read_rating(cell), "worded", False) for cell in compound):
        return True
    if not all(re.fullmatch(r"-?\d+,\d+", cell) for cell in compound):
        return False
    pairs, first = [cell.split(",") for cell in compound], {cell.partition(",")[0] for cell in cells}
    only_last = {last for _, last in pairs} - first
    twice = sum(one == other for one, other in pairs)
    return len(first) <= _MOST_WHOLE_RATINGS and (twice > 1 or len(only_last) >= max(3, len(first) / 2))


def split_into_known(rows: list[list[Any] | None], known: Sequence[Any]) -> list[list[Any] | None]:
    """Split a cell that is not one of the known labels where all its parts are, or at `;` and `|` where any is.

    A short file hides its separator.
    """
    keys = set(map(label_key, known))

    def parts(label: Any) -> list[Any]:
        ways = [[label], *(_split(label, separator) for separator in (*_SEPARATORS, " "))]
        whole = (way for way in ways if keys.issuperset(map(label_key, way)))
        partly = (way for way in (_split(label, ";"), _split(label, "|")) if not keys.isdisjoint(map(label_key, way)))
        return next(whole, None) or next(partly, [label])

    return [row and [part for label in row for part in parts(label)] for row in rows]


def merge_spellings(rows: list[list[Any]], notes: Notes) -> list[list[Any]]:
    """Give each class one spelling, its commonest plain one, and all classes one type."""
    spellings: dict[str, Counter[tuple[type, Any]]] = defaultdict(Counter)
    keys = {}
    # With the type, since True == 1 in Python.
    for spelling, count in Counter((type(label), label) for row in rows for label in row).items():
        keys[spelling] = label_key(_undecorated(_tidy(spelling[1])))
        spellings[keys[spelling]][spelling] = count
    chosen = {key: _commonest(counts) for key, counts in spellings.items()}
    kinds = {type(label) for label in chosen.values()}
    given = {kind for kind, _ in keys}
    if given == {int, float}:
        whole = all(float(label).is_integer() for label in chosen.values() if isinstance(label, float))
        chosen = {key: int(label) if whole else float(label) for key, label in chosen.items()}
    elif len(kinds) > 1:
        chosen = {key: _tidy(str(label)) for key, label in chosen.items()}
    merged = [key for key, counts in spellings.items() if len({trim(str(label)) for _, label in counts}) > 1]
    for key in merged[:10]:
        notes.append(f"The labels {listed([label for _, label in spellings[key]])} were merged into {chosen[key]!r}.")
    if len(merged) > 10:
        notes.append(f"The spellings of {len(merged) - 10:,} more labels were merged.")
    return [list(dict.fromkeys(chosen[keys[type(label), label]] for label in row)) for row in rows]


def _commonest(spellings: Counter[tuple[type, Any]]) -> Any:
    tidied: Counter[Any] = Counter()
    for (_, label), count in spellings.items():
        tidied[_tidy(label)] += count
    return max(tidied, key=lambda label: (label == _undecorated(label), tidied[label]))


def _undecorated(label: Any) -> Any:
    """Without the quotes, Markdown and full stop that a language model puts round its answer."""
    while isinstance(label, str) and (match := _DECORATED.fullmatch(label)):
        label = match["inner"]
    return label


def typed(rows: list[list[Any]]) -> list[list[Any]]:
    """A text file's labels as numbers or truth values, as pandas reads them, if all are and no spelling is lost."""
    labels = {label for row in rows for label in row}
    for pattern, value_of in _TYPES:
        if all(isinstance(label, str) and pattern.fullmatch(label) for label in labels):
            return [[*map(value_of, row)] for row in rows]
    return rows


def _tidy(label: Any) -> Any:
    if isinstance(label, bool | int | float):
        return label
    text = label.decode(errors="replace") if isinstance(label, bytes) else str(label)
    text = without_surrogates(trim(text)).removeprefix("__label__")
    if re.fullmatch("[０-９]+", text):
        text = unicodedata.normalize("NFKC", text)
    if re.fullmatch(r"-?\d(?:\.\d+)?[eE][+-]\d\d", text):
        return format(Decimal(text).normalize(), "f")
    return label_key(text) if re.fullmatch(r"-?\d+[.,]0+", text) else text
