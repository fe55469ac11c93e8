"""Lines to cells, for files whose quoting may be broken.

The standard `csv` module lets one stray quote swallow the following rows without a word, and cannot go back. Here a
quote counts only if it closes properly; otherwise the line is split alone and its quotes are part of the text.
"""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clausewise.data.limits import MAX_ROW_CHARS


@dataclass(frozen=True)
class Dialect:
    """How a file separates and quotes its cells."""

    separator: str
    quote: str = '"'
    backslash: bool = False  # a quote inside a cell is written \" and not ""
    padded: bool = False  # a space follows each separator
    trusted: bool = True  # the file shows that its writer quotes cells
    literal: bool = False  # the file shows that it does not, so quotes round a whole text belong to it
    width: int = 0  # the usual number of cells, once known
    short_cells: frozenset[str] = frozenset()  # labels and the like, by which a line is known as a row


class Splitter:
    """Iterates over the rows of some lines. An empty line is an empty list.

    `seen` counts rows by their quotes: "needed" (they protect something), "wrapped" (proper but needless), "stray"
    (they open a cell and do not close it) and "bare" (inside an unquoted cell).
    """

    def __init__(self, lines: Iterable[str], dialect: Dialect) -> None:
        self.seen: Counter[str] = Counter()
        self._dialect = dialect
        self._lines = _split_at_cr(lines, dialect.separator)
        self._returned: deque[str] = deque()
        self._line = 0
        self._searched = 0  # up to this line, a closing quote was looked for in vain
        self._searched_twice = 0  # up to this one it is not looked for again, which keeps the time linear
        quote, separator = dialect.quote, re.escape(dialect.separator)
        inside = rf"[^{quote}\\]++|\\.|{quote * 2}" if dialect.backslash else f"[^{quote}]++|{quote * 2}"
        self._open = re.compile(f" *{quote}" if dialect.padded else quote)
        self._body = re.compile(f"(?:{inside})*+", re.DOTALL)
        self._close = re.compile(rf"{quote} *?(?:({separator})|[\r\n]*\Z)")
        self._escape = re.compile(rf"\\([\\{quote}])|{quote}({quote})")

    def __iter__(self) -> Iterator[list[str]]:
        while (line := self._next()) is not None:
            if self._dialect.quote not in line:
                line = line.rstrip("\r\n")
                yield line.split(self._dialect.separator) if line else []
                continue
            lines = [line]
            cells, kind = self._quoted(lines)
            if kind == "needed" and len(cells) == 1 and (inner := self._row_inside(cells[0])):
                cells = inner
            elif kind == "stray" or (kind == "needed" and self._swallows(lines, cells)):
                self._give_back(lines[1:])
                cells, kind = self._loose(line.rstrip("\r\n")), "stray"
            elif kind == "wrapped" and self._dialect.literal:
                cells = line.rstrip("\r\n").split(self._dialect.separator)
            self.seen[kind] += 1
            yield cells

    def _next(self) -> str | None:
        line = self._returned.popleft() if self._returned else next(self._lines, None)
        self._line += line is not None
        return line

    def _give_back(self, lines: list[str]) -> None:
        self._searched_twice = max(self._searched_twice, min(self._searched, self._line))
        self._searched = max(self._searched, self._line)
        self._line -= len(lines)
        self._returned.extendleft(reversed(lines))

    def _quoted(self, lines: list[str], *, alone: bool = False) -> tuple[list[str], str]:
        """Split by the rules of RFC 4180, adding to `lines` those that a quoted cell runs on into."""
        separator, quote = self._dialect.separator, self._dialect.quote
        cells: list[str] = []
        kind, at = "bare", 0
        while True:
            line = lines[-1]
            if not (opening := self._open.match(line, at)):
                end = line.find(separator, at)
                if end < 0:
                    return [*cells, line[at:].rstrip("\r\n")], kind
                cells.append(line[at:end])
                at = end + len(separator)
                continue
            body, at = self._read_body(lines, opening.end(), alone or self._line < self._searched_twice)
            if not (closing := self._close.match(lines[-1], at)):
                return cells, "stray"
            needed = kind == "needed" or any(mark in body for mark in (separator, quote, "\n", "\r"))
            kind = "needed" if needed else "wrapped"
            cells.append(self._escape.sub(r"\1\2", body) if self._dialect.backslash else body.replace(quote * 2, quote))
            if not closing[1]:
                return cells, kind
            at = closing.end()

    def _read_body(self, lines: list[str], at: int, alone: bool) -> tuple[str, int]:
        """A quoted cell up to its next lone quote, and where that is in the last line."""
        parts = []
        size = 0
        while match := self._body.match(lines[-1], at):
            parts.append(match[0])
            size += len(match[0]) + 50  # each line also costs memory of its own
            at = match.end()
            if alone or at < len(lines[-1]) or size > MAX_ROW_CHARS or (line := self._next()) is None:
                break
            lines.append(line)
            at = 0
        return "".join(parts), at

    def _row_inside(self, cell: str) -> list[str] | None:
        """A spreadsheet that expects another separator reads each line as one cell, and saves it in quotes."""
        dialect = self._dialect
        if dialect.width < 2 or "\n" in cell:
            return None
        cells, kind = self._quoted([cell], alone=True)
        unspaced = not any(inner.startswith(" ") for inner in cells)
        return cells if kind != "stray" and len(cells) == dialect.width and unspaced else None

    def _swallows(self, lines: list[str], cells: list[str]) -> bool:
        """Whether two stray quotes have paired up by chance, round cells or rows that stand well on their own."""
        dialect = self._dialect
        if dialect.trusted or dialect.width < 2:
            return False
        rows = [line.rstrip("\r\n").split(dialect.separator) for line in lines if line.strip()]
        if len(rows) == 1:  # a comma between quotes is no surprise, but a tab is
            return dialect.separator not in (",", ";") and len(cells) < dialect.width == len(rows[0])
        whole = [len(row) >= dialect.width and not dialect.short_cells.isdisjoint(row) for row in rows]
        return whole[0] and whole[-1] and sum(whole) >= 0.8 * len(whole)

    def _loose(self, line: str) -> list[str]:
        """Split a line with broken quotes. Some writers wrap a cell in quotes but do not double those inside it."""
        dialect = self._dialect
        pieces = line.split(dialect.separator)
        if dialect.literal:
            return pieces
        groups: list[list[str]] = []
        is_open = False
        for piece in pieces:
            if not is_open:
                groups.append([])
            groups[-1].append(piece)
            is_open = (is_open or piece.startswith(dialect.quote)) and not piece.endswith(dialect.quote)
        if len(pieces) != dialect.width == len(groups):
            pieces = [dialect.separator.join(group) for group in groups]
        return [_unwrap(piece, dialect.quote) for piece in pieces]


def _unwrap(cell: str, quote: str) -> str:
    if len(cell) < 2 or cell[0] != quote or cell[-1] != quote:
        return cell
    before, found, _ = cell[1:-1].partition(quote)
    # In `"Yes" and "no"` the first inner quote closes the outer one, so the outer ones are no wrapping.
    return cell if found and before and not before[-1].isspace() and cell.count(quote) % 2 == 0 else cell[1:-1]


def _split_at_cr(lines: Iterable[str], separator: str) -> Iterator[str]:
    """In a file with mixed line ends, a lone CR ends a row if there is a row on each side of it."""
    for line in lines:
        if "\r" in line.rstrip("\r\n"):
            pieces = re.split(r"(?<=\r)(?![\r\n]|\Z)", line)
            if all(separator in piece for piece in pieces):
                yield from pieces
                continue
        yield line
