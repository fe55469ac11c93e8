"""Paired differences: between methods over the same seeds, and between models on the same rows."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from msgspec import Struct
from scipy import stats

from clausewise.core.arrays import Flags
from clausewise.core.intervals import paired_interval
from clausewise.core.wording import points, points_range


class SeedDifference(TypedDict):
    """How far a method is ahead of another."""

    difference: float
    interval: list[float] | None
    verdict: str


def paired_difference(scores: Sequence[float], reference: Sequence[float]) -> SeedDifference:
    """The mean difference, its 95% Student's t interval and a verdict. One pair gives no interval."""
    differences = np.subtract(scores, reference)
    mean = float(differences.mean())
    if len(differences) < 2:
        return {"difference": mean, "interval": None, "verdict": "one seed cannot tell"}
    margin = float(stats.t.ppf(0.975, len(differences) - 1) * differences.std(ddof=1) / np.sqrt(len(differences)))
    if abs(mean) <= margin + 1e-12:
        verdict = "within noise"
    elif margin < 1e-12:  # On few test rows, equal differences happen by chance, and the interval means nothing.
        return {"difference": mean, "interval": None, "verdict": "too few seeds to tell"}
    else:
        verdict = "better" if mean > 0 else "worse"
    return {"difference": mean, "interval": [mean - margin, mean + margin], "verdict": verdict}


class PairedAccuracy(Struct):
    """A reference model's accuracy, and another model's difference from it on the same rows, with a 95% interval."""

    accuracy: float
    difference: float
    interval: list[float]
    verdict: str

    def __str__(self) -> str:
        return f"{points(self.difference)} points (95% interval {points_range(self.interval)}: {self.verdict})"


def paired_accuracy(right: Flags, reference: Flags) -> PairedAccuracy:
    """From the rows that each model gets right.

    >>> paired_accuracy(np.arange(100) < 90, np.arange(100) < 80).verdict
    'better'
    """
    rows, fixed, broken = len(right), int((right & ~reference).sum()), int((reference & ~right).sum())
    low, high = paired_interval(fixed, broken, rows)
    verdict = "better" if low > 0 else "worse" if high < 0 else "within noise"
    return PairedAccuracy(float(reference.mean()), (fixed - broken) / rows, [low, high], verdict)
