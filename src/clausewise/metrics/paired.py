"""Paired differences: between methods over the same seeds, and between models on the same rows."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypedDict

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy.special import stdtrit

from clausewise.core.arrays import Flags, Floats
from clausewise.core.intervals import paired_interval
from clausewise.core.wording import on_scale, points, points_range, signed_range


class SeedDifference(TypedDict):
    """How far a method is ahead of another."""

    difference: float
    interval: list[float] | None
    verdict: str


def margin_of(values: Floats) -> float:
    """Half the 95% Student's t interval of the mean of two values or more."""
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))


def paired_difference(scores: Sequence[float], reference: Sequence[float], *, errors: bool = False) -> SeedDifference:
    """The mean difference, its interval and a verdict. One pair gives no interval. Lower `errors` are better."""
    differences = np.subtract(scores, reference)
    mean = float(differences.mean())
    if len(differences) < 2:
        return {"difference": mean, "interval": None, "verdict": "one seed cannot tell"}
    margin = margin_of(differences)
    if abs(mean) <= margin + 1e-12:
        verdict = "within noise"
    elif margin < 1e-12:  # On few test rows, equal differences happen by chance, and the interval means nothing.
        return {"difference": mean, "interval": None, "verdict": "too few seeds to tell"}
    else:
        verdict = "better" if (mean > 0) != errors else "worse"
    return {"difference": mean, "interval": [mean - margin, mean + margin], "verdict": verdict}


class PairedError(Struct):
    """A reference model's mean error on a scale, and another model's difference from it on the same rows."""

    mean_error: float
    difference: float
    interval: list[float] | None
    verdict: str

    @classmethod
    def of(cls, errors: Floats, reference: Floats) -> Self | None:
        """From each model's error in each row. A row with NaN is left out, and without a row there is no result.

        >>> PairedError.of(np.array([0, 1, 0, 0, np.nan]), np.array([2, 2, 1, 2, 1])).verdict
        'better'
        """
        if not (both := np.isfinite(errors + reference)).any():
            return None
        found = paired_difference(errors[both].tolist(), reference[both].tolist(), errors=True)
        verdict = found["verdict"] if found["interval"] else "too few rows"
        return cls(float(reference[both].mean()), found["difference"], found["interval"], verdict)

    def __str__(self) -> str:
        interval = f"95% interval {signed_range(self.interval)}: " if self.interval else ""
        return f"{signed_range([self.difference])} ({interval}{self.verdict})"

    def cells(self) -> list[str]:
        """Before, now, the change, its interval and the verdict."""
        both = map(on_scale, (self.mean_error, self.mean_error + self.difference))
        return [*both, signed_range([self.difference]), signed_range(self.interval or []), self.verdict]


class _OnAScale(Struct, kw_only=True, omit_defaults=True):
    ordered: PairedError | None = None


class PairedAccuracy(_OnAScale):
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


class Outcomes(NamedTuple):
    """For each row, whether a model is right, and how far off on a scale. Where there is no scale, that is NaN."""

    right: Flags
    errors: Floats

    def take(self, rows: Flags | list[int]) -> "Outcomes":
        return Outcomes(self.right[rows], self.errors[rows])

    def against(self, other: "Outcomes") -> PairedAccuracy:
        return replace(paired_accuracy(self.right, other.right), ordered=PairedError.of(self.errors, other.errors))
