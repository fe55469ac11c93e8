"""Stratified splits and samples of rows. Copies of a text always stay on one side."""

import warnings
from collections import defaultdict
from itertools import accumulate

import numpy as np

from clausewise.core.arrays import Numbers
from clausewise.core.values import cells_of, text_key
from clausewise.task import Task
from clausewise.task.examples import Examples

FEWEST_TO_CALIBRATE = 8
_FEWEST_TO_SPARE_ONE = 5

Fold = tuple[list[int], list[int]]
"""The rows to keep and the rows held out."""


def hold_out(task: Task, rows: Examples, rng: np.random.Generator, share: float) -> Fold:
    """Hold out the same share of each class.

    Every class keeps a row. A very small class gives up none, and a text with more copies than its class should give
    up is kept.
    """
    held: set[int] = set()
    for groups in _copies_by_class(task.strata(rows.labels), rows.texts, agreeing=True):
        most_copies = max(2, share * sum(map(len, groups)))
        groups = [copies for copies in groups if len(copies) <= most_copies]
        count = max(round(share * len(groups)), len(groups) >= _FEWEST_TO_SPARE_ONE)
        held.update(row for place in rng.permutation(len(groups))[:count] for row in groups[place])
    return [row for row in range(len(rows)) if row not in held], sorted(held)


def folds(task: Task, rows: Examples, count: int, rng: np.random.Generator, *, every_row: bool = False) -> list[Fold]:
    """Each class is spread evenly over the folds. A class with one text is held out only with `every_row`."""
    numbers = fold_numbers(task.strata(rows.labels), rows.texts, count, rng, every_row=every_row)
    return [
        (np.flatnonzero(numbers != fold).tolist(), np.flatnonzero(numbers == fold).tolist())
        for fold in range(numbers.max(initial=-1) + 1)
    ]


def fold_numbers(
    strata: Numbers, texts: list[str], count: int, rng: np.random.Generator, *, every_row: bool
) -> Numbers:
    """Each row's fold, or -1. There are no more folds than the largest class has different texts, but at least two."""
    from sklearn.model_selection import StratifiedKFold

    by_class = [groups for groups in _copies_by_class(strata, texts, agreeing=False) if len(groups) > 1 or every_row]
    groups, sizes = [copies for groups in by_class for copies in groups], [*map(len, by_class)]
    numbers, largest = np.full(len(texts), -1), max(sizes, default=0)
    if len(groups) < 2:
        return numbers
    classes = np.repeat(np.arange(len(sizes)), sizes) if largest > 1 else np.zeros(len(groups))
    splitter = StratifiedKFold(min(count, max(2, largest)), shuffle=True, random_state=int(rng.integers(2**31)))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A class may be smaller than the count.
        for fold, (_, held) in enumerate(splitter.split(classes, classes)):
            numbers[[row for place in held for row in groups[place]]] = fold
    return numbers


def first_folds(parts: list[Fold], enough: int) -> list[Fold]:
    """As many as it takes to hold out so many rows."""
    before = accumulate((len(held) for _, held in parts), initial=0)
    return [fold for fold, rows in zip(parts, before, strict=False) if rows < enough]


def even_sample(strata: Numbers, rows: int, rng: np.random.Generator) -> list[int]:
    """At most so many rows, taken from the strata in turn."""
    order = rng.permutation(len(strata))
    classes, turns = strata[order], np.empty(len(strata), dtype=np.int64)
    by_class = np.argsort(classes, kind="stable")
    turns[by_class] = np.arange(len(strata)) - np.searchsorted(classes[by_class], classes[by_class])
    return sorted(order[np.argsort(turns, kind="stable")[:rows]].tolist())


def _copies_by_class(strata: Numbers, texts: list[str], *, agreeing: bool) -> list[list[list[int]]]:
    """Copies of a text stay on one side of a split. With `agreeing`, those whose labels differ are left out.

    Where such copies carry other columns, those must decide, so each is a row of its own.
    """
    by_text = defaultdict(list)
    for row, text in enumerate(texts):
        by_text[text_key(text)].append(row)
    classes, by_class = strata.tolist(), defaultdict(list)
    for copies in by_text.values():
        differ = len({classes[row] for row in copies}) > 1
        if differ and cells_of(texts[copies[0]]):
            for row in copies:
                by_class[classes[row]].append([row])
        elif not (agreeing and differ):
            by_class[classes[copies[0]]].append(copies)
    return [groups for _, groups in sorted(by_class.items())]
