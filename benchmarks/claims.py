"""How the papers' pages state a score, a paired difference, and what became of a claim."""

from typing import NamedTuple

import numpy as np

from clausewise.metrics.paired import paired_accuracy, paired_difference

FEWEST_PAIRS = 3
"""Two differences are too often equal by chance, which would give an interval of no width."""


def spread(shares):
    """The mean in percent, with the standard deviation."""
    values = 100 * np.array(shares)
    return f"{values.mean():.1f}" + (f" ± {values.std(ddof=1):.1f}" if len(values) > 1 else "")


class Gain(NamedTuple):
    """How far some scores lead others, with the 95% interval if there is one. It prints in points."""

    mean: float
    interval: list | None

    @classmethod
    def over_runs(cls, scores, reference):
        found = paired_difference(scores, reference)
        return cls(found["difference"], found["interval"] if len(scores) >= FEWEST_PAIRS else None)

    @classmethod
    def over_rows(cls, right, reference):
        """From the test rows that each side gets right."""
        found = paired_accuracy(right, reference)
        return cls(found.difference, found.interval)

    def __str__(self):
        limits = " ({:+z.1f} to {:+z.1f})".format(*np.multiply(100, self.interval)) if self.interval else ""
        return f"{100 * self.mean:+z.1f}{limits}"

    def verdict(self, claimed, least=0.0, absent=False):
        """Of the claim that the gain is `claimed`, or with `absent` that there is none.

        The gain is there if its interval lies above `least`, and missing if it lies below `claimed`.
        """
        low, high = self.interval or (-np.inf, np.inf)
        if low <= least and high >= claimed:
            return "unclear"
        return "held" if (low > least) != absent else "failed"
