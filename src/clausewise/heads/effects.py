"""What the columns say of the labels: an additive model whose terms are each shrunk as far as their evidence asks.

A term is one way in which a column may matter, such as a trend along its range or a difference between weekdays. Its
prior variance is the one of the highest marginal likelihood, in the quadratic approximation, and is 0 unless the
evidence is clear. So a column of noise has no effect at all.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from clausewise.core.arrays import Floats
from clausewise.heads.numbers import Effects
from clausewise.model.features import Feature, Features
from clausewise.task import Labels, Task
from clausewise.task.task import LEAST_EXPONENT

_DAYS_A_YEAR = 365


class Truth(NamedTuple):
    """Some rows' classes, and what each of their answers weighs: nothing where it is unknown."""

    task: Task
    targets: Floats
    weights: Floats
    """Shape (rows, questions)."""

    @classmethod
    def of(cls, task: Task, labels: Labels, weights: Floats) -> Self:
        return cls(task, task.indicators(labels).astype(np.float64), weights[:, None] * (task.answers(labels) >= 0))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.task, self.targets[rows], self.weights[rows])

    def by_question(self, values: Floats) -> Floats:
        """From (..., classes) to the sums over each question's classes."""
        return np.add.reduceat(values, [rows.start for rows in self.task.rows], axis=-1)

    def losses(self, logits: Floats) -> tuple[Floats, Floats]:
        """The weighted cross-entropy of each answer, and its gradient by the logits."""
        total, own = self.task.normalisers(logits), self.task.question_of
        probabilities = np.exp(np.maximum(logits - total[:, own], LEAST_EXPONENT))
        losses = self.weights * (total - self.by_question(self.targets * logits))
        return losses, self.weights[:, own] * (probabilities - self.targets)

    def prior(self) -> Floats:
        """The logits of a model that knows only how common each class is."""
        task, counts = self.task, (self.weights[:, self.task.question_of] * self.targets).sum(0)
        implicit = np.array([question.implicit for question in task.questions])
        others = np.where(implicit, self.weights.sum(0) - self.by_question(counts), 0.5)
        logits = np.log((counts + 0.5) / (others[task.question_of] + 0.5))
        return logits - task.common(logits)


def fitted_effects(features: Features, texts: Sequence[str], truth: Truth) -> Features:
    """The features with the table that tells these rows' classes best, as a change to the table that they have."""
    rows = np.random.default_rng(0).permutation(len(texts))[: Effects.most_numbers // len(truth.task.classes)]
    levels, truth = _design(features, [texts[row] for row in rows]), truth.take(rows)
    change = _change(features, levels, truth, truth.prior() + levels @ features.table)
    return replace(features, table=features.table + change)


def _design(features: Features, texts: Sequence[str]) -> sparse.csr_array:
    """Each row's share of each level; shape (rows, levels of all the columns)."""
    blocks = []
    for column, values in zip(features.columns, features.read(texts), strict=True):
        places, shares = column.levels(values)
        where = np.repeat(np.arange(len(texts)), places.shape[1]), places.ravel()
        blocks.append(sparse.csr_array((shares.ravel(), where), shape=(len(texts), column.size)))
    return sparse.hstack(blocks, format="csr")


def _change(features: Features, levels: sparse.csr_array, truth: Truth, start: Floats) -> Floats:
    """The table whose offsets best complete the logits `start`; shape (levels, classes)."""
    gradient = truth.losses(start)[1]
    bases, scales = [], []
    for column, own in zip(features.columns, features.rows, strict=True):
        terms = [*_terms(column, on_knots=not (levels[:, own].data % 1).any())]
        bases.append(sparse.csr_array(np.hstack(terms)))
        for term in terms:
            scale = _scale(levels[:, own] @ sparse.csr_array(term), gradient, truth)
            scales.append(np.tile(scale[truth.task.question_of], (term.shape[1], 1)))
    spread = np.vstack(scales)
    basis, spread = sparse.block_diag(bases, format="csr")[:, spread.any(1)], spread[spread.any(1)]

    def objective(standard: Floats) -> tuple[float, Floats]:
        losses, gradient = truth.losses(start + levels @ (basis @ (spread * standard)))
        return losses.sum() + np.square(standard).sum() / 2, spread * (basis.T @ (levels.T @ gradient)) + standard

    return basis @ (spread * minimum(objective, np.zeros(spread.shape)))


def minimum(objective: Callable[[Floats], tuple[float, Floats]], start: Floats, least: Floats | None = None) -> Floats:
    """Where a function of a matrix, which also gives its gradient, is lowest."""

    def flat(values: Floats) -> tuple[float, Floats]:
        value, gradient = objective(values.reshape(start.shape))
        return value, gradient.ravel()

    if not start.size:
        return start
    bounds = None if least is None else [(each, None) for each in least.ravel().tolist()]
    found = minimize(
        flat, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": Effects.steps}
    )
    return found.x.reshape(start.shape)


def _terms(column: Feature, *, on_knots: bool) -> Iterator[Floats]:
    """For each term, from its coefficients to the column's levels; shape (levels, coefficients)."""
    blank, values, knots, weekdays, months = (np.eye(column.size)[:, part] for part in column.parts)
    count = len(column.knots)
    yield from (each for each in (blank, values, weekdays) if each.size)
    if count > 1:
        steps = np.tri(count, count - 1, -1)
        steps = (steps - steps.mean(0)) / np.sqrt(count)
        yield knots @ np.c_[steps, steps.sum(1) / np.sqrt(count), np.ones(count)]  # A random walk with a drift.
    if count > 2 and column.kind == "number" and on_knots:  # So few numbers may be codes, whose order means nothing.
        yield knots
    if months.size and np.ptp(column.knots) > Effects.years_for_seasons * _DAYS_A_YEAR:
        yield months


def _scale(points: sparse.csr_array, gradient: Floats, truth: Truth) -> Floats:
    """For each question, the prior standard deviation of the coefficients of a term that has these values."""
    mean = np.asarray(points.mean(0))
    sizes, axes = np.linalg.eigh((points.T @ points).toarray() - len(gradient) * np.outer(mean, mean))
    gradient = gradient - gradient.mean(0)
    pulls, curvatures = np.square(axes.T @ (points.T @ gradient)), np.outer(sizes.clip(0), gradient.var(0))
    evidence = np.array(
        [
            truth.by_question((own * pulls / (1 + own * curvatures) - np.log1p(own * curvatures)).sum(0)) / 2
            for own in np.square(Effects.scales)
        ]
    )
    return np.where(evidence.max(0) > Effects.least_evidence, Effects.scales[evidence.argmax(0)], 0.0)
