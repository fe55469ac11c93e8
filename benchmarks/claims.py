"""How the papers' pages state a score, a paired difference, and what became of a claim."""

import numpy as np

from clausewise.metrics.paired import paired_difference

FEWEST_PAIRS = 3
"""Two differences are too often equal by chance, which would give an interval of no width."""


def spread(shares):
    """The mean in percent, with the standard deviation."""
    values = 100 * np.array(shares)
    return f"{values.mean():.1f}" + (f" ± {values.std(ddof=1):.1f}" if len(values) > 1 else "")


def interval(scores, reference):
    return paired_difference(scores, reference)["interval"] if len(scores) >= FEWEST_PAIRS else None


def difference(scores, reference):
    """The mean in points, with its 95% interval."""
    mean, limits = 100 * np.subtract(scores, reference).mean(), interval(scores, reference)
    return f"{mean:+z.1f}" + (" ({:+z.1f} to {:+z.1f})".format(*np.multiply(100, limits)) if limits else "")


def verdict(scores, reference, claimed, least=0.0, absent=False):
    """Of the claim that `scores` lead by `claimed`, or with `absent` that they do not.

    The lead is there if its interval lies above `least`, and missing if it lies below `claimed`.
    """
    low, high = interval(scores, reference) or (-np.inf, np.inf)
    if low <= least and high >= claimed:
        return "unclear"
    return "held" if (low > least) != absent else "failed"
