"""From a user's texts and labels to numbered classes, class weights and a validation split."""

import numbers
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clausewise.data import as_labels, as_texts, is_blank, label_key, text_key
from clausewise.errors import InputError
from clausewise.reporter import Reporter

MOST_CLASSES = 10_000
_VALIDATION_SHARE = 0.1
_MOST_VALIDATION_ROWS = 2000
_FEWEST_TO_SPARE_ONE = 5


@dataclass
class Examples:
    """Texts with the numbers of their classes."""

    texts: list[str]
    labels: NDArray[np.int64]

    def take(self, rows: Sequence[int]) -> "Examples":
        return Examples([self.texts[row] for row in rows], self.labels[list(rows)])


def pair_up(texts: Any, labels: Any) -> tuple[list[str], list[Any]]:
    """Both as lists of the same length, with one label a text."""
    texts, labels = as_texts(texts), as_labels(labels)
    if len(texts) != len(labels):
        raise InputError(f"There are {len(texts):,} texts but {len(labels):,} labels. Give one label for each text.")
    if any(isinstance(label, list | set | dict) for label in labels):
        raise InputError("Some rows have several labels, and a model learns one label a row. Give each row one label.")
    return texts, labels


def usable(texts: Any, labels: Any, reporter: Reporter) -> tuple[list[str], list[Any]]:
    """The rows that have both a text and a label; the others are reported."""
    pairs = list(zip(*pair_up(texts, labels), strict=True))
    blank = [row for row, pair in enumerate(pairs, start=1) if any(map(is_blank, pair))]
    if blank:
        reporter.warn(f"Rows with a blank text or label are skipped ({len(blank):,} in all): {some(blank)}.")
    kept = [pair for pair in pairs if not any(map(is_blank, pair))]
    return [text for text, _ in kept], [label for _, label in kept]


def find_classes(labels: Sequence[Any], reporter: Reporter) -> list[Any]:
    """The distinct labels in sorted order, refused if nothing can be learned from them."""
    counts = _merge_spellings(Counter(labels), reporter)
    if len(counts) < 2:
        found = f"every row has the label {labels[0]!r}" if labels else "there is no row with a text and a label"
        raise InputError(f"Training needs at least two classes, but {found}. Add rows, or check the label column.")
    if len(counts) > MOST_CLASSES:
        raise InputError(
            f"There are {len(counts):,} classes, and the limit is {MOST_CLASSES:,}. Check the label column."
        )
    if alike := [name for name, times in Counter(map(str, counts)).items() if times > 1]:
        raise InputError(f"The label {alike[0]} occurs both as text and as a number. Give all labels one type.")
    if lone := [label for label, rows in counts.items() if rows == 1]:
        reporter.warn(f"Classes with one row will hardly be learned: {some(lone)}.")
    try:
        return sorted(counts)
    except TypeError:
        return sorted(counts, key=str)


def _merge_spellings(counts: Counter[Any], reporter: Reporter) -> Counter[Any]:
    """As the file reader does: of strings that differ only in case or outer spaces, the commonest stands for all."""
    commonest: dict[str, str] = {}
    merged: Counter[Any] = Counter()
    for label, rows in counts.most_common():
        merged[commonest.setdefault(label_key(label), label) if isinstance(label, str) else label] += rows
    if others := [label for label in counts if label not in merged]:
        reporter.warn(f"Labels that differ from a commoner one only in case or spacing are merged: {some(others)}.")
    return merged


def class_numbers(labels: Sequence[Any], classes: Sequence[Any]) -> NDArray[np.int64]:
    """Each label's place among the classes, or -1. Failing an exact match, `"1"` finds 1 and `"Spam "` finds `spam`."""
    exact = {label: place for place, label in enumerate(classes)}
    loose = {label_key(label): place for place, label in enumerate(classes)}
    found = {label: exact.get(label, loose.get(label_key(label), -1)) for label in set(labels)}
    return np.array([found[label] for label in labels], dtype=np.int64)


def class_weights(setting: Any, labels: NDArray[np.int64], classes: Sequence[Any]) -> NDArray[np.float64] | None:
    """Each class's weight in the loss, scaled so that the mean row weighs 1."""
    if setting is None:
        return None
    if isinstance(setting, str) and setting == "balanced":
        weights = 1 / np.maximum(1, np.bincount(labels, minlength=len(classes)))
    elif isinstance(setting, Mapping):
        weights = np.ones(len(classes))
        for (label, weight), place in zip(setting.items(), class_numbers(list(setting), classes), strict=True):
            if place < 0:
                raise InputError(f"class_weight names {label!r}, which is not one of the labels: {some(classes)}.")
            if not isinstance(weight, numbers.Real) or not 0 < float(weight) < np.inf:
                raise InputError(f"class_weight of {label!r} must be a number above 0, not {weight!r}.")
            weights[place] = weight
    else:
        raise InputError(f"class_weight must be None, 'balanced' or a mapping from label to weight, not {setting!r}.")
    return weights / weights[labels].mean()


def hold_out(
    texts: Sequence[str], labels: NDArray[np.int64], rng: np.random.Generator, share: float | None = None
) -> tuple[list[int], list[int]]:
    """The rows to keep and the rows held out: the same share of each class, by default a tenth.

    Copies of a text stay on one side, and every class keeps a row. A very small class gives up none, and a text
    with more copies than its class should give up is kept.
    """
    share = share or min(_VALIDATION_SHARE, _MOST_VALIDATION_ROWS / len(texts))
    copies = defaultdict(list)
    for row, text in enumerate(texts):
        copies[text_key(text)].append(row)
    by_class = defaultdict(list)
    for rows in copies.values():
        if len({labels[row] for row in rows}) == 1:  # Copies that disagree could not judge a model.
            by_class[labels[rows[0]]].append(rows)
    held: set[int] = set()
    for _, groups in sorted(by_class.items()):
        most_copies = max(2, share * sum(map(len, groups)))
        groups = [rows for rows in groups if len(rows) <= most_copies]
        count = max(round(share * len(groups)), len(groups) >= _FEWEST_TO_SPARE_ONE)
        held.update(row for place in rng.permutation(len(groups))[:count] for row in groups[place])
    return [row for row in range(len(texts)) if row not in held], sorted(held)


def some(values: Sequence[Any], most: int = 8) -> str:
    """The first few values, for a message."""
    return ", ".join(map(repr, values[:most])) + (f" and {len(values) - most:,} more" if len(values) > most else "")
