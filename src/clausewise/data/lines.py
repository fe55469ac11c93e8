"""Text files that are read line by line: delimited tables, fastText and plain lines."""

import codecs
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from clausewise.core.messages import argument, counted
from clausewise.core.values import label_key, trim
from clausewise.data.dialects import TABLE_SUFFIXES, find_dialect
from clausewise.data.exports import trec
from clausewise.data.grid import Grid, header_note
from clausewise.data.names import TEXT_ROLES, Role, is_column_name, role_of
from clausewise.data.profile import is_number
from clausewise.data.source import Decoded
from clausewise.data.splitting import NO_CHARACTER, Dialect, Splitter
from clausewise.data.table import (
    NO_SEPARATOR,
    CsvStyle,
    Notes,
    RawTable,
    ReadOptions,
    Record,
    SavedRecord,
    characters,
    peek,
)

_PREFIX = "__label__"
_LEADING_LABELS = re.compile(rf"(?:\s*+{_PREFIX}\S++)++(?:\s,(?=\s))?\s*")
_FASTTEXT_LABEL = re.compile(rf"(?:^|\s){_PREFIX}(\S+)")


def read_lines(decoded: Decoded, options: ReadOptions) -> RawTable:
    """Tell the three kinds apart by their first lines."""
    name, suffix, notes = decoded.name, decoded.source.suffix, decoded.notes
    sample, lines = peek(decoded.lines(), len)
    if sample and (hint := re.fullmatch(r'"?sep=(.)"?\s*', sample[0])):  # a line that Excel understands
        options.separator = options.separator or hint[1]
        sample, lines = sample[1:], islice(lines, 1, None)
    if options.separator == NO_SEPARATOR:
        return _one_column(sample, lines, False, options, notes)
    if options.separator is None and _is_fasttext(sample):
        return RawTable("fasttext", ["label", "text"], (_fasttext(line) for line in lines if line.strip()))
    dialect: Dialect | None
    if options.separator is None and trec.is_export(sample):
        options.header, dialect = options.header or False, Dialect(" ")
    else:
        dialect = find_dialect(sample, suffix, options)
    if dialect is None:
        table = _one_column(sample, lines, suffix in TABLE_SUFFIXES, options, notes, named=suffix != ".txt")
        return _with_style(table, decoded, ",") if suffix in TABLE_SUFFIXES else table
    kind = {",": "csv", ";": "csv", "\t": "tsv"}.get(dialect.separator, "delimited")
    if dialect.separator == " ":  # the first word is one column, and the rest of the line the other
        grid = Grid(name, kind, (line.rstrip("\r\n").split(None, 1) for line in lines), notes, " ")
    else:
        grid = Grid(name, kind, _rows(lines, dialect, notes), notes, dialect.separator, dialect.padded)
    table = grid.table(options)
    if not options.separator and not table.named and (kind == "delimited" or suffix not in TABLE_SUFFIXES):
        notes.append(
            f"Lines were split at {dialect.separator!r}. If each is a text, give {argument('separator', 'none')}."
        )
    return _with_style(table, decoded, dialect.separator)


def _with_style(table: RawTable, decoded: Decoded, separator: str) -> RawTable:
    """Excel needs the mark to read UTF-8, and where it separates by semicolons it reads 0.931 as 931."""
    marked = decoded.source.head.startswith(codecs.BOM_UTF8) or decoded.encoding not in ("utf-8", "ascii")
    decimal_comma = False
    if separator == ";":
        sample, table.records = peek(table.records, lambda record: characters(record.values()))
        numbers = "".join(cell for record in sample for cell in record.values() if is_number(cell))
        decimal_comma = numbers.count(",") + marked / 2 > numbers.count(".")
    is_csv = separator in (";", "|") or (separator == "\t" and decoded.source.suffix == ".csv")
    if (style := CsvStyle(separator if is_csv else ",", marked, decimal_comma)) != CsvStyle():
        table.records = (SavedRecord(record, {}, style) for record in table.records)
    return table


def _rows(lines: Iterator[str], dialect: Dialect, notes: Notes) -> Iterator[list[str]]:
    splitter = Splitter(lines, dialect)
    yield from splitter
    if stray := splitter.seen["stray"]:
        notes.append(f"Quotes that do not enclose a cell were kept as text, in {counted(stray, 'row')}.")


def _is_fasttext(sample: list[str]) -> bool:
    filled = [line for line in sample if line.strip()]
    marked = [match[1] for line in filled if _PREFIX in line and (match := _FASTTEXT_LABEL.search(line))]
    if not marked:
        return False
    if _PREFIX not in filled[0] and any(map(is_column_name, re.split("[\t,;]", filled[0]))):
        return False
    # `__label__a,text` is a CSV file whose labels have the prefix.
    return len(marked) > len(filled) / 2 > sum(bool(re.search("[,;](?!__)", label)) for label in marked)


def _fasttext(line: str) -> Record:
    line = line.rstrip("\r\n")
    labels = [label.rstrip(",") for label in _FASTTEXT_LABEL.findall(line)]
    leading = _LEADING_LABELS.match(line)
    text = _FASTTEXT_LABEL.sub("", line[leading.end() :] if leading else line)
    return {"label": labels if len(labels) > 1 else next(iter(labels), None), "text": text}


def _one_column(
    sample: list[str], lines: Iterator[str], quoted: bool, options: ReadOptions, notes: Notes, *, named: bool = False
) -> RawTable:
    """One text per line. An empty line is a blank text here, since there is no other way to write one."""
    first = trim(sample[0]).strip('"') if sample else ""
    has_header = options.header
    if has_header is None:
        role, exact = role_of(first)
        usual = exact and role in (Role.TEXT, Role.BODY)
        if quoted:  # a CSV file most often has a header, so "Customer Review" and "field_1" are enough
            titled = first.istitle() and len(first.split()) <= 3 and first[-1].isalpha()
            usual = (role in TEXT_ROLES and (titled or is_column_name(first))) or bool(re.fullmatch(r"\w+_\w+", first))
        asked = any(label_key(column) == label_key(first) for column in options.texts if not str(column).isdecimal())
        asked |= quoted and [*map(label_key, options.remembered)] == [label_key(first)]
        has_header = asked or (named and usual and (quoted or len(sample) > 1))
        if has_header and not asked and not quoted:
            notes.append(header_note([first]))
        elif quoted and not has_header and sample:
            notes.append(header_note([]))
    if quoted or (has_header and options.separator is None):
        texts = ("".join(row) for row in Splitter(lines, Dialect(NO_CHARACTER, width=1)))
    else:
        texts = (line.rstrip("\r\n") for line in lines)
    column = trim(next(texts, "")) if has_header else ""
    column = column or "text"
    places = deque[int]()

    def records() -> Iterator[Record]:
        for line, text in enumerate(texts, 1 + bool(has_header)):
            places.append(line)
            yield {column: text}

    return RawTable("csv" if quoted else "lines", [column], records(), lines=places)
