"""Paired differences: between methods over the same seeds, and between models on the same rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from clausewise.core.arrays import Flags
from clausewise.core.intervals import paired_interval


def paired_difference(scores: Sequence[float], reference: Sequence[float]) -> dict[str, Any]:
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


def paired_shares(right: Flags, reference: Flags) -> dict[str, Any]:
    """The difference in accuracy between two models on the same rows, its 95% interval and a verdict.

    >>> paired_shares(np.arange(100) < 90, np.arange(100) < 80)["verdict"]
    'better'
    """
    rows, fixed, broken = len(right), int((right & ~reference).sum()), int((reference & ~right).sum())
    low, high = paired_interval(fixed, broken, rows)
    verdict = "better" if low > 0 else "worse" if high < 0 else "within noise"
    return {"difference": (fixed - broken) / rows, "interval": [low, high], "verdict": verdict}
