"""Scanning many series for the window of groups in which each differs most from the rest, and how far chance goes.

A score is the signed root of a likelihood ratio, so it reads as standard deviations. Unlike a plain difference in
standard errors, it stays modest when a window holds few rows. The limit comes from dealing the rows to the groups at
random and taking the largest score of each deal (Westfall and Young, 1993), so it allows for every series and window,
however they overlap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import xlogy

from clausewise.core.arrays import Flags, Floats

_FEWEST_ROWS = 10
"""Inside a window, and outside it."""
_LONGEST_SPIKE = 3
_HANDICAP_OF_A_SPIKE = 5.0
"""Off its squared score. There are three times as many spikes as steps, and a spike has one more end to choose."""
_DEALS = 799


@dataclass(frozen=True)
class Windows:
    """Runs of groups, from `first` up to but not including `stop`."""

    first: np.ndarray
    stop: np.ndarray
    handicap: Floats

    @classmethod
    def of_groups(cls, count: int) -> Self:
        return cls(np.arange(count), np.arange(count) + 1, np.zeros(count))

    @classmethod
    def of_periods(cls, count: int, longest: int = _LONGEST_SPIKE, handicap: float = _HANDICAP_OF_A_SPIKE) -> Self:
        """A step at each period but the first, and each spike that has periods on both sides."""
        runs = [(first, stop) for first in range(1, count) for stop in range(first + 1, count + 1)]
        first, stop = np.array([run for run in runs if run[1] == count or run[1] - run[0] <= longest]).T
        return cls(first, stop, handicap * (stop < count))

    def sums(self, by_group: Floats) -> Floats:
        running = np.vstack([np.zeros(by_group.shape[1]), by_group.cumsum(0)])
        return running[self.stop] - running[self.first]


def scores(inside: Floats, rows_inside: Floats, total: Floats, rows: Floats) -> Floats:
    """Of sums of values from 0 to 1, in a window and in all. It is above 0 where the window's mean is the higher."""

    def fit(sums: Floats, count: Floats) -> Floats:
        sums, rest = np.maximum(sums, 0), np.maximum(count - sums, 0)
        return xlogy(sums, sums) + xlogy(rest, rest) - xlogy(count, count)

    ratio = 2 * (fit(inside, rows_inside) + fit(total - inside, rows - rows_inside) - fit(total, rows))
    enough = np.minimum(rows_inside, rows - rows_inside) >= _FEWEST_ROWS
    return np.sign(inside * rows - total * rows_inside) * np.sqrt(np.maximum(ratio, 0)) * enough


def score_among(values: Floats | Flags, inside: Flags, among: Flags) -> float:
    """The score of one series in one window, on some of the rows."""
    sums = (values[among & inside].sum(), (among & inside).sum(), values[among].sum(), among.sum())
    return float(scores(*map(np.asarray, sums)) / _spread(values[among]))


def _spread(values: Floats | Flags) -> float:
    """Against that of zeros and ones with the same mean. Ratings lie between their ends, so they vary less."""
    return float(values.std() / np.sqrt(values.mean() * (1 - values.mean()))) if len(values) and values.std() else 1.0


@dataclass(frozen=True)
class Scan:
    """Some series over the same rows. `groups` has the shape (rows, groups), and `values` (rows, series)."""

    groups: csr_array
    values: csc_array
    windows: Windows
    spreads: Floats
    handicaps: Floats
    """Off the squared scores of each series."""

    @classmethod
    def of(cls, groups: csr_array, series: list[Floats], windows: Windows, handicaps: Sequence[float]) -> Self:
        places = [np.flatnonzero(each) for each in series]
        entries = np.concatenate([each[own] for each, own in zip(series, places, strict=True)]).astype(float)
        values = csc_array(
            (entries, np.concatenate(places), np.cumsum([0, *map(len, places)])), (len(series[0]), len(series))
        )
        return cls(groups, values, windows, np.array([_spread(each) for each in series]), np.array(handicaps))

    def scores(self, order: np.ndarray | None = None) -> Floats:
        """Shape (windows, series). With an `order`, each row takes the groups of another."""
        groups = self.groups if order is None else self.groups[order]
        inside = self.windows.sums((self.values.T @ groups).toarray().T)
        rows_inside = self.windows.sums(groups.sum(0)[:, None])
        found = scores(inside, rows_inside, self.values.sum(0), np.asarray(groups.shape[0])) / self.spreads
        return np.sign(found) * np.sqrt(np.maximum(0, found**2 - self.windows.handicap[:, None] - self.handicaps))


@dataclass(frozen=True)
class Chance:
    """The largest score of each random deal. A finding's p-value must be at most `level`."""

    largest: Floats
    level: float

    @classmethod
    def of(cls, scans: list[Scan], level: float) -> Self | None:
        """Over all these scans together. It is None as soon as it is plain that no real score can pass."""

        def largest(orders: list) -> float:
            return max(np.abs(scan.scores(order)).max() for scan, order in zip(scans, orders, strict=True))

        rng, real, found = np.random.default_rng(0), largest([None] * len(scans)), []
        for _ in range(_DEALS):
            found.append(largest([rng.permutation(scan.groups.shape[0]) for scan in scans]))
            if cls(np.array(found), level).p_value(real) > level:
                return None
        return cls(np.array(found), level)

    def p_value(self, score: float) -> float:
        return float(1 + (self.largest >= abs(score) - 1e-9).sum()) / (1 + _DEALS)

    def is_passed_by(self, score: float) -> bool:
        return self.p_value(score) <= self.level
