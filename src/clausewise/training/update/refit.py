"""Changing a linear head as little as its new rows allow.

A change is measured where the old classes' covariance is the identity: there, a small one moves few old rows.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from clausewise.arrays import Floats
from clausewise.model.calibration import Familiarity
from clausewise.model.predictor import Head, Predictor
from clausewise.task import Labels, MultiLabel, Task

_STEPS, _STEPS_TO_INSIST = 40, 300
_BIAS_SCALE = 3.0
"""Conditions the problem: the bias must move further than any one weight."""
_FIRMNESS = 30.0
_LEAD_OVER_THRESHOLD = 0.5

Loss = Callable[[Floats], tuple[float, Floats]]
"""From the logits to their loss and its gradient."""


def widened(model: Predictor, task: Task) -> Predictor:
    """The model with an output for each further class of `task`, which says nothing yet."""
    more, (weight, bias) = len(task.classes) - len(model.task.classes), model.head
    rows, start = (np.zeros_like(weight[0]), 0.0) if task.multi_label else (weight.mean(0), bias.mean())
    return replace(model, task=task, head=Head.of(np.vstack([weight, *[rows] * more]), np.r_[bias, [start] * more]))


def refit(
    model: Predictor, familiarity: Familiarity, vectors: Floats, targets: Floats, weights: Floats, pull: float
) -> Predictor:
    """The head of least cross-entropy against these soft targets, pulled towards the model's own.

    `weights` has a column for each of a row's questions: one, or each label of a multi-label task.
    """
    whitening = familiarity.whitening * len(familiarity.whitening) ** 0.5
    aims, shares = targets.astype(np.float32), weights.astype(np.float32)

    def loss(logits: Floats) -> tuple[float, Floats]:
        # Smaller exponentials are subnormal numbers, on which a CPU is a hundred times slower.
        if model.task.multi_label:
            total = np.logaddexp(0, logits)
        else:
            logits = logits - logits.max(1, keepdims=True)
            total = np.log(np.exp(np.maximum(logits, -40)).sum(1, keepdims=True))
        probabilities = np.exp(np.maximum(logits - total, -40))
        value = (shares * total).sum(dtype=np.float64) - (shares * aims * logits).sum(dtype=np.float64)
        return float(value), shares * (probabilities - aims)

    origin = np.average(vectors, axis=0, weights=weights[:, 0])
    return _minimise(model, vectors, origin, whitening, loss, pull, 0.0, _STEPS)


def insist(
    model: Predictor, usual: Floats, familiarity: Familiarity, vectors: Floats, labels: Labels, leads: Floats
) -> Predictor:
    """The head under which each row's label has at least its `leads` in log-odds, and `usual` vectors change least.

    Rows that contradict each other end in a compromise.
    """
    task, truth = model.task, model.task.indicators(labels)
    if (leads_of(task, model.logits(vectors), labels) >= leads - 1e-6).all():
        return model
    whitening, origin = familiarity.whitening * len(familiarity.whitening) ** 0.5, usual.mean(0)
    points = (usual - origin) @ whitening.T
    spread, axes = np.linalg.eigh(points.T @ points / len(points) + 0.1 * np.eye(len(whitening)))

    def loss(logits: Floats) -> tuple[float, Floats]:
        lacking = np.maximum(0, leads - leads_of(task, logits, labels))
        rivals = 1.0 if task.multi_label else task.link(np.where(truth, -np.inf, logits))
        return _FIRMNESS / 2 * float(np.square(lacking).sum()), _FIRMNESS * lacking * np.where(truth, -1, rivals)

    projection = (axes / np.sqrt(spread)).T @ whitening
    return _minimise(model, vectors, origin, projection, loss, 1.0, _BIAS_SCALE**2, _STEPS_TO_INSIST)


def leads_of(task: Task, logits: Floats, labels: Labels) -> Floats:
    """The log-odds of the right answer to each of a row's questions; shape (rows, questions)."""
    truth = task.indicators(labels)
    if task.multi_label:
        return np.where(truth, logits, -logits)
    return (logits[truth] - np.logaddexp.reduce(np.where(truth, -np.inf, logits), axis=1))[:, None]


def leads_for(task: Task, labels: Labels, confidence: float) -> Floats:
    """What `leads_of` must reach for each row to be right, with that confidence."""
    lead = np.log(confidence / (1 - confidence))
    if not isinstance(task, MultiLabel):
        return np.full((len(labels), 1), lead)
    thresholds = np.clip(task.thresholds, 1e-3, 1 - 1e-3)
    return np.maximum(lead, np.where(labels, 1, -1) * np.log(thresholds / (1 - thresholds)) + _LEAD_OVER_THRESHOLD)


def _minimise(
    model: Predictor,
    vectors: Floats,
    origin: Floats,
    projection: Floats,
    loss: Loss,
    pull: float,
    pull_on_bias: float,
    steps: int,
) -> Predictor:
    """Add `change · projection · (R − origin)` and a bias to the logits, for the least loss and squared change."""
    points = np.c_[(vectors - origin) @ projection.T, np.full(len(vectors), _BIAS_SCALE)].astype(np.float32)
    start, pulls = model.logits(vectors).astype(np.float32), np.r_[np.full(len(projection), pull), pull_on_bias]

    def objective(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(-1, len(pulls))
        value, gradient = loss(start + points @ change.T.astype(np.float32))
        return value + (pulls * change**2).sum() / 2, (gradient.T.astype(np.float32) @ points + pulls * change).ravel()

    options = {"maxiter": steps, "maxcor": 6}
    found = minimize(objective, np.zeros(start.shape[1] * len(pulls)), jac=True, method="L-BFGS-B", options=options)
    change = found.x.reshape(-1, len(pulls)) * model.calibration.temperature
    weight = change[:, :-1] @ projection
    bias = _BIAS_SCALE * change[:, -1] - weight @ origin
    return replace(model, head=Head.of(model.head.weight + weight, model.head.bias + bias))
