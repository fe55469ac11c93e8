"""Changing a linear head as little as its new rows allow.

A change is measured where the old classes' covariance is the identity: there, a small one moves few old rows.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from clausewise.core.arrays import Floats
from clausewise.heads.numbers import Refitting
from clausewise.model.abstention import Familiarity
from clausewise.model.predictor import Head, Predictor
from clausewise.task import Labels, Task
from clausewise.task.task import LEAST_EXPONENT

Loss = Callable[[Floats], tuple[float, Floats]]
"""From the logits to their loss and its gradient."""


def widened(model: Predictor, task: Task) -> Predictor:
    """The model with an output for each further class of `task`, which says nothing yet."""
    new = np.flatnonzero(task.new_since(model.task))
    after = new - np.arange(len(new))  # Each follows the last old class of its question, or of the task.
    weight, bias = (np.insert(own, after, model.task.common(own)[after - 1], 0) for own in model.head)
    return model.with_head(Head.of(weight, bias), task)


def refit(
    model: Predictor,
    familiarity: Familiarity,
    vectors: Floats,
    targets: Floats,
    weights: Floats,
    offsets: Floats,
    pull: float,
) -> Predictor:
    """The head of least cross-entropy against these soft targets, pulled towards the model's own.

    `weights` has a column for each question. `offsets` are what the rows' other columns add to their logits.
    """
    whitening = familiarity.whitening * len(familiarity.whitening) ** 0.5
    task, aims, shares = model.task, targets.astype(np.float32), weights.astype(np.float32)
    class_shares = shares[:, task.question_of]

    def loss(logits: Floats) -> tuple[float, Floats]:
        total = task.normalisers(logits)
        probabilities = np.exp(np.maximum(logits - total[:, task.question_of], LEAST_EXPONENT))
        value = (shares * total).sum(dtype=np.float64) - (class_shares * aims * logits).sum(dtype=np.float64)
        return float(value), class_shares * (probabilities - aims)

    origin = np.average(vectors, axis=0, weights=weights[:, 0])
    return _minimise(model, vectors, offsets, origin, whitening, loss, pull, 0.0, Refitting.steps)


def insist(
    model: Predictor,
    usual: Floats,
    familiarity: Familiarity,
    vectors: Floats,
    labels: Labels,
    leads: Floats,
    offsets: Floats | float = 0.0,
) -> Predictor:
    """The head under which each row's label has at least its `leads` in log-odds, and `usual` vectors change least.

    Rows that contradict each other end in a compromise.
    """
    task = model.task
    if (task.odds(model.logits(vectors, offsets), labels) >= leads - 1e-6).all():
        return model
    whitening, origin = familiarity.whitening * len(familiarity.whitening) ** 0.5, usual.mean(0)
    points = (usual - origin) @ whitening.T
    spread, axes = np.linalg.eigh(points.T @ points / len(points) + 0.1 * np.eye(len(whitening)))

    def loss(logits: Floats) -> tuple[float, Floats]:
        lacking = np.maximum(0, leads - task.odds(logits, labels))
        short, gradient = lacking.any(1), np.zeros(logits.shape)  # Most rows have their lead, and pull no further.
        slopes = task.odds_gradient(logits[short], labels[short])
        gradient[short] = -Refitting.firmness * lacking[short][:, task.question_of] * slopes
        return Refitting.firmness / 2 * float(np.square(lacking).sum()), gradient

    projection = (axes / np.sqrt(spread)).T @ whitening
    return _minimise(
        model, vectors, offsets, origin, projection, loss, 1.0, Refitting.bias_scale**2, Refitting.steps_to_insist
    )


def _minimise(
    model: Predictor,
    vectors: Floats,
    offsets: Floats | float,
    origin: Floats,
    projection: Floats,
    loss: Loss,
    pull: float,
    pull_on_bias: float,
    steps: int,
) -> Predictor:
    """Add `change · projection · (R − origin)` and a bias to the logits, for the least loss and squared change."""
    points = np.c_[(vectors - origin) @ projection.T, np.full(len(vectors), Refitting.bias_scale)].astype(np.float32)
    start, pulls = (
        model.logits(vectors, offsets).astype(np.float32),
        np.r_[np.full(len(projection), pull), pull_on_bias],
    )

    def smoothed(change: Floats) -> Floats:
        return np.c_[model.task.smoothed(change[:, :-1]), change[:, -1]]

    def objective(flat: Floats) -> tuple[float, Floats]:
        free = flat.reshape(-1, len(pulls))
        value, gradient = loss(start + points @ smoothed(free).T.astype(np.float32))
        slopes = smoothed(gradient.T.astype(np.float32) @ points)
        return value + (pulls * free**2).sum() / 2, (slopes + pulls * free).ravel()

    options = {"maxiter": steps, "maxcor": 6}
    found = minimize(objective, np.zeros(start.shape[1] * len(pulls)), jac=True, method="L-BFGS-B", options=options)
    change = smoothed(found.x.reshape(-1, len(pulls))) * model.calibration.temperature
    weight = change[:, :-1] @ projection
    bias = Refitting.bias_scale * change[:, -1] - weight @ origin
    return model.with_head(Head.of(model.head.weight + weight, model.head.bias + bias))
