"""Rows of cells, from a delimited file or a sheet, to records with named columns."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.values import is_blank, label_key, trim
from clausewise.data.exports import surveys
from clausewise.data.header import Cells, extent, find_header, usual_width
from clausewise.data.limits import MAX_COLUMNS, check_columns
from clausewise.data.names import LABEL_ROLES, TEXT_ROLES, Role, is_column_name, role_of
from clausewise.data.profile import Profile, is_number
from clausewise.data.table import (
    Notes,
    RawTable,
    ReadOptions,
    Record,
    Saved,
    SavedRecord,
    characters,
    peek,
    unique_names,
)

_TOTAL = re.compile(
    r"(?:(?:grand |sub)?totals?|sum|count|average|mean|summe|gesamt\w*|totale|totaal|suma|toplam"
    r"|итого|всего|合计|总计|合計)"
    r"(?: (?:rows|records|count|général|general))?:?(?: [\d,.]+(?: \w+)?)?|\(\d+ rows?(?: affected)?\)",
    re.IGNORECASE,
)
_MOST_FOOTER_ROWS = 50


class FormattedRow(list[Any]):
    """A sheet's row, with what the sheet knows of its cells beyond their values, by their positions."""

    saved: dict[int, Saved]


@dataclass
class Grid:
    """Rows of cells. `separator` is what stood between them; a sheet has none."""

    name: str
    format: str
    rows: Iterable[Cells]
    notes: Notes
    separator: str | None = None
    padded: bool = False

    def table(self, options: ReadOptions) -> RawTable:
        """Find the header and the number of columns."""
        lines = deque[int]()
        sample, rows = peek(self._filled(lines), lambda row: characters(row[:MAX_COLUMNS]))
        check_columns(usual_width(sample), self.name)
        survey = None if options.header is False else surveys.header_of(sample)
        header: Cells | None
        if survey:
            at, start, header = None, survey.rows, survey.names
        elif (at := find_header(sample, options)) is not None:
            start, header = at + 1, sample[at]
        else:
            start, header = next((at for at, row in enumerate(sample) if extent(row)), 0), None
        body = [row for row in sample[start:] if extent(row)]
        if header is None:
            names = [""] * self._width(body)
            if options.header is None and body:
                self.notes.append(header_note([]))
        else:
            names = self._names(header, body)
            if not survey:
                self._note_header(header, [row for row in sample[:at] if extent(row)], options)
        fitter = _Fitter(self, names, body)
        for _ in range(min(start, len(lines))):
            lines.popleft()
        records = fitter.records(islice(rows, start, None), header, lines)
        table = RawTable(self.format, fitter.names, records, header is not None, lines=fitter.lines)
        table.repeat = {new: old for old, new in zip(names, fitter.names, strict=True) if old and old != new}
        table.metadata = survey.metadata if survey else []
        return table

    def _filled(self, lines: deque[int]) -> Iterator[Cells]:
        """The rows but for empty lines. Each adds its number to `lines`."""
        for line, row in enumerate(self.rows, 1):
            if len(row) > 1 or extent(row):
                lines.append(line)
                yield row

    def _note_header(self, header: Cells, title: list[Cells], options: ReadOptions) -> None:
        if title:
            first = next(str(cell) for cell in title[0] if not is_blank(cell))
            self.notes.append(f"Left out above the header: {listed([first], len(title))}.")
        if options.header is None and not options.named and not any(map(is_column_name, header)):
            self.notes.append(header_note([cell for cell in header if not is_blank(cell)]))

    def _width(self, body: list[Cells]) -> int:
        if not body:
            return 1
        width = _used_width(body, usual_width(body) if self.separator else max(map(len, body)), 2)
        if self.separator not in (",", ";"):
            return width
        # Where every text has an unquoted comma, its second half looks like a column that starts with a space.
        columns = [Profile(row[at] for row in body if len(row) == width) for at in range(width)]
        texts = [column.wordy and not (column.repeats and column.words <= 1.2) for column in columns]
        spaced = [all(value.startswith(" ") for value in column.values) for column in columns]
        return width - sum(texts[at - 1] and texts[at] and spaced[at] for at in range(1, width) if not self.padded)

    def _names(self, header: Cells, body: list[Cells]) -> list[str]:
        names = ["" if is_blank(cell) else trim(str(cell)) for cell in header]
        if len(body) > 1 and all(extent(row) == len(names) + 1 for row in body) and role_of(names[0])[0] is not Role.ID:
            first = Profile(row[0] for row in body)
            if first.numeric and len(first.counts) == len(body):
                names.insert(0, "")  # R names no column for its row numbers
        named = extent(["" if name.startswith("Unnamed: ") else name for name in names])
        return names[: _used_width(body, len(names), max(1, named))]


def header_note(names: list[Any]) -> str:
    """What the user is told where the header, or the lack of one, is a guess."""
    if names:
        return f"The row {listed(names)} was taken as the header. If it is data, give {argument('header', False)}."
    return f"No header was found, so the first row is data. If it is not, give {argument('header', True)}."


def _used_width(body: list[Cells], width: int, least: int) -> int:
    """Without the nearly empty columns at the end, which only hold what spilled from a few rows."""
    extents = sorted(map(extent, body))
    usual = extents[len(extents) * 4 // 5 - (len(extents) >= 5)] if extents else 0
    return min(width, max(least, usual))


class _Fitter:
    """Makes each row as wide as the header, without losing a cell or shifting the label."""

    def __init__(self, grid: Grid, names: list[str], body: list[Cells]) -> None:
        self.grid, self.lines = grid, deque[int]()
        self.names = unique_names(names)
        width = len(names)
        roles = [role_of(name)[0] for name in names]
        fitting = [row for row in body if extent(row) <= width <= len(row)]
        # Where few rows fit, the longer ones must show where the text is: the other columns line up round it.
        rows = fitting if len(fitting) > len(body) / 4 else [row for row in body if len(row) >= width]
        before = [Profile(row[at] for row in rows) for at in range(width)]
        after = before if rows is fitting else [Profile(row[at - width] for row in rows) for at in range(width)]

        def likeness(at: int) -> tuple[bool, bool, int, float]:
            lined_up = 0 if rows is fitting else sum(column.repeats for column in before[:at] + after[at + 1 :])
            return roles[at] not in LABEL_ROLES, roles[at] in TEXT_ROLES, lined_up, before[at].length

        self.text = max(range(width), key=likeness)
        columns = before[: self.text] + after[self.text :]
        classes = [at for at in range(width) if at != self.text and (roles[at] in LABEL_ROLES or columns[at].repeats)]
        self.label = max(classes, key=lambda at: (roles[at] in LABEL_ROLES, at), default=None)
        self.labels = set() if self.label is None else set(columns[self.label].counts)
        self.classes = {key for key in self.labels if columns[self.label or 0].counts[key] > 1}
        self.unused = [self.names[at] for at in range(width) if rows and not names[at] and not columns[at].values]

    def records(self, rows: Iterable[Cells], header: Cells | None, lines: deque[int]) -> Iterator[Record]:
        number = 0
        for row in self._without_footer(rows):
            line = lines.popleft()
            if len(self.names) > 1 and row == header:
                self.grid.notes.tally("The header is repeated, and was left out there", number, "after row")
                continue
            number += 1
            self.lines.append(line)
            extra: Record = {}
            if len(row) > len(self.names) and extent(row) > len(self.names):
                row, extra = self._narrow(list(row[: extent(row)]), number)
            if self.grid.padded:
                row = [cell.lstrip(" ") for cell in row]
            record: Record = dict.fromkeys(self.names)
            record.update(zip(self.names, row, strict=False))
            for name in self.unused:
                if is_blank(record[name]):
                    del record[name]
            if isinstance(row, FormattedRow):
                saved = {
                    name: row.saved[at] for at, name in enumerate(self.names) if at in row.saved and name in record
                }
                record = SavedRecord(record, saved)
            yield record | extra if extra else record

    def _without_footer(self, rows: Iterable[Cells]) -> Iterator[Cells]:
        """Rows such as "Total, 40" are held back until a row of data shows that they are not the last."""
        held: list[Cells] = []
        for row in rows:
            if len(held) < _MOST_FOOTER_ROWS and (self._is_total(row) or (held and not extent(row))):
                held.append(row)
                continue
            yield from held
            yield row
            held = []
        if cells := [cell for row in held for cell in row if not is_blank(cell)]:
            self.grid.notes.append(f"Left out below the table: {listed(cells)}.")

    def _is_total(self, row: Cells) -> bool:
        first = next((cell for cell in row if not is_blank(cell)), None)
        if len(self.names) == 1 or not isinstance(first, str) or not _TOTAL.fullmatch(first.strip()):
            return False
        if self.label is not None and self.label < len(row) and label_key(row[self.label]) in self.classes:
            return False
        words = [cell for cell in row if isinstance(cell, str) and cell is not first and not is_blank(cell)]
        return all(re.fullmatch(r"\W?[\d,. ]+\S*(?: \w+)?|=.*", cell.strip()) for cell in words)

    def _narrow(self, row: list[Any], number: int) -> tuple[list[Any], Record]:
        """Surplus cells are pieces of the text, unless the label is in its place without joining them."""
        width, text, label = len(self.names), self.text, self.label
        surplus = len(row) - width
        in_place = shifted = False
        if label is not None and label > text:
            in_place, shifted = self._is_label(row[label]), self._is_label(row[label + surplus])
        second_label = label == text - 1 and self._is_label(row[text]) and not is_number(row[text])
        if (in_place and shifted) or (second_label and str(row[text + 1])[:1] != " "):
            raise InputError(
                f"{self.grid.name}, row {number} has {len(row)} cells for {width} columns, and more than one "
                "looks like its label. Put quotes round the text, or round a list of labels."
            )
        # In a sheet, a text spills only if the sheet was made from a broken CSV file.
        could_spill = self.grid.separator is not None or text == width - 1 > 0
        if not shifted and (in_place or not could_spill):
            self.grid.notes.tally("Cells beyond the last column were kept as columns of their own", number)
            names = unique_names([*self.names, *[""] * surplus])
            return row[:width], dict(zip(names[width:], row[width:], strict=True))
        self.grid.notes.tally(f"Surplus cells were joined back into {self.names[text]!r}", number)
        pieces = ("" if cell is None else str(cell) for cell in row[text : text + surplus + 1])
        return [*row[:text], (self.grid.separator or ",").join(pieces), *row[text + surplus + 1 :]], {}

    def _is_label(self, cell: Any) -> bool:
        """A space in front shows a word that follows a comma in the text, as in "nice, good, cheap"."""
        return label_key(cell) in self.labels and (self.grid.padded or not str(cell).startswith(" "))
