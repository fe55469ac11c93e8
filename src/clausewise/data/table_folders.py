"""A folder of tables, as a data lake or `predict --ray` writes one. Each file is read by its own content."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from clausewise.core.messages import counted, listed
from clausewise.data.dataset import Row, RowStream
from clausewise.data.folders import files_in, holds_tables, is_table

_MOST_NAMED = 3


def tables_in(source: Any, notes: list[str]) -> list[Path]:
    """The tables under a folder, in natural order. Any other source has none, and nor has a folder of texts."""
    if not isinstance(source, str | os.PathLike) or os.fspath(source) in ("", "-"):
        return []
    if not (folder := Path(os.path.expanduser(source))).is_dir():  # noqa: PTH111 (never raises)
        return []
    # Spark and Hive keep their own records under such names as _SUCCESS and _temporary.
    files = [file for file in files_in(folder) if not any(part.startswith("_") for part in file.parts)]
    if not holds_tables(files):
        return []
    if others := [file.as_posix() for file in files if not is_table(file)]:
        notes.append(f"Left out, since they are not named as tables: {listed(others)}.")
    return [folder / file for file in files if is_table(file)]


class FileNotes:
    """What is said of many files, with each sentence once."""

    def __init__(self) -> None:
        self._files: dict[str, list[str]] = {}

    def add(self, file: str | Path, notes: Sequence[str]) -> None:
        for note in notes:
            self._files.setdefault(note, []).append(Path(file).name)

    def sentences(self) -> list[str]:
        told = [f"{listed(files, limit=_MOST_NAMED)}: {note}" for note, files in self._files.items()]
        rest = told[2 * _MOST_NAMED :]
        return told[: 2 * _MOST_NAMED] + [f"Other files have {counted(len(rest), 'further note')}."] * bool(rest)


def other_columns(stream: RowStream, usual: Sequence[str]) -> list[str]:
    """A note, if this file's texts are not in the columns of the folder's first."""
    differ = usual and stream.text_columns not in ([], usual)
    return [f"The texts are in the column {' + '.join(stream.text_columns)}."] if differ else []


def stream_tables(name: str, files: list[Path], notes: list[str], open_file: Callable[[Path], RowStream]) -> RowStream:
    """The rows of one file after another, numbered through. Only one is open at a time."""
    resources, rest = ExitStack(), iter(files)
    followed: list[Sequence[str]] = []
    for file in rest:  # The first that has a row names the columns.
        if (first := resources.enter_context(open_file(file))).text_columns:
            break
        resources.close()

    def choose(trained_on: Sequence[str], features: Sequence[str]) -> None:
        followed[:] = trained_on, features
        first.follow(trained_on, features)

    def streams() -> Iterator[RowStream]:
        yield first
        for file in rest:
            stream = resources.enter_context(open_file(file))
            if followed:
                stream.follow(*followed)
            yield stream

    def rows() -> Iterator[Row]:
        number, said = 0, FileNotes()
        for stream in streams():
            for row in stream:
                yield replace(row, number=(number := number + 1), line=None)
            said.add(stream.name, [*other_columns(stream, first.text_columns), *stream.notes])
            resources.close()
        notes.extend(said.sentences())

    return RowStream(name, first.text_columns, notes, rows(), resources, choose)
