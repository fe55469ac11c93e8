"""`Provenance`: where an evaluation's models and rows came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from clausewise.core.arrays import Flags


@dataclass(frozen=True)
class Provenance:
    """What a report calls the models and the data, and each text's row number and the cells that identify it."""

    model: str = ""
    data: str = ""
    rows: Sequence[int] = ()
    ids: Sequence[dict[str, str]] = ()
    against: str = ""
    by: str = ""
    """The column of the slices."""

    def of_rows(self, kept: "Flags") -> Self:
        """With the numbers and ids of the kept rows alone."""
        rows, ids = self.rows or range(1, len(kept) + 1), self.ids or [{}] * len(kept)
        return replace(self, rows=list(compress(rows, kept)), ids=list(compress(ids, kept)))


def identified(ids: dict[str, str], *before: str) -> str:
    """The cells by which a user knows a row.

    >>> identified({"ticket": "T7"}, "Row 3")
    'Row 3, ticket T7'
    """
    return ", ".join([*before, *(f"{column} {value}" for column, value in ids.items())])
