"""Opening a file, a folder or a table as records. The content decides the format, not the extension."""

import difflib
import os
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from clausewise.core.errors import InputError
from clausewise.data import audited, folders, frames, json_tables, lines, sheets
from clausewise.data.exports import arff, chat, rasa
from clausewise.data.source import ByteSource, Decoded
from clausewise.data.table import Notes, RawTable, ReadOptions, characters, peek

_MARKUP = re.compile(r"\s*(?:<\?xml|<!doctype html|<html|%PDF-|\{\\rtf)", re.IGNORECASE)


def name_of(source: Any) -> str:
    """What messages call the source."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if os.fspath(source) == "-" else os.fspath(source)
    return f"the {type(source).__name__}"


def open_source(source: Any, options: ReadOptions, notes: Notes, resources: ExitStack) -> RawTable:
    """Open a source. Its files stay open until `resources` is closed."""
    table = _open_table(source, options, notes, resources)
    sample, table.records = peek(table.records, lambda record: characters(record.values()))
    audited.recognise(table, sample[0] if sample else ())
    if chat.is_export(sample[:20]):
        table.format, table.records = "chat", map(chat.with_exchange, table.records)
    return table


def _open_table(source: Any, options: ReadOptions, notes: Notes, resources: ExitStack) -> RawTable:
    name = name_of(source)
    if not isinstance(source, str | os.PathLike):
        return frames.read_frame(source, name, options, notes)
    if not name:
        raise InputError('The path is empty. Give a file, a folder, or "-" for standard input.')
    path = None if os.fspath(source) == "-" else Path(os.path.expanduser(source))  # noqa: PTH111 (never raises)
    try:
        if path and path.is_dir():
            return folders.read_folder(path, name, options, notes)
        return _read_file(ByteSource(path, name, resources, whole=options.needs_labels), options, notes)
    except FileNotFoundError:
        raise InputError(f"{name} does not exist. {_hint(name)}") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}. Check the path and its rights.") from None


def _hint(name: str) -> str:
    if "://" in name:
        return "Download the file first."
    folder = Path(name).parent
    siblings = [path.name for path in folder.iterdir()] if os.access(folder, os.R_OK) else []
    close = difflib.get_close_matches(Path(name).name, siblings, 1, 0.8)
    return f"Did you mean {close[0]!r}?" if close else "Check the path."


def _read_file(source: ByteSource, options: ReadOptions, notes: Notes) -> RawTable:
    name = source.name
    if source.head.startswith((sheets.ZIP_MAGIC, sheets.OLD_EXCEL_MAGIC)):
        return sheets.read_workbook(source.seekable(), name, options, notes)
    if source.suffix == ".parquet" or (source.head.startswith(frames.PARQUET_MAGIC) and b"\0" in source.head):
        return frames.read_parquet(source.seekable(), name, verbatim=not options.needs_labels)
    decoded = Decoded(source, options.encoding, notes)
    if decoded.head.startswith("version https://git-lfs."):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Fetch the data with `git lfs pull`.")
    if options.separator is None and _MARKUP.match(decoded.head):
        raise InputError(f"{name} is a web page or a document, not a table. Save the data as CSV or JSON Lines.")
    if options.separator is None and arff.is_export(decoded.head):
        table = arff.read(decoded.lines(), name)
    elif options.separator is None and rasa.is_export(decoded.head, source.suffix):
        table = rasa.read(decoded.blocks(), name)
    elif options.separator is None and json_tables.is_json(decoded.head, source.suffix):
        table = json_tables.read_json(decoded, options)
    else:
        table = lines.read_lines(decoded, options)
    table.encoding = decoded.encoding
    return table
