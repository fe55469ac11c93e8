"""A head from unlabelled texts: expectation-maximisation of a linear discriminant on R, held near a first guess.

Each round gives every text to the classes that it scores best for, and takes the classes' means, shares and common
covariance from that. Left alone, this would drift to whatever clusters the texts have, so each round keeps a part of
the first guess: the class names, or a head fitted on the labelled rows. No step asks for classes of equal size.

With few classes, a large one splits most easily and takes a small one over. So the fewer there are, the more a mean
rests on the texts that the first guess is surest of, and the more the shares count.
"""

from typing import NamedTuple, Self

import numpy as np

from clausewise.core.arrays import Floats, Numbers, softmax, unit
from clausewise.heads.numbers import SelfTraining
from clausewise.heads.scaling import middle_and_size
from clausewise.model.predictor import Head
from clausewise.task import Task
from clausewise.task.examples import Examples


class Known(NamedTuple):
    """Labelled rows: their R, class numbers and weights."""

    vectors: Floats
    labels: Numbers
    weights: Floats


class _Space(NamedTuple):
    """R centred and of unit size, with a last column of ones. Linear scores are a (width + 1, classes) matrix."""

    points: Floats
    origin: Floats
    scale: float

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        origin, scale = middle_and_size(vectors.astype(np.float64))
        return cls(np.c_[(vectors - origin) / scale, np.ones(len(vectors))].astype(np.float32), origin, scale)

    def scores(self, matrix: Floats) -> Floats:
        return self.points @ matrix.astype(np.float32)

    def spread(self, matrix: Floats) -> float:
        return max(float(self.scores(matrix - matrix.mean(1, keepdims=True)).std(0).mean()), 1e-9)

    def standard(self, matrix: Floats) -> Floats:
        """The same decisions, from scores with a spread of 1."""
        return (matrix - matrix.mean(1, keepdims=True)) / self.spread(matrix)

    def matrix(self, head: Head) -> Floats:
        return np.vstack([head.weight.T * self.scale, head.bias + head.weight @ self.origin])

    def head(self, matrix: Floats) -> Head:
        weight = matrix[:-1].T / self.scale
        return Head.of(weight, matrix[-1] - weight @ self.origin)


def why_not_self_train(task: Task, count: int, rows: Examples, from_names: bool = False) -> str | None:
    """Why so many unlabelled texts cannot improve a head of these rows, if they cannot. Names always need them."""
    if task.multi_label:
        return "self-training needs one label a row"
    if from_names:
        return None
    if count < 2 * len(rows):
        return "self-training needs at least twice as many as there are labelled rows"
    if len(rows) >= SelfTraining.enough_rows_a_class * len(task.classes):
        return f"beside {SelfTraining.enough_rows_a_class} labelled rows a class, self-training changes nothing"
    return None


def from_names(vectors: Floats, names: Floats) -> Head:
    """The head that R of the class names gives, placed among the texts.

    Some names lie near every text. Centring on the texts' mean would cure that, but would make the classes equally
    large. So the scores are centred midway between the classes' means, and in part, the more the fewer classes there
    are, left as the encoder gives them.
    """
    space, trust = _Space.of(vectors), 1 / len(names)
    matrix = space.standard(np.vstack([unit(names - names.mean(0)).T, np.zeros(len(names))]))
    scores, cosines = space.scores(matrix), unit(vectors) @ unit(names).T
    cosines -= cosines.mean(1, keepdims=True)
    matrix[-1] = given = trust * cosines.mean(0) / max(cosines.std(0).mean(), 1e-9)
    for _ in range(SelfTraining.rounds_to_centre):
        members = softmax(SelfTraining.sharpness * (scores + matrix[-1]))
        matrix[-1] = given - (1 - trust) * (members.T @ scores / (members.sum(0)[:, None] + 1)).mean(0)
    return space.head(SelfTraining.spread_of_logits * matrix)


def self_train(guess: Head, vectors: Floats, known: Known | None = None, names: Head | None = None) -> Head:
    """The guess improved on R of unlabelled texts, with logits as widely spread as its own.

    Rows that are `known` keep their class, and the more there are, the less the guess moves. A head from the `names`
    then joins the guess, and counts like a few rows a class.
    """
    space = _Space.of(vectors if known is None else np.vstack([known.vectors, vectors]))
    given, classes = space.matrix(guess), len(guess.bias)
    start, rows = space.standard(given), 0.0 if known is None else len(known.labels) / classes
    if names is not None:
        start = space.standard(rows * start + SelfTraining.rows_worth_a_name * space.standard(space.matrix(names)))
    kept = SelfTraining.least_kept + (1 - SelfTraining.least_kept) * rows / (rows + SelfTraining.rows_worth_all_texts)
    first, matrix = space.scores(start), start
    for _ in range(SelfTraining.rounds):
        members = softmax(SelfTraining.sharpness * space.scores(matrix))
        sizes = members.sum(0)
        lead = first - (members * first).sum(0) / (sizes + 1e-6)
        members *= np.exp(np.clip(2 / classes * lead, -5, 2))
        if known is not None:
            members[: len(known.labels)] = 0
            members[np.arange(len(known.labels)), known.labels] = SelfTraining.weight_of_a_label * known.weights
        found = _discriminant(
            space.points[:, :-1],
            members,
            SelfTraining.shrinkage if known is None else SelfTraining.shrinkage_with_labels,
        )
        found[-1] += (1 + 3 / classes) * np.log(sizes + 1)
        matrix = (1 - kept) * space.standard(found) + kept * start
    return space.head(space.standard(matrix) * space.spread(given))


def _discriminant(points: Floats, members: Floats, shrinkage: float) -> Floats:
    """Fisher's, for equal shares. `members` is each point's weight in each class."""
    members, width = members.astype(np.float32), points.shape[1]
    sizes = members.sum(0, dtype=np.float64)
    means = members.T @ points / (sizes[:, None] + SelfTraining.rows_of_doubt)
    weighted = points * np.sqrt(members.sum(1, keepdims=True))
    covariance = (weighted.T @ weighted - (means.T * sizes) @ means) / sizes.sum()
    covariance = (1 - shrinkage) * covariance + shrinkage * max(np.trace(covariance), 1e-6) / width * np.eye(width)
    middle = means.mean(0)
    weight = np.linalg.solve(covariance, (means - middle).T)
    return np.vstack([weight, -((means + middle) / 2 * weight.T).sum(1)])
