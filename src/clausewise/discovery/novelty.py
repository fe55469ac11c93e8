"""Which passages a model's classes miss.

A model often gives a new kind of request a near class and does not abstain. One text cannot show that, but a group of
like texts can: the model is less sure of all of them, and they all lie on the same side of their classes' centres.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import iqr

from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.core.progress import Reporter
from clausewise.discovery.clustering import cluster, sums
from clausewise.discovery.head import Points
from clausewise.discovery.numbers import Novelty
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors


def known_groups(
    model: Predictor, texts: Sequence[str], points: Points, rng: np.random.Generator, reporter: Reporter
) -> Numbers:
    """For each passage, whose whole text is in `texts`: its group if the model's classes cover it, or else -1."""
    count = int(np.clip(len(texts) // Novelty.passages_of_a_group, min(len(texts) // 4, 8), Novelty.most_groups))
    groups = cluster(points.vectors, points.words, range(count, count + 1), rng).numbers
    model = model.at_full_depth()
    missed = _missed(model, Vectors(model.encoder, reporter).of(texts, "Asking the model"), groups)
    return np.where(missed, -1, np.cumsum(~missed) - 1)[groups]


def _missed(model: Predictor, vectors: Floats, groups: Numbers) -> Flags:
    """The groups on which it mostly abstains, and those that stand out from the others."""
    said, sizes = model.predict(vectors), np.bincount(groups)
    missed = np.bincount(groups, said.abstain) >= Novelty.abstaining * sizes
    if len(sizes) < Novelty.fewest_to_compare or not (abstention := model.calibration.abstention):
        return missed
    familiarity = abstention.familiarity
    offsets = vectors @ familiarity.whitening.T - familiarity.centres[familiarity.nearest(vectors)]
    shared = np.square(sums(offsets, groups)).sum(1) - np.bincount(groups, np.square(offsets).sum(1))
    one_sided = np.sqrt(np.maximum(shared, 0) / np.maximum(sizes - 1, 1))
    unsure = np.bincount(groups, said.confidence.mean() - said.confidence) / np.sqrt(sizes)
    return missed | (Novelty.weight_of_confidence * _standard(unsure) + _standard(one_sided) > Novelty.least_score)


def _standard(values: Floats) -> Floats:
    """Standard scores, by the median and the quartiles."""
    return (values - np.median(values)) / max(iqr(values, scale="normal"), 1e-6)
