"""What a complaint about each topic does to a text's rating, with the other topics held equal.

The rating is regressed on each topic's complaints, neutral remarks and praise. Counting the model's answers would
shrink every effect, since a wrong complaint comes with no lower rating. Regressing on their probabilities does not,
as long as those are calibrated (regression calibration; Carroll et al., 2006). So the ratings first choose how sharp
the probabilities should be. What is left of the model's mistakes widens the interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit, logit, stdtrit

from clausewise.analysis.summary_numbers import Costing
from clausewise.analysis.summary_parts import RatingEffect
from clausewise.core.arrays import Flags, Floats
from clausewise.core.messages import argument_name, counted, listed
from clausewise.core.progress import Reporter
from clausewise.task.opinions import NEGATIVE, POSITIVE, SENTIMENTS

_EDGE = 1e-6


@dataclass(frozen=True)
class _Regression:
    """Of the ratings, from 0 to 1, on the columns of `design`. Weak priors keep it sound with few or twin columns."""

    design: Floats
    inverse: Floats
    weights: Floats
    residuals: Floats

    @classmethod
    def of(cls, expected: Floats, ratings: Floats) -> Self:
        design = expected.reshape(len(expected), -1).astype(np.float64)
        design -= design.mean(0)
        inverse = np.linalg.inv(design.T @ design + np.diag(np.tile(Costing.ridges, expected.shape[1])))
        weights = inverse @ (design.T @ ratings)
        return cls(design, inverse, weights, ratings - ratings.mean() - design @ weights)

    def margins(self, contrasts: Floats) -> Floats:
        """Half the width of each one's 95% interval.

        Ratings vary less near the scale's ends, so the sandwich estimate counts where it is the larger.
        """
        leverages = ((self.design @ self.inverse) * self.design).sum(1) + 1 / len(self.design)
        freedom = max(0.0, len(self.design) - leverages.sum()) + Costing.rows_of_the_prior
        noise = (self.residuals @ self.residuals + Costing.rows_of_the_prior * Costing.usual_noise**2) / freedom
        posterior = noise * ((contrasts @ self.inverse) * contrasts).sum(1)
        influences = self.design @ (self.inverse @ contrasts.T)
        sandwich = np.square(self.residuals / np.maximum(1 - leverages, 0.1)) @ np.square(influences)
        margins: Floats = stdtrit(freedom, 0.975) * np.sqrt(np.maximum(posterior, sandwich))
        return margins


def rating_effects(
    chances: Floats, said: Flags, ratings: Floats, labels: Sequence[str], reporter: Reporter
) -> list[RatingEffect]:
    """One for each topic. `chances` and `said` have the shape (rows, topics, sentiments). A missing rating is NaN."""
    rated = ~np.isnan(ratings)
    chances, said, ratings = chances[rated], said[rated], ratings[rated]
    span = float(np.ptp(ratings))
    goodness = (ratings - ratings.min()) / (span or 1)
    if _is_reversed(chances, goodness):
        reporter.note(
            f"Praise goes with a lower {argument_name('rating')}, so lower is taken as better. An effect below 0 still "
            "means a worse rating."
        )
        goodness = 1 - goodness
    expected = _calibrated(chances, goodness)
    fit, counts = _Regression.of(expected, goodness), said.sum(0)
    complaints, praise = counts[:, NEGATIVE], counts[:, POSITIVE]
    by_praise = (praise >= Costing.enough_praise) | (praise >= Costing.praise_to_a_complaint * complaints)
    sides = np.eye(len(SENTIMENTS))[NEGATIVE] - by_praise[:, None] * np.eye(len(SENTIMENTS))[POSITIVE]
    contrasts = (np.eye(len(labels))[:, :, None] * sides).reshape(len(labels), -1)
    effects = contrasts @ fit.weights
    chance, mistakes = fit.margins(contrasts), _of_mistakes(effects, chances, expected, complaints)
    below, above = np.hypot(chance, Costing.towards_a_larger_cost * mistakes), np.hypot(chance, mistakes)
    _note_twins(said[:, :, NEGATIVE], labels, reporter)
    found = span * np.clip(np.c_[effects, effects - below, effects + above], -1, 1)
    shares = np.c_[complaints / len(ratings), expected[:, :, NEGATIVE].mean(0)]
    return [*map(_effect, found.tolist(), shares.tolist(), complaints.tolist(), by_praise.tolist())]


def _is_reversed(chances: Floats, ratings: Floats) -> bool:
    """Whether the ratings clearly fall as praise outweighs complaint, as school grades and ranks do."""
    balance = (chances[:, :, POSITIVE] - chances[:, :, NEGATIVE]).sum(1, dtype=np.float64)
    if not (balance.std() and ratings.std()):
        return False
    return bool(np.corrcoef(balance, ratings)[0, 1] < -Costing.least_correlation - 2 / len(ratings) ** 0.5)


def _calibrated(chances: Floats, ratings: Floats) -> Floats:
    """The probabilities under the one scale and shift of all their logits that fit the ratings best."""
    logits = logit(np.clip(chances, _EDGE, 1 - _EDGE))
    some = np.random.default_rng(0).permutation(len(ratings))[: Costing.rows_to_calibrate]
    sample, wanted = logits[some].astype(np.float64), ratings[some]

    def under(values: Floats, own: Floats) -> Floats:
        shares: Floats = expit(np.exp(values[0]) * (own + values[1]))
        return shares

    def misfit(values: Floats) -> Floats:
        residuals = _Regression.of(under(values, sample), wanted).residuals
        return np.r_[residuals / Costing.usual_noise, values / Costing.spreads]

    bounds = Costing.least_calibration, Costing.most_calibration
    return under(least_squares(misfit, np.zeros(2), bounds=bounds, max_nfev=Costing.steps).x, logits)


def _of_mistakes(effects: Floats, chances: Floats, expected: Floats, complaints: Floats) -> Floats:
    """The margin for what no number of rows cures, which grows with how unsure the model is of a topic.

    The topic may be calibrated unlike the others, and it takes on the effects of those that the model confuses with it.
    """

    def doubt(shares: Floats) -> Floats:
        sided = shares[:, :, [NEGATIVE, POSITIVE]].astype(np.float64)
        return (sided * (1 - sided)).sum((0, 2)) / np.maximum(sided.sum((0, 2)), _EDGE)

    usual = np.sqrt(np.average(np.square(effects), weights=complaints + _EDGE))
    unsure = (doubt(chances) * doubt(expected)) ** 0.25
    margins: Floats = unsure * np.hypot(Costing.of_its_own_effect * effects, Costing.of_the_usual_effect * usual)
    return margins


def _effect(found: list[float], shares: list[float], complaints: int, by_praise: bool) -> RatingEffect:
    """`shares` are those of the rows that complain, as counted and as expected. The interval of the loss spans both."""
    effect, low, high = found
    clear = complaints >= Costing.fewest_complaints and low * high > 0
    verdict = ("costs" if effect < 0 else "gains") if clear else "unclear"
    ends = [0.0 - end * share for end in (low, high) for share in shares]
    against = "praise" if by_praise else "no mention"
    return RatingEffect(effect, [low, high], 0.0 - effect * shares[0], [min(ends), max(ends)], verdict, against)


def _note_twins(complaints: Flags, labels: Sequence[str], reporter: Reporter) -> None:
    """Name the topics that nearly always draw complaints together."""
    both = complaints.T.astype(np.float32) @ complaints.astype(np.float32)
    either = both.diagonal()[:, None] + both.diagonal() - both
    twins = np.triu((both >= Costing.fewest_complaints) & (both >= Costing.share_of_twins * either), 1)
    if pairs := [listed([labels[first], labels[second]]) for first, second in np.argwhere(twins)]:
        more = f" The same holds for {counted(len(pairs) - 1, 'more pair')}." if pairs[1:] else ""
        reporter.note(f"Complaints about {pairs[0]} mostly come together, so their costs are hard to tell apart.{more}")


def without_strays(ratings: Floats, reporter: Reporter) -> Floats:
    """NaN for a slip such as 55, or a code such as 99 or -1, which would outweigh many real ratings."""
    values = np.unique(rated := ratings[~np.isnan(ratings)])
    first, last = np.quantile(rated, [0.25, 0.75], method="nearest")
    low, high = min(0, first), max(Costing.shortest_scale, last)
    for value in values[values > high]:
        high = value if value - high <= (high - low) / 2 else high
    if (values < 0).sum() > 1 or values[values <= high].max() < Costing.shortest_scale - 2:
        for value in values[values < low][::-1]:
            low = value if low - value <= high - low else low
    if (strays := (ratings < low) | (ratings > high)).any():
        shown = listed([f"{value:g}" for value in np.unique(ratings[strays])], limit=3)
        reporter.warn(f"Ratings far off the scale count as blank: {shown}, in {counted(int(strays.sum()), 'row')}.")
    return np.where(strays, np.nan, ratings)
