"""How much the rows count that are made from a model's mistakes.

A weak model errs mostly in the classes that it seldom predicts, and on rows whose labels are doubtful. At full weight,
copies of its mistakes make it predict those classes too often, and learn those rows by heart.
"""

from dataclasses import replace

import numpy as np

from clausewise.augment.numbers import ClauseMixing
from clausewise.task import Task
from clausewise.task.examples import Examples


def balanced(task: Task, added: Examples, original: Examples, copies: int) -> Examples:
    """The `copies` of one row count as one, and each class counts for its share of the `original` rows."""
    if not added:
        return added
    wanted, found = (np.maximum(task.counts(rows.labels), 1) / len(rows) for rows in (original, added))
    lifts = task.row_weights(np.minimum(wanted / found, ClauseMixing.largest_lift), added.labels)
    return replace(added, weights=(added.weights * lifts / copies).tolist())
