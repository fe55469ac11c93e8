"""Whether texts show that their numeric labels have an order.

On a scale, the texts of two classes differ more than either does from those of a class between them. That never holds
for classes that are merely unlike, nor for classes in groups: in a hierarchy, the two longest sides of any triangle are
equal. `benchmarks.ordered` measures how often each kind of labels is taken for the other.
"""

from itertools import combinations

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers

FEWEST_ROWS = 5
"""A class with fewer takes no part."""
MARGIN, MARGIN_OF_ONE_TRIPLE = 1.15, 0.35
"""How much larger the outer squared distance must be. A few classes may lie in line by chance, so they need more."""
STANDARD_ERRORS = 2
_GROUPS = 10


def shows_order(products: Floats, ranks: Numbers) -> bool:
    """From the dot products of the texts' vectors, shape (rows, rows), and the rank of each row's label."""
    enough = np.bincount(ranks)[ranks] >= FEWEST_ROWS
    present, ranks = np.unique(ranks[enough], return_inverse=True)
    if len(present) < 3:
        return False
    products = products[enough][:, enough] * (1 - np.eye(len(ranks)))
    low, middle, high = np.array([*combinations(range(len(present)), 3)]).T
    margin = MARGIN + MARGIN_OF_ONE_TRIPLE / np.sqrt(len(low))

    def excess(kept: Flags) -> float:
        apart = _squared_distances(products, np.eye(len(present))[ranks] * kept[:, None])
        return float((apart[low, high] - margin * np.maximum(apart[low, middle], apart[middle, high]).clip(0)).sum())

    groups = np.argsort(np.argsort(ranks, kind="stable")) % _GROUPS
    error = np.sqrt(_GROUPS - 1) * np.std([excess(groups != group) for group in range(_GROUPS)])  # The jackknife's.
    return bool(excess(groups >= 0) > STANDARD_ERRORS * error + 1e-9)


def _squared_distances(products: Floats, members: Floats) -> Floats:
    """Between the classes' means. No row is multiplied with itself, or small classes would seem far from all others."""
    counts = members.sum(0)
    means = members.T @ products @ members / (np.outer(counts, counts) - np.diag(counts))
    return np.diag(means)[:, None] + np.diag(means) - 2 * means
