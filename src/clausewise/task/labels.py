"""A user's labels, as Python values: which classes they name, and each label's place among them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.progress import Reporter
from clausewise.core.values import is_blank, label_key, native

MOST_CLASSES = 10_000
FEWEST_OF_A_REAL_CLASS = 5
"""A class with fewer rows may well be a mistyped label, so it gets no help against the large ones."""
_MOST_STEPS_OF_A_SCALE = 11
_SAME_TRUTH = {"true": "1", "false": "0", "1": "true", "0": "false"}


def flattened(labels: Sequence[Any]) -> list[Any]:
    """The single labels of all the rows."""
    return [label for row in labels for label in (row if isinstance(row, list) else [row]) if not is_blank(label)]


def has_lists(labels: Sequence[Any]) -> bool:
    """Whether the rows are multi-label. One list makes it so for all, and an empty list means that none applies."""
    return any(isinstance(row, list) for row in labels)


def find_classes(labels: Sequence[Any], reporter: Reporter) -> list[Any]:
    """The distinct labels in sorted order, refused if nothing can be learned from them."""
    counts = _merge_spellings(Counter(labels), reporter)
    if len(counts) < 2:
        found = f"every row has the label {labels[0]!r}" if labels else "there is no row with a text and a label"
        raise InputError(f"Training needs at least two classes, but {found}. Add rows, or check the label column.")
    fractions = any(isinstance(label, float) and not label.is_integer() for label in counts)
    if fractions and len(counts) > max(_MOST_STEPS_OF_A_SCALE, len(labels) / 2):
        raise InputError(
            f"The labels are continuous numbers ({listed([*counts], limit=3)}), and a classifier needs classes. "
            f"If they are ratings or scores, give {argument('ordered', True)}."
        )
    if len(counts) > MOST_CLASSES:
        raise InputError(
            f"There are {len(counts):,} classes, and the limit is {MOST_CLASSES:,}. Check the label column."
        )
    if alike := [name for name, times in Counter(map(str, counts)).items() if times > 1]:
        raise InputError(f"The label {alike[0]} occurs both as text and as a number. Give all labels one type.")
    if lone := [label for label, rows in counts.items() if rows == 1]:
        reporter.warn(f"Classes with one row will hardly be learned: {listed(lone)}.")
    return sorted_labels(list(counts))


def check_labels(labels: Iterable[Any]) -> None:
    """Refuse labels that JSON cannot hold."""
    for label in labels:
        if not isinstance(label, str | int | float) or (isinstance(label, float) and not math.isfinite(label)):
            raise InputError(f"The label {label!r} cannot be saved. Use strings, finite numbers or booleans as labels.")


def sorted_labels(labels: Sequence[Any]) -> list[Any]:
    """By value or, if their types differ, by spelling."""
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=str)


def typed_like(classes: Sequence[Any], label: Any) -> Any:
    """A new class in the type of the old ones."""
    kinds = set(map(type, classes))
    if kinds == {int} and label_key(label).removeprefix("-").isdecimal():
        return int(label_key(label))
    return str(label) if kinds == {str} else label


def label_array(labels: Sequence[Any]) -> NDArray[Any]:
    """Strings stay objects, because NumPy's own string type drops trailing NULs and changes their class."""
    numeric = {type(label) for label in labels} in ({int}, {float}, {bool})
    return np.array(labels) if numeric else np.fromiter(labels, dtype=object)


def class_numbers(labels: Sequence[Any], classes: Sequence[Any]) -> NDArray[np.int64]:
    """Each label's place among the classes, or -1. Failing an exact match, spelling does not count.

    >>> class_numbers(["Spam ", "1", "eggs"], [1, "spam"]).tolist()
    [1, 0, -1]
    """
    exact = {label: place for place, label in enumerate(classes)}
    loose = {label_key(label): place for place, label in enumerate(classes)}
    if loose.keys() in ({"0", "1"}, {"false", "true"}):
        loose |= {_SAME_TRUTH[key]: place for key, place in loose.items()}
    found = {label: exact.get(label, loose.get(label_key(label), -1)) for label in set(labels)}
    return np.array([found[label] for label in labels], dtype=np.int64)


def _merge_spellings(counts: Counter[Any], reporter: Reporter) -> Counter[Any]:
    """Of strings that differ only in case or outer spaces, the commonest stands for all."""
    commonest: dict[str, str] = {}
    merged: Counter[Any] = Counter()
    for label, rows in counts.most_common():
        merged[commonest.setdefault(label_key(label), label) if isinstance(label, str) else label] += rows
    if others := [label for label in counts if label not in merged]:
        reporter.warn(f"Labels that differ from a commoner one only in case or spacing are merged: {listed(others)}.")
    return merged


def from_matrix(labels: Any, classes: Sequence[Any] | None = None) -> tuple[list[list[Any]], list[Any]] | None:
    """If the labels are an indicator matrix: each row's list of labels, and the label of each column.

    A table's columns have their own names. Other columns are a model's `classes` in order, or else numbers.

    >>> from_matrix([[1, 0, 1], [0, 0, 0]])
    ([[0, 2], []], [0, 1, 2])
    """
    if not hasattr(labels, "shape") and not (isinstance(labels, list | tuple) and _are_rows_of_flags(labels)):
        return None
    if len(getattr(labels, "shape", (0, 0))) != 2 or getattr(labels, "shape", (2, 2))[1] < 2:
        return None
    matrix = np.asarray(labels.toarray() if hasattr(labels, "toarray") else labels)
    if matrix.ndim != 2 or not _are_rows_of_flags(matrix.tolist()):
        return None
    names = native(list(getattr(labels, "column_names", getattr(labels, "columns", range(matrix.shape[1])))))
    if classes is not None and names == list(range(matrix.shape[1])):
        if len(classes) != len(names):
            raise InputError(f"The labels have {len(names):,} columns, and the model has {len(classes):,} classes.")
        names = list(classes)
    return [[names[place] for place in np.flatnonzero(row)] for row in matrix], names


def _are_rows_of_flags(rows: Sequence[Any]) -> bool:
    if not all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) > 1 for row in rows):
        return False
    return all(isinstance(cell, int | float | np.number | np.bool_) and cell in (0, 1) for row in rows for cell in row)
