"""How a model does on each of some rows while it trains, and when one epoch is clearly worse than another."""

from typing import NamedTuple, Self

import numpy as np

from clausewise.core.arrays import Flags, Floats
from clausewise.task import Task
from clausewise.task.examples import Examples
from clausewise.training.numbers import Stepping


class Scores(NamedTuple):
    """Each row's loss, whether it is right, and its weight in the training loss."""

    losses: Floats
    right: Flags
    weights: Floats

    @classmethod
    def of(cls, task: Task, probabilities: Floats, rows: Examples, class_weights: Floats | None) -> Self:
        weights = np.array(rows.weights, dtype=np.float64)
        if class_weights is not None:
            weights *= task.row_weights(class_weights, rows.labels)
        losses = -np.log(np.maximum(task.likelihoods(probabilities, rows.labels), 1e-30)).sum(1)
        return cls(losses, task.correct(task.decide(probabilities)[0], rows.labels), weights)

    @property
    def loss(self) -> float:
        return float(np.average(self.losses, weights=self.weights))

    @property
    def accuracy(self) -> float:
        return float(np.average(self.right, weights=self.weights))

    def costs(self, task: Task) -> Floats:
        """What ranks an epoch, row by row; lower is better."""
        return np.asarray(self.losses if is_ranked_by_loss(task) else ~self.right, dtype=np.float64)


def is_ranked_by_loss(task: Task) -> bool:
    """Accuracy says little until any thresholds are fitted."""
    return bool(task.thresholds)


def is_clearly_worse(excess: Floats, weights: Floats) -> bool:
    """Whether the rows' costs exceed those that another epoch had on the same rows by more than noise.

    >>> [is_clearly_worse(1.0 * (np.arange(60) < mistakes), np.ones(60)) for mistakes in (0, 2, 6)]
    [False, False, True]
    """
    shares = weights / weights.sum()
    return bool(shares @ excess > Stepping.standard_errors * np.linalg.norm(shares * excess))
