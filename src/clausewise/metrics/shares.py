"""Each class's true share of some rows, from what a model says of them and of labelled rows that it did not train on.

Counting predictions is biased: a large class's mistakes swell the small ones. The correction assumes label shift, that
the texts of a class are alike in both sets of rows while the classes' shares may differ in any way.

1. The labelled rows fit a temperature and a bias for each class, and EM finds the shares under which the rows are
   likeliest (Saerens et al., 2002; Alexandari et al., 2020). That is precise, but only as right as the calibration.
2. So those shares only choose a score for each row, and the scores' mean is solved for the shares, as in an adjusted
   count (Forman, 2005; Tian et al., 2023). Each class's mean score is measured on its labelled rows, with the
   calibration's own expectation counting as some more. So the more rows, the less the calibration matters.
3. The result is linear in both sets of rows, so its variance is the sum of theirs. That gives the interval.
4. Where the result is mostly noise, the share moves back towards the sum of the calibrated probabilities.

Each question of the task is solved on its own, and a yes or no counts as two classes. Where there are several, the
labelled rows are then weighted to have all classes in the shares found, and the steps are taken again.

Last, a correction adds noise of its own. So the share stays at the plain count unless that count differs beyond noise
from the shares that the model trained on, or from the corrected share.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import chdtrc, ndtr, ndtri

from clausewise.core.arrays import Flags, Floats, softmax
from clausewise.core.intervals import Z
from clausewise.model.held_out import HeldOut
from clausewise.task import Task

_TRUSTING_ROWS = 80
"""The calibration's expectation of a class counts as so many labelled rows."""
_SPREADS_OF_BIAS, _SPREAD_OF_SCALE = (0.1, 0.3, 0.9, 2.7), 0.5
"""Of their priors. The evidence weighs those of the bias, the narrow ones being likelier to begin with."""
_WARY_ROWS_A_CLASS, _MOST_WARY_ROWS = 2, 12
"""And as so many in an interval, which must hold if it is wrong. With few classes, one wrong bias moves many rows."""
_UNSEEN_MISTAKES = 0.2
"""Of each class, so that labelled rows without a mistake do not mean certainty."""
_BIAS_OF_ONE_MODEL = 0.5
"""In logits: how far a model leans to a class, beside those of the folds."""
_WIDENING = 1.1
"""The variance is measured on a few mistakes, often in rows that also chose the epoch and the temperature."""
_WITHIN_NOISE, _BEYOND_NOISE = 2, 3
"""In standard deviations. Between these, a share moves from the count to its correction."""
_ROWS_OF_EVERY_CLASS = 0.5
"""Added in EM, so that no class dies out."""
_SHIFTS = (1.0, 3.0)
"""How far a class's log-odds may be from those assumed: two spreads, equally likely."""
_ROUNDS, _RAKINGS, _MOST_WEIGHT = 2, 5, 10
_MOST_STEPS, _TOLERANCE = 100, 5e-5
_LEAST_SHARE = 1e-4
_MOST_ROWS = 20_000
"""These are enough to choose the scores, which all rows then get."""


class Shares(NamedTuple):
    """Each has the shape (classes,)."""

    share: Floats
    low: Floats
    high: Floats
    """The 95% interval of the share among these very rows."""
    chance: Floats
    """The standard deviation that `share` would have over other such rows, under the same measured errors."""


class _Estimate(NamedTuple):
    """The corrected share; the middle of its interval; and the standard deviation about that."""

    share: Floats
    middle: Floats
    deviation: Floats
    of_rows: Floats
    """The part of that which comes from the model's mistakes on these very rows."""
    chance: Floats


@dataclass(frozen=True)
class Correction:
    """A model's measured errors, ready to correct the count of any rows."""

    task: Task
    errors: HeldOut
    parts: list["_QuestionErrors"]
    usual: HeldOut
    """Rows whose labels are in the shares that the model trained on, as far as those are known."""
    weight: float | None = None
    """Of the correction, against the plain count. By default, the rows that are counted decide it."""

    @classmethod
    def of(cls, task: Task, errors: HeldOut, usual: HeldOut | None, *, out_of_fold: bool = False) -> Self:
        """`usual` are the model's own held-out rows, which tell what shares it takes for granted.

        Errors that are `out_of_fold` are those of models like this one, so they cannot show its own leanings.
        """
        unmeasured = _BIAS_OF_ONE_MODEL if out_of_fold else 0.0
        seen = None if usual is None else task.link(usual.logits.astype(np.float64)).mean(0)
        parts = []
        for question, rows, answers in zip(task.questions, task.rows, task.answers(errors.labels).T, strict=True):
            logits, truth = question.answer_logits(errors.logits[:, rows]), question.one_hot(answers)
            assumed = None if seen is None else question.answer_probabilities(seen[rows])
            parts.append(_QuestionErrors.of(logits, truth, assumed, unmeasured))
        return cls(task, errors, parts, usual or errors)

    def around(self, logits: Floats, groups: Sequence[Floats]) -> Self:
        """For these groups of some rows. A group that says little is taken to be like the whole.

        All get one weight, or a group would seem to differ only because it was corrected further than the others.
        """
        (shares, *_), weight = self._shares_and_weight(logits)
        shifts = (self._chance_of_shift(self._count(group), len(group)) for group in groups if len(group))
        weight = max(weight, _weight(len(groups) * min(shifts, default=1)))
        parts = [
            replace(part, assumed=np.maximum(question.answer_probabilities(shares[rows]), _LEAST_SHARE))
            for part, question, rows in zip(self.parts, self.task.questions, self.task.rows, strict=True)
        ]
        return replace(self, parts=parts, weight=weight)

    def shares(self, logits: Floats) -> Shares:
        """Of the rows with these logits, shape (rows, classes)."""
        return self._shares_and_weight(logits)[0]

    def _shares_and_weight(self, logits: Floats) -> tuple[Shares, float]:
        count, (corrected, middle, deviation, of_rows, chance) = self._count(logits), self._estimate(logits)
        chances = self._chance_of_shift(count, len(logits)), self._chance_of((corrected - count) / deviation)
        weight = _weight(min(chances)) if self.weight is None else self.weight
        share, margin = count + weight * (corrected - count), Z * _WIDENING * deviation
        own = Z * of_rows * (1 - weight)  # If the count has no bias, it still has this noise.
        low, high = np.minimum(middle - margin, share - own), np.maximum(middle + margin, share + own)
        return Shares(share, np.maximum(0, low), np.minimum(1, high), chance), weight

    def _count(self, logits: Floats) -> Floats:
        return self.task.counts(self.task.decide(self.task.link(logits))[0]) / len(logits)

    def _chance_of_shift(self, count: Floats, rows: int) -> float:
        """The p-value of a count of so many rows, if they have the usual shares and counting has no bias."""
        usual = (self.task.counts(self.usual.labels) + _ROWS_OF_EVERY_CLASS) / (len(self.usual) + 1)
        return self._chance_of((count - usual) / np.sqrt(usual * (1 - usual) * (1 / len(self.usual) + 1 / rows)))

    def _chance_of(self, gaps: Floats) -> float:
        """The p-value of each class's gap in standard deviations: of all together, or of the largest."""
        freedom = sum(question.answer_count - 1 for question in self.task.questions)
        return float(min(chdtrc(freedom, freedom * np.square(gaps).mean()), 2 * freedom * ndtr(-np.abs(gaps).max())))

    def _estimate(self, logits: Floats) -> _Estimate:
        found = plain = self._weighted_estimate(logits, np.ones(len(self.errors)))
        if len(self.parts) == 1:  # Weights that depend on its own answers alone would cancel out.
            return plain
        for _ in range(_ROUNDS):
            found = self._weighted_estimate(logits, _raked(self.task.indicators(self.errors.labels), found.share))
        # The weights rest on estimates, so what they change is in doubt.
        return found._replace(deviation=np.hypot(found.deviation, (found.share - plain.share) / Z))

    def _weighted_estimate(self, logits: Floats, weights: Floats) -> _Estimate:
        found = [
            np.array(part.estimate(question.answer_logits(logits[:, rows]), weights))[:, question.implicit :]
            for part, question, rows in zip(self.parts, self.task.questions, self.task.rows, strict=True)
        ]
        return _Estimate(*np.hstack(found))


@dataclass(frozen=True)
class _QuestionErrors:
    """Those of one question. `softmax(scale × logits + bias)` is proportional to each class's likelihood."""

    scale: float
    bias: Floats
    unmeasured: float
    """The spread of a further bias, which the labelled rows cannot show."""
    assumed: Floats
    """The shares that the model takes for granted."""
    logits: Floats
    truth: Floats
    """Of the labelled rows, one-hot; or zeros, where the answer is not known."""

    @classmethod
    def of(cls, logits: Floats, answers: Flags, assumed: Floats | None, unmeasured: float) -> Self:
        """If the `assumed` shares are unknown, they are even or those of the labelled rows."""
        logits, truth, known = logits.astype(np.float64), answers.astype(np.float64), answers.any(1)
        guesses = (
            [np.ones(truth.shape[1]), truth.sum(0) + 1] if assumed is None else [np.maximum(assumed, _LEAST_SHARE)]
        )
        tries = [(guess / guess.sum(), spread) for guess in guesses for spread in _SPREADS_OF_BIAS]
        fits = [_recalibrated(logits[known], truth[known], -np.log(guess), spread) for guess, spread in tries]
        evidence, values = map(np.array, zip(*fits, strict=True))
        mean, assumed = (softmax(evidence) @ each for each in (values, np.array([guess for guess, _ in tries])))
        return cls(float(np.exp(mean[0])), mean[1:], unmeasured, assumed, logits, truth)

    def estimate(self, logits: Floats, weights: Floats) -> _Estimate:
        """`weights` are those of the labelled rows."""
        rows, classes = logits.shape
        truth = self.truth * weights[:, None]
        truth *= truth.sum(0) / np.maximum(np.square(truth).sum(0), 1e-12)  # They sum to the effective rows.
        counts, wary = truth.sum(0), min(_WARY_ROWS_A_CLASS * classes, _MOST_WARY_ROWS)
        sample = logits[np.random.default_rng(0).permutation(rows)[:_MOST_ROWS]] if rows > _MOST_ROWS else logits
        first = _likeliest(self._posterior(sample, np.ones(1)))
        posterior = self._posterior(sample, first)
        # The scores of least variance: a class weighs by the noise that it brings from either set of rows.
        noise = first / rows + first**2 / (counts + _TRUSTING_ROWS)
        scores, labelled = self._posterior(sample, noise), self._posterior(self.logits, noise)

        def by_class(of_labelled: Floats, of_sample: Floats, trust: int = _TRUSTING_ROWS) -> Floats:
            """The mean of some values over each class's rows; shape (classes, values)."""
            expected = posterior.T @ of_sample / (posterior.sum(0) + 1e-300)[:, None]
            return (truth.T @ of_labelled + trust * expected) / (counts + trust)[:, None]

        mean, means = self._mean_posterior(logits, noise), by_class(labelled, scores)
        solve = np.linalg.pinv(means)
        solved = _as_shares(mean @ solve)
        middle = _as_shares(mean @ np.linalg.pinv(by_class(labelled, scores, wary)))

        spread = np.maximum(0, by_class(np.square(labelled @ solve), np.square(scores @ solve)) - np.eye(classes))
        usual, measured = (middle + first) / 2, counts + wary
        unseen = _UNSEEN_MISTAKES / measured[:, None] * np.where(np.eye(classes), 1, 1 / (classes - 1))
        of_rows, of_errors = usual / rows @ spread, usual**2 / measured @ (spread + unseen)
        by_bias = (np.diag(scores.mean(0)) - scores.T @ scores / len(scores)) @ solve
        untold = np.abs(1 - np.diag(means @ solve))  # Above 0 only for classes that the model cannot tell apart at all.
        variance = of_rows + of_errors + np.square(self.unmeasured * by_bias).sum(0) + untold

        unshifted, plain = self._mean_posterior(logits, self.assumed), self._posterior(sample, self.assumed)
        share = _as_shares(unshifted + _believed(solved - unshifted, variance, (plain * (1 - plain)).mean(0)))
        return _Estimate(share, middle, *np.sqrt([variance, of_rows, of_rows + usual * (1 - usual) / rows]))

    def _posterior(self, logits: Floats, shares: Floats) -> Floats:
        return softmax(self.scale * logits.astype(np.float64) + self.bias + np.log(shares))

    def _mean_posterior(self, logits: Floats, shares: Floats) -> Floats:
        parts = (logits[start : start + _MOST_ROWS] for start in range(0, len(logits), _MOST_ROWS))
        return np.sum([self._posterior(part, shares).sum(0) for part in parts], axis=0) / len(logits)


def _as_shares(values: Floats) -> Floats:
    return np.maximum(values, 0) / np.maximum(values, 0).sum()


def _weight(p_value: float) -> float:
    return float(np.interp(-ndtri(min(1, p_value) / 2), [_WITHIN_NOISE, _BEYOND_NOISE], [0, 1]))


def _believed(move: Floats, variance: Floats, slope: Floats) -> Floats:
    """The posterior mean of a noisy move. `slope` is how far a shift of 1 in a class's log-odds would move it."""
    signal = np.square(np.outer(slope, _SHIFTS))
    total = signal + variance[:, None] + 1e-30
    chances = softmax(-(np.log(total) + move[:, None] ** 2 / total) / 2)
    return move * (chances * signal / total).sum(1)


def _raked(labels: Flags, shares: Floats) -> Floats:
    """Weights that give the labelled rows these shares. A label's false alarms depend on which others are common."""
    yes = labels.astype(np.float64)
    weights = np.ones(len(yes))
    for _ in range(_RAKINGS):
        ratios = (len(yes) * shares + 1) / (weights @ yes + 1)
        factors = np.exp(yes @ np.log(ratios) / np.maximum(1, yes.sum(1)))
        weights = np.clip(weights * factors, 1 / _MOST_WEIGHT, _MOST_WEIGHT)
        weights /= weights.mean()
    return weights


def _recalibrated(logits: Floats, truth: Floats, start: Floats, spread: float) -> tuple[float, Floats]:
    """The log evidence (by Laplace) for biases so spread about `start`; and the log of the scale with the biases."""
    spreads = np.r_[_SPREAD_OF_SCALE, np.full(len(start), spread)]
    offset = start + np.log(np.maximum(truth.sum(0), 1e-12))

    def scaled_and_said(units: Floats) -> tuple[Floats, Floats]:
        scaled = np.exp(np.clip(spreads[0] * units[0], -5, 5)) * logits
        return scaled, softmax(scaled + spread * units[1:] + offset)

    def loss(units: Floats) -> tuple[float, Floats]:
        scaled, said = scaled_and_said(units)
        slopes = np.r_[((said - truth) * scaled).sum(), (said - truth).sum(0)]
        return units @ units / 2 - np.log((said * truth).sum(1) + 1e-300).sum(), units + spreads * slopes

    best = minimize(loss, np.zeros(len(spreads)), jac=True, method="L-BFGS-B")
    said = scaled_and_said(best.x)[1]
    curvature = np.eye(len(offset)) + spread**2 * (np.diag(said.sum(0)) - said.T @ said)
    return -best.fun - np.linalg.slogdet(curvature)[1] / 2 - spread, np.r_[0, start] + spreads * best.x


def _likeliest(likelihoods: Floats) -> Floats:
    classes = likelihoods.shape[1]
    shares = np.full(classes, 1 / classes)
    for _ in range(_MOST_STEPS):
        counts = shares * (1 / (likelihoods @ shares) @ likelihoods) + _ROWS_OF_EVERY_CLASS
        shares, before = counts / counts.sum(), shares
        if np.abs(shares - before).max() < _TOLERANCE:
            break
    return shares
