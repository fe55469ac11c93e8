"""A folder per class, with a file per text."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from clausewise.core.errors import InputError
from clausewise.core.messages import listed
from clausewise.core.values import MAX_TEXT_CHARS
from clausewise.data.source import check_encoding, detect_encoding, note_encoding
from clausewise.data.table import Notes, RawTable, ReadOptions, Record

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__"}
_SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}
_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".parquet", ".arrow", ".gz"}
_MAX_BYTES = 4 * MAX_TEXT_CHARS + 4


def read_folder(folder: Path, name: str, options: ReadOptions, notes: Notes) -> RawTable:
    """Each file is a text, and the subfolder that it lies under is its label. Files are in natural order."""
    files = files_in(folder)
    inside = [file for file in files if len(file.parts) > 1]
    _check_layout(files, inside, name, options)
    if inside and options.needs_labels:
        if loose := [file.name for file in files if len(file.parts) == 1]:
            notes.append(f"Left out, since no class folder holds them: {listed(loose)}.")
        files = inside
    found = {file: detect_encoding(_bytes(folder / file)) for file in files}
    if binary := [file.as_posix() for file in files if not found[file]]:
        notes.append(f"Left out, since they are not text: {listed(binary)}.")
    # One short file says little about its code page, so those that are not Unicode all get the commonest.
    legacy = {file: page for file, page in found.items() if page and not page.startswith("utf")}
    encoding = options.encoding or next((page for page, _ in Counter(legacy.values()).most_common()), "utf-8")
    if options.encoding:
        check_encoding(b"".join(_bytes(folder / file) for file in list(legacy)[:20]), encoding, name)
    else:
        note_encoding(encoding, notes)
    encodings = {file: encoding if file in legacy else own for file, own in found.items() if own}
    columns = ["file", "text", "label"] if inside else ["file", "text"]
    return RawTable("folder", columns, _records(folder, encodings, notes), encoding=encoding)


def files_in(folder: Path) -> list[Path]:
    """The paths within it, in natural order and without clutter."""
    return sorted(_walk(folder), key=_natural)


def is_table(file: Path) -> bool:
    """Whether it is named as one."""
    return file.suffix.lower() in _TABLES


def holds_tables(files: list[Path]) -> bool:
    """Whether a folder's files are tables, and not a text each."""
    tables = sum(map(is_table, files))
    return tables > len(files) / 2 or (tables > 0 and all(len(file.parts) == 1 for file in files))


def _check_layout(files: list[Path], inside: list[Path], name: str, options: ReadOptions) -> None:
    if holds_tables(files):
        tables = [file.as_posix() for file in files if is_table(file)]
        raise InputError(f"{name} holds tables ({listed(tables)}), not a file per text. Give one of them.")
    if not options.needs_labels or not files or (options.may_lack_labels and not inside):
        return
    if not inside:
        raise InputError(
            f"{name} has no subfolders to take labels from. Put each class's files in a folder of its own."
        )
    tops = sorted({file.parts[0] for file in inside})
    nested = {file.parts[0] for file in inside if len(file.parts) > 2}
    splits = [top for top in tops if _SPLITS & set(re.split(r"[-_ ]", top.lower())[-1:])]
    if (len(tops) == 1 and nested) or nested & set(splits) or len(splits) == len(tops) > 1:
        raise InputError(
            f"{name} holds {listed(tops)}, and not a folder per class. Give the folder that holds the classes."
        )


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if _is_content(name) and Path(parent, name).resolve() not in seen]
        paths = (Path(parent, name) for name in files if _is_content(name))
        yield from (path.relative_to(folder) for path in paths if path.is_file())


def _is_content(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _CLUTTER


def _natural(file: Path) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) + "\0" + part for part in file.parts]


def _bytes(path: Path) -> bytes:
    """A file's content; of a longer one, just enough to exceed the limit on texts."""
    try:
        with path.open("rb") as file:
            return file.read(min(_MAX_BYTES, path.stat().st_size))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Allow reading it, or remove it.") from None


def _records(folder: Path, encodings: dict[Path, str], notes: Notes) -> Iterator[Record]:
    for number, (file, encoding) in enumerate(encodings.items(), 1):
        text = _bytes(folder / file).decode(encoding, "replace").removeprefix("\ufeff")
        if encoding != "utf-8" and "\ufffd" in text:
            notes.tally(f"Bytes that are not valid {encoding} became \ufffd", number)
        record = {"file": file.as_posix(), "text": text}
        yield record | {"label": file.parts[0]} if len(file.parts) > 1 else record
