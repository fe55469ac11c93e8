"""What a model keeps of its training rows to tell unfamiliar texts."""

import numpy as np

from clausewise.calibration.numbers import Calibrating
from clausewise.model.abstention import Familiarity
from clausewise.model.tokens import ChunkTokenizer
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.examples import Examples
from clausewise.task.splits import even_sample

_SAMPLING = 2


def familiarity_rows(classes: int) -> int:
    """How many rows the sample takes."""
    return max(500, 10 * classes)


def usual_rows(task: Task, train: Examples, seed: int, count: int | None = None) -> Examples:
    """The sample, with the classes as even as they can be."""
    count = count or familiarity_rows(len(task.classes))
    return train.take(even_sample(task.strata(train.labels), count, np.random.default_rng([seed, _SAMPLING])))


def most_unknown_words(tokenizer: ChunkTokenizer, train: Examples) -> float:
    """The share of unknown words beyond which a text is unfamiliar.

    A word of one row only is unknown too, so the training rows have about as many as new texts of their kind.
    """
    shares = tokenizer.unknown_shares(tokenizer.tokenize(train.texts))
    return max(Calibrating.least_unknown, float(np.quantile(shares, Calibrating.usual_rows)))


def familiarity_of(task: Task, vectors: Vectors, train: Examples, seed: int) -> Familiarity:
    """Where the sample lies in R."""
    rows = usual_rows(task, train, seed)
    return Familiarity.of(vectors.of(rows.texts, "Calibrating"), task.strata(rows.labels))
