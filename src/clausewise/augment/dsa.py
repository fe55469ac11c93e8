"""Dynamic selection of augmented samples (ATMIX, section 3.3): keep the candidates that move R the right way.

The paper treats the loss gradient (Eq. 13) and the gold class's row of W (Eq. 14) as parallel, but they are
opposed: `weights` prefers candidates that are easier than their target, and `ascent` harder ones.
"""

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.model.predictor import Predictor


def direction(model: Predictor, target: Floats, label: int, selection: str) -> Floats:
    """The direction in R that a good candidate takes from the target; shape (width,)."""
    if selection == "weights":
        return model.head.weight[label]
    error = model.probabilities(target)
    error[label] = 0
    error[label] = -error.sum()  # p − y, without losing its digits when p is nearly y.
    return np.einsum("c,cd->d", error / max(-error[label], 1e-300), model.head.weight)


def cosines(candidates: Floats, target: Floats, towards: Floats) -> Floats:
    """`cos(R(candidate) − R(target), towards)` for candidates of shape (n, width); 0 where R does not move."""
    moves = candidates - target
    lengths = np.sqrt(np.einsum("nd,nd->n", moves, moves) * np.square(towards).sum())
    return np.einsum("nd,d->n", moves, towards) / np.maximum(lengths, 1e-12)
