"""The accuracy, from random texts that the head guessed before their labels were given (prequential; Dawid, 1984).

Older guesses come from older heads. So while the later half of them is better than the earlier, the earlier is dropped.
The interval is Wilson's, of the checks that are left.
"""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from clausewise.core.arrays import Flags
from clausewise.core.intervals import wilson_interval
from clausewise.labelling.project import ONE, Snapshot

FEWEST_CHECKS = 10
_LEAST_WINDOW, _MOST_POINTS = 20, 40
_RISE = 0.5
"""In standard errors. It is low, since a window that is too short only widens the interval."""


class Accuracy(Struct, omit_defaults=True):
    """With its 95% interval. A point of the curve also has the number of `labels` that there were."""

    value: float
    interval: list[float]
    rows: int
    labels: int | None = None


class Estimate(Struct):
    """The newest `accuracy`, its `curve` over the labels, and the accuracy on the `file`'s own labels."""

    checks: int
    unguessed: int
    """Further checks that have been answered, and wait for a head to guess them."""
    needed: int
    accuracy: Accuracy | None
    curve: list[Accuracy]
    file: Accuracy | None


def accuracy(right: int, rows: int) -> Accuracy:
    """Of so many right answers."""
    return Accuracy(right / rows, wilson_interval(right / rows, rows), rows)


def recent(right: Flags) -> Flags:
    """The outcomes that can speak for the newest head.

    >>> len(recent(np.arange(80) % 2 == 0)), len(recent(np.arange(80) >= 40))
    (80, 40)
    """
    while len(right) >= 2 * _LEAST_WINDOW:
        earlier, later = np.array_split(right, 2)
        if later.mean() - earlier.mean() <= _RISE * 2 * right.std() / len(right) ** 0.5:
            break
        right = later
    return right


def recent_accuracy(right: Flags, labels: int | None = None) -> Accuracy:
    """Of the recent outcomes. While the head improves fast, it lags behind."""
    own = recent(right)
    return replace(accuracy(int(own.sum()), len(own)), labels=labels)


def checked_rows(now: Snapshot) -> list[int]:
    """Those of the checks that a person has labelled, and that have not been undone."""
    return [row for row, *_ in now.checks if now.labelled[row] and now.labels[row].origin == ONE]


def estimate(now: Snapshot, unguessed: int, file: Accuracy | None) -> Estimate:
    """From the checks that have been answered."""
    answered = set(checked_rows(now))
    checks = [check for check in now.checks if check.row in answered]
    right = np.array([now.classes.resolve(check.guess) == now.label_of(check.row) for check in checks], dtype=bool)
    ends = np.unique(np.linspace(FEWEST_CHECKS, len(checks), _MOST_POINTS).round().astype(int))
    points = ends.tolist() if len(checks) >= FEWEST_CHECKS else []
    curve = [recent_accuracy(right[:end], checks[end - 1].labels_before) for end in points]
    return Estimate(len(checks), unguessed, FEWEST_CHECKS, curve[-1] if curve else None, curve, file)
