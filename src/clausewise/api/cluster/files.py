"""Which files a run on Ray reads and writes."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from clausewise import data
from clausewise.api.cluster.steps import Source, Target, Written
from clausewise.core.errors import InputError
from clausewise.core.files import StrPath
from clausewise.core.messages import argument_name, counted
from clausewise.core.progress import Reporter
from clausewise.data.output import ROW_FORMATS
from clausewise.data.table_folders import FileNotes, other_columns, tables_in


@dataclass(frozen=True)
class Files:
    """An `output` that is named as a table is one file. Any other is a folder, with a file for each input."""

    sources: list[Source]
    targets: list[Target]
    output: Path

    @classmethod
    def of(cls, source: Any, output: StrPath, keywords: dict[str, Any], reporter: Reporter) -> Self:
        """Every input is opened, so that one which cannot be read is refused before the long work."""
        if not isinstance(source, str | os.PathLike) or os.fspath(source) == "-":
            raise InputError(f"With {argument_name('ray')}, the workers read the data, so give a file or a folder.")
        check_target(output := Path(output).expanduser(), source)
        notes: list[str] = []
        root = Path(source).expanduser()
        tables = tables_in(source, notes)
        paths, columns = _with_rows(tables or [source], keywords, notes)
        if not paths:
            raise InputError(f"{source} has no rows. It needs a text in each row.")
        files = f", {counted(len(paths), 'file')}" if tables else ""
        for note in (f"Reading {source}{files}. The texts are in the column {' + '.join(columns)}.", *notes):
            reporter.status(note)
        sources = [Source(number, path.absolute()) for number, path in enumerate(paths)]
        if _is_table(output):
            return cls(sources, [Target(Path(output.name), sources)], output)
        names = [_written_as(path.relative_to(root) if tables else Path(path.resolve().name)) for path in paths]
        if twice := [name for name, times in Counter(names).items() if times > 1]:
            raise InputError(f"Two files of {source} would both be written as {twice[0]}. Rename one.")
        return cls(sources, [Target(name, [each]) for name, each in zip(names, sources, strict=True)], output)

    def publish(self, written: list[Written], scratch: Path) -> None:
        """Put the whole output in place by one rename."""
        whole, output = scratch / "output", self.output.resolve()
        for each in written:
            (whole / each.name).parent.mkdir(parents=True, exist_ok=True)
            each.path.rename(whole / each.name)
        if _is_table(self.output):
            (whole / self.output.name).replace(output)
            return
        if output.exists():
            output.rmdir()
        whole.rename(output)


def check_target(output: Path, source: StrPath) -> None:
    """As with plain `predict`, a file is replaced. A folder must be new or empty."""
    if output.suffix.lower() == ".html":
        raise InputError(f"{argument_name('ray')} writes rows, not a page. Name a folder, or a file such as out.csv.")
    data.check_output(output, inputs=[Path(source).expanduser()], formats=None if _is_table(output) else [])
    if output.is_dir() and (os.path.ismount(output.resolve()) or output.samefile(".")):
        raise InputError(f"{output} cannot be replaced as a whole. Name a new folder inside it.")
    if output.is_dir() and any(output.iterdir()):
        raise InputError(f"{output} already holds files, which would mix with the new. Remove it, or name another.")


def _with_rows(paths: list[Any], keywords: dict[str, Any], notes: list[str]) -> tuple[list[Path], list[str]]:
    """The inputs that have a row, and the text columns of the first."""
    kept, columns, said = [], list[str](), FileNotes()
    for path in paths:
        with data.stream(path, **keywords) as stream:
            columns = columns or stream.text_columns
            said.add(path, other_columns(stream, columns) if stream.text_columns else ["There is no row to write."])
            if stream.text_columns:
                kept.append(Path(path).expanduser())
    notes += said.sentences()
    return kept, columns


def _is_table(path: Path) -> bool:
    return path.name.lower().endswith(ROW_FORMATS)


def _written_as(name: Path) -> Path:
    """A format that is only read, such as lines of text, is written as JSON Lines."""
    return name if _is_table(name) else name.with_name(f"{name.name}.jsonl")
