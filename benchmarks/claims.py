"""How the papers' pages state a score, a paired difference, and what became of a claim."""

import numpy as np

from clausewise.metrics.paired import paired_difference


def spread(shares):
    """The mean in percent, with the standard deviation."""
    values = 100 * np.array(shares)
    return f"{values.mean():.1f}" + (f" ± {values.std(ddof=1):.1f}" if len(values) > 1 else "")


def difference(scores, reference):
    """The mean in points, with its 95% interval."""
    result = paired_difference(scores, reference)
    interval = " ({:+z.1f} to {:+z.1f})".format(*np.multiply(100, result["interval"])) if result["interval"] else ""
    return f"{100 * result['difference']:+z.1f}{interval}"


def verdict(scores, reference, claimed, least=0.0, absent=False):
    """Of the claim that `scores` lead by `claimed`, or with `absent` that they do not.

    The lead is there if its interval lies above `least`, and missing if it lies below `claimed`.
    """
    low, high = paired_difference(scores, reference)["interval"] or (-np.inf, np.inf)
    if low <= least and high >= claimed:
        return "unclear"
    return "held" if (low > least) != absent else "failed"
