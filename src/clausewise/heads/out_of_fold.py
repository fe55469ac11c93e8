"""`out_of_fold`: each row as seen by a model that was fitted without it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from clausewise.core.arrays import Numbers
from clausewise.model.held_out import HeldOut
from clausewise.task.splits import Fold

Seen = TypeVar("Seen", bound=HeldOut)


def out_of_fold(
    folds: Sequence[Fold], see: Callable[[int, list[int], list[int]], Seen | None]
) -> tuple[Seen | None, Numbers]:
    """The held-out rows of all the folds, one fold after another, and which rows those are.

    `see(number, kept, held)` fits on the kept rows and predicts the held ones, or gives None if it cannot fit. Folds
    count from 1.
    """
    parts, rows = [], []
    for number, (kept, held) in enumerate(folds, start=1):
        if (part := see(number, kept, held)) is not None:
            parts.append(part)
            rows += held
    return type(parts[0]).join(parts) if parts else None, np.array(rows, dtype=np.int64)
