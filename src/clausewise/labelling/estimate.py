"""The accuracy, from random texts that the head guessed before their labels were given (prequential; Dawid, 1984).

Older guesses come from older heads. So while the later half of them is better than the earlier, the earlier is dropped.
"""

from typing import Any, NamedTuple

import numpy as np

from clausewise.arrays import Flags
from clausewise.intervals import wilson_interval
from clausewise.labelling.project import ONE, Snapshot

FEWEST_CHECKS = 10
_LEAST_WINDOW, _MOST_POINTS = 20, 40
_RISE = 0.5
"""In standard errors. It is low, since a window that is too short only widens the interval."""


class Agreement(NamedTuple):
    """How many of the file's labels were predicted by a head that was fitted without them."""

    right: int
    rows: int


def accuracy(right: int, rows: int) -> dict[str, Any]:
    """With its 95% interval."""
    return {"value": right / rows, "interval": wilson_interval(right / rows, rows), "rows": rows}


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


def checked_rows(now: Snapshot) -> list[int]:
    """Those of the checks that a person has labelled, and that have not been undone."""
    return [row for row, *_ in now.checks if now.labelled[row] and now.labels[row].origin == ONE]


def estimate(now: Snapshot) -> dict[str, Any]:
    """The `accuracy`, and the `curve` of what it was after each number of labels."""
    answered = set(checked_rows(now))
    checks = [check for check in now.checks if check.row in answered]
    right = np.array([now.classes.resolve(check.guess) == now.label_of(check.row) for check in checks], dtype=bool)
    ends = np.unique(np.linspace(FEWEST_CHECKS, len(checks), _MOST_POINTS).round().astype(int))
    windows = [(end, recent(right[:end])) for end in ends.tolist() if len(checks) >= FEWEST_CHECKS]
    curve = [{"labels": checks[end - 1].labels_before, **accuracy(int(own.sum()), len(own))} for end, own in windows]
    return {"checks": len(checks), "needed": FEWEST_CHECKS, "accuracy": curve[-1] if curve else None, "curve": curve}
