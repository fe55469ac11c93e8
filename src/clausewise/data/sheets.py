"""Excel and OpenDocument workbooks."""

import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise, repeat
from typing import IO, Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.data.grid import FormattedRow, Grid
from clausewise.data.limits import MAX_SHEET_CELLS, MAX_SPARSE_CELLS, check_unpacked
from clausewise.data.table import Notes, RawTable, ReadOptions, Saved

ZIP_MAGIC = b"PK\x03\x04"
OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
_STRAY_GAP = 1000  # empty rows, below which a few cells are no part of the table
_MOST_STRAY_ROWS = 5
_ERROR = re.compile(r"#(?:N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)")
_CELL_ADDRESS = re.compile(rb' r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')


def read_workbook(file: IO[bytes], name: str, options: ReadOptions, notes: Notes) -> RawTable:
    """The chosen sheet, or else the visible one with most rows."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if file.read(len(ZIP_MAGIC)) == ZIP_MAGIC:
            _check_archive(file, name)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            titles = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            if options.sheet is not None:
                titles = [_find_sheet(book.sheet_names, options.sheet, name)]
            heights = {title: len(_filled_rows(book.get_sheet_by_name(title))) for title in titles if len(titles) > 1}
            title = max(titles or book.sheet_names, key=lambda title: heights.get(title, 0))
            rows = _table_rows(book.get_sheet_by_name(title), notes)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). Save it again as .xlsx or CSV, without a password."
        ) from None
    if others := [other for other, height in heights.items() if height and other != title]:
        notes.append(
            f"The sheet {title!r} was read, and not {listed(others)}. Choose another with {argument('sheet')}."
        )
    return Grid(name, "excel", rows if options.needs_labels else _with_formats(rows, file, title), notes).table(options)


def _find_sheet(titles: list[str], wanted: str | int, name: str) -> str:
    for title in titles:
        if isinstance(wanted, str) and title.strip().casefold() == wanted.strip().casefold():
            return title
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(titles):
        return titles[int(wanted) - 1]
    raise InputError(f"{name} has no sheet {wanted!r}. Give {argument('sheet')} one of {listed(titles, limit=12)}.")


def _check_archive(file: IO[bytes], name: str) -> None:
    """Calamine unpacks whole sheets and fills the rectangle round their cells, so both sizes are checked first."""
    size = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        members = archive.namelist()
        if not any(member.startswith("xl/") or member == "content.xml" for member in members):
            raise InputError(f"{name} is a ZIP archive, not a workbook. Unpack it, and give the file or folder inside.")
        check_unpacked(sum(member.file_size for member in archive.infolist()), size, name, "Save it as CSV.")
        for member in members:
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                with archive.open(member) as sheet:
                    _check_area(sheet, name)


def _check_area(sheet: IO[bytes], name: str) -> None:
    height = width = filled = 0
    rightmost = lowest = b""
    while block := sheet.read(2**22):
        if cells := _CELL_ADDRESS.findall(block):
            letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
            if (number := sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))) > width:
                width, rightmost = number, letters + next(row for column, row in cells if column == letters)
            height, lowest, filled = max(height, int(cells[-1][1])), b"".join(cells[-1]), filled + len(cells)
        if height * width > MAX_SHEET_CELLS:
            break
    if height * width > min(MAX_SHEET_CELLS, max(MAX_SPARSE_CELLS, 20 * filled)):
        raise InputError(
            f"{name}: a sheet reaches to {listed(list(dict.fromkeys([rightmost.decode(), lowest.decode()])))}, and so "
            f"spans {height * width:,} cells, which is over the limit. Delete the stray cells, or save it as CSV."
        )


def _filled_rows(sheet: Any) -> dict[int, list[Any]]:
    """The rows that hold something, by their position from 0."""
    if sheet.start is None:
        return {}
    margin = [""] * sheet.start[1]
    return {at: margin + row for at, row in enumerate(sheet.iter_rows()) if row.count("") < len(row)}


def _table_rows(sheet: Any, notes: Notes) -> Iterator[list[Any]]:
    """All rows down to the table's end. A cell that is merged with those below it is in each of its rows."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    rows = _filled_rows(sheet)
    last = list(rows)[-_MOST_STRAY_ROWS - 1 :]
    end = next((at for at, below in pairwise(last) if below - at > _STRAY_GAP), max(last, default=-1))
    if stray := [
        xl_rowcol_to_cell(at, column) for at in last if at > end for column, value in enumerate(rows[at]) if value != ""
    ]:
        notes.append(f"Left out, since far below the table: the cell {listed(stray)}.")
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for at in range(top + 1, min(bottom, end) + 1):
            if top in rows and at in rows and column < len(rows[top]):
                rows[at][column] = rows[top][column]
    empty = [""] * len(rows.get(end, ()))
    return (list(map(_cell, rows.pop(at, empty))) for at in range(end + 1))


def _with_formats(rows: Iterator[list[Any]], file: IO[bytes], title: str) -> Iterator[list[Any]]:
    """Calamine gives no links, errors or number formats, without which the postcode 02494 would come back as 2494."""
    for row, cells in zip(rows, chain(_styled_rows(file, title), repeat(())), strict=False):
        formatted = FormattedRow(row)
        formatted.saved = {
            at: saved for at, pair in enumerate(zip(row, cells, strict=False)) if (saved := _saved(*pair))
        }
        yield formatted


def _saved(value: Any, cell: Any) -> Saved | None:
    if value is None:
        return Saved(cell.value, is_error=True) if cell.data_type == "e" and _ERROR.fullmatch(str(cell.value)) else None
    number_format = None if isinstance(value, str) else cell.number_format
    link = _address(getattr(cell, "hyperlink", None))
    return Saved(value, number_format, link=link) if number_format or link else None


def _address(link: Any) -> str | None:
    """A link to the web, to mail or to a file, as XlsxWriter takes it."""
    if not (link and link.target):
        return None
    address = link.target + (f"#{link.location}" if link.location else "")
    if re.match(r"(?:http|ftp)s?://|mailto:|file://", address):
        return address
    return None if re.match(r"[\w+.-]{2,}:", address) else f"external:{address}"


def _styled_rows(file: IO[bytes], title: str) -> Iterator[Any]:
    import openpyxl

    with suppress(Exception):  # it opens only .xlsx, and fewer of those than Calamine; the values are read already
        streamed = not _has_links(file)  # which is far faster, but gives no links
        with warnings.catch_warnings(action="ignore"):
            sheet = openpyxl.load_workbook(file, read_only=streamed, data_only=True, keep_links=False)[title]
        if streamed:
            sheet.reset_dimensions()
        rows = sheet.iter_rows()
        while True:
            with warnings.catch_warnings(action="ignore"):
                row = next(rows)
            yield row


def _has_links(file: IO[bytes]) -> bool:
    with zipfile.ZipFile(file) as archive:
        relations = (name for name in archive.namelist() if name.startswith("xl/worksheets/_rels/"))
        return any(b"/hyperlink" in archive.read(name) for name in relations)


def _cell(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)  # a sheet has only floats
    return None if value == "" else value
