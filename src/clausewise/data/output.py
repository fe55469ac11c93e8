"""Where results go: in a known format, and never over an input."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from clausewise.core.errors import InputError
from clausewise.core.files import StrPath, cannot_write

_TEXT_FORMATS = (".jsonl", ".json", ".csv", ".tsv")
ROW_FORMATS = (*_TEXT_FORMATS, ".xlsx", ".parquet", *(f"{extension}.gz" for extension in _TEXT_FORMATS))


def output_format(path: Path, formats: Iterable[str] = ROW_FORMATS) -> str:
    """The extension among `formats` that `path` ends in."""
    extensions = ["." + extension.lstrip(".") for extension in formats]
    for extension in extensions:
        if path.name.lower().endswith(extension):
            return extension
    named = ", ".join(extension for extension in extensions if not extension.endswith(".gz"))
    raise InputError(f"{path}: the extension picks the format, and this one is not known. Use one of {named}.")


def check_output(path: StrPath, *, inputs: Iterable[StrPath | None] = (), formats: Iterable[str] | None = None) -> None:
    """Refuse a target that cannot or must not be written, before any long work is done. Nothing is created.

    `formats` lists the allowed extensions, by default those of `write_rows`. An empty list means that the target is
    a folder, with any name.
    """
    path = Path(path)
    extensions = ROW_FORMATS if formats is None else tuple(formats)
    try:
        for source in inputs:
            if source is not None and str(source) != "-" and Path(source).exists():
                _check_apart(path, Path(source))
        if extensions:
            output_format(path, extensions)
        _check_writable(path, folder=not extensions)
    except OSError as error:
        raise cannot_write(path, error) from None


def _check_apart(path: Path, source: Path) -> None:
    target = path.resolve()
    # samefile sees through hard links and file systems that ignore case.
    if target.exists() and target.samefile(source):
        raise InputError(f"{path} is also an input, and would be overwritten. Choose another name for the output.")
    if any(parent.exists() and parent.samefile(source) for parent in target.parents):
        raise InputError(f"{path} lies inside the input {source}. Choose a place outside it.")
    if source.resolve().is_relative_to(target):
        raise InputError(f"{path} holds the input {source}, which would be lost. Choose another name for the output.")


def _check_writable(path: Path, *, folder: bool) -> None:
    target = path.resolve()
    if target.exists():
        if not (target.is_dir() if folder else target.is_file()):
            raise InputError(f"{path} exists and is not a {'folder' if folder else 'file'}. Choose another name.")
        if not os.access(target, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name, or allow writing to it.")
    with tempfile.TemporaryFile(dir=next(parent for parent in (*target.parents, target) if parent.exists())):
        pass
