"""What a head and the vectors at hand tell a person who labels: which rows to label or to check, and the shares."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from clausewise.analysis.audit import assess_vectors
from clausewise.analysis.suggest import choose
from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.explain.deciding import deciding_clauses
from clausewise.heads.out_of_fold import out_of_fold
from clausewise.metrics.shares import Correction
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Predictor
from clausewise.task import Labels, Task
from clausewise.task.examples import Examples
from clausewise.task.labels import FEWEST_OF_A_REAL_CLASS
from clausewise.text import Span

_LEAST_SURE = 400
"""Rows are chosen among so many. With so few clusters, the most central texts of all would be easy ones."""
_MANY_RARE_CLASSES = 0.4
_FOLDS, FEWEST_RANDOM_ROWS = 3, 20


class Suspects(NamedTuple):
    """The `places` of the rows whose label is probably wrong, the worst first, and the labels `suggested` for them."""

    places: Numbers
    suggested: Labels
    right: Flags
    """Of every row, whether a head that was fitted without it predicted its label."""


class ShareEstimate(NamedTuple):
    """Each class's share and the two ends of its interval, in the shape (3, classes)."""

    values: Floats
    corrected: bool
    """For the model's errors. Otherwise there is no interval, and both ends are the share."""


def choose_rows(model: Predictor, vectors: Floats, count: int, rng: np.random.Generator) -> Numbers:
    """The places of the texts whose labels would teach the model most, as `suggest` chooses them."""
    leads = model.task.lead(model.task.link(model.head.scores(vectors)))
    places = np.argsort(leads, kind="stable")[:_LEAST_SURE]
    return places[choose(model, vectors[places], count, rng)]


def deciding_clause(model: Predictor, text: str, label: Any) -> Span | None:
    """The clause that `explain` would score highest for this class."""
    return deciding_clauses(model, [text], label)[0]


def find_suspects(task: Task, rows: Examples, vectors: Floats, most_rows: int) -> Suspects:
    """As `audit` finds them, but from R of the rows, by heads that are each fitted on at most so many."""
    found, counts = assess_vectors(task, rows, vectors, most_rows), task.counts(rows.labels)
    rare = (counts > 0) & (counts < FEWEST_OF_A_REAL_CLASS)
    # No fold can predict a class of a few rows. One such class is likely a slip, but many are not.
    excused = task.indicators(rows.labels)[:, rare].any(1) & (rare.mean() > _MANY_RARE_CLASSES)
    order = np.argsort(found.own, kind="stable")
    places = order[(found.suspect & ~excused)[order]]
    return Suspects(places, found.suggested[places], found.right)


def estimate_shares(
    model: Predictor,
    unlabelled: Floats,
    random: Floats,
    labels: Labels,
    fit_without: Callable[[list[int]], Predictor | None],
) -> ShareEstimate:
    """The classes' shares among the `unlabelled` texts.

    Only rows that were drawn at `random` can measure the model's errors. `fit_without` gets the places of some of
    them, and gives the model that the other labels make.
    """
    task, places = model.task, range(len(random))
    if not len(unlabelled):
        return ShareEstimate(np.zeros((3, len(task.classes))), False)

    def see(_: int, kept: list[int], held: list[int]) -> HeldOut | None:
        without = fit_without(held)
        return HeldOut.of(without.head.scores(random[held]), labels[held]) if without else None

    folds = [([at for at in places if at % _FOLDS != fold], [*places[fold::_FOLDS]]) for fold in range(_FOLDS)]
    errors, _ = out_of_fold(folds if len(random) >= FEWEST_RANDOM_ROWS else [], see)
    if errors is None:
        return ShareEstimate(np.tile(task.indicators(_predicted(model, unlabelled)).mean(0), (3, 1)), False)
    found = Correction.of(task, errors, None, out_of_fold=True).shares(model.head.scores(unlabelled))
    return ShareEstimate(np.array([found.share, found.low, found.high]), True)


def share_changed(before: Predictor, after: Predictor, vectors: Floats) -> float:
    """The share of these texts on which two models of one task differ (Bloodgood and Vijay-Shanker, 2009).

    The accuracy cannot have moved by more, and this needs no labels, so it is far less noisy than the learning curve.
    """
    return float(1 - after.task.correct(_predicted(before, vectors), _predicted(after, vectors)).mean())


def _predicted(model: Predictor, vectors: Floats) -> Labels:
    return model.task.decide(model.task.link(model.head.scores(vectors)))[0]
