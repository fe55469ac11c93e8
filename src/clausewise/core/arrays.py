"""The types of arrays, and a few operations on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def log_sum_exp(values: Floats) -> Floats:
    """Over the last axis. It is several times faster than `np.logaddexp.reduce`.

    >>> log_sum_exp(np.array([[1000.0, -np.inf], [-np.inf, -np.inf]])).tolist()
    [1000.0, -inf]
    """
    top = np.nan_to_num(values.max(-1), posinf=0, neginf=0)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(values - top[..., None]).sum(-1))


def softmax(scores: Floats) -> Floats:
    """Over the last axis."""
    exponents = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return exponents / exponents.sum(axis=-1, keepdims=True)


def unit(vectors: Floats) -> Floats:
    """Each row at a length of 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def ranking(scores: Floats) -> Numbers:
    """Indices from the highest score down; ties keep their order."""
    return np.argsort(-scores, kind="stable")


def products(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix.T`, one sum at a time. So no row depends on the others, and BLAS starts no threads to spin."""
    return np.vecdot(rows[..., None, :], matrix)


def under(prefix: str, arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """The arrays whose names begin with `prefix`, without it."""
    return {name.removeprefix(prefix): each for name, each in arrays.items() if name.startswith(prefix)}
