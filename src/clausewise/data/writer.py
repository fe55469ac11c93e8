"""Rows to a file or to standard output. JSON is written as the rows arrive; `flat` writes the tables."""

import gzip
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from clausewise.data import flat
from clausewise.data.jsonable import dumps
from clausewise.data.output import StrPath, output_format, replacing


def with_results(columns: dict[str, Any], results: dict[str, Any]) -> dict[str, Any]:
    """An input row followed by its results. A column that is named like a result is kept as `input_<name>`.

    >>> with_results({"text": "Fine.", "prediction": "old"}, {"prediction": "new"})
    {'text': 'Fine.', 'input_prediction': 'old', 'prediction': 'new'}
    """
    row: dict[str, Any] = {}
    for name, value in columns.items():
        if name in results:
            while name in results or name in columns or name in row:
                name = f"input_{name}"
        row[name] = value
    return row | results


def write_rows(rows: Iterable[dict[str, Any]], path: StrPath | None, *, raw: bool = False) -> int:
    """Write rows in the format that the extension names, in constant memory, and return their number.

    With no path, JSON Lines go to standard output. `raw` leaves CSV cells that look like formulas as they are.
    """
    if path is None:
        encoding = (getattr(sys.stdout, "encoding", None) or "utf-8").lower().replace("-", "")
        count = _write_json_lines(rows, sys.stdout, ascii_only=encoding != "utf8")
        sys.stdout.flush()
        return count
    extension = output_format(Path(path))
    kind = extension.removesuffix(".gz")
    with replacing(path) as temporary:
        if kind in (".jsonl", ".json"):
            with _open(temporary, packed=kind != extension) as file:
                return _write_json_lines(rows, file) if kind == ".jsonl" else _write_json(rows, file)
        with flat.spooled(rows, temporary.parent, str(path), kind) as table:
            if kind == ".xlsx":
                flat.write_excel(table, temporary)
            elif kind == ".parquet":
                flat.write_parquet(table, temporary)
            else:
                with _open(temporary, packed=kind != extension) as file:
                    flat.write_csv(table, file, "," if kind == ".csv" else "\t", raw=raw)
            return table.count


@contextmanager
def _open(path: Path, *, packed: bool) -> Iterator[TextIO]:
    with path.open("wb") as file:
        # With no name and no time in the gzip header, equal rows give equal bytes.
        target: Any = gzip.GzipFile("", "wb", 6, file, mtime=0) if packed else file
        with io.TextIOWrapper(target, encoding="utf-8", errors="backslashreplace", newline="") as text:
            yield text


def _write_json_lines(rows: Iterable[dict[str, Any]], file: TextIO, *, ascii_only: bool = False) -> int:
    count = 0
    for row in rows:
        file.write(dumps(row, ascii_only=ascii_only) + "\n")
        count += 1
    return count


def _write_json(rows: Iterable[dict[str, Any]], file: TextIO) -> int:
    count = 0
    file.write("[")
    for row in rows:
        file.write((",\n" if count else "\n") + dumps(row))
        count += 1
    file.write("\n]\n")
    return count
