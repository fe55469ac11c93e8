"""The `clauses` and `rationales` columns of a user's file, for `explain` and `evaluate`."""

import json
from contextlib import suppress
from typing import Any

from clausewise.errors import InputError


def spans_in(columns: dict[str, Any], name: str, text: str, file: str, row: int) -> list[tuple[int, int]] | None:
    """The spans in a row's column, as a list or as JSON in a cell. None where the row has none."""
    cell = columns.get(name)
    if cell is None or not text.strip() or (isinstance(cell, str) and (cell == text or not cell.strip())):
        return None  # A cell that is the text itself is a text column with this name.
    from clausewise.explain.spans import checked_row

    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):  # What is no JSON stays a string, and is refused as one.
            cell = json.loads(cell)
    try:
        return checked_row(f"{file}: the {name} of row {row}", cell, text, disjoint=name == "clauses") or None
    except InputError as error:
        raise InputError(f"{error} If the column means something else, rename it.") from None
