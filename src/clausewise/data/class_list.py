"""The value of `--classes`: names with commas between them, or a file of names, descriptions and example texts."""

import csv
import os
import re
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.values import is_blank, label_key, parsed
from clausewise.data.dialects import TABLE_SUFFIXES
from clausewise.data.flat import as_string
from clausewise.data.json_values import JsonValues
from clausewise.data.names import LABEL_ROLES, TEXT_ROLES, Role, role_of
from clausewise.data.profile import Profile
from clausewise.data.source import ByteSource, Decoded
from clausewise.data.streaming import stream
from clausewise.data.table import Notes, Record, column_names
from clausewise.task.class_names import ClassEntry, ClassList, described, entry_of, is_discovered, merged
from clausewise.task.labels import MOST_CLASSES

Rows = list[list[Any]]

_TABLES, _JSON = (".csv", ".tsv", ".xlsx", ".xls", ".ods"), (".json", ".jsonl")
_FILE = re.compile(rf"[^,;]*(?:{'|'.join(map(re.escape, (*_TABLES, *_JSON, '.txt', '.md', '.yaml', '.yml')))})", re.I)
_BULLET = re.compile(r"\A\s*(?:[-*•]|\d+[.)])\s+")
_DESCRIBES = re.compile(r"\t|:(?:\s|\Z)|\s[-–—=]\s")
_DESCRIPTIONS = re.compile("descri|defini|meaning|explan|beschreib", re.IGNORECASE)
_EXAMPLES = re.compile(r"examples?(?:[\s_]texts?)?[\s_.]*\d*")
_FORMULA_GUARD = re.compile(r"\A'(?=[=+\-@])")
_HEADINGS = ("label", "labels", "class", "classes", "category", "categories", "name", "names", "intent", "topic")
_MOST_ROWS = MOST_CLASSES + 100


def read_classes(value: str) -> ClassList:
    """A value that names a file is read as one.

    >>> read_classes('bug, "cost, fees",praise,')
    {'bug': '', 'cost, fees': '', 'praise': ''}
    """
    path = Path(os.path.expanduser(value))  # noqa: PTH111 (never raises)
    if not os.path.isfile(path):  # noqa: PTH113 (a long list of names is no path)
        if _FILE.fullmatch(value):
            raise InputError(f"{value} does not exist. Give a file of class names, or names with commas between them.")
        return described(_split(value))
    rows = _rows(path, value)
    try:
        return merged(_entries(rows))
    except InputError as error:
        raise InputError(f"{value}: {error}") from None


def _split(names: str) -> list[str]:
    cells = csv.reader([" ".join(names.split())], delimiter="," if "," in names else ";", skipinitialspace=True)
    return [cell for cell in next(cells, []) if not is_blank(cell)]


def _rows(path: Path, name: str) -> Rows:
    """The cells of the first rows, with any header."""
    if path.suffix.lower() in TABLE_SUFFIXES and (rows := _with_examples(path, name)):
        return rows
    if path.suffix.lower() in _TABLES:
        rows = _from_table(path, None)
        if rows and rows[0][1:] and _names_examples(rows[0]):  # Uneven rows keep all their cells only under a header.
            with stream(path, text=1, header=True) as table:
                return _from_records([row.columns for row in islice(table, _MOST_ROWS)])
        # Texts are not split at a comma before a space, but a name and its description are.
        return rows if any(row[1:] for row in rows) else _from_table(path, TABLE_SUFFIXES.get(path.suffix.lower()))
    with ExitStack() as resources:
        decoded = Decoded(ByteSource(path, name, resources, whole=True), None, Notes())
        if path.suffix.lower() in _JSON:
            values = JsonValues(decoded.blocks(), name, verbatim=False).each(open_arrays=True)
            return _from_json([*islice(values, _MOST_ROWS)])
        lines = [_BULLET.sub("", line).strip() for line in islice(decoded.lines(), _MOST_ROWS)]
    lines = [line for line in lines if line and not line.startswith(("# ", "## ", "---"))]
    if len(lines) == 1:
        return [[each] for each in _split(lines[0])]
    if len(lines) > 2 and lines[0].endswith(":") and not any(line.endswith(":") for line in lines[1:]):  # A title.
        del lines[0]
    return [[part.strip(" \"'") for part in _DESCRIBES.split(line, maxsplit=1)] for line in lines]


def _with_examples(path: Path, name: str) -> Rows:
    """Nothing unless the header names examples. Such rows are uneven and full of prose, so no dialect is guessed."""
    with ExitStack() as resources:
        lines = Decoded(ByteSource(path, name, resources, whole=True), None, Notes()).lines()
        header = next(lines, "")
        separator = max(",;\t", key=header.count)
        if separator not in header or not _names_examples(header.split(separator)):
            return []
        try:
            return [*islice(csv.reader(chain([header], lines), delimiter=separator), _MOST_ROWS)]
        except csv.Error as error:
            raise InputError(f"{name} cannot be read as CSV: {error}. Check its quotation marks.") from None


def _names_examples(header: list[Any]) -> bool:
    return any(_EXAMPLES.fullmatch(label_key(cell).strip('"')) for cell in header)


def _from_records(records: list[Record]) -> Rows:
    keys = column_names(records)
    return [keys, *([record.get(key) for key in keys] for record in records)]


def _from_table(path: Path, separator: str | None) -> Rows:
    with stream(path, text=1, header=False, separator=separator) as table:
        return [[*row.columns.values()] for row in islice(table, _MOST_ROWS)]


def _from_json(values: list[Any]) -> Rows:
    if len(values) == 1 and is_discovered(values[0]):
        return [
            [*ClassEntry._fields],
            *([*entry_of(topic)] for topic in values[0]["topics"] if isinstance(topic, dict)),
        ]
    if len(values) == 1 and isinstance(only := values[0], dict):
        inner = next(iter(only.values())) if len(only) == 1 else None
        if isinstance(inner, list | dict):
            return _from_json(inner if isinstance(inner, list) else [inner])
        return [[*pair] for pair in only.items()]
    if values and all(isinstance(value, dict) for value in values):
        return _from_records(values)
    return [value if isinstance(value, list) else [value] for value in values]


def _entries(rows: Rows) -> list[ClassEntry]:
    """By the header, or else with the name and the description in the first two columns."""
    rows = [row for row in rows if not (all(map(is_blank, row)) or str(row[0]).startswith("```"))]
    if len(rows) == 1 and not any(_DESCRIPTIONS.match(str(cell).strip()) for cell in rows[0]):
        return [ClassEntry(cell, None, []) for cell in rows[0] if not is_blank(cell)]
    name: int = 0
    text: int | None = 1
    examples: list[int] = []
    theme: int | None = None
    for at, row in enumerate(rows[:5]):
        cells = ["" if is_blank(cell) else label_key(cell) for cell in row]
        texts = [place for place, cell in enumerate(cells) if _DESCRIPTIONS.match(cell) and len(cell.split()) <= 2]
        shown = [place for place, cell in enumerate(cells) if _EXAMPLES.fullmatch(cell)]
        names = [place for place, cell in enumerate(cells) if _heads_names(cell, beside_texts=bool(texts or shown))]
        if not names and (Role.ID, True) in map(role_of, cells):  # Beside an id, `text` or `title` is the name.
            named = (place for place, cell in enumerate(cells) if role_of(cell)[0] in (*TEXT_ROLES, *LABEL_ROLES))
            names = [place for place in named if place not in texts + shown and len(cells[place].split()) <= 2]
        if names and (texts or shown or not at):
            name = next((place for place in names if "name" in cells[place]), names[0])
            rows, text, examples = rows[at + 1 :], texts[0] if texts else name + 1, shown
            theme = next((place for place, cell in enumerate(cells) if cell == "theme" and place != name), None)
            if not texts and (shown or (len(cells) > 2 and Profile(_cell(row, text) for row in rows).words < 2)):
                text = None  # Such as a colour or a shortcut key.
            break
    return [ClassEntry(_cell(row, name), _cell(row, text), _examples(row, examples), _cell(row, theme)) for row in rows]


def _cell(row: list[Any], place: int | None) -> Any:
    """Without the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    cell = row[place] if place is not None and place < len(row) else None
    return _FORMULA_GUARD.sub("", cell) if isinstance(cell, str) else cell


def _examples(row: list[Any], places: list[int]) -> list[str]:
    """A cell holds a list of texts, or a text on each line."""
    texts: list[str] = []
    for cell in (_cell(row, place) for place in places):
        texts += map(as_string, listed) if isinstance(listed := parsed(cell), list) else as_string(cell).splitlines()
    return [text for text in texts if not is_blank(text)]


def _heads_names(cell: str, *, beside_texts: bool) -> bool:
    """A class may well be called "rating" or "spam", so such a word heads a column only beside "description"."""
    words = re.split(r"[\s_]+", cell)
    return all(word in _HEADINGS for word in words) or (beside_texts and role_of(cell)[0] in LABEL_ROLES)
