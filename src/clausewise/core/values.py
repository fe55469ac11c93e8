"""Single texts and labels: when two are the same, and how Python's many containers become lists of them."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from os import PathLike
from typing import Any, Self

from clausewise.core.errors import InputError

MAX_TEXT_CHARS = 2_000_000
# Only a fraction of zeros is dropped: "01" and "1.10" are codes, and differ from "1" and "1.1".
_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?(\d+)(?:[.,]0{1,2}|\.0+)?")
_SCIENTIFIC = re.compile(r"-?\d\.\d+e[+-]\d\d")
_SURROGATE = re.compile("[\ud800-\udfff]")
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"
_LITERAL = re.compile(r"""\[\s*(?:['"\[{(\d\]]|-\d).*|\{\s*['"].*""", re.DOTALL)
_QUOTED = re.compile(r"'([^'\\]*)'")
_MISSING_TYPES = {"NAType", "NaTType", "MaskedConstant"}


class ColumnLabels(list[Any]):
    """Labels with the `name` of the one column that they came from, for a model that trains on them to remember."""

    def __init__(self, labels: Iterable[Any] = (), name: str = "") -> None:
        super().__init__(labels)
        self.name = name


class LabelLists(ColumnLabels):
    """Labels in which a list means multi-label, even while each row happens to have exactly one item."""


class RowText(str):
    """A row's text, with its `cells` in the columns that a model reads beside it. `where` names the row in errors.

    The cells go wherever the text goes: into a sample, a fold or a batch. A part of it, such as a clause, is a plain
    text, and so is `str(text)`.

    >>> row = RowText("Late, but fine.", {"channel": "chat"}, "row 1")
    >>> row == "Late, but fine.", cells_of(row), cells_of(row[:4])
    (True, {'channel': 'chat'}, {})
    """

    cells: Mapping[str, Any]
    where: str

    def __new__(cls, text: str, cells: Mapping[str, Any], where: str) -> Self:
        row = super().__new__(cls, text)
        row.cells, row.where = cells, where
        return row

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.cells, self.where)


def cells_of(text: str) -> Mapping[str, Any]:
    """The cells that travel with a text. A plain one has none."""
    return text.cells if isinstance(text, RowText) else {}


def in_place_of(old: str, new: str) -> str:
    """A changed text of the same row, with the cells of the `old` one."""
    return RowText(new, old.cells, old.where) if isinstance(old, RowText) else new


class Cells(list[Any]):
    """A row's labels in several label columns, with None for a blank. Unlike in multi-label, their places count."""

    def __init__(self, cells: Iterable[Any] = (), columns: Sequence[str] = ()) -> None:
        super().__init__(cells)
        self.columns = columns if isinstance(columns, list) else [*columns]


def single_labels(label: Any) -> list[Any]:
    """A row's labels one by one.

    >>> single_labels("a"), single_labels(["a", "b"]), single_labels(Cells(["a", None], ["topic", "mood"]))
    (['a'], ['a', 'b'], ['topic: a'])
    """
    if isinstance(label, Cells):
        return [f"{column}: {cell}" for column, cell in zip(label.columns, label, strict=True) if cell is not None]
    return label if isinstance(label, list) else [label]


def trim(text: str) -> str:
    """Without outer spaces, those of no width included."""
    return text.strip().strip(_INVISIBLE).strip()


def label_key(label: Any) -> str:
    """The form under which labels are the same.

    >>> label_key(" Spam"), label_key(1.0), label_key("1.0"), label_key(True)
    ('spam', '1', '1', 'true')
    """
    label = native(label)
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    key = unicodedata.normalize("NFC", trim(str(label)).casefold())
    if _SCIENTIFIC.fullmatch(key):
        key = format(Decimal(key).normalize(), "f")
    whole = _WHOLE_NUMBER.fullmatch(key)
    return (whole[1] or "") + whole[2] if whole else key


def text_key(text: str) -> str:
    """The form under which texts are duplicates: case, spacing and Unicode composition do not count."""
    return unicodedata.normalize("NFC", " ".join(text.casefold().split()))


def row_key(text: str) -> tuple[str, ...]:
    """The same for rows: those with one text are duplicates only if the cells that they carry agree too."""
    return text_key(text), *map(label_key, cells_of(text).values())


def native(value: Any) -> Any:
    """A NumPy, pandas or Arrow value as the plain Python one; every kind of missing value as None."""
    kind = type(value)
    if kind is str or kind is int or kind is Cells or value is None:
        return value
    if kind.__name__ in _MISSING_TYPES:
        return None
    if kind.__name__ == "datetime64":
        return value.astype("datetime64[us]").item()
    if hasattr(value, "as_py"):
        value = value.as_py()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, list | tuple):
        return [native(item) for item in value]
    return value


def parsed(value: Any) -> Any:
    """A list that was saved into a cell as JSON, or as Python or NumPy print it, as a list again."""
    if not isinstance(value, str) or len(value) > 100_000 or not _LITERAL.fullmatch(text := value.strip()):
        return value
    if re.fullmatch(r"\[(?:'[^'\\]*'\s*)+\]", text):
        return _QUOTED.findall(text)
    if re.fullmatch(r"\[[\d\s]+\]", text):
        return text[1:-1].split()
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                found = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return sorted(found, key=str) if isinstance(found, set) else found
    return value


def is_blank(value: Any) -> bool:
    """Whether a cell holds nothing. The words "None", "NA" and "null" are something."""
    if isinstance(value, str):
        return not trim(value)
    return value is None or (isinstance(value, float | Decimal) and math.isnan(value))


def is_pair(value: Any) -> bool:
    """Whether an argument has the form `(texts, labels)`."""
    return isinstance(value, tuple | list) and len(value) == 2


def without_surrogates(text: str) -> str:
    """Half of an emoji, which no encoder accepts, becomes U+FFFD. Offsets stay valid."""
    return text if text.isascii() else in_place_of(text, _SURROGATE.sub("\ufffd", text))


def check_text(text: str, where: str) -> None:
    """Refuse a text that is too long. `where` names the file and the row."""
    if len(text) > MAX_TEXT_CHARS:
        raise InputError(
            f"{where}: the text has {len(text):,} characters; the limit is {MAX_TEXT_CHARS:,}. Split or shorten it."
        )


def cell_text(value: Any, name: str, row: int) -> str:
    """One cell as a text. Spreadsheets store a text such as "645" as a number."""
    if isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError:
            raise InputError(f"{name}, row {row}: the text is bytes that are not UTF-8. Decode it first.") from None
    if not isinstance(value, str):
        if isinstance(value, list | Mapping | Set):
            raise InputError(f"{name}, row {row}: the text is a {type(value).__name__}. Each text must be one string.")
        return "" if is_blank(value) else str(value)
    if len(value) > MAX_TEXT_CHARS:
        check_text(value, f"{name}, row {row}")
    return without_surrogates(value)


def as_texts(values: Any) -> list[str]:
    """Any one column of texts as a list of strings. A missing value becomes the empty text."""
    if isinstance(values, list) and {*map(type, values)} == {str} and max(map(len, values)) <= MAX_TEXT_CHARS:
        return [text if text.isascii() else without_surrogates(text) for text in values]
    cells = (cell[0] if isinstance(cell, list) and len(cell) == 1 else cell for cell in as_cells(values, "texts"))
    return [cell_text(cell, "texts", row) for row, cell in enumerate(cells, 1)]


def as_labels(values: Any) -> list[Any]:
    """Any one column of labels as a list of Python values. A missing value becomes None, a set a sorted list."""
    return [
        sorted(map(native, label), key=str) if isinstance(label, Set) else label for label in as_cells(values, "labels")
    ]


def as_cells(values: Any, what: str) -> list[Any]:
    """Any one column as a list of Python values. `what` it holds is a plural, for errors."""
    if isinstance(values, str | bytes | PathLike):
        raise InputError(
            f"{what} must be a list, but is a single {type(values).__name__}. "
            f"Put it in a list, as in [{what[:-1]}]; a file is read with clausewise.read(path)."
        )
    shape = getattr(values, "shape", None)
    if (
        isinstance(values, Mapping | Set)
        or shape == ()
        or not (isinstance(values, Iterable) or hasattr(values, "__getitem__"))
    ):
        raise InputError(f"{what} must be a list, an array or a column, but is a {type(values).__name__}.")
    if isinstance(shape, tuple) and len(shape) > 1:
        if shape[1:] != (1,):
            raise InputError(
                f'{what} must be one column, but has the shape {shape}. Pick one, as in data["{what[:-1]}"].'
            )
        values = _only_column(values)
    if hasattr(values, "to_pylist"):
        values = values.to_pylist()
    return [native(value) for value in values]


def _only_column(table: Any) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[:, 0]
    names = getattr(table, "column_names", None) or getattr(table, "columns", None)
    return table[names[0]] if names else table[:, 0]
