"""Each row's list of labels, from one label column or from several that make one list."""

from typing import Any

from clausewise.core import indicators
from clausewise.core.values import parsed
from clausewise.data import audited
from clausewise.data.columns import Chooser, cell
from clausewise.data.exports import doccano, huggingface
from clausewise.data.label_choice import are_indicators
from clausewise.data.labels import merge_spellings, parse_labels, split_into_known
from clausewise.data.table import NO_SEPARATOR, Notes, Record
from clausewise.data.unlabelled import Labels, without_marks, without_unseen


def read_labels(chooser: Chooser, records: list[Record], columns: list[str], tags: Any) -> tuple[Labels, bool]:
    """Each row's list of labels, or None if it is unlabelled, and whether the file is multi-label."""
    if not columns:
        return [None] * len(records), False
    table, options, notes = chooser.table, chooser.options, chooser.notes
    rows = [[cell(record, column) for column in columns] for record in records]
    if columns == ["label"] and audited.LABELLED[1] in table.metadata:  # `label` wrote it, so nothing is guessed.
        own = parse_labels(rows, chooser.name, options.label_separator or NO_SEPARATOR, notes)
        lists = any(isinstance(parsed(value), list) for (value,) in rows) or any(len(row or ()) > 1 for row in own)
        return without_marks(own, options.missing_label or NO_SEPARATOR, notes), lists or tags is not None
    if len(columns) > 1 and are_indicators(chooser, columns):
        flagged: Labels | None = indicators.from_columns(rows, columns)
    elif columns[0] in table.class_names:
        flagged, rows = (
            None,
            [[huggingface.named(value, table.class_names[columns[0]]) for value in row] for row in rows],
        )
    elif flagged := indicators.from_vectors([row[0] for row in rows]):
        notes.append("The labels are vectors of 0 and 1, so each label is named by its position, from 0.")
    labels = flagged or parse_labels(rows, chooser.name, options.label_separator, notes)
    if not flagged and tags is not None and options.label_separator is None:
        labels = split_into_known(labels, tags)
    labels = without_marks(labels, options.missing_label, notes)
    several = merge_spellings([row for row in labels if row and len(row) > 1], Notes())
    multi_label = tags is not None or any(len(row) > 1 for row in several)
    likely_unseen = not flagged and (not multi_label or doccano.is_export(table.columns))
    labels = without_unseen(labels, options.missing_label, notes, likely=likely_unseen, ordered=not flagged)
    return labels, multi_label or [] in labels
