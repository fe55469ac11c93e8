"""`read` for labelled rows, `stream` for rows to predict."""

import csv
import gzip
import io
import json
import sys
from pathlib import Path
from typing import Any

from clausewise.data.dataset import Dataset, Row, RowStream, Skipped
from clausewise.data.values import is_blank
from clausewise.errors import InputError


def _records(source: Any, encoding: str | None) -> list[dict[str, Any]]:
    try:
        data = sys.stdin.buffer.read() if str(source) == "-" else Path(source).read_bytes()
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None
    text = (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode(encoding or "utf-8-sig")
    if text.startswith("{"):
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    if ".csv" in str(source) or ".tsv" in str(source):
        return list(csv.DictReader(io.StringIO(text), delimiter="\t" if ".tsv" in str(source) else ","))
    return [{"text": line} for line in text.splitlines()]


def _names(text: Any) -> list[str]:
    return [text] if isinstance(text, str) else list(text or ["text"])


def read(source: Any, *, text: Any = None, label: Any = None, encoding: str | None = None) -> Dataset:
    """Read labelled texts."""
    data = Dataset(str(source), [], [], [], [], [], _names(text), label or "label", encoding or "utf-8")
    for row, record in enumerate(_records(source, encoding), 1):
        joined = "\n".join(record.get(name) or "" for name in data.text_columns)
        if is_blank(joined) or is_blank(record.get(data.label_column)):
            data.skipped.append(Skipped(row, "blank text" if is_blank(joined) else "blank label"))
            continue
        data.texts.append(joined)
        data.labels.append(record[data.label_column])
        data.rows.append(row)
        data.records.append(record)
    data.multi_label = any(isinstance(label, list) for label in data.labels)
    return data


def stream(source: Any, *, text: Any = None, label: Any = None, encoding: str | None = None) -> RowStream:
    """Read texts one at a time."""
    rows = (
        Row(number, "\n".join(record.get(name) or "" for name in _names(text)), record)
        for number, record in enumerate(_records(source, encoding), 1)
    )
    return RowStream(str(source), _names(text), [], rows)
