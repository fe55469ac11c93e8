"""Rows as CSV or Excel.

These formats, like Parquet, need their columns before the first row, and any row may bring new ones. So the rows go
to a nameless temporary file first, and the table is written from there.
"""

import csv
import datetime
import math
import pickle
import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple, TextIO

from clausewise.core.errors import InputError
from clausewise.core.values import native, without_surrogates
from clausewise.data.json_values import Number, dumps, jsonable
from clausewise.data.table import CsvStyle, Record, Saved, SavedRecord, characters, saved_cells

EXCEL_ROWS = 1_048_575
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARS = 32_767
_EXCEL_DIGITS = 15
_DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}
_FORMULA = re.compile(r"[\t\r\n]*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_BATCH_ROWS = 256
_BATCH_CHARS = 2_000_000
_OTHER_FORMATS = "Write .csv, .jsonl or .parquet instead."


class Spread(dict[Any, Any]):
    """A cell that CSV and Excel give a column for each key, as `<column>.<key>`."""

    def flattened(self) -> dict[Any, Any]:
        """The keys of a nested dict follow its own, after a dot."""
        found: dict[Any, Any] = {}
        for key, value in self.items():
            inner = Spread(value).flattened() if isinstance(value, dict) else None
            found |= {key: value} if inner is None else {f"{key}.{name}": each for name, each in inner.items()}
        return found


def apart(names: Collection[str], taken: Collection[str]) -> list[str]:
    """The names, with `input_` in front of those that are taken."""
    result: list[str] = []
    for name in names:
        if name in taken:
            while name in taken or name in names or name in result:
                name = f"input_{name}"
        result.append(name)
    return result


@dataclass
class Spool:
    """Rows waiting on disk. `columns` gives the keys of each column that is spread, and none for the others."""

    file: IO[bytes]
    count: int = 0
    columns: dict[str, dict[Any, Any]] = field(default_factory=dict)
    style: CsvStyle | None = None

    def batches(self) -> Iterator[list[Record]]:
        end = self.file.seek(0, 2)
        self.file.seek(0)
        while self.file.tell() < end:
            yield pickle.load(self.file)

    def cells(self) -> Iterator[list[Any]]:
        """The header, then each row."""
        spread = {name: [f"{name}.{key}" for key in jsonable(keys)] for name, keys in self.columns.items() if keys}
        own = apart(self.columns, {part for parts in spread.values() for part in parts})
        yield [part for name, new in zip(self.columns, own, strict=True) for part in spread.get(name, [str(new)])]
        for row in chain.from_iterable(self.batches()):
            cells: list[Any] = []
            for name, keys in self.columns.items():
                cells += map(Spread(row.get(name) or {}).flattened().get, keys) if keys else [row.get(name)]
            yield cells


@contextmanager
def spooled(rows: Iterable[Record], folder: Path, name: str, kind: str) -> Iterator[Spool]:
    """Take in all rows. What Excel cannot hold is refused at the first row that shows it."""
    with tempfile.TemporaryFile(dir=folder) as file:
        spool, batch, size = Spool(file), [], 0
        for record in rows:
            spool.count += 1
            if spool.count == 1 and isinstance(record, SavedRecord):
                spool.style = record.style
            row = saved_cells(record)
            for column, value in row.items():
                spool.columns.setdefault(column, {}).update(value.flattened() if isinstance(value, Spread) else ())
            if kind == ".xlsx":
                _check_fits_excel(spool, row, name)
            batch.append(row)
            size += characters(map(native, row.values()))
            if len(batch) == _BATCH_ROWS or size >= _BATCH_CHARS:
                pickle.dump(batch, file)
                batch, size = [], 0
        if batch:
            pickle.dump(batch, file)
        yield spool


def as_string(value: Any) -> str:
    """A cell as text, in JSON unless it is a string."""
    value = value if isinstance(value, Number | list | dict) else jsonable(value)
    return "" if value is None else value if isinstance(value, str) else dumps(value)


def write_csv(spool: Spool, file: TextIO, style: CsvStyle, *, raw: bool) -> None:
    """Write CSV or TSV. Unless `raw`, a cell that a spreadsheet would run as a formula gets a leading apostrophe."""

    def spelled(value: Any) -> Any:
        if type(value) is float and math.isfinite(value):
            return str(value).replace(".", ",") if style.decimal_comma else value
        cell = as_string(value)
        return "'" + cell if not raw and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell

    if style.byte_order_mark:
        file.write("\ufeff")
    csv.writer(file, delimiter=style.separator).writerows(map(spelled, cells) for cells in filter(None, spool.cells()))


def unguarded(value: Any) -> Any:
    """A cell of a CSV file without the apostrophe that `write_csv` gave it."""
    return value[1:] if isinstance(value, str) and value.startswith("'") and _FORMULA.match(value, 1) else value


def check_sheet_size(rows: int, columns: int, name: str) -> None:
    """Refuse more than an Excel sheet holds."""
    if rows > EXCEL_ROWS or columns > EXCEL_COLUMNS:
        raise InputError(
            f"{name}: a sheet holds at most {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns. {_OTHER_FORMATS}"
        )


def _check_fits_excel(spool: Spool, row: Record, name: str) -> None:
    check_sheet_size(spool.count, sum(len(keys) or 1 for keys in spool.columns.values()), name)
    for column, value in row.items():
        # Excel counts UTF-16 units, so an emoji is two characters.
        length = 0 if isinstance(value, Spread) else len(as_string(value).encode("utf-16-le", "surrogatepass")) // 2
        if length > EXCEL_CELL_CHARS:
            raise InputError(
                f"{name}, row {spool.count}: {column!r} has {length:,} characters, and an Excel cell holds at "
                f"most {EXCEL_CELL_CHARS:,}. {_OTHER_FORMATS}"
            )


class Sheet(NamedTuple):
    """The header and the rows of one sheet. With `widths`, in characters, its columns also get filters."""

    name: str
    cells: Iterable[Sequence[Any]]
    widths: Sequence[int] = ()


def write_excel(sheets: Iterable[Sheet], path: Path) -> None:
    """Every string is typed as a string: never a formula, and a link only if it was one."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    # Beside the target, as the temporary folder may be small, and named so that `replacing` knows it for a leftover.
    with tempfile.TemporaryDirectory(prefix=f"{path.name}.", dir=path.parent) as scratch:
        book = xlsxwriter.Workbook(str(path), {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        style = cache(lambda number_format: number_format and book.add_format({"num_format": number_format}))
        for name, rows, widths in sheets:
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, book.add_format({"bold": True}))
            for column, width in enumerate(widths):
                sheet.set_column(column, column, width)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    _write_saved(book, sheet, row, column, cell, style)
            if len(widths) > 1:
                sheet.autofilter(0, 0, sheet.dim_rowmax, len(widths) - 1)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _write_saved(book: Any, sheet: Any, row: int, column: int, cell: Any, style: Callable[[str | None], Any]) -> None:
    if isinstance(cell, Saved) and cell.link:
        sheet.write_url(row, column, cell.link)  # The value is written over the address.
    if isinstance(cell, Saved) and cell.is_error:
        sheet.write_formula(row, column, f"={cell.value}", None, cell.value)
    elif isinstance(cell, Saved) and cell.number_format:
        sheet.write(row, column, cell.value, style(cell.number_format))
    elif isinstance(cell, Saved) and cell.link:
        _write_text(sheet, row, column, as_string(cell), book.get_default_url_format())
    else:
        _write_cell(sheet, row, column, value := native(cell), style(_DATE_FORMATS.get(type(value))))


def _write_cell(sheet: Any, row: int, column: int, value: Any, date_style: Any) -> None:
    # Excel has no time zones, and its calendar is wrong before March 1900.
    if date_style and value.isoformat() >= "1900-03" and not getattr(value, "tzinfo", None):
        sheet.write_datetime(row, column, value, date_style)
    elif isinstance(value := jsonable(value), bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**_EXCEL_DIGITS):
        sheet.write_number(row, column, value)
    elif value is not None:
        _write_text(sheet, row, column, as_string(value))


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if (text := without_surrogates(text)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup and leave it unescaped; in pieces it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text, style)
