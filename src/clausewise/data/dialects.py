"""Which separator and quotes a file uses, or that it has none and is plain lines.

`csv.Sniffer` cannot serve: in prose it takes a letter or a space for the separator.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from clausewise.data.header import find_header, usual_width
from clausewise.data.names import is_column_name
from clausewise.data.profile import Profile
from clausewise.data.splitting import Dialect, Splitter
from clausewise.data.table import ReadOptions

# With a head start for those that prose uses least.
_USUAL = {"\t": 0.4, ";": 0.2, "|": 0.15, ",": 0.1}
_UNUSUAL = ("|||", "||", ":::", "::", "\x1f", "\x01", "@", "~", "^")
_ONLY_WITH_LABELS = ("#", ":", " ")
_LINE_ENDS = 10_000  # of a very long line, this many characters at each end are enough to judge by
TABLE_SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}


@dataclass
class _Reading:
    """The first lines of a file under one dialect."""

    dialect: Dialect
    rows: list[list[str]]
    seen: Counter[str]

    @classmethod
    def of(cls, lines: list[str], dialect: Dialect) -> "_Reading":
        splitter = Splitter(lines, dialect)
        return cls(dialect, [row for row in splitter if any(map(str.strip, row))], splitter.seen)

    @cached_property
    def split(self) -> list[list[str]]:
        return [row for row in self.rows if len(row) > 1]

    @cached_property
    def share(self) -> float:
        """Of rows that the separator splits, not counting a title above them."""
        title = next((at for at, row in enumerate(self.rows[:10]) if len(row) > 1), 0)
        return len(self.split) / max(1, len(self.rows) - (title if len(self.split) > title else 0))

    @cached_property
    def regular(self) -> float:
        """The share of rows with the commonest number of cells."""
        return self.share * max(Counter(map(len, self.split)).values(), default=0) / max(1, len(self.split))

    @cached_property
    def quoting(self) -> int:
        """Rows that speak for this kind of quote, less those against it."""
        proper = self.seen["needed"] + self.seen["wrapped"]
        return (proper if proper >= 0.8 * (len(self.rows) - 1) else self.seen["needed"]) - self.seen["stray"]

    @cached_property
    def spaced(self) -> bool:
        """Whether the separator mostly stands as punctuation does: before a space, or inside a number."""
        if self.dialect.separator == "\t":
            return sum(not row[0] or not any(row[1:]) for row in self.split) > len(self.split) / 2

        def punctuates(left: str, right: str) -> bool:
            return right[:1] == " " or (bool(re.search(r" \W?\d+$", left[-20:])) and right[:3].isdigit())

        hits = sum(punctuates(*row[:2]) and punctuates(*row[-2:]) for row in self.split)
        return hits > len(self.split) / 2 or all(not row[-1] and len(row) == 2 for row in self.split)

    @cached_property
    def names(self) -> int:
        """How many usual column names the likeliest header has, up to two."""
        if self.dialect.separator in _ONLY_WITH_LABELS:
            return 2 * any(len(row) > 1 and all(map(is_column_name, row)) for row in self.rows[:1])
        rows = self.split[:1] if self.spaced else self.rows[:20]
        counts = [sum(map(is_column_name, row)) if len(row) > 1 and max(map(len, row)) <= 200 else 0 for row in rows]
        if any(count >= max(2, len(row) / 4) for count, row in zip(counts, rows, strict=True)):
            return 2
        return int(any(counts[:1]) and not self.spaced and self.share >= 0.5)

    @cached_property
    def edges(self) -> list[Profile]:
        return [Profile(row[at] for row in self.split) for at in (0, -1)]

    @cached_property
    def labelled(self) -> bool:
        """Whether the first or the last cells look like classes."""
        if self.dialect.separator == " ":  # many sentences start with the same few words, but not with numbers
            return self.edges[0].repeats and self.edges[0].numeric
        most_words = 1.2 if self.spaced else 3
        return self.share >= 0.8 and any(
            edge.repeats and edge.filled > 0.5 and edge.words <= most_words for edge in self.edges
        )

    def is_table(self, *, expected: bool, labels: bool) -> bool:
        """Unless a table is `expected`, the file may as well be one text per line, and it takes more to split it."""
        separator = self.dialect.separator
        if self.names == 2 or (self.names and separator in _USUAL):
            return True
        if separator not in _USUAL or self.spaced:
            # Such a mark is common inside texts, so only a column of classes beside it can make it a separator.
            if self.share < 0.9 or not self.labelled or (self.spaced and len(self.rows[0]) == 1):
                return False
            varied = any(edge.repeats and len(edge.counts) > 1 for edge in self.edges) and len(self.split) >= 6
            return labels or (varied and (expected or not self.spaced))
        if expected:
            return self.share >= 0.6 or (self.regular >= 0.3 and any(edge.repeats for edge in self.edges))
        if self.share < 0.9 or len(self.split) < 2:
            return False
        keyed = any(edge.numeric or edge.identifies for edge in self.edges)
        if separator == "\t" or self.labelled or (keyed and self.regular >= 0.9):
            return True
        return self.regular >= 0.9 and (self.quoting > 0 or find_header(self.rows, ReadOptions()) is not None)

    def score(self, suffix: str) -> float:
        separator = self.dialect.separator
        start = _USUAL.get(separator, -0.5 if separator in _ONLY_WITH_LABELS else len(separator) / 100)
        start += 0.15 * (TABLE_SUFFIXES.get(suffix) == separator)
        doubts = self.seen["stray"] / max(1, len(self.rows)) + self.spaced / 2
        return start + self.share + self.regular / 2 + self.names + self.labelled / 2 - doubts


def find_dialect(lines: list[str], suffix: str, options: ReadOptions) -> Dialect | None:
    """The dialect of the first lines of a file, or None if they have one column."""
    lines = [line if len(line) <= 2 * _LINE_ENDS else line[:_LINE_ENDS] + line[-_LINE_ENDS:] for line in lines]
    if options.separator:
        return _read_with(lines, options.separator).dialect
    numbered = any(str(column).isdecimal() and int(column) > 1 for column in options.named)
    labels = options.needs_labels or bool(options.labels)
    expected = labels or numbered or suffix in TABLE_SUFFIXES
    sample = lines[:300]
    readings = []
    for separator in (*_USUAL, *_UNUSUAL, *(_ONLY_WITH_LABELS if labels else ())):
        if sum(separator in line for line in sample) > (
            0 if separator in _USUAL else sum(map(bool, map(str.strip, sample))) / 2
        ):
            readings.append(_read_with(sample, separator))
    wanted = {
        column.strip().casefold() for column in options.named if isinstance(column, str) and not column.isdecimal()
    }
    tables = [
        reading
        for reading in readings
        if reading.is_table(expected=expected, labels=labels) or _has_names(reading, wanted)
    ]
    if not tables:
        return None
    best = max(tables, key=lambda reading: reading.score(suffix) + 2 * _has_names(reading, wanted))
    return _read_with(lines, best.dialect.separator).dialect


def _has_names(reading: _Reading, wanted: set[str]) -> bool:
    return bool(wanted) and any(wanted <= {cell.strip().casefold() for cell in row} for row in reading.split[:20])


def _width(rows: list[list[str]], separator: str) -> int:
    names = rows[0][0].split(separator) if rows and len(rows[0]) == 1 else []
    return len(names) if sum(map(is_column_name, names)) >= 2 else usual_width(rows)  # each line may be in quotes


def _read_with(lines: list[str], separator: str) -> _Reading:
    """The reading whose quoting fits best."""
    split = [line for line in lines if separator in line]
    spaces = sum(line.partition(separator)[2][:1] == line.rpartition(separator)[2][:1] == " " for line in split)
    plain = [line.rstrip("\r\n").split(separator) for line in split if '"' not in line]
    dialect = Dialect(separator, padded=separator != "\t" and spaces >= 0.9 * len(split) > 0)
    dialect = replace(
        dialect,
        width=_width(_Reading.of(lines, dialect).rows, separator),
        short_cells=frozenset(cell for row in plain for cell in row if 0 < len(cell.strip()) <= 40),
        trusted=False,
    )
    dialects = [dialect]
    if any('\\"' in line for line in lines):
        dialects.append(replace(dialect, backslash=True))
    if any(line.startswith("'") or f"{separator}'" in line for line in lines):
        dialects += [replace(dialect, quote="'"), replace(dialect, quote="'", backslash=True)]
    first, *others = (_Reading.of(lines, candidate) for candidate in dialects)
    best = max([first, *(other for other in others if other.quoting > 0)], key=lambda reading: reading.quoting)
    trusted = best.quoting > 0
    literal = not trusted and separator not in (",", ";") and bool(best.seen["stray"] or best.seen["bare"])
    best.dialect = replace(best.dialect, trusted=trusted, literal=literal, width=usual_width(best.rows))
    return best
