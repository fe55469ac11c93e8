"""Grouping passages: smooth each over its nearest neighbours, build Ward's tree, and cut it where it parts best."""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from clausewise.core.arrays import Floats, Numbers, unit
from clausewise.discovery.numbers import Grouping

Sparse = sparse.csr_array
_ROWS_AT_ONCE = 1024


def neighbour_graph(points: Floats, words: Sparse) -> Sparse:
    """Links each passage to its nearest by vector and by shared words. A nearer neighbour weighs more."""
    count = int(np.clip(len(points) // Grouping.passages_a_neighbour, 2, Grouping.neighbours))
    nearest = np.empty((len(points), count), np.int64)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        distance = -points[rows] @ points.T - Grouping.weight_of_words * (words[rows] @ words.T).toarray()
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


def sums(points: Floats, groups: Numbers) -> Floats:
    """Of each group's points; shape (groups, width)."""
    return Sparse((np.ones(len(groups), np.float32), (groups, np.arange(len(groups))))) @ points


def cluster(points: Floats, words: Sparse, count: int | None = None) -> Numbers:
    """Each point's group, numbered from 0. `words` holds each passage's weighted words, as a unit row."""
    if len(points) < 2 * Grouping.fewest_in_a_topic:
        return np.zeros(len(points), np.int64)
    graph = neighbour_graph(points, words)
    points = unit(smoothed(points, graph, Grouping.smoothing_steps))
    tree = linkage(squareform(np.sqrt(np.maximum(0, 2 - 2 * points @ points.T)), checks=False), "ward")
    if count:
        return _cut(points, tree, count)
    most = max(2, min(Grouping.most_topics, len(points) // Grouping.fewest_in_a_topic))
    counts = np.unique(np.round(Grouping.step_of_counts ** np.arange(0, 60)).clip(2, most).astype(int))
    cuts = [_cut(points, tree, each) for each in counts]
    return max(cuts, key=lambda groups: _silhouette(points, groups) + _modularity(graph, groups))


def themes_of(centres: Floats, sizes: Numbers) -> Numbers:
    """Each topic's theme. The two that cost least to join are joined, while there are too many or they are alike."""
    themes = np.arange(len(centres))
    while len(numbers := np.unique(themes)) > 1:
        themes = np.searchsorted(numbers, themes)
        middles, weights = unit(sums(centres * sizes[:, None], themes)), np.bincount(themes)
        cosines = middles @ middles.T
        cost = (1 - cosines) * np.sqrt(np.outer(weights, weights) / np.add.outer(weights, weights))
        if len(numbers) <= Grouping.most_themes:
            cost[cosines < Grouping.same_theme] = np.inf
        np.fill_diagonal(cost, np.inf)
        if np.isinf(cost.min()):
            break
        kept, joined = np.unravel_index(cost.argmin(), cost.shape)
        themes[themes == joined] = kept
    return np.unique(themes, return_inverse=True)[1]


def _cut(points: Floats, tree: Floats, count: int) -> Numbers:
    """The tree cut into so many groups, and mended by some steps of k-means that leave no group empty."""
    groups = fcluster(tree, count, "maxclust").astype(np.int64) - 1
    for _ in range(Grouping.refinements):
        moved = (points @ unit(sums(points, groups)).T).argmax(1)
        if len(np.unique(moved)) <= groups.max():
            break
        groups = moved
    return groups


def _silhouette(points: Floats, groups: Numbers) -> float:
    """How much nearer a point is to the nearest centre than to the next, on average."""
    if not groups.any():
        return 0.0
    cosines = np.partition(points @ unit(sums(points, groups)).T, -2)[:, -2:]
    second, first = np.sqrt(np.maximum(1 - cosines, 1e-6)).T
    return float(1 - (first / second).mean())


def _modularity(graph: Sparse, groups: Numbers) -> float:
    """The share of links that stay within a group, less the share that would by chance."""
    links = graph.tocoo()
    within = links.data[groups[links.row] == groups[links.col]].sum() / links.data.sum()
    return float(within - np.square(np.bincount(groups[links.row], links.data) / links.data.sum()).sum())
