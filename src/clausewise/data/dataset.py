"""What reading gives back."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Skipped:
    """A row that is left out of training, and why."""

    row: int
    reason: str


@dataclass(repr=False)
class Dataset:
    """The labelled rows of a file, and how they were read.

    `texts`, `labels`, `rows` and `records` run in parallel. `rows` counts from 1, below the header; `records` holds
    each row's own columns. With `multi_label`, each item of `labels` is a list. `notes` are sentences for the user.
    """

    name: str
    texts: list[str]
    labels: list[Any]
    rows: list[int]
    records: list[dict[str, Any]]
    skipped: list[Skipped] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)
    label_column: str = ""
    encoding: str | None = None
    format: str = ""
    multi_label: bool = False
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name!r}, rows={len(self)}, skipped={len(self.skipped)}, "
            f"text_columns={self.text_columns}, label_column={self.label_column!r}, notes={self.notes})"
        )


@dataclass(frozen=True, slots=True)
class Row:
    """One input row: its number from 1, its text (perhaps blank) and its own columns."""

    number: int
    text: str
    columns: dict[str, Any]


@dataclass
class RowStream:
    """The rows of a file, one at a time and once only. `notes` may grow until the last row has been read."""

    name: str
    text_columns: list[str]
    notes: list[str]
    _rows: Iterator[Row] = field(repr=False)
    _resources: ExitStack = field(repr=False, default_factory=ExitStack)

    def __iter__(self) -> Iterator[Row]:
        return self

    def __next__(self) -> Row:
        try:
            return next(self._rows)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Release the file."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
