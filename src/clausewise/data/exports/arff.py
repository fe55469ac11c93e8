"""Weka's ARFF: `@attribute` lines name the columns, and the rows follow `@data`."""

import re
from collections.abc import Iterator

from clausewise.core.errors import InputError
from clausewise.data.table import RawTable, Record, unique_names

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|[,\t]) *({_QUOTED}|[^,\t]*)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def is_export(head: str) -> bool:
    """Whether the first line that is no comment names a relation."""
    return bool(re.match(r"(?:\s++|%[^\r\n]*+)*+@relation\s", head, re.IGNORECASE)) and "@attribute" in head.lower()


def read(lines: Iterator[str], name: str) -> RawTable:
    """The only nominal attribute, if there is just one, is the label."""
    content = (line for line in map(str.strip, lines) if line and not line.startswith("%"))
    attributes = []
    for line in content:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.match(line):
            attributes.append((_value(match[1]) or "", match[2].startswith("{")))
    columns = unique_names(column for column, _ in attributes)
    nominal = [column for column, (_, is_nominal) in zip(columns, attributes, strict=True) if is_nominal]
    return RawTable("arff", columns, _records(content, columns, name), labels=nominal if len(nominal) == 1 else [])


def _records(lines: Iterator[str], columns: list[str], name: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if line.startswith("{"):
            raise InputError(f"{name} is sparse ARFF, which holds word counts. Give the file with the texts.")
        cells = _CELL.findall(line)
        if len(cells) == len(columns) + 1 and cells[-1].startswith("{"):  # the row's weight
            cells.pop()
        if len(cells) != len(columns):
            raise InputError(
                f"{name}, row {number} has {len(cells)} values for {len(columns)} ARFF attributes. Mend it."
            )
        yield dict(zip(columns, map(_value, cells), strict=True))


def _value(cell: str) -> str | None:
    if re.fullmatch(_QUOTED, cell := cell.strip()):
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return None if cell == "?" else cell
