"""Calibration, a step of its own: held-out rows decide the temperature, each label's threshold, and when to abstain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar

from clausewise.arrays import Flags, Floats
from clausewise.examples import Examples
from clausewise.intervals import wilson_interval
from clausewise.model.calibration import Abstention, Calibration, Familiarity
from clausewise.model.measured import MeasuredErrors
from clausewise.model.predictor import Head, Predictor
from clausewise.progress import Reporter
from clausewise.task import Labels, Task
from clausewise.training.recipe import familiarity_rows
from clausewise.training.splits import even_sample

_THRESHOLDS = np.linspace(0.1, 0.9, 41)
_ROWS_OF_EQUAL_TRUST = 10
_ROWS_TO_TELL_LABELS_APART = 150
_LEAST_SHARE_PREDICTED = 0.9
_SAMPLING = 2


@dataclass(frozen=True)
class HeldOut:
    """Rows as seen by a model that did not train on them. The logits are those before any temperature."""

    logits: Floats
    distances: Floats
    labels: Labels

    @classmethod
    def of(cls, model: Predictor, familiarity: Familiarity, rows: Examples, reporter: Reporter) -> Self:
        with reporter.stage("Calibrating", len(rows)) as advance:
            return cls.at(model, familiarity, model.encoder.represent(rows.texts, advance), rows.labels)

    @classmethod
    def at(cls, model: Predictor, familiarity: Familiarity, vectors: Floats, labels: Labels) -> Self:
        return cls(model.logits(vectors) * model.calibration.temperature, familiarity.distances(vectors), labels)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def usual_rows(task: Task, train: Examples, seed: int, count: int | None = None) -> Examples:
    """The sample of the training rows by which unfamiliar texts are told."""
    count = count or familiarity_rows(len(task.classes))
    return train.take(even_sample(task.strata(train.labels), count, np.random.default_rng([seed, _SAMPLING])))


def familiarity_of(model: Predictor, train: Examples, seed: int, reporter: Reporter) -> Familiarity:
    """Where a sample of the training rows lies in R."""
    rows = usual_rows(model.task, train, seed)
    with reporter.stage("Calibrating", len(rows)) as advance:
        return Familiarity.of(model.encoder.represent(rows.texts, advance), model.task.strata(rows.labels))


def calibrate(model: Predictor, familiarity: Familiarity, held: HeldOut, small: Flags, reporter: Reporter) -> Predictor:
    """The model with a temperature, thresholds and abstention, and its `small` classes lifted."""
    from clausewise.training import diagnostics  # It needs torch, and an export is calibrated without.

    head, labels = model.head, held.labels
    lift = lift_small_classes(held, small) if small.any() else 0.0
    logits = held.logits + lift
    temperature = fit_temperature(model.task, logits, labels)
    probabilities = model.task.link(logits / temperature)
    task = model.task.with_thresholds(lambda: fit_thresholds(probabilities, labels))
    predicted, confidence = task.decide(probabilities)
    right = task.correct(predicted, labels)
    diagnostics.review_held_out(task, right, labels, small, reporter)
    abstention = Abstention(familiarity, confidence, held.distances, right)
    calibration = Calibration(temperature, abstention, errors=MeasuredErrors.of(logits / temperature, labels))
    model = replace(model, head=Head.of(head.weight, head.bias + lift), task=task, calibration=calibration)
    return model.with_record(training=model.record.training | held_out_record(right))


def held_out_record(right: Flags) -> dict[str, Any]:
    """What a model's `training_` says of its held-out rows."""
    accuracy = float(right.mean()) if len(right) else None
    return {
        "held_out_rows": len(right),
        "held_out_accuracy": accuracy,
        "held_out_interval": None if accuracy is None else wilson_interval(accuracy, len(right)),
    }


def lift_small_classes(held: HeldOut, small: Flags) -> Floats:
    """What to add to the logits so that the small classes are predicted nearly as often as they occur.

    A network that knows its few rows of a class by heart ignores their weight in the loss. Counting predictions
    takes every held-out row, where a score such as F1 would rest on the handful that are of a small class.
    """
    wanted = int(_LEAST_SHARE_PREDICTED * small[held.labels].sum() + 0.5)
    gaps = np.sort(held.logits[:, ~small].max(1) - held.logits[:, small].max(1))
    return small * (max(0.0, float(gaps[wanted - 1 : wanted + 1].mean())) if wanted else 0.0)


def fit_temperature(task: Task, logits: Floats, labels: Labels) -> float:
    """The T of least cross-entropy (Guo et al., 2017), with a weak pull towards 1.

    As in Platt's scaling, the targets allow for one unseen mistake, so that a few right answers do not mean certainty.
    """

    def loss(log_temperature: float) -> float:
        scaled = logits / np.exp(log_temperature)
        return task.smoothed_loss(scaled, labels, 1 / (len(labels) + 2)) + log_temperature**2 / 2

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), method="bounded").x))


def fit_thresholds(probabilities: Floats, truth: Flags) -> Floats:
    """For each label, the threshold of its best F1, shrunk towards the one threshold of the best micro-F1.

    Few rows cannot tell the labels' thresholds apart, so the fewer, the more they shrink. A rare label has few rows
    even among many, so its truth is blended with the model's own probabilities.
    """
    trust = truth.sum(0) / (truth.sum(0) + _ROWS_OF_EQUAL_TRUST)
    expected = trust * truth + (1 - trust) * probabilities
    own, common = _best_f1(probabilities, expected), _best_f1(probabilities.reshape(-1, 1), expected.reshape(-1, 1))
    share = len(truth) ** 2 / (len(truth) ** 2 + _ROWS_TO_TELL_LABELS_APART**2)
    return (common + share * (own - common)).round(2)


def _best_f1(probabilities: Floats, truth: Floats) -> Floats:
    """Each column's threshold; of equally good ones, the nearest to 0.5."""
    scores = []
    for threshold in _THRESHOLDS:
        chosen = probabilities >= threshold
        scores.append(2 * (truth * chosen).sum(0) / (truth.sum(0) + chosen.sum(0) + 1e-9))
    best = np.array(scores) >= np.max(scores, axis=0) - 1e-9
    return _THRESHOLDS[np.where(best, np.abs(_THRESHOLDS - 0.5)[:, None], np.inf).argmin(0)]
