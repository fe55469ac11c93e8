"""Tables that already have names and types: Parquet files, and data frames in memory."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

from clausewise.core.errors import InputError
from clausewise.core.values import native
from clausewise.data.exports import huggingface
from clausewise.data.json_tables import table_of
from clausewise.data.limits import check_unpacked
from clausewise.data.table import Notes, RawTable, ReadOptions, Record, Saved, SavedRecord, unique_names

PARQUET_MAGIC = b"PAR1"
_BATCH_ROWS = 64


def read_parquet(file: IO[bytes], name: str, *, verbatim: bool) -> RawTable:
    """A Parquet file, a few rows at a time. With `verbatim`, records keep Arrow's cells beside Python's."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def damaged(error: Exception) -> InputError:
        return InputError(f"{name} cannot be read as Parquet ({str(error).strip()[:200]!r}). Get a fresh copy.")

    def records() -> Iterator[Record]:
        unpacked = 0
        try:
            # Asked for all groups at once, Arrow keeps each one that it has read.
            for group in range(parquet.num_row_groups):
                for batch in parquet.iter_batches(_BATCH_ROWS, [group], use_threads=False):
                    check_unpacked(unpacked := unpacked + batch.nbytes, size, name, cure)
                    rows = _zipped(columns, map(_python_values, batch.columns))
                    yield from _with_saved(rows, batch, parquet.schema_arrow.metadata) if verbatim else rows
        except InputError:
            raise
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise damaged(error) from None

    size, cure = file.seek(0, 2), "Save it as JSON Lines if you trust it."
    try:
        parquet = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        columns = unique_names(parquet.schema_arrow.names)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged(error) from None
    unpacked = sum(parquet.metadata.row_group(at).total_byte_size for at in range(parquet.num_row_groups))
    unpacked = max(unpacked, 8 * parquet.metadata.num_rows)  # a repeated value is stored once
    check_unpacked(unpacked, size, name, cure)
    return RawTable("parquet", columns, records(), class_names=huggingface.names_in_schema(parquet.schema_arrow))


def _python_values(column: Any) -> list[Any]:
    """Python has no nanoseconds and no year 10000, and may know no time zones. Such cells become strings."""
    import pyarrow as pa

    for convert in (lambda: column, lambda: column.cast(pa.string())):
        with suppress(pa.ArrowException, ValueError, KeyError, OverflowError):
            return convert().to_pylist()
    return [
        column.slice(at, 1).to_string(skip_new_lines=True, window=10**6, container_window=10**6)[1:-1]
        for at in range(len(column))
    ]


def _with_saved(rows: Iterator[Record], batch: Any, metadata: Any) -> Iterator[Record]:
    columns = [batch.select([at]).replace_schema_metadata(metadata) for at in range(batch.num_columns)]
    for position, row in enumerate(rows):
        cells = zip(row.items(), columns, strict=True)
        yield SavedRecord(row, {name: Saved(value, None, column, position) for (name, value), column in cells})


def _zipped(names: list[str], columns: Iterable[Iterable[Any]]) -> Iterator[Record]:
    for row in zip(*columns, strict=True):
        yield dict(zip(names, map(native, row), strict=True))


def read_frame(frame: Any, name: str, options: ReadOptions, notes: Notes) -> RawTable:
    """A pandas or Polars frame, an Arrow table, a Hugging Face dataset or a list of dicts, known by their methods."""
    if hasattr(frame, "to_frame"):
        frame = frame.to_frame()
    if hasattr(frame, "iloc"):
        columns = unique_names(column if isinstance(column, str) else "" for column in frame.columns)
        cells = [frame.iloc[:, at] for at in range(len(columns))]
        return RawTable("frame", columns, _zipped(columns, cells), any(isinstance(name, str) for name in frame.columns))
    if isinstance(frame, Mapping):
        raise InputError(f'{name} is not one table. Pick a part of it, as in data["train"], or make a DataFrame of it.')
    class_names = huggingface.names_in_features(getattr(frame, "features", None) or {})
    if hasattr(frame, "to_batches"):
        class_names, names = huggingface.names_in_schema(frame.schema), unique_names(frame.schema.names)
        batches = frame.to_batches(_BATCH_ROWS)
        frame = (row for batch in batches for row in _zipped(names, map(_python_values, batch.columns)))
    elif hasattr(frame, "iter_rows"):
        frame = frame.iter_rows(named=True)
    if (
        isinstance(frame, bytes)
        or hasattr(frame, "read")
        or not (isinstance(frame, Iterable) or hasattr(frame, "column_names"))
    ):
        raise InputError(f'{name} cannot be read. Give a path, "-" for standard input, a DataFrame or a Dataset.')
    rows = (
        {str(key): native(cell) for key, cell in row.items()} if isinstance(row, Mapping) else native(row)
        for row in frame
    )
    return replace(table_of(rows, name, "frame", options, notes), class_names=class_names)
