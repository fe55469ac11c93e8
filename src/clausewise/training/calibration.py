"""What held-out rows decide: the temperature, each label's threshold, and when to abstain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from clausewise.models.abstention import Abstention, Familiarity
from clausewise.models.model import Floats, Labels, Model, agree, indicators

FEWEST_ROWS = 8
_THRESHOLDS = np.linspace(0.1, 0.9, 41)
_ROWS_OF_EQUAL_TRUST = 10
_LEAST_SHARE_PREDICTED = 0.9


@dataclass(frozen=True)
class HeldOut:
    """Rows as seen by a network that did not train on them. The logits are those before any temperature."""

    logits: Floats
    distances: Floats
    labels: Labels

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def calibrate(model: Model, held: HeldOut, familiarity: Familiarity) -> None:
    """Give the model its temperature, thresholds and abstention."""
    model.temperature = fit_temperature(held.logits, held.labels)
    probabilities = model.from_logits(held.logits / model.temperature)
    if model.multi_label:
        model.thresholds = fit_thresholds(probabilities, held.labels)
    predicted, confidence = model.decide(probabilities)
    model.abstention = Abstention(familiarity, confidence, held.distances, agree(predicted, held.labels))


def lift_small_classes(held: HeldOut, small: NDArray[np.bool_]) -> Floats:
    """What to add to the logits so that the small classes are predicted nearly as often as they occur.

    A network that knows its few rows of a class by heart ignores their weight in the loss. Counting predictions
    takes every held-out row, where a score such as F1 would rest on the handful that are of a small class.
    """
    wanted = int(_LEAST_SHARE_PREDICTED * small[held.labels].sum() + 0.5)
    gaps = np.sort(held.logits[:, ~small].max(1) - held.logits[:, small].max(1))
    return small * (max(0.0, float(gaps[wanted - 1 : wanted + 1].mean())) if wanted else 0.0)


def fit_temperature(logits: Floats, labels: Labels) -> float:
    """The T of least cross-entropy (Guo et al., 2017).

    As in Platt's scaling, the targets allow for one unseen mistake, so that a few right answers do not mean certainty.
    """
    rows, classes = logits.shape
    truth, slip = indicators(labels, classes), 1 / (rows + 2)

    def loss(log_temperature: float) -> float:
        scaled = logits / np.exp(log_temperature)
        if labels.ndim == 2:
            losses = np.logaddexp(0, scaled) - np.where(truth, 1 - slip / classes, slip / classes) * scaled
        else:
            rival = np.where(truth, -np.inf, scaled).max(1)
            losses = np.logaddexp.reduce(scaled, axis=1) - (1 - slip) * scaled[truth] - slip * rival
        return float(losses.sum() + log_temperature**2 / 2)  # With a weak pull towards 1.

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), method="bounded").x))


def fit_thresholds(probabilities: Floats, truth: NDArray[np.bool_]) -> Floats:
    """For each label, the threshold of the best F1.

    A rare label has too few rows to choose by, so its truth is blended with the model's own probabilities.
    """
    trust = truth.sum(0) / (truth.sum(0) + _ROWS_OF_EQUAL_TRUST)
    expected = trust * truth + (1 - trust) * probabilities
    scores = []
    for threshold in _THRESHOLDS:
        chosen = probabilities >= threshold
        scores.append(2 * (expected * chosen).sum(0) / (expected.sum(0) + chosen.sum(0) + 1e-9))
    best = np.array(scores) >= np.max(scores, axis=0) - 1e-9
    return _THRESHOLDS[np.where(best, np.abs(_THRESHOLDS - 0.5)[:, None], np.inf).argmin(0)].round(2)
