"""A logistic regression in which the classes under one parent share a part of their weights.

Each class's row of the head is a vector of its own plus one for each of its ancestors (Shahbaba and Neal, 2007), so a
class with few rows learns from its siblings. The sum is an ordinary row of the head.
"""

import numpy as np
from scipy.optimize import minimize

from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.heads.numbers import Probing
from clausewise.task import Linear
from clausewise.task.task import LEAST_EXPONENT


def fit_tree(points: Floats, labels: Numbers, weights: Floats, under: Flags, c: float) -> Linear:
    """`under` says which classes each ancestor has; shape (ancestors, classes). `c` is scikit-learn's C."""
    points, shares = points.astype(np.float32), weights.astype(np.float32)[:, None]
    shared, own = (Probing.parent_scale * under).astype(np.float32), (np.arange(len(labels)), labels)
    classes, pull = under.shape[1], Probing.penalty_with_levels / c

    def head(flat: Floats) -> Linear:
        parts = flat[classes:].reshape(-1, points.shape[1]).astype(np.float32)
        return parts[:classes] + shared.T @ parts[classes:], flat[:classes].astype(np.float32)

    def objective(flat: Floats) -> tuple[float, Floats]:
        weight, bias = head(flat)
        logits = points @ weight.T + bias
        logits -= logits.max(1, keepdims=True)
        odds = np.exp(np.maximum(logits, LEAST_EXPONENT))
        totals = odds.sum(1)
        errors = odds / totals[:, None]
        errors[own] -= 1
        errors *= shares
        gradient = errors.T @ points
        loss = weights @ (np.log(totals) - logits[own]) + pull / 2 * np.square(flat[classes:]).sum()
        return loss, np.r_[errors.sum(0), np.vstack([gradient, shared @ gradient]).ravel() + pull * flat[classes:]]

    start = np.zeros(classes + (classes + len(under)) * points.shape[1])
    options = {"maxiter": Probing.steps_with_levels, "maxcor": 5}
    return head(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)
