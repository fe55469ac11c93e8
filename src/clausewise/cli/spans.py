"""The `clauses` and `rationales` columns of a user's file, for `explain` and `evaluate`."""

import json
import reprlib
from typing import Any

from clausewise.errors import InputError


def spans_in(columns: dict[str, Any], name: str, text: str, where: str) -> list[tuple[int, int]] | None:
    """The spans in a row's column, as a list or as JSON in a cell. None where the row has none.

    `where` names the file and the row for the message. Rationales may overlap; clauses may not.
    """
    cell = columns.get(name)
    if cell is None or not text.strip() or (isinstance(cell, str) and (cell == text or not cell.strip())):
        return None  # A cell that is the text itself is a text column with this name.
    try:
        pairs = json.loads(cell) if isinstance(cell, str) else cell
        spans = sorted(_span(pair) for pair in pairs or [])
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(
            f"{where}: {name} must be a list of [start, end) offsets, such as [[0, 12], [13, 30]], not "
            f"{reprlib.repr(cell)}. Mend it, or rename the column."
        ) from None
    reached = 0
    for start, end in spans:
        if not 0 <= start < end <= len(text):
            raise InputError(
                f"{where}: {name} has [{start}, {end}], but the text has {len(text):,} characters. "
                "Give [start, end) with start < end, counted in code points from 0."
            )
        if start < reached and name == "clauses":
            raise InputError(f"{where}: clauses overlap at [{start}, {end}]. Give each character to one at most.")
        reached = end
    return spans or None


def _span(pair: Any) -> tuple[int, int]:
    start, end = (pair["start"], pair["end"]) if isinstance(pair, dict) else pair
    if type(start) is not int or type(end) is not int:
        raise TypeError
    return start, end
