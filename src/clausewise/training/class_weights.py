"""Class imbalance: the user's class weights, and the classes so small that they get help unasked."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.progress import Reporter
from clausewise.task import Labels, Task
from clausewise.task.labels import FEWEST_OF_A_REAL_CLASS
from clausewise.task.ordered import Ordered
from clausewise.training.recipe import IMBALANCE


def given_weights(setting: Any, task: Task, labels: Labels) -> Floats | None:
    """Each class's weight in the loss, scaled so that the mean row weighs 1."""
    name = setting if isinstance(setting, str) else None
    if setting is None or name == "none":
        return None
    if name == "balanced":
        weights = task.balanced_weights(labels)
    elif isinstance(setting, Mapping):
        weights = np.ones(len(task.classes))
        for (label, weight), place in zip(setting.items(), task.numbers(list(setting)), strict=True):
            if place < 0:
                raise InputError(f"class_weight names {label!r}, which is not among the labels {listed(task.classes)}.")
            if not isinstance(weight, numbers.Real) or not 0 < float(weight) < np.inf:
                raise InputError(f"class_weight of {label!r} must be a number above 0, not {weight!r}.")
            weights[place] = weight
    else:
        raise InputError(f"class_weight must be 'none', 'balanced' or a mapping from label to weight, not {setting!r}.")
    return weights / task.row_weights(weights, labels).mean()


def small_classes(setting: Any, task: Task, labels: Labels) -> Flags:
    """Those that the largest class of their question would swamp. None where the user has given weights.

    None of a scale either: a rare step learns from its neighbours, and help for it would bias the expected rating.
    """
    small, counts = np.zeros(len(task.classes), dtype=bool), task.counts(labels)
    unordered = [
        rows for question, rows in zip(task.questions, task.rows, strict=True) if not isinstance(question, Ordered)
    ]
    for rows in unordered if setting is None or str(setting) == "balanced" else ():
        real = counts[rows] >= max(2, min(FEWEST_OF_A_REAL_CLASS, *np.sort(counts[rows])[-2:]))
        small[rows] = real & (IMBALANCE * counts[rows] <= counts[rows].max())
    return small


def choose_weights(setting: Any, task: Task, labels: Labels, small: Flags, reporter: Reporter) -> Floats | None:
    """The user's class weights or, where some classes are small, weights halfway to balance."""
    if setting is not None or not small.any():
        return given_weights(setting, task, labels)
    weights, all_counts = np.ones(len(small)), task.counts(labels)
    for rows in (task.rows[place] for place in np.unique(task.question_of[small])):
        classes, counts = task.classes[rows], all_counts[rows]
        least = np.where(small[rows], counts, counts.max()).argmin()
        reporter.note(
            f"{classes[counts.argmax()]!r} has {counts.max() / counts[least]:.0f} times as many rows as "
            f"{classes[least]!r}, so rare classes get more weight. {argument('class_weight', 'none')} turns that off."
        )
        own = np.maximum(counts, counts[least]) ** -0.5
        weights[rows] = own / np.average(own, weights=counts)
    return weights
