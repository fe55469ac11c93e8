"""Several files as one set of training rows."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from clausewise.core.messages import counted, listed
from clausewise.core.values import Cells, ColumnLabels, label_key, single_labels, text_key
from clausewise.data.dataset import ColumnTexts, Dataset, columns_of
from clausewise.data.labels import merge_spellings, split_into_known
from clausewise.data.questions import merge_cells
from clausewise.data.table import Notes
from clausewise.task.labels import flattened


def joined(parts: Sequence[Dataset], *, updating: bool = False) -> Dataset:
    """The rows of all, with one spelling for each class. If any file is multi-label, so is the whole.

    In `updating` a model, a changed label and a file of new classes are what is meant, and get no note.
    """
    notes, multi_label = Notes(), any(part.multi_label for part in parts)
    tags = flattened([label for part in parts if part.multi_label for label in part.labels])
    lists = [label if part.multi_label else [label] for part in parts for label in part.labels]
    if multi_label:  # A short file hides its separator.
        lists = [row or [] for row in split_into_known([*lists], list(dict.fromkeys(tags)))]
    if any(isinstance(label, Cells) for part in parts for label in part.labels[:1]):
        labels: list[Any] = merge_cells([label for part in parts for label in part.labels], notes)
    else:
        labels = [row if multi_label else row[0] for row in merge_spellings(lists, notes)]
    if not updating:
        notes += _disagreements(parts, [*map(single_labels, labels)])
    return Dataset(
        " + ".join(part.name for part in parts),
        ColumnTexts(chain(*(part.texts for part in parts)), columns_of(parts[0].texts)),
        ColumnLabels(labels, *columns_of(parts[0].labels)),
        [*chain(*(part.rows for part in parts))],
        [*chain(*(part.records for part in parts))],
        [*chain(*(part.skipped for part in parts))],
        [*dict.fromkeys(chain(*(part.text_columns for part in parts)))],
        " + ".join(dict.fromkeys(part.label_column for part in parts if part.label_column)),
        multi_label=multi_label,
        notes=[*notes],
        unlabelled=[*chain(*(part.unlabelled for part in parts))],
        files=[*parts],
    )


def _disagreements(parts: Sequence[Dataset], lists: list[list[object]]) -> list[str]:
    notes, labels = [], iter(lists)
    seen: dict[str, frozenset[str]] = {}
    classes: set[str] = set()
    for part in parts:
        own = [(text_key(text), frozenset(map(label_key, next(labels)))) for text in part.texts]
        if rows := [row for row, (text, keys) in zip(part.rows, own, strict=True) if seen.get(text, keys) != keys]:
            notes.append(
                f"{part.name} gives {counted(len(rows), 'text')} of an earlier file another label ({listed(rows)}), "
                "and both rows train. If it corrects them, remove the old rows."
            )
        names = {key for _, keys in own for key in keys}
        if len(names) > 1 and len(classes) > 1 and classes.isdisjoint(names):
            notes.append(f"{part.name} shares no label with the files before it. If they mean the same, rename them.")
        seen |= dict(own)
        classes |= names
    return notes
