"""Label columns that are each a question of their own, and so give every row `Cells`."""

from collections.abc import Sequence
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.label_columns import are_one_list, check_cells, note_on_one_list, only_label
from clausewise.core.messages import argument, listed
from clausewise.core.values import Cells, label_key
from clausewise.data import audited
from clausewise.data.columns import Chooser, cell
from clausewise.data.exports import huggingface
from clausewise.data.label_choice import are_indicators
from clausewise.data.labels import merge_spellings, parse_labels, typed
from clausewise.data.table import NO_SEPARATOR, Notes, Record
from clausewise.data.unlabelled import Labels, without_marks


def follow_model(chooser: Chooser) -> None:
    """Take a model's label columns for the labels, unless the user names others or the labelling page wrote some."""
    options, own = chooser.options, {*map(label_key, chooser.columns)}
    if options.labels or options.unlabelled or audited.LABELLED[1] in chooser.table.metadata:
        return
    chooser.prefer_label(options.trained_label)
    lacking = [name for name in options.asked if label_key(name) not in own]
    if not lacking:
        options.label = options.asked or None
    elif not (options.may_lack_labels and lacking == options.asked):
        raise InputError(
            f"The model's label columns are {listed(options.asked, limit=12)}, and {chooser.name} lacks "
            f"{listed(lacking)}. Add what is missing, or name the columns that it has with {argument('label')}. "
            f"There are {listed(chooser.columns, limit=12)}."
        )


def read_cells(chooser: Chooser, records: list[Record], columns: list[str], tags: Any) -> list[Cells | None] | None:
    """Each row's cells, or None if all are blank. The whole is None if the columns are not questions of their own."""
    options, notes = chooser.options, Notes()
    if len(columns) < 2 and not (columns and label_key(columns[0]) in map(label_key, options.asked)):
        return None
    if not options.questions and (len(options.labels) < 2 or tags is not None or are_indicators(chooser, columns)):
        return None
    columns = [name for name in dict.fromkeys([*chooser.given_labels(), *columns]) if name in columns]
    rows = [*zip(*(_column(chooser, records, column, notes) for column in columns), strict=True)]
    if not options.questions and are_one_list(rows, columns, chooser.name):
        chooser.notes.extend(note_on_one_list(rows, columns))
        return None
    check_cells(rows, columns, chooser.name)
    chooser.notes.extend(dict.fromkeys(notes))
    return [Cells(map(only_label, row), columns) if any(row) else None for row in rows]


def merge_cells(rows: Sequence[Cells], notes: Notes, *, untyped: bool = False) -> list[Cells]:
    """`merge_spellings` within each column. With `untyped`, a column of numbers becomes numbers."""
    if len(kinds := {tuple(map(label_key, getattr(row, "columns", ()))): row for row in rows}) > 1:
        found = [" + ".join(getattr(row, "columns", ["one column"])) for row in kinds.values()]
        raise InputError(f"The files must have the same label columns, and have {listed(found)}.")
    columns = []
    for cells in zip(*rows, strict=True):
        merged = merge_spellings([[] if each is None else [each] for each in cells], notes)
        columns.append(map(only_label, typed(merged) if untyped else merged))
    return [Cells(cells, rows[0].columns) for cells in zip(*columns, strict=True)]


def _column(chooser: Chooser, records: list[Record], column: str, notes: Notes) -> Labels:
    options, cells = chooser.options, [cell(record, column) for record in records]
    if names := chooser.table.class_names.get(column):
        cells = [huggingface.named(value, names) for value in cells]
    separator = options.label_separator or (NO_SEPARATOR if options.questions else None)
    labels = parse_labels([[value] for value in cells], f"{chooser.name}, column {column!r}", separator, notes)
    return without_marks(labels, options.missing_label, notes)
