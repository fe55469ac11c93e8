"""Several label columns: whether they are one list of labels, or each a question of its own."""

from collections.abc import Sequence
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.values import is_blank, label_key

_SAME_VALUES = 0.8
_MOST_REPEATS = 0.1
"""Of the rows that have a shared value. A list of labels seldom holds one twice."""
_MOST_SLIPS = 0.02

Rows = Sequence[Sequence[Any]]


def are_one_list(rows: Rows, columns: Sequence[str], where: str) -> bool:
    """Whether these cells are the labels of a multi-label task: the columns share their values, or hold lists.

    >>> are_one_list([["food", "price"], ["price", None], ["staff", "food"]], ["first", "second"], "labels")
    True
    >>> are_one_list([["food", "other"], ["other", "angry"], ["staff", "calm"]], ["topic", "mood"], "labels")
    False
    """
    if sum(any(map(_is_several, row)) for row in rows) > _MOST_SLIPS * len(rows):
        return True
    keys = [[_key(cell) for cell in row] for row in rows]
    if all(_shares(keys, place) for place in range(1, len(columns))):
        return True
    check_cells(rows, columns, where)
    return False


def check_cells(rows: Rows, columns: Sequence[str], where: str) -> None:
    """Refuse a cell that is not one answer."""
    for number, row in enumerate(rows, 1):
        for column, cell in zip(columns, row, strict=True):
            if _is_several(cell):
                raise InputError(
                    f"{where}, row {number}: the column {column!r} holds several labels ({listed([*cell])}), and "
                    "with several label columns each takes one. Keep one of them."
                )


def only_label(cell: Any) -> Any:
    """A cell's one label, or None.

    >>> only_label(["late"]), only_label([]), only_label(" ")
    ('late', None, None)
    """
    label = next(iter(cell), None) if isinstance(cell, list | tuple | set) else cell
    return None if is_blank(label) else label


def note_on_one_list(rows: Rows, columns: Sequence[str], cure: str = "") -> list[str]:
    """A note for columns that were read as one list and may be meant otherwise, as when several things are rated."""
    keys = [[key for cell in row if (key := _key(cell)) is not None] for row in rows]
    lists = any(_is_several(cell) for row in rows for cell in row)
    if not lists and sum(len(set(row)) < len(row) for row in keys) <= _MOST_REPEATS * len(rows):
        return []
    why = "hold lists of labels" if lists else "share their values"
    cure = cure or f"give {argument('questions', True)}"
    return [f"The columns {listed(columns)} {why}, so each row has one list of labels. To ask each apart, {cure}."]


def _is_several(cell: Any) -> bool:
    return isinstance(cell, dict) or (isinstance(cell, list | tuple | set) and len(cell) > 1)


def _key(cell: Any) -> str | None:
    return None if (label := only_label(cell)) is None else label_key(label)


def _shares(keys: list[list[str | None]], place: int) -> bool:
    """Whether a column has nearly the values of those before it, or half of them and seldom twice in one row."""
    own, earlier = {row[place] for row in keys} - {None}, {key for row in keys for key in row[:place]} - {None}
    shared = own & earlier
    if len(shared) >= _SAME_VALUES * len(own | earlier):
        return True
    repeats = [row[place] in row[:place] for row in keys if row[place] in shared]
    least = _SAME_VALUES if all(str(key).isdecimal() for key in own) else 0.5  # Two scales overlap by chance.
    return len(shared) >= least * min(len(own), len(earlier)) and sum(repeats) <= _MOST_REPEATS * len(repeats)
