"""The graph of nearest neighbours, and what it teaches about a file's vectors."""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from clausewise.core.arrays import Floats, unit
from clausewise.discovery.numbers import Neighbours

Sparse: TypeAlias = sparse.csr_array
_ROWS_AT_ONCE = 1024


class View(NamedTuple):
    """Unit vectors that are smoothed over this graph."""

    points: Floats
    graph: Sparse


def neighbour_graph(points: Floats, words: Sparse) -> Sparse:
    """Links each passage to its nearest by vector and by shared words. A nearer neighbour weighs more."""
    of_few = min(len(points) // Neighbours.passages_a_neighbour, Neighbours.usual_fewest)
    count = int(np.clip(len(points) ** 0.5 * Neighbours.of_the_root, max(of_few, Neighbours.fewest), Neighbours.most))
    nearest = np.empty((len(points), count), np.int64)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        distance = -points[rows] @ points.T
        distance -= (Neighbours.weight_of_words * words[rows] @ words.T).toarray()
        np.fill_diagonal(distance[:, start:], np.inf)
        found = np.argpartition(distance, count - 1)[:, :count]
        nearest[rows] = np.take_along_axis(found, np.take_along_axis(distance, found, 1).argsort(kind="stable"), 1)
    weights = np.tile(np.arange(1, count + 1, dtype=np.float32) ** -0.5, len(points))
    links = Sparse((weights, nearest.ravel(), np.arange(len(points) + 1) * count), (len(points), len(points)))
    return (links + links.T).tocsr()


def smoothed(values: Floats, graph: Sparse, steps: int) -> Floats:
    """Each row, replaced so many times by the mean of its neighbours."""
    walk = sparse.diags_array(1 / graph.sum(1)) @ graph
    for _ in range(steps):
        values = walk @ values
    return values


def views(points: Floats, words: Sparse) -> list[View]:
    """Three ways to see the passages: with neighbours drawn together, with the strongest directions damped, and plain.

    The first parts broad subjects best, and the others fine ones.
    """
    variances, axes = np.linalg.eigh(points.T @ points)
    damped = _view(points @ axes * (variances + variances.mean() + 1e-6) ** Neighbours.damping, words)
    return [_view(points @ _projection(points, damped.graph), words), damped, _view(points, words)]


def _view(points: Floats, words: Sparse) -> View:
    graph = neighbour_graph(points := unit(points), words)
    points = unit(smoothed(points, graph, Neighbours.smoothing_steps))
    return View(unit(points @ np.linalg.eigh(points.T @ points)[1][:, -Neighbours.width :]), graph)


def _projection(points: Floats, graph: Sparse) -> Floats:
    """A linear map that shrinks the directions in which neighbours differ, which are mostly wording.

    It is locality preserving projections (He and Niyogi, 2003), shrunk towards no change.
    """
    shared = points.T @ (graph @ points).astype(np.float64)
    differing = (points.T * graph.sum(1)) @ points - shared
    scale = max(np.trace(differing) / len(differing), 1e-6)
    agreement, directions = eigh(shared / scale, differing / scale + Neighbours.shrinkage * np.eye(len(shared)))
    return (directions * np.maximum(agreement, 1e-9) ** Neighbours.stress_on_agreement).astype(np.float32)
