"""`Features`: the columns that a model reads beside the text. Each adds an offset to the logits.

A column has some *levels*, such as its categories or points along its range, and each level has a row in a table.
A cell is a weighted mix of a few levels. A value that the model never saw has none, and so says nothing.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from msgspec import Struct

from clausewise.core.arrays import Floats, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, listed
from clausewise.core.progress import Reporter
from clausewise.core.ratings import is_unrated
from clausewise.core.values import RowText, cells_of, is_blank, label_key
from clausewise.core.wording import excerpt
from clausewise.data.amounts import decimal_mark, read_amount
from clausewise.data.dates import DateColumn, find_dates
from clausewise.data.month_names import CURE
from clausewise.task import Task

Value = float | date | str | None
"""What a cell means: a number, a date, a category's key, or nothing."""

WEEKDAYS, MONTHS = 7, 12
_EPOCH = date(1970, 1, 1)
_YES = ("true", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "verdadeiro", "vero", "waar")
_NO = ("false", "no", "n", "falsch", "nein", "faux", "non", "falso", "onwaar")
_TRUTH = dict.fromkeys(_YES, "1") | dict.fromkeys(_NO, "0")
_LONGEST_SHOWN = 60


class Levels(NamedTuple):
    """For each cell, some rows of its column's table and their weights; both of shape (cells, 4)."""

    places: Numbers
    shares: Floats


class Feature(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One column. Its levels are the blank, its `values`, its `knots` and, for dates, the weekdays and the months."""

    name: str
    kind: Literal["number", "category", "date"]
    values: list[str] = []
    """The categories, by their `key_of`. Among numbers or dates, these are recurring words such as "unknown"."""
    rare: float = 0.0
    """The share of the training rows whose category was too rare to be among those."""
    knots: list[float] = []
    """Rising numbers, or days since 1970. The offset is linear between two, and level beyond the ends."""
    unit: str = ""
    decimal: Literal[".", ","] = "."
    order: Literal["dmy", "mdy", "ymd"] | None = None
    """How the training rows wrote their numbers and dates, for the cells that could be read in two ways."""

    @property
    def parts(self) -> list[slice]:
        """The levels of the blank, the values, the knots, the weekdays and the months."""
        cycles = (WEEKDAYS, MONTHS) if self.kind == "date" else (0, 0)
        return [slice(*edges) for edges in pairwise(accumulate([0, 1, len(self.values), len(self.knots), *cycles]))]

    @property
    def size(self) -> int:
        return self.parts[-1].stop

    def read(self, texts: Sequence[str]) -> list[Value]:
        """What each row's cell means. One that cannot be read is refused."""
        cells = [cell_in(text, self.name) for text in texts]
        found, known = self.meanings(cells), set(self.values)
        for text, cell, value in zip(texts, cells, found, strict=True):
            if isinstance(cell, list | dict) or (
                self.kind != "category" and isinstance(value, str) and value not in known
            ):
                raise self._bad_cell(text, cell)
        return found

    def meanings(self, cells: Sequence[Any]) -> list[Value]:
        """The same of bare cells. One that is not of the column's kind is given as its key."""
        if self.kind == "category":
            return [None if is_blank(cell) else key_of(cell) for cell in cells]
        filled = [None if is_unrated(cell) else cell for cell in cells]
        found = self._days(filled) if self.kind == "date" else self._numbers(filled)
        return [
            key_of(cell) if value is None and cell is not None else value
            for cell, value in zip(filled, found, strict=True)
        ]

    def levels(self, values: Sequence[Value]) -> Levels:
        places, shares = np.zeros((len(values), 4), dtype=np.int64), np.zeros((len(values), 4))
        _, _, knots, weekdays, months = self.parts
        named: dict[Value, int] = {value: place for place, value in enumerate([None, *self.values])}
        rows = [row for row, value in enumerate(values) if value in named]
        places[rows, 0], shares[rows, 0] = [named[values[row]] for row in rows], 1
        if points := {row: on_a_line(value) for row, value in enumerate(values) if isinstance(value, float | date)}:
            rows, along = [*points], np.interp([*points.values()], self.knots, np.arange(knots.start, knots.stop))
            places[rows, :2], shares[rows, :2] = np.c_[np.floor(along), np.ceil(along)], np.c_[1 - along % 1, along % 1]
        if days := {row: value for row, value in enumerate(values) if isinstance(value, date)}:
            places[[*days], 2:] = [
                (weekdays.start + day.weekday(), months.start + day.month - 1) for day in days.values()
            ]
            shares[[*days], 2:] = 1
        return Levels(places, shares)

    def _numbers(self, cells: Sequence[Any]) -> Sequence[float | None]:
        cells = [_TRUTH.get(label_key(cell), cell) if isinstance(cell, str) else cell for cell in cells]
        decimal = decimal_mark(cells) or self.decimal
        amounts = (read_amount(cell, decimal) for cell in cells)
        return [each.value if each and (not self.unit or each.unit in ("", self.unit)) else None for each in amounts]

    def _days(self, cells: Sequence[Any]) -> Sequence[date | None]:
        column = DateColumn(f"the column {self.name!r}")
        found = find_dates(cells, column, Reporter().nested(), dated=True, order=self.order, sure=True)
        assert found
        return found.days

    def _bad_cell(self, text: str, cell: Any) -> InputError:
        assert isinstance(text, RowText)
        fault = {
            "category": "is not one value. Give one category",
            "number": f"is not a number{f' in {self.unit!r}' if self.unit else ''}. Write one, such as 12 or 4.5",
            "date": f"is not a date. {CURE.removesuffix('.')}",
        }[self.kind]
        shown = excerpt(str(cell), _LONGEST_SHOWN)
        return InputError(f"{text.where}, column {self.name!r}: {shown!r} {fault}, or leave the cell blank.")


@dataclass(frozen=True, eq=False)
class Features:
    """The `table` has the columns' levels one after another, and a number for each class, before any temperature."""

    columns: list[Feature] = field(default_factory=list)
    table: Floats = field(default_factory=lambda: np.zeros((0, 0), dtype=np.float32))

    def __bool__(self) -> bool:
        return bool(self.columns)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def rows(self) -> list[slice]:
        """Each column's rows of the table."""
        return [slice(*edges) for edges in pairwise(accumulate([0, *(column.size for column in self.columns)]))]

    @property
    def idle(self) -> list[str]:
        """The columns whose offset is always 0."""
        return [name for name, rows in zip(self.names, self.rows, strict=True) if not self.table[rows].any()]

    def widened(self, old: Task, new: Task) -> Self:
        """For a task that has gained classes. The columns say nothing of those."""
        if not self:
            return self
        table = np.zeros((len(self.table), len(new.classes)), dtype=np.float32)
        table[:, ~new.new_since(old)] = self.table
        return replace(self, table=table)

    def read(self, texts: Sequence[str]) -> list[list[Value]]:
        """For each column, what its cells mean. Texts that lack a column are refused."""
        for text in texts if self else ():
            if lacking := [name for name in self.names if _spelling(text, name) is None]:
                raise self._lacking(text, lacking)
        return [column.read(texts) for column in self.columns]

    def cleaned(self, texts: Sequence[str]) -> list[str]:
        """The rows with cells that can be read in one way only, whichever other rows they are read with."""
        rows = zip(texts, *self.read(texts), strict=True)
        return [
            RowText(text, dict(zip(self.names, values, strict=True)), text.where) if isinstance(text, RowText) else text
            for text, *values in rows
        ]

    def each(self, texts: Sequence[str]) -> list[Floats]:
        """For each column, its offsets; shape (texts, classes)."""
        levels = (column.levels(values) for column, values in zip(self.columns, self.read(texts), strict=True))
        return [
            np.einsum("nl,nlc->nc", shares, self.table[rows][places])
            for (places, shares), rows in zip(levels, self.rows, strict=True)
        ]

    def _lacking(self, text: str, lacking: list[str]) -> InputError:
        needs = f"The model reads {listed(self.names, limit=12)} beside the text"
        if isinstance(text, RowText):
            return InputError(
                f"{needs}, and {text.where} lacks {listed(lacking)}. Leave a cell blank if it is unknown."
            )
        return InputError(f"{needs}, so texts alone will not do. Give a table or records with those columns.")


def key_of(cell: Any) -> str:
    """The form under which categories are the same. A spreadsheet's TRUE is a form's yes and a database's 1.

    >>> key_of(" E-Mail."), key_of(7.0), key_of("Yes"), key_of(True)
    ('e-mail', '7', '1', '1')
    """
    key = " ".join(unicodedata.normalize("NFKC", label_key(cell)).split())
    key = label_key(key.rstrip(". ") or key)
    return _TRUTH.get(key, key)


def on_a_line(value: float | date) -> float:
    """A number as it is, and a date as the days since 1970."""
    return float((value - _EPOCH).days) if isinstance(value, date) else value


def name_key(name: str) -> str:
    """The form under which the names of columns are the same."""
    return name.strip().casefold()


def names_in(texts: Sequence[str]) -> list[str]:
    """The columns whose cells travel with these texts."""
    return list(cells_of(texts[0])) if len(texts) else []


def refuse_features(texts: Sequence[str], why: str) -> None:
    """For work that reads texts alone."""
    if names := names_in(texts):
        raise InputError(f"{why}, so {argument_name('features')} cannot apply. Leave out {listed(names, limit=12)}.")


def cell_in(text: str, name: str) -> Any:
    """A row's cell in a column, or None if it has none."""
    return cells_of(text).get(_spelling(text, name) or name)


def _spelling(text: str, name: str) -> str | None:
    if name in (cells := cells_of(text)):
        return name
    return next((own for own in cells if name_key(own) == name_key(name)), None)
