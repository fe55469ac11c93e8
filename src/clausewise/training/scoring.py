"""How a model does on some rows while it trains, and how one epoch stands against another.

Epochs are compared by their loss at the temperature that calibration would give them. Accuracy on few rows is mostly
noise, and the plain loss rises with mere overconfidence, which calibration removes.
"""

from enum import Enum, auto
from typing import NamedTuple, Self

import numpy as np

from clausewise.calibration.calibrate import fit_temperature
from clausewise.core.arrays import Floats
from clausewise.task import Task
from clausewise.task.examples import Examples
from clausewise.training.numbers import Stepping


class Scores(NamedTuple):
    """The mean loss and accuracy, and each row's calibrated loss and its weight in those means."""

    loss: float
    accuracy: float
    calibrated: Floats
    weights: Floats

    @classmethod
    def of(cls, task: Task, logits: Floats, rows: Examples, class_weights: Floats | None) -> Self:
        def losses(temperature: float) -> Floats:
            return -np.log(np.maximum(task.likelihoods(task.link(logits / temperature), rows.labels), 1e-30)).sum(1)

        weights = np.array(rows.weights, dtype=np.float64)
        if class_weights is not None:
            weights *= task.row_weights(class_weights, rows.labels)
        weights /= weights.sum()
        right = task.correct(task.decide(task.link(logits))[0], rows.labels)
        loss, accuracy = (float(np.average(values, weights=weights)) for values in (losses(1), right))
        return cls(loss, accuracy, losses(fit_temperature(task, logits, rows.labels)), weights)

    @property
    def calibrated_loss(self) -> float:
        return float(self.weights @ self.calibrated)


class Standing(Enum):
    """An epoch against the one that has led so far."""

    LEADS = auto()
    WITHIN_NOISE = auto()
    CLEARLY_WORSE = auto()


def standing(scores: Scores, leading: list[float]) -> Standing:
    """By a paired test against the `leading` epoch's calibrated losses on the same rows, if there is one yet."""
    excess = scores.weights * (scores.calibrated - (leading or scores.calibrated))
    if excess.sum() <= 0:
        return Standing.LEADS
    is_clear = excess.sum() > Stepping.standard_errors * np.linalg.norm(excess)
    return Standing.CLEARLY_WORSE if is_clear else Standing.WITHIN_NOISE
