"""Rows as Parquet. Columns that were read from Parquet keep their types, and Arrow finds those of the others."""

from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from clausewise.core.values import native, without_surrogates
from clausewise.data.exports.huggingface import METADATA_KEY
from clausewise.data.flat import Spool, as_string
from clausewise.data.json_values import jsonable
from clausewise.data.table import Record, Saved

_GROUP_BYTES = 16_000_000
_LONGEST_TYPE = 1_000_000  # spelled out; beyond it, the keys of an object are data and not fields


def write_parquet(spool: Spool, path: Path) -> None:
    """Write typed columns. One whose rows agree on no type is written as strings, with JSON for what is not one."""
    types: dict[str, pa.DataType | None] = dict.fromkeys(spool.columns, pa.null())
    saved: dict[str, pa.Schema | None] = {}
    for _ in range(2):  # the second round finds the early rows that a widened type cannot hold exactly
        for rows in spool.batches():
            for name, kind in types.items():
                if all(isinstance(row.get(name), Saved) and row[name].batch is not None for row in rows):
                    saved.setdefault(name, rows[0][name].batch.schema)
                else:
                    saved[name], types[name] = None, _widened(kind, _column(rows, name))
    schema = pa.schema(_field(name, kind, saved[name]) for name, kind in types.items())
    for source in filter(None, saved.values()):  # the names of its classes
        schema = schema.with_metadata(
            {key: value for key, value in (source.metadata or {}).items() if key == METADATA_KEY}
        )
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        group: list[Any] = []
        for rows in spool.batches():
            if sum(table.nbytes for table in group) >= _GROUP_BYTES or len(group) >= 256:
                writer.write_table(pa.concat_tables(group))
                group = []
            arrays = [
                _as_saved(rows, name) if saved[name] else _column(rows, name, strings=kind is None)
                for name, kind in types.items()
            ]
            group.append(pa.table(arrays, schema=schema))
        writer.write_table(pa.concat_tables(group or [schema.empty_table()]))


def _field(name: str, kind: Any, saved: Any) -> Any:
    name = without_surrogates(str(name))
    return (
        saved.field(0).with_name(name) if saved else pa.field(name, pa.string() if kind in (None, pa.null()) else kind)
    )


def _as_saved(rows: list[Record], name: str) -> Any:
    cells = enumerate(row[name] for row in rows)
    runs = [
        [cell for _, cell in run] for _, run in groupby(cells, lambda at: (id(at[1].batch), at[1].position - at[0]))
    ]
    return pa.chunked_array([run[0].batch.column(0).slice(run[0].position, len(run)) for run in runs])


def _column(rows: list[Record], name: str, *, strings: bool = False) -> list[Any]:
    values = [jsonable(value) if isinstance(value := row.get(name), dict | list) else native(value) for row in rows]
    return [None if value is None else without_surrogates(as_string(value)) for value in values] if strings else values


def _widened(kind: Any, values: list[Any]) -> Any:
    """The Arrow type that holds these values too, or None if there is none."""
    # Kind by kind, or Arrow would make a number of True and a date of a moment.
    groups = [[value for value in values if type(value) is own] for own in set(map(type, values))]
    try:
        schemas = [pa.schema({"": own}) for own in (kind, *(pa.array(group).type for group in groups))]
        kind = pa.unify_schemas(schemas, promote_options="permissive").types[0]
        pa.array(values, kind)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return None
    return None if "struct<>" in str(kind) or len(str(kind)) > _LONGEST_TYPE else kind  # Parquet has no empty struct
