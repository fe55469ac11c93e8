"""The probe of an ordered question: its own loss, under a penalty that keeps the logits smooth along the scale."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from clausewise.core.arrays import Floats, Numbers
from clausewise.task import Linear
from clausewise.task.ordered import Ordered

_STEPS = 200
_NEVER = -20.0


def fit_ordinal(question: Ordered, points: Floats, labels: Numbers, weights: Floats, c: float) -> Linear:
    """`c` is scikit-learn's C. The result has a row for each class that occurs."""
    classes, truth = len(question.classes), question.one_hot(labels)
    costs, present = question.costs[labels], truth.any(0)

    def objective(flat: Floats) -> tuple[float, Floats]:
        bias, free = flat[:classes], flat[classes:].reshape(classes, -1)
        logs = log_softmax(points @ question.smoothed(free).T + np.where(present, bias, _NEVER), axis=1)
        probabilities = np.exp(logs)
        distance = (probabilities * costs).sum(1)
        slopes = weights[:, None] * (probabilities * (1 + costs - distance[:, None]) - truth)
        value = weights @ (distance - logs[truth]) + np.square(free).sum() / (2 * c)
        return float(value), np.r_[slopes.sum(0), (question.smoothed(slopes.T @ points) + free / c).ravel()]

    zeros = np.zeros(classes * (1 + points.shape[1]))
    found = minimize(objective, zeros, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS, "ftol": 1e-7}).x
    return question.smoothed(found[classes:].reshape(classes, -1))[present], found[:classes][present]
