"""`suggest`: the texts most worth labelling next.

The texts are clustered in R, one cluster for each that is wanted, and each cluster gives its most central text
(Zhdanov, 2019). A text weighs by how close the model's decision is, so clusters gather where the model is unsure. With
few classes, the closest calls are mostly texts that fit none, so the weight rises less steeply there.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from clausewise.analysis.suggestions import Suggestion, Suggestions
from clausewise.core.arrays import Floats, Numbers, ranking, unit
from clausewise.core.errors import InputError
from clausewise.core.messages import counted
from clausewise.core.progress import Reporter
from clausewise.core.seed import choose_seed
from clausewise.core.settings import check_whole
from clausewise.core.values import is_blank, label_key, text_key
from clausewise.data.table import NO_SEPARATOR
from clausewise.explain.run import explain
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors

MOST_SUGGESTED, MOST_READ = 5000, 20_000
_LEAST_DOUBT = 0.15
"""However sure the model is, so that every kind of text has some chance."""


def suggest(model: Predictor, texts: Sequence[str], count: int, seed: Any, reporter: Reporter) -> Suggestions:
    """So many rows, the most useful first. No two are copies, and the model has trained on none."""
    check_whole("The number of rows to suggest", count, 1)
    if count > MOST_SUGGESTED:
        raise InputError(f"At most {MOST_SUGGESTED:,} rows are suggested at once. Label those, train, and ask again.")
    rng = np.random.default_rng(choose_seed(seed))
    rows = _candidates(model, texts, rng, reporter)
    if len(rows) < count:
        reporter.note(f"Only {counted(len(rows), 'different text')} can be suggested.")
    vectors, offsets = model.encode([texts[row] for row in rows], Vectors(model.encoder.at_full_depth(), reporter))
    with reporter.stage("Choosing", None):
        chosen = rows[choose(model, vectors, count, rng, offsets)].tolist()
    with reporter.stage("Explaining", len(chosen)) as advance:
        explained = explain(model, [texts[row] for row in chosen], advance=advance)
    pairs = zip(chosen, explained, strict=True)
    return Suggestions(
        [Suggestion(at + 1, own.text, own.prediction, own.confidence, own.evidence) for at, own in pairs]
    )


def without_labelled(texts: list[str], labels: list[Any], missing: Any, name: str, reporter: Reporter) -> list[str]:
    """The texts, with a blank in place of each one that has a label in any row. `name` is that of the labels.

    The label `missing` counts as none, unless it is "none", which makes every value a label.
    If every text has a label, all stay, since the labels may have been predicted or be due for a check.
    """
    if len(labels) != len(texts):
        raise InputError(f"{name} must hold one value for each of the {len(texts):,} texts, but has {len(labels):,}.")
    pairs = zip(texts, labels, strict=True)
    mark = None if missing == NO_SEPARATOR else label_key(missing)
    done = {text_key(text) for text, label in pairs if not is_blank(label) and label_key(label) != mark}
    left = ["" if text_key(text) in done else text for text in texts]
    if done and all(map(is_blank, left)):
        reporter.warn(f"Every row has a label in {name} already, so any row may be chosen. It keeps its label.")
        return texts
    if done:
        reporter.note(f"{counted(len(done), 'text')} with a label in {name} cannot be chosen.")
    return left


def choose(
    model: Predictor, vectors: Floats, count: int, rng: np.random.Generator, offsets: Floats | float = 0.0
) -> Numbers:
    """Places among these R, from the cluster that weighs most on."""
    steepness, probabilities = np.log(len(model.task.classes)) / 3, model.probabilities(vectors, offsets)
    doubt = np.maximum(1 - model.task.lead(probabilities), _LEAST_DOUBT)
    weights = doubt**steepness * _scarcity(model, probabilities)
    if count >= len(vectors):
        return ranking(weights)
    points = unit(vectors - vectors.mean(0))
    # Threads would add up in varying order, and give other rows for the same seed.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1, "openmp"):
        means = KMeans(count, n_init=1, max_iter=10, random_state=int(rng.integers(2**31)))
        clusters = means.fit_predict(points, sample_weight=weights)
    central = ranking(-np.square(points - means.cluster_centers_[clusters]).sum(1))
    filled, first = np.unique(clusters[central], return_index=True)
    chosen = central[first][ranking(np.bincount(clusters, weights)[filled])]
    others = ranking(weights)  # Texts that the encoder cannot tell apart leave clusters empty.
    return np.r_[chosen, others[~np.isin(others, chosen)]][:count]


def _scarcity(model: Predictor, probabilities: Floats) -> Floats:
    """A model can be sure of a class that it has hardly seen, above all after self-training. Such texts weigh more."""
    if model.trained_rows is None:
        return np.ones(len(probabilities))
    counts = np.maximum(model.trained_rows.counts, 1)
    return np.maximum(1, counts.mean() / counts)[model.task.leading(probabilities)] ** 2


def _candidates(model: Predictor, texts: Sequence[str], rng: np.random.Generator, reporter: Reporter) -> Numbers:
    """The first row of each different text that is new to the model, or a sample of those."""
    first: dict[str, int] = {}
    for row, text in enumerate(texts):
        if not model.is_blank(text):
            first.setdefault(text_key(model.ignored.remove(text)), row)
    if not first:
        raise InputError("There is no text to suggest: every row is blank, or has a label already.")
    rows = np.fromiter(first.values(), dtype=np.int64)
    if model.trained_rows:
        rows = rows[~model.trained_rows.trained_on([*first])]
    if not len(rows):
        raise InputError("The model has trained on every one of these texts. Give it new ones.")
    if len(rows) > MOST_READ:
        reporter.note(f"The rows are chosen from a random {MOST_READ:,} of the {len(rows):,} different texts.")
        return np.sort(rng.choice(rows, MOST_READ, replace=False))
    return rows
