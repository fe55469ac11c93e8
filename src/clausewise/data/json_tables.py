"""The ways in which people lay out a table in JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.data.exports import label_studio
from clausewise.data.grid import Grid
from clausewise.data.json_values import JsonValues
from clausewise.data.limits import check_columns
from clausewise.data.names import TEXT_ROLES, is_column_name, role_of
from clausewise.data.source import Decoded
from clausewise.data.table import Notes, RawTable, ReadOptions, Record, characters, column_names, peek, unique_names

_SUFFIXES = (".json", ".jsonl", ".ndjson")
# Twitter's archive is a script: `window.YTD.tweets.part0 = [{...}]`.
_ASSIGNMENT = re.compile(r"""\A[\s\ufeff]*(?:(?:var|let|const) \w+|\w+(?:\.\w+)+) *=\s*(?=\[\s*[{\]]|\{\s*")""")


def is_json(head: str, suffix: str) -> bool:
    """By the extension, or else by a first line that is JSON or the start of it."""
    if suffix in _SUFFIXES or _ASSIGNMENT.match(head):
        return True
    line, ended, _ = head.lstrip().partition("\n")
    if not re.match(r'\s*(?:\{\s*"|\[\s*[\[{"])', head):
        return False
    try:
        json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        return error.pos >= len(line.rstrip()) - 1 or (
            line.startswith(("{", "[{")) and (not ended or error.msg != "Extra data")
        )
    except (RecursionError, ValueError):
        pass
    return True


def read_json(decoded: Decoded, options: ReadOptions) -> RawTable:
    """JSON Lines, an array, or one object that holds the table."""
    name, head, blocks = decoded.name, _ASSIGNMENT.sub("", decoded.head).lstrip(), decoded.blocks()
    blocks = chain([_ASSIGNMENT.sub("", next(blocks, ""))], blocks)
    arrays_are_rows = bool(re.match(r"\[(?!\s*[\[{])[^\n]*\][ \r]*\n\s*\[", head))
    values = JsonValues(blocks, name, verbatim=not options.needs_labels).each(open_arrays=not arrays_are_rows)
    first = list(islice(values, 2))
    if head.startswith("{") and len(first) == 1 and (rows := _unwrap(first[0], name, options)) is not None:
        return table_of(rows, name, "json", options, decoded.notes)
    kind = "json" if head.startswith("[") and not arrays_are_rows else "jsonl"
    return table_of(chain(first, values), name, kind, options, decoded.notes)


def table_of(values: Iterable[Any], name: str, kind: str, options: ReadOptions, notes: Notes) -> RawTable:
    """Rows that are objects, arrays of cells or bare strings."""
    sample, values = peek(values, lambda value: characters(value.values()) if isinstance(value, dict) else 100)
    if sample and all(isinstance(value, list) for value in sample):
        return Grid(name, kind, (row if isinstance(row, list) else [row] for row in values), notes).table(options)
    objects = [value for value in sample if isinstance(value, dict)]
    if label_studio.is_export(objects):
        return label_studio.read_tasks(objects, _records(values, name, bare=False), notes)
    columns = column_names(objects) if objects else ["text"]
    check_columns(len(columns), name)
    return RawTable(kind, columns, _records(values, name, bare=not objects))


def _records(values: Iterable[Any], name: str, *, bare: bool) -> Iterator[Record]:
    for number, value in enumerate(values, 1):
        if isinstance(value, dict):
            yield value
        elif bare or value is None:
            yield {"text": value} if bare else {}
        else:
            raise InputError(f"{name}, row {number} is not a JSON object like the other rows. Mend or remove it.")


def _unwrap(document: Record, name: str, options: ReadOptions) -> Iterable[Any] | None:
    """The rows inside a file's only object, or None if that object is itself one row."""
    if label_studio.is_export([document]) or _is_one_row(document, options):
        return None
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):  # pandas: "split"
        columns = unique_names(map(str, document["columns"]))
        return [dict(zip(columns, row, strict=False)) if isinstance(row, list) else row for row in document["data"]]
    parts = {key: value for key, value in document.items() if isinstance(value, list) and value}
    tables = [key for key, rows in parts.items() if isinstance(rows[0], dict | list)]
    # Among lists of equal length, a list of lists is a column (several labels per row), not a table.
    side_by_side = len(tables) < len(parts) and len({len(rows) for rows in parts.values()}) == 1
    objects = any(isinstance(rows[0], dict) for rows in parts.values())
    if parts and len(parts) == len(document) and (not tables or (side_by_side and not objects)):
        return _from_lists(parts, name, options)
    if tables:
        return _chosen_part(parts, tables, name, options)
    if document and all(isinstance(value, dict) for value in document.values()):
        return _from_objects(document, name, options)
    if len(document) > 2 and not parts and not any(map(is_column_name, document)):  # text → label, or id → text
        return [[key, value] for key, value in document.items()]
    return next(iter(parts.values())) if len(parts) == 1 else None


def _is_one_row(document: Record, options: ReadOptions) -> bool:
    strings = [key for key, value in document.items() if isinstance(value, str)]
    tables = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if any(role_of(key)[0] in TEXT_ROLES for rows in tables for key in rows[0]) and "text" not in strings:
        return False
    return any(role_of(key)[0] in TEXT_ROLES or key in options.texts for key in strings)


def _chosen_part(parts: dict[str, list[Any]], tables: list[str], name: str, options: ReadOptions) -> list[Any]:
    if len(tables) == 1 or options.sheet in tables:
        return parts[tables[0] if len(tables) == 1 else str(options.sheet)]
    raise InputError(f"{name} holds several lists of rows: {listed(tables)}. Choose one with {argument('sheet')}.")


def _from_lists(lists: dict[str, list[Any]], name: str, options: ReadOptions) -> list[Record]:
    """A list per column, or a list of texts per class."""
    if not options.named and not any(is_column_name(key) and role_of(key)[0] in TEXT_ROLES for key in lists):
        texts = all(any(isinstance(item, str) and " " in item for item in items) for items in lists.values())
        if len(lists) > 1 and texts and sum(map(is_column_name, lists)) <= len(lists) / 2:
            return [{"text": text, "label": label} for label, items in lists.items() for text in items]
    if len({len(items) for items in lists.values()}) > 1:
        raise InputError(f"{name}: the lists {listed(list(lists))} differ in length. Give each row one item in each.")
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _from_objects(objects: dict[str, Record], name: str, options: ReadOptions) -> Iterable[Any] | None:
    """An object per column, keyed by row (the default of pandas), or an object per row, keyed by id."""
    inner = column_names(objects.values())
    if len(objects) == 1 and any(isinstance(value, list) for value in next(iter(objects.values())).values()):
        return _unwrap(next(iter(objects.values())), name, options)
    if all(key.isdecimal() for key in inner) or sum(map(is_column_name, objects)) > sum(map(is_column_name, inner)):
        return [{column: cells.get(key) for column, cells in objects.items()} for key in inner]
    return [{"key" if "id" in record else "id": key, **record} for key, record in objects.items()]
