"""Counting a model's answers, and what its held-out rows lead one to expect of those counts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from clausewise.core.arrays import Floats, Numbers
from clausewise.model.prediction import Prediction
from clausewise.model.predictor import Predictor
from clausewise.task import Task

REASONS = ("blank", "unsure", "unfamiliar")
CONFIDENCES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, np.inf)
"""The upper edges of the histogram."""


@dataclass(frozen=True)
class Tally:
    """Counts of some answers."""

    classes: Numbers
    """How often each of the task's classes was predicted."""
    abstentions: Numbers
    """For each of REASONS."""
    at_most: Numbers
    """For each of CONFIDENCES, the texts with no higher confidence. A blank text has none."""
    confidence_sum: float

    @classmethod
    def of(cls, task: Task, rows: Sequence[Prediction]) -> Self:
        read = [[*row.probabilities.values()] for row in rows if row.probabilities]
        probabilities = np.reshape(read, (len(read), len(task.classes)))
        confidence = np.array([row.confidence for row in rows if row.confidence is not None])
        abstentions = np.array([sum(row.abstain_reason == reason for row in rows) for reason in REASONS])
        return cls(_predicted(task, probabilities), abstentions, _at_most(confidence), float(confidence.sum()))

    @property
    def rows(self) -> int:
        """Those that are not blank."""
        return int(self.at_most[-1])

    def __add__(self, other: Self) -> Self:
        return type(self)(*(own + vars(other)[name] for name, own in vars(self).items()))


def held_out_tally(model: Predictor) -> Tally | None:
    """The abstentions and the confidence on the rows that set its limits, and no classes. None if it has no such rows.

    An update with too few rows to hold out keeps the old model's rows for its limits. They say nothing of the new one.
    """
    limits, target, training = model.calibration.abstention, model.calibration.target_accuracy, model.record.training
    if limits is None or (training.update and not (training.held_out and training.held_out.rows)):
        return None
    doubt, far = limits.doubt_at(limits.confidence, limits.distance, target)
    abstentions = np.array([0, np.sum((doubt > 0) & ~far), np.sum((doubt > 0) & far)])
    return Tally(np.zeros(0, np.int64), abstentions, _at_most(limits.confidence), float(limits.confidence.sum()))


def held_out_shares(model: Predictor) -> Floats | None:
    """The share of the held-out rows for which it predicts each class. None if it has not kept them."""
    if not (held := model.calibration.errors):
        return None
    return _predicted(model.task, model.task.link(held.logits.astype(np.float64))) / len(held)


def fingerprint(model: Predictor) -> str:
    """A short name that is the same on every machine, and changes with the model's head, limits or target."""
    calibration = model.calibration
    arrays = [*model.head, *(calibration.abstention.arrays().values() if calibration.abstention else ())]
    digest = hashlib.sha256(ascii([model.task.classes, calibration.temperature, calibration.target_accuracy]).encode())
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()[:10]


def _predicted(task: Task, probabilities: Floats) -> Numbers:
    return task.indicators(task.applied(task.decide(probabilities)[0])).sum(0)


def _at_most(confidence: Floats) -> Numbers:
    return np.searchsorted(np.sort(confidence), CONFIDENCES, side="right")
