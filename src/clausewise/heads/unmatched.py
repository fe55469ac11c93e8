"""Keeping small a class whose name matches few texts.

Self-training gives every name some texts, and then fits the class to them, so a name that matches nothing fills with
what the others hold loosely. Two signs together tell such a class from a real one. The texts differ less along its
name than along the other names. And they form no cluster of their own, as those of a real class with a vague name do.
"""

import math

import numpy as np

from clausewise.core.arrays import Floats, Numbers, unit
from clausewise.heads.numbers import Unmatched
from clausewise.model.predictor import Head


def kept_small(head: Head, vectors: Floats, names: Floats, named: Numbers) -> Head:
    """The head in which each unmatched class gets only the texts that stand out for its name.

    Only a class that is known by its name alone, one of `named`, can be unmatched.
    """
    origin, directions = vectors.mean(0), unit(names - names.mean(0))
    sample = vectors[:: math.ceil(len(vectors) / Unmatched.most_texts)]
    predicted = head.scores(sample).argmax(1)
    shares = np.bincount(predicted, minlength=len(names)) / len(sample)
    # Unlike the variance, the fourth moment also credits a name that a few texts match strongly.
    strengths = np.mean(((vectors - origin) @ directions.T) ** 4, axis=0) ** 0.25
    weakness = 1 - strengths / max(strengths @ shares, 1e-9) - Unmatched.noise / math.sqrt(len(vectors))
    needed = Unmatched.purity_for_weakness * weakness * np.minimum(shares / Unmatched.large, 1)
    purities = _purities(predicted, _neighbours(sample - origin), shares)
    is_unmatched = (shares > Unmatched.small) & (purities < np.minimum(needed, Unmatched.purity_of_a_cluster))
    unmatched = named[is_unmatched[named]]
    return _by_name_alone(head, unmatched, vectors, directions[unmatched]) if len(unmatched) else head


def _neighbours(points: Floats) -> Numbers:
    """The rows nearest to each row. They are few enough for a small class to hold them all."""
    count = int(np.clip(Unmatched.small * len(points) / 2, 1, Unmatched.neighbours))
    likeness = unit(points) @ unit(points).T
    np.fill_diagonal(likeness, -np.inf)
    return np.argpartition(-likeness, count - 1, axis=1)[:, :count]


def _purities(predicted: Numbers, neighbours: Numbers, shares: Floats) -> Floats:
    """How often the neighbours of each class's texts have that class: 0 as by chance, and 1 always."""
    alike = (predicted[neighbours] == predicted[:, None]).mean(1)
    means = np.bincount(predicted, alike, len(shares)) / np.maximum(shares * len(predicted), 1)
    return np.maximum(means - shares, 0) / np.maximum(1 - shares, 1e-9)


def _by_name_alone(head: Head, classes: Numbers, vectors: Floats, directions: Floats) -> Head:
    """The head with rows for these classes that rise along their names, and win as many texts as stand out there."""
    weight, bias, others = head.weight.copy(), head.bias.copy(), np.setdiff1d(np.arange(len(head.bias)), classes)
    rivals = head.scores(vectors)[:, others].max(1)
    for number, direction in zip(classes, directions, strict=True):
        matches = vectors @ direction
        spread = max(float(matches.std()), 1e-9)
        weight[number] = weight[others].mean(0) + Unmatched.logits_a_deviation * direction / spread
        ordinary = np.mean(matches < matches.mean() + Unmatched.deviations_to_stand_out * spread)
        bias[number] = -np.quantile(vectors @ weight[number] - rivals, ordinary)
    return Head.of(weight, bias)
