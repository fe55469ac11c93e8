"""A linear head fitted on a pretrained encoder's own vectors.

Fine-tuning from such a head, not a random one, disturbs the encoder less (Kumar et al., 2022), which counts most when
rows are few. Labels that mean something, such as "refund", join in as a few more rows of their class.
"""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from clausewise.core.arrays import Floats, Numbers, ranking
from clausewise.heads.numbers import Probing
from clausewise.heads.ordinal import fit_ordinal
from clausewise.heads.scaling import middle_and_size
from clausewise.heads.tree import fit_tree
from clausewise.model.predictor import Head
from clausewise.task import Labels, Linear, Question, Task
from clausewise.task.examples import Examples
from clausewise.task.ordered import Ordered

TYPICAL_ROWS = 3
"""A class without labelled rows gets at least so many of its most typical texts in their place."""


class Encoded(NamedTuple):
    """Rows and their R."""

    rows: Examples
    vectors: Floats

    def followed_by(self, vectors: Floats, labels: Labels) -> "Encoded":
        """With further vectors, whose texts do not matter."""
        return Encoded(self.rows.followed_by(Examples([""] * len(labels), labels)), np.vstack([self.vectors, vectors]))


def probe_settings(classes: int) -> tuple[int, float]:
    """The rows that the head starts from, and the regression's C."""
    return max(256, 16 * classes), 2 + classes / 3


def with_typical_texts(task: Task, labelled: Encoded, vectors: Floats, logits: Floats) -> Encoded:
    """Each class without a row gets some of the unlabelled texts that have these R and logits."""
    counts = task.counts(labelled.rows.labels)
    lacking, each = np.flatnonzero(counts == 0), max(TYPICAL_ROWS, int(np.median(counts[counts > 0])))
    each = min(each, max(1, len(vectors) // (4 * len(counts))))
    return labelled.followed_by(vectors[np.concatenate(most_typical(logits, lacking, each))], np.repeat(lacking, each))


def most_typical(logits: Floats, classes: Numbers, count: int) -> list[Numbers]:
    """For each of these classes, the rows in which it leads the best other class by most."""
    second, first = np.partition(logits, -2, axis=1)[:, -2:].T
    leads = (logits[:, number] - np.where(logits[:, number] < first, first, second) for number in classes)
    return [ranking(lead)[:count] for lead in leads]


def fit_probe(task: Task, vectors: Floats, rows: Examples, c: float, names: Floats | None = None) -> Head:
    """A logistic regression from R of the rows to their labels. `c` is scikit-learn's C.

    `names` holds R of each class's name. A class without rows gets a bias that keeps it from being predicted.
    """
    weights = np.array(rows.weights)

    def fit(question: Question, answers: Numbers, own: slice) -> Linear:
        given = answers >= 0 if (answers < 0).any() else slice(None)
        return _fit(question, vectors[given], answers[given], weights[given], c, None if names is None else names[own])

    return Head.of(*task.fit_linear(rows.labels, fit))


def fit_marked_probe(
    task: Task, vectors: Floats, rows: Examples, added: Floats, marks: Examples, c: float, names: Floats | None = None
) -> Head:
    """`fit_probe` with the rows that marks add, and `added`, their R.

    A long text's R lies apart from any clause's, and its logits are much the smaller, so that a slight bias decides
    it. So the head is kept blind to the direction between texts and marks, and each class weighs the same among both.
    """
    both, points = rows.followed_by(marks), np.vstack([vectors, added]).astype(np.float64)
    weights = np.array(both.weights)
    apart: Floats = np.zeros((points.shape[1], 0))
    if not task.multi_label:
        spliced = [bool(origin and origin.donor) for origin in marks.origins]
        kinds = np.r_[np.zeros(len(rows), dtype=int), np.add(spliced, 1)]
        for kind in np.unique(kinds):
            labels = both.labels[kinds == kind]
            weights[kinds == kind] *= len(labels) / len(set(labels)) / task.counts(labels)[labels]
        apart = _between_kinds(points, both.labels, kinds)
    points -= points @ apart @ apart.T
    # Marks are many but say much the same, so they must not weaken the regularisation. A head made of clauses
    # carries over to whole texts the better, the nearer it stays to the classes' means, so there is more of it.
    share = len(rows) / weights.sum() / Probing.marked_penalty
    head = fit_probe(task, points, replace(both, weights=weights.tolist()), c * share, names)
    return Head.of(head.weight - head.weight @ apart @ apart.T, head.bias)


def centred(task: Task, head: Head, vectors: Floats, labels: Labels) -> Head:
    """The head with a bias that leaves each question undecided midway between the means of its classes that occur."""
    named, bias = task.indicators(labels), head.bias.copy()
    for question in np.unique(task.question_of[named.any(0)]):
        present = np.flatnonzero(named.any(0) & (task.question_of == question))
        logits = head.scores(np.mean([vectors[named[:, number]].mean(0) for number in present], 0))[present]
        bias[present] -= logits - logits.mean()
    return Head.of(head.weight, bias)


def worth_of_names(names: Floats, points: Floats, labels: Numbers) -> float:
    """The rows that a name counts as: none unless the names classify these centred points better than chance."""
    classes = len(names)
    accuracy = (np.einsum("nd,cd->nc", points, names - names.mean(0)).argmax(1) == labels).mean()
    chance = 1 / classes + np.sqrt((classes - 1) / len(labels)) / classes  # With one standard error.
    return float(Probing.name_rows * max(0.0, accuracy - chance) / max(1 - chance, 1e-9))


def _between_kinds(points: Floats, labels: Numbers, kinds: Numbers) -> Floats:
    """An orthonormal basis, shape (width, n), of the steps from the rows of kind 0 to those of each other kind.

    A step is taken within each class. With one class, it could as well be the way to that class, and is left out.
    """
    steps = []
    for kind in np.unique(kinds)[1:]:
        shared = np.intersect1d(labels[kinds == 0], labels[kinds == kind])
        means = [[points[(kinds == each) & (labels == label)].mean(0) for label in shared] for each in (0, kind)]
        if len(shared) > 1:
            steps.append(np.mean(means[0], 0) - np.mean(means[1], 0))
    return np.linalg.qr(np.array(steps).reshape(-1, points.shape[1]).T)[0]


def _fit(
    question: Question, vectors: Floats, labels: Numbers, weights: Floats, c: float, names: Floats | None
) -> Linear:
    classes = question.answer_count
    if not len(labels):
        return np.zeros((classes, vectors.shape[1])), np.zeros(classes)
    origin, scale = middle_and_size(vectors.astype(np.float64))
    points, counts = (vectors - origin) / scale, np.bincount(labels, minlength=classes)
    present = np.flatnonzero(counts)
    matrix, bias = np.zeros((classes, len(origin))), np.where(counts > 0, 0.0, -20.0)
    if len(present) < 2:
        return matrix, bias
    if names is not None and len(present) == len(names) == classes:  # A "no" has no name.
        anchors, worth = _anchors(names, points, labels), worth_of_names(names, points, labels)
        points, labels = np.vstack([points, anchors]), np.r_[labels, present]
        weights = np.r_[weights, np.full(classes, worth)]
    # These products are too small for threads, which would only spin against torch's.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1, "blas"):
        warnings.filterwarnings("ignore", "The number of unique classes")
        if isinstance(question, Ordered):
            found = fit_ordinal(question, points, labels, weights, c)
        elif question.paths:
            found = fit_tree(points, np.searchsorted(present, labels), weights, question.under[1:, present], c)
        else:
            found = _fit_flat(points, labels, weights, c)
    matrix[present] = found[0] / scale
    bias[present] = found[1] - matrix[present] @ origin
    return matrix, bias


def _fit_flat(points: Floats, labels: Numbers, weights: Floats, c: float) -> Linear:
    fitted = LogisticRegression(C=c, max_iter=200).fit(points, labels, weights)
    sides = np.array([-0.5, 0.5]) if len(fitted.classes_) == 2 else np.ones(len(fitted.classes_))  # Two get one row.
    return sides[:, None] * fitted.coef_, sides * fitted.intercept_


def _anchors(names: Floats, points: Floats, labels: Numbers) -> Floats:
    """The names moved among the classes' means."""
    means = np.stack([points[labels == number].mean(0) for number in range(len(names))])
    (origin, scale), (middle, size) = middle_and_size(names), middle_and_size(means)
    return middle + (names - origin) * size / scale
