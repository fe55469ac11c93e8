"""The columns of a user's file that say something of its texts: `clauses`, `rationales`, `opinions`, `tree`."""

import json
from contextlib import suppress
from itertools import islice
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.values import is_blank, label_key, parsed
from clausewise.data.table import Notes, Record
from clausewise.text import Span

RATIONALES = "rationales"
_SAMPLE = 200


def spans_in(columns: Record, name: str, text: str, file: str, row: int) -> list[Span] | None:
    """The spans in a row's column, as a list or as JSON in a cell. None where the row has none.

    In any column but `clauses` they are marks, which may be quotes too.
    """
    cell, clauses = columns.get(name), name == "clauses"
    if cell is None or not text.strip() or (isinstance(cell, str) and (not cell.strip() or (clauses and cell == text))):
        return None  # A cell that is the text itself is a text column with this name.
    from clausewise.task.spans import checked_row  # NumPy would slow `--help`.

    if clauses and isinstance(cell, str):
        with suppress(ValueError, RecursionError):  # What is no JSON stays a string, and is refused as one.
            cell = json.loads(cell)
    try:
        return checked_row(f"{file}: the {name} of row {row}", cell, text, disjoint=clauses) or None
    except InputError as error:
        raise InputError(f"{error} If the column means something else, rename it.") from None


def names_rationales(column: str) -> bool:
    """Whether a header says `rationales`, in any case or number, or is one of several such as "Rationale 2"."""
    return column.strip().rstrip("0123456789 ._").casefold() in (RATIONALES, "rationale")


def names_opinions(column: str) -> bool:
    """Whether a header says `opinions`. It may also be that of the texts."""
    return label_key(column) in ("opinions", "opinion")


def holds_opinions(records: list[Record], column: str) -> bool:
    """Whether most filled cells have a topic with a sentiment, or are a list that fails to."""
    from clausewise.task.opinions import opinions_in  # NumPy would slow `--help`.

    def has_some(cell: Any) -> bool:
        if names_opinions(column) and isinstance(parsed(cell), list):  # Its topics may still await their sentiments.
            return True
        try:
            return any(each.sentiment for each in opinions_in(cell, None, "") or ())
        except InputError:
            return names_opinions(column)

    filled = (cell for record in records if not is_blank(cell := record.get(column)) and parsed(cell) != [])
    found = [*map(has_some, islice(filled, _SAMPLE))]
    return 2 * sum(found) > len(found) or (
        not found and names_opinions(column) and any(parsed(record.get(column)) == [] for record in records)
    )


def rationale_columns(records: list[Record], free: list[str], notes: Notes) -> list[str]:
    """Of the `free` columns, those of that name, or else those that hold the spans of doccano or Label Studio."""
    if named := [column for column in free if names_rationales(column)]:
        return named
    found = []
    for column in free:
        cells = [cell for record in records if (cell := record.get(column)) not in (None, "", "[]", [])]
        if cells and all(map(span_names, cells[:_SAMPLE])):
            found.append(column)
    if found:
        notes.append(f"The spans in {listed(found)} are read as marked evidence.")
    return found


def span_names(cell: Any) -> list[Any]:
    """The names of the spans in a cell as doccano or Label Studio write them. None, if it is any other cell."""
    names: list[Any] = []
    for span in spans if isinstance(spans := parsed(cell), list) else ():
        if isinstance(span, dict) and ("start_offset" in span or {"start", "labels"} <= span.keys()):
            name = span.get("labels", span.get("label"))
        elif isinstance(span, list | tuple) and [type(part) for part in span] == [int, int, str]:
            name = span[2]
        else:
            return []
        names += name if isinstance(name, list) else [name]
    return [name for name in names if isinstance(name, str | int) and not is_blank(name)]


def labels_of_spans(cells: list[Any], column: str, asked: bool, notes: Notes) -> list[Any] | None:
    """Each text's labels where only spans were labelled: their names. None if they may as well be entities.

    Unless the user `asked` for this column, all spans of a text must have one name, and the texts must differ in it.
    """
    rows = [list({label_key(name): name for name in span_names(cell)}.values()) for cell in cells]
    if not any(rows) or not all(
        row or is_blank(cell) or parsed(cell) == [] for row, cell in zip(rows, cells, strict=True)
    ):
        return None
    if not asked and (max(map(len, rows)) > 1 or len({label_key(row[0]) for row in rows if row}) < 2):
        return None
    notes.append(f"{column!r} marks spans, so each text's label is the name of its spans, and they are its evidence.")
    return [row or None for row in rows]


def span_cure() -> str:
    """What to do about a label column of spans that were not taken for labels."""
    return (
        f"If the spans' names are the classes, name this column with {argument('label')}. Otherwise name a column "
        "of labels, or export a text classification project."
    )


def tree_in(columns: Record) -> str | None:
    """A row's bracketed tree."""
    cell = columns.get("tree")
    return cell if isinstance(cell, str) and cell.lstrip().startswith("(") else None
