"""Fitting a `Bag`: a logistic regression on its features and static vectors, for any task."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from clausewise.core.arrays import Flags, Floats, ranking
from clausewise.heads.numbers import Bagging
from clausewise.model.bag import PAIR_KEYS, Bag, Keyed
from clausewise.model.tokens import Tokens
from clausewise.task import Task


def fit_bag(
    task: Task,
    texts: Sequence[Tokens],
    targets: Floats,
    worth: Floats,
    roles: NDArray[np.int8],
    vectors: Floats,
    own: Flags | None = None,
) -> Bag:
    """`targets` are hard or soft, shape (texts, classes). `worth` weighs each text's answer to each question.

    Only the user's `own` rows, by default all, make a token a feature, since a mix makes a rare one look common.
    """
    keyed, targets = Keyed.of(texts, roles), (targets * (worth > 0)[:, task.question_of]).astype(np.float32)
    keys, weights = _weighed(keyed, targets, 2 * len(roles), np.ones(len(texts), bool) if own is None else own)
    unfitted = np.zeros(0, dtype=np.float32)
    bag = Bag(roles, keys, weights, vectors.mean(0), unfitted, unfitted, unfitted)
    features, static = bag.features(keyed, vectors)
    middle = static.mean(0)
    scale = Bagging.static_weight / (np.sqrt(static.var(0).sum()) + 1e-9)
    dense = np.c_[(static - middle) * scale, np.full(len(static), Bagging.bias_weight)].astype(np.float32)
    found = _regression(task, features, dense, targets, worth.astype(np.float32))
    table, reading = found[: len(weights)], (found[len(weights) : -1] * scale).T.copy()
    return replace(bag, table=table, reading=reading, bias=Bagging.bias_weight * found[-1] - reading @ middle)


def _weighed(texts: Keyed, targets: Floats, tokens: int, own: Flags) -> tuple[NDArray[np.int32], Floats]:
    """The keys that become features, and all features' weights. Keys below `tokens` are of single tokens.

    A weight is the inverse document frequency, times how much likelier the feature makes some answer (after Wang and
    Manning, 2012). What only one text holds is no feature, so that the model keeps nothing of a single row.
    """
    shape = len(targets), tokens + PAIR_KEYS
    held = csr_array((np.ones(texts.keys.size, np.float32), texts.keys.flatten(), 2 * texts.bounds), shape)
    held.sum_duplicates()
    held.data[:] = 1
    rows = np.bincount(held.indices, minlength=shape[1])
    common = np.flatnonzero(held.T @ own.astype(np.float32) >= Bagging.fewest_rows)
    keys = np.sort(common[ranking(rows[common].astype(np.float64))[: Bagging.most_weights // targets.shape[1]]])
    rows, by_class = rows[keys], held[:, keys].T @ targets
    usual = (by_class.sum(0) + 1) / (rows.sum() + 2)
    shares = (by_class + Bagging.prior_rows * usual) / (rows[:, None] + Bagging.prior_rows)
    evidence = Bagging.least_evidence + np.log(np.maximum(shares / usual, (1 - shares) / (1 - usual)).max(1))
    evidence *= (rows.sum() + 1e-9) / (rows @ evidence + 1e-9)
    is_pair: Flags = keys >= tokens
    weights = np.log((shape[0] + 1) / (rows + 1)) * evidence * np.where(is_pair, Bagging.pair_weight, 1)
    return keys.astype(np.int32), np.r_[0, np.log(shape[0] + 1), weights].astype(np.float32)


def _regression(task: Task, features: Any, dense: Floats, targets: Floats, worth: Floats) -> Floats:
    """The weights of the sparse and then the dense columns, shape (columns, classes)."""
    (count, classes), by_class = (features.shape[1], targets.shape[1]), worth[:, task.question_of]
    penalty = 1 / Bagging.c(classes / len(task.questions))

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(-1, classes).astype(np.float32)
        logits = features @ weights[:count] + dense @ weights[count:]
        errors = ((task.link(logits) - targets) * by_class).astype(np.float32)
        total = np.sum(task.normalisers(logits) * worth, dtype=np.float64) + penalty * float(flat @ flat) / 2
        total -= np.sum(logits * targets * by_class, dtype=np.float64)
        return float(total), np.vstack([features.T @ errors, dense.T @ errors]).ravel() + penalty * flat

    start, options = np.zeros((count + dense.shape[1]) * classes), {"maxiter": Bagging.steps, "maxcor": 5}
    with threadpool_limits(1, "blas"):  # The products are small, and the result must not depend on the cores.
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    return found.reshape(-1, classes).astype(np.float32)
