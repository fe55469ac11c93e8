"""Grouping passages: choose the count that is stable, then let many groupings of that count vote."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import squareform
from sklearn.cluster import kmeans_plusplus

from clausewise.core.arrays import Floats, Numbers, unit
from clausewise.discovery.neighbours import Sparse, View, views
from clausewise.discovery.numbers import Grouping


class Groups(NamedTuple):
    """Each point's group, numbered from 0; and the share of each group's links to neighbours that stay within it."""

    numbers: Numbers
    closeness: Floats


def cluster(points: Floats, words: Sparse, counts: range, rng: np.random.Generator) -> Groups:
    """Into the best of these numbers of groups. `words` holds each passage's weighted words, as a unit row."""
    if len(points) < 2 * Grouping.fewest_in_a_topic:
        return Groups(np.zeros(len(points), np.int64), np.ones(min(1, len(points))))
    seen = views(points, words)
    count = _best_count(seen[0], counts, rng) if len(counts) > 1 else counts[0]
    runs = [_by_ward(view.points, count, rng) for view in seen for _ in range(Grouping.runs_of_a_view)]
    votes = np.hstack([np.eye(run.max() + 1, dtype=np.float32)[run] for run in runs])
    groups = _k_means(votes, runs[_agreement(runs).argmax()])
    if len(counts) > 1:
        groups = _without_twins(points, groups)
    within, total = _links(seen[0].graph, groups)
    return Groups(groups, within / total)


def counts_to_try(passages: int, *, by_clause: bool) -> range:
    """A clause makes one narrow point. The few broad groups that many clauses fall into are themes, not topics."""
    of_few = min(passages // Grouping.fewest_in_a_topic, Grouping.most_topics_of_few)
    most = min(max(passages // Grouping.usual_fewest, of_few, 2), Grouping.most_topics)
    return range(max(2, passages // Grouping.clauses_of_a_topic) if by_clause else 2, most + 1)


def sums(points: Floats, groups: Numbers) -> Floats:
    """Of each group's points; shape (groups, width)."""
    return sparse.csc_array((np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1))) @ points


def mean_cosines(points: Floats, groups: Numbers) -> Floats:
    """Between two different points, one of each group; shape (groups, groups)."""
    totals, sizes = sums(points, groups), np.bincount(groups)
    return (totals @ totals.T - np.diag(sizes)) / np.maximum(1, np.outer(sizes, sizes) - np.diag(sizes))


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


def _best_count(view: View, allowed: range, rng: np.random.Generator) -> int:
    """That at which k-means comes out the same from every start, and keeps neighbours together."""
    points, least, most = view.points, allowed[0], allowed[-1]
    steps = 2 + int(np.log(most / least) / np.log(Grouping.step_of_counts))
    counts = np.unique(np.geomspace(least, most, steps).round().astype(int))
    # The first centres that k-means++ draws are a start for any smaller count.
    seeds = rng.integers(2**32, size=Grouping.runs_for_the_count).tolist()
    starts = [points @ kmeans_plusplus(points, most, random_state=seed)[0].T for seed in seeds]
    scores = []
    for count in counts:
        runs = [_k_means(points, cosines[:, :count].argmax(1)) for cosines in starts]
        agreement = _agreement(runs)
        scores.append(agreement.mean() + _modularity(view.graph, runs[agreement.argmax()]))
    return int(counts[np.convolve(np.pad(scores, 1, "edge"), Grouping.blur, "valid").argmax()])


def _by_ward(points: Floats, count: int, rng: np.random.Generator) -> Numbers:
    """k-means, started from Ward's tree of some of the points. That start suits groups of unequal sizes."""
    size = max(min(Grouping.points_of_a_tree, int(Grouping.share_of_a_tree * len(points))), 2 * count)
    some = points[rng.permutation(len(points))[:size]]
    tree = linkage(squareform(np.sqrt(np.maximum(0, 2 - 2 * some @ some.T)), checks=False), "ward")
    return _k_means(points, (points @ unit(sums(some, fcluster(tree, count, "maxclust") - 1)).T).argmax(1))


def _without_twins(points: Floats, groups: Numbers) -> Numbers:
    """Joins groups whose passages are nearly as like each other's as like their own. Only wording parts those."""
    while groups.any():
        likeness = mean_cosines(points, groups)
        own = np.sqrt(np.maximum(likeness.diagonal(), 1e-9))
        # The passages of a small or loose group say too little of where its centre is.
        ratios = np.triu(likeness / np.outer(own, own), 1) * (likeness > Grouping.least_cosine_of_twins)
        if ratios.max() < Grouping.twins:
            break
        kept, joined = np.unravel_index(ratios.argmax(), ratios.shape)
        groups = np.where(groups == joined, kept, groups - (groups > joined))
    return groups


def _k_means(points: Floats, groups: Numbers) -> Numbers:
    """By cosine. It stops short of a step that would leave a group empty."""
    groups = (np.cumsum(np.bincount(groups) > 0) - 1)[groups]
    for _ in range(Grouping.k_means_steps):
        moved = (points @ unit(sums(points, groups)).T).argmax(1)
        if np.array_equal(moved, groups) or np.count_nonzero(np.bincount(moved)) <= groups.max():
            break
        groups = moved
    return groups


def _agreement(runs: list[Numbers]) -> Floats:
    """Each grouping's mean matched share with the others."""
    total = np.zeros(len(runs))
    for first, second in combinations(range(len(runs)), 2):
        total[[first, second]] += _matched_share(runs[first], runs[second])
    return total / (len(runs) - 1)


def _matched_share(first: Numbers, second: Numbers) -> float:
    """The share of points on which two groupings agree, under the best one-to-one match of their groups."""
    shape = first.max() + 1, second.max() + 1
    table = np.bincount(first * shape[1] + second, minlength=shape[0] * shape[1]).reshape(shape)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(first))


def _modularity(graph: Sparse, groups: Numbers) -> float:
    """The share of links that stay within a group, less the share that would by chance."""
    within, total = _links(graph, groups)
    return float(within.sum() / total.sum() - np.square(total / total.sum()).sum())


def _links(graph: Sparse, groups: Numbers) -> tuple[Floats, Floats]:
    """The weight of each group's links that stay within it, and of all its links."""
    links = graph.tocoo()
    own = groups[links.row]
    within, total = sums(np.c_[links.data * (own == groups[links.col]), links.data].astype(np.float64), own).T
    return within, total
