"""The folds by which `fit_transform` gives each training row the answer of a model that never saw it."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from clausewise.core.arrays import Floats, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import listed
from clausewise.core.progress import Reporter
from clausewise.core.seed import choose_seed
from clausewise.model.predictor import Predictor
from clausewise.task import Task
from clausewise.task.examples import sample_weights, usable
from clausewise.task.labels import class_numbers
from clausewise.task.splits import fold_numbers

_MOST_ASTRAY = 0.05
"""The probability that a fold may give to classes of its own, such as a path that all the rows show to be a mistake."""


def held_out_folds(
    task: Task, texts: list[str], labels: Any, sample_weight: Any, count: int, random_state: Any
) -> Iterator[tuple[Numbers, Floats]]:
    """For each fold, the places of its rows among `texts`, and the weights that leave them out of training.

    Only rows that a label was learned from are in a fold. Copies of a text are in the same one.
    """
    rows = usable(texts, [None] * len(texts) if labels is None else labels, task=task)
    weights = sample_weights(sample_weight, np.ones(len(texts), dtype=bool))
    learned = weights[rows.kept] > 0
    places, strata = np.flatnonzero(rows.kept)[learned], task.strata(task.encode(rows.labels))[learned]
    rng = np.random.default_rng(choose_seed(random_state))
    numbers = fold_numbers(strata, [texts[place] for place in places], count, rng, every_row=True)
    for fold in range(numbers.max(initial=-1) + 1):
        held, others = places[numbers == fold], weights.copy()
        others[held] = 0
        yield held, others


def in_columns(names: Sequence[str], own: Sequence[str], probabilities: Floats) -> Floats:
    """A fold's probabilities, whose columns have its `own` names, in those of the whole. A class that it lacks is 0."""
    places = class_numbers(own, names)
    if probabilities[:, places < 0].sum() > _MOST_ASTRAY * len(probabilities):
        further = listed([*compress(own, places < 0)], limit=2)
        raise InputError(
            f"Without one fold, the labels make other classes, such as {further}, "
            "so fit_transform cannot line up its columns. Give it more rows or more folds."
        )
    found = np.zeros((len(probabilities), len(names)))
    found[:, places[places >= 0]] = probabilities[:, places >= 0]
    return found


def warn_of_trained(model: Predictor, texts: list[str], reporter: Reporter) -> None:
    """Warn if most of these texts trained the model. New rows often share a few with those."""
    if model.trained_rows and 2 * model.trained_rows.trained_on(texts).sum() > len(texts) > 1:
        reporter.warn(
            "The model trained on most of these texts, so their features give their labels away. "
            "If a later step learns from them, take them from fit_transform."
        )
