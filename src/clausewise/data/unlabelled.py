"""Marks that stand for "not labelled": -1, an empty list, a missing number, or one that the user names."""

import re
from typing import Any

from clausewise.core.messages import argument, counted, listed
from clausewise.core.values import label_key
from clausewise.data.profile import is_number
from clausewise.data.table import NO_SEPARATOR, Notes

Labels = list[list[Any] | None]

_LEAST_RUN = 5
_NO_NUMBER = re.compile(r"nan?|n/a|null|-?inf|#(?:n/a|div/0!|name\?|null!|num!|ref!|value!)")


def without_marks(labels: Labels, mark: Any, notes: Notes) -> Labels:
    """The labels with None for each `mark`, which by default is -1 wherever that is plainly no class."""
    if mark == NO_SEPARATOR:
        return labels
    labels = _without_missing_numbers(labels, notes)
    keys = {row: set(map(label_key, row)) for row in {tuple(row) for row in labels if row}}
    marked = {row for row, own in keys.items() if own == {label_key(-1 if mark is None else mark)}}
    if marked and mark is None:
        others = {key for row, own in keys.items() if row not in marked for key in own}
        if others == {"0", "1"}:
            notes.append(f"The label -1 is a class. If it means unlabelled, give {argument('missing_label', -1)}.")
        # Beside 0 and 1, or beside other negative numbers, it is a point on a scale.
        if (others and others <= {"0", "1"}) or any(key.startswith("-") and is_number(key) for key in others):
            return labels
        notes.append(
            f"The label -1 was read as unlabelled. If it is a class, give {argument('missing_label', 'none')}."
        )
    return [None if row and tuple(row) in marked else row for row in labels]


def _without_missing_numbers(labels: Labels, notes: Notes) -> Labels:
    """Among labels that are otherwise numbers, "NA", "NaN" and a spreadsheet's errors are no class."""
    names = {label for row in labels for label in row or ()}
    missing = {label for label in names if _NO_NUMBER.fullmatch(label_key(label))}
    if not missing or len(names - missing) < 2 or not all(map(is_number, names - missing)):
        return labels
    notes.append(
        f"Among numbers, {listed(sorted(missing, key=str))} was read as unlabelled. If it is a class, give "
        f"{argument('missing_label', 'none')}."
    )
    return [None if row and missing.issuperset(row) else row for row in labels]


def without_unseen(labels: Labels, mark: Any, notes: Notes, *, likely: bool, ordered: bool) -> Labels:
    """The labels with None for each empty list, unless that means that no label applies.

    It does not where the file makes that `likely`, nor where rows are `ordered` as they were labelled, and the
    labelling plainly stopped part of the way down.
    """
    if not (count := labels.count([])) or mark == NO_SEPARATOR:
        return labels
    if label_key(mark) != "[]":
        rows = f"The empty list of labels in {counted(count, 'row')}"
        stopped = ordered and count >= _LEAST_RUN and not any(labels[labels.index([]) :])
        if not (likely or stopped):
            notes.append(
                f"{rows} means that no label applies. If it means unlabelled, give {argument('missing_label', '[]')}."
            )
            return labels
        notes.append(f"{rows} was read as unlabelled. If no label applies, give {argument('missing_label', 'none')}.")
    return [row or None for row in labels]
