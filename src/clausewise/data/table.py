"""What every format is turned into, and the user's overrides on the way there."""

import codecs
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed

Record = dict[str, Any]
"""A row of the user's file, by the names of its columns."""
Column = str | int
T = TypeVar("T")

NO_SEPARATOR = "none"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "none": NO_SEPARATOR}
_SAMPLE_ROWS = 1000
_SAMPLE_CHARS = 2_000_000


@dataclass
class ReadOptions:
    """The keywords of `read` and `stream`; None leaves the choice to the reader."""

    text: Column | Sequence[Column] | None = None
    label: Column | Sequence[Column] | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: str | int | None = None
    label_separator: str | None = None
    missing_label: Any = None
    trained_on: Sequence[str] | None = None
    features: Column | Sequence[Column] | None = None
    questions: bool | Sequence[str] | None = None
    sentiment: bool = False
    trained_label: str | None = None
    needs_labels: bool = True
    may_lack_labels: bool = False
    """Whether labels are looked for, and yet a source without any will do."""
    unlabelled: bool = field(init=False)
    """Whether `label` was "none": no column is read as labels."""

    def __post_init__(self) -> None:
        self.unlabelled = means_no_labels(self.label)
        if self.unlabelled:
            self.label = None
        self.separator = _separator(self.separator, "separator")
        self.label_separator = _separator(self.label_separator, "label_separator")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(
                    f"{argument('encoding', self.encoding)} is not known. Use a name such as utf-8, cp1252 or gb18030."
                ) from None
            self.encoding = codecs.lookup(self.encoding).name

    @property
    def texts(self) -> list[Column]:
        """The text columns that the user named."""
        return _as_list(self.text)

    @property
    def remembered(self) -> list[str]:
        """The text columns that a model trained on, unless the user named others."""
        return [] if self.texts else [*map(str, _as_list(self.trained_on))]

    @property
    def labels(self) -> list[Column]:
        """The label columns that the user named."""
        return _as_list(self.label)

    @property
    def asked(self) -> list[str]:
        """A model's label columns."""
        return [] if isinstance(self.questions, bool) else [*map(str, _as_list(self.questions))]

    @property
    def feature_columns(self) -> list[Column]:
        """The columns whose cells travel with each text."""
        return _as_list(self.features)

    @property
    def named(self) -> list[Column]:
        """All columns that the user named."""
        return self.texts + self.labels + self.feature_columns


def means_no_labels(label: Any) -> bool:
    """Whether this value of `label` says that the source has none."""
    return [str(column).lower() for column in _as_list(label)] == [NO_SEPARATOR]


def _as_list(columns: Any) -> list[Column]:
    if columns is None:
        return []
    return list(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]


def _separator(value: str | None, name: str) -> str | None:
    if value is not None and (not value or set(value) & set('"\r\n')):
        raise InputError(
            f"{argument(name)} cannot be {value!r}. Give the characters themselves, or tab, space or none."
        )
    return value and _SEPARATOR_NAMES.get(value.lower(), value)


class Notes(list[str]):
    """Sentences for the user. What happens to many rows is told once, in constant memory."""

    def __init__(self) -> None:
        super().__init__()
        self._tallies: dict[str, tuple[int, int, list[int]]] = {}

    def tally(self, sentence: str, number: int, unit: str = "row") -> None:
        """Add a row to the sentence, which has no full stop yet."""
        place, count, numbers = self._tallies.get(sentence, (len(self), 0, []))
        self._tallies[sentence] = (place, count + 1, numbers := [*numbers, number][:5])
        self[place : place + 1] = [f"{sentence} ({unit + 's' if count else unit} {listed(numbers, count + 1)})."]


@dataclass
class RawTable:
    """Named columns and the rows under them, which can be read once.

    `columns` are those known before reading; JSON rows may bring more. `named` is false where the reader made the
    names up. The rest is what a format itself says: which columns are `labels`, which are `metadata`, which `repeat`
    another's name, the `class_names` for a column's numbers, and why rows are `left_out` of training.
    """

    format: str
    columns: list[str]
    records: Iterator[Record]
    named: bool = True
    labels: list[str] = field(default_factory=list)
    encoding: str | None = None
    metadata: list[str] = field(default_factory=list)
    repeat: dict[str, str] = field(default_factory=dict)
    class_names: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)
    lines: deque[int] = field(default_factory=deque)
    """Of a table of cells: where each record that has been read stood, counted from 1. Its reader takes them out."""


@dataclass(frozen=True, slots=True)
class Saved:
    """A cell with what its file knows and Python's value does not, so that the same format gets it back unchanged."""

    value: Any
    number_format: str | None = None  # Excel's
    batch: Any = None  # Arrow's, with only this column
    position: int = 0
    link: str | None = None
    is_error: bool = False  # such as Excel's #N/A, which the record has as a blank

    def as_py(self) -> Any:
        """The plain value, under the name by which `values.native` asks for it."""
        return self.value


class CsvStyle(NamedTuple):
    """How a CSV file is spelled, so that the program that wrote it can open what is made from it."""

    separator: str = ","
    byte_order_mark: bool = False
    decimal_comma: bool = False


class SavedRecord(dict[str, Any]):
    """A record of plain values, with some of them `saved` too, and with the `style` of its file."""

    def __init__(self, values: Record, saved: dict[str, Saved], style: CsvStyle | None = None) -> None:
        super().__init__(values)
        self.saved, self.style = saved, style

    def __or__(self, other: Any) -> Any:
        saved = {name: cell for name, cell in self.saved.items() if name not in other or other[name] == self[name]}
        return SavedRecord(super().__or__(other), saved, self.style)


def renamed(record: Record, names: dict[str, str]) -> Record:
    """Only these columns of a record, under their new names, with all that its file knows of them."""
    values = {new: record[old] for old, new in names.items()}
    if not isinstance(record, SavedRecord):
        return values
    return SavedRecord(values, {names[old]: cell for old, cell in record.saved.items() if old in names}, record.style)


def saved_cells(record: Record) -> Record:
    """The record as it is written again: with each cell as its file had it, where that is known."""
    return {**record, **record.saved} if isinstance(record, SavedRecord) else record


def peek(items: Iterable[T], size: Callable[[T], int]) -> tuple[list[T], Iterator[T]]:
    """The first items, on which guesses are based, and all items again. `size` gives an item's characters."""
    rest = iter(items)
    sample: list[T] = []
    total = 0
    for item in rest:
        sample.append(item)
        total += size(item)
        if len(sample) >= _SAMPLE_ROWS or (total >= _SAMPLE_CHARS and len(sample) >= 20):
            break
    return sample, chain(sample, rest)


def column_names(records: Iterable[Record]) -> list[str]:
    """The keys of all rows, in the order in which they first occur."""
    return list(dict.fromkeys(name for record in records for name in record))


def characters(cells: Iterable[Any]) -> int:
    """The length of the strings in a row."""
    return sum(len(cell) for cell in cells if isinstance(cell, str))


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names without blanks or repeats, so that no column hides another."""
    names = list(names)
    taken = set(names)
    result: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        if not name or name in result:
            name = f"{name or 'column'}_{number}"
            while name in taken:
                name += "_"
            taken.add(name)
        result[name] = None
    return list(result)
