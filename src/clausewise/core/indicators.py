"""Multi-label data as zeros and ones: a vector in each cell, or a column for each label."""

import re
from typing import Any

from clausewise.core.values import is_blank, label_key

_YES = {"1", "true", "yes", "y", "x"}
_NO = {"0", "false", "no", "n"}
_UNKNOWN = "-1"


def is_indicator(keys: set[str], *, has_blanks: bool) -> bool:
    """Whether a column with these values, as `label_key` spells them, says yes or no."""
    return bool(keys) and keys <= {*_YES, *_NO, _UNKNOWN} and (has_blanks or not keys <= _YES)


def from_columns(rows: list[list[Any]], names: list[Any]) -> list[list[Any] | None]:
    """For each row the names of its cells that say yes, or None if no cell says yes or no.

    Where no cell says "no" in so many words, a blank or -1 does.
    """
    keys = [["" if is_blank(cell) else label_key(cell) for cell in row] for row in rows]
    says_no = any(not _NO.isdisjoint(row) for row in keys)
    return [
        None
        if says_no and set(row) <= {"", _UNKNOWN}
        else [name for name, key in zip(names, row, strict=True) if key in _YES]
        for row in keys
    ]


def from_vectors(cells: list[Any]) -> list[list[Any] | None] | None:
    """The positions of the ones in each cell, from 0; or None unless all cells are vectors of one length."""
    vectors: list[list[Any]] = []
    for cell in cells:
        if is_blank(cell) or cell in ([], "[]"):
            vectors.append([])
        elif vector := _vector(cell):
            vectors.append(vector)
        else:
            return None
    if len(sizes := set(map(len, vectors)) - {0}) != 1:
        return None
    size = sizes.pop()
    return from_columns([vector or [None] * size for vector in vectors], list(range(size)))


def _vector(cell: Any) -> list[Any] | None:
    least = 2
    if isinstance(cell, str):
        least += not cell.lstrip().startswith(("[", "("))  # "1,0" may be a number with a decimal comma
        cell = [part.removesuffix(".") for part in re.findall(r"[^\s,;|\[\]()'\"]+", cell)]
    fits = (
        isinstance(cell, list) and len(cell) >= least and set(map(label_key, cell)) <= {"0", "1", "-1", "true", "false"}
    )
    return cell if fits else None
