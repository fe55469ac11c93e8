"""Rows to a file or to standard output. JSON is written as the rows arrive; `flat` writes the tables."""

import gzip
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from clausewise.core.files import replacing
from clausewise.data import flat
from clausewise.data.json_values import dumps
from clausewise.data.output import StrPath, output_format
from clausewise.data.table import CsvStyle, renamed, saved_cells


def with_results(columns: dict[str, Any], results: dict[str, Any]) -> dict[str, Any]:
    """An input row followed by its results. A column that is named like a result is kept as `input_<name>`.

    In CSV and Excel, a result that is a dict gets a column for each key, by which a spreadsheet can sort.

    >>> with_results({"text": "Fine.", "prediction": "old"}, {"prediction": "new"})
    {'text': 'Fine.', 'input_prediction': 'old', 'prediction': 'new'}
    """
    row = renamed(columns, dict(zip(columns, flat.apart(columns, results), strict=True)))
    return row | {name: flat.Spread(value) if isinstance(value, dict) else value for name, value in results.items()}


def write_rows(rows: Iterable[dict[str, Any]], path: StrPath | None, *, raw: bool = False) -> int:
    """Write rows in the format that the extension names, in constant memory, and return their number.

    With no path, JSON Lines go to standard output. `raw` leaves CSV cells that look like formulas as they are.
    Rows that came from a CSV file are written as that file was.
    """
    if path is None:
        encoding = (getattr(sys.stdout, "encoding", None) or "utf-8").lower().replace("-", "")
        return _write_json(rows, sys.stdout, ascii_only=encoding != "utf8")
    extension = output_format(Path(path))
    kind = extension.removesuffix(".gz")
    with replacing(path) as temporary:
        if kind in (".jsonl", ".json"):
            with _open(temporary, packed=kind != extension) as file:
                return _write_json(rows, file, array=kind == ".json")
        with flat.spooled(rows, temporary.parent, str(path), kind) as table:
            if kind == ".xlsx":
                flat.write_excel([flat.Sheet("results", table.cells())], temporary)
            elif kind == ".parquet":
                from clausewise.data.parquet_writer import write_parquet

                write_parquet(table, temporary)
            else:
                style = table.style or CsvStyle()
                with _open(temporary, packed=kind != extension) as file:
                    flat.write_csv(table, file, style if kind == ".csv" else style._replace(separator="\t"), raw=raw)
            return table.count


@contextmanager
def _open(path: Path, *, packed: bool) -> Iterator[TextIO]:
    with path.open("wb") as file:
        # With no name and no time in the gzip header, equal rows give equal bytes.
        target: Any = gzip.GzipFile("", "wb", 6, file, mtime=0) if packed else file
        with io.TextIOWrapper(target, encoding="utf-8", errors="backslashreplace", newline="") as text:
            yield text


def _write_json(rows: Iterable[dict[str, Any]], file: TextIO, *, array: bool = False, ascii_only: bool = False) -> int:
    count = 0
    for count, row in enumerate(rows, 1):
        line = dumps(saved_cells(row), ascii_only=ascii_only)
        file.write(("[\n" if count == 1 else ",\n") + line if array else line + "\n")
    if array:
        file.write("\n]\n" if count else "[\n]\n")
    file.flush()
    return count
