"""Which passages a model's classes miss.

A model often gives a new kind of request a near class and does not abstain. One text cannot show that, but a group of
like texts can: the model is less sure of them than of the other texts that it gives the same classes, and they all lie
on the same side of their classes' centres.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import iqr

from clausewise.core.arrays import Flags, Floats, Numbers, ranking, unit
from clausewise.core.progress import Reporter
from clausewise.discovery.clustering import cluster, sums
from clausewise.discovery.head import Points
from clausewise.discovery.numbers import Novelty
from clausewise.model.abstention import Familiarity
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors


def known_groups(
    model: Predictor, texts: Sequence[str], points: Points, rng: np.random.Generator, reporter: Reporter
) -> Numbers:
    """For each passage, whose whole text is in `texts`: its group if the model's classes cover it, or else -1."""
    count = int(np.clip(len(texts) // Novelty.passages_of_a_group, min(len(texts) // 4, 8), Novelty.most_groups))
    groups = cluster(points.vectors, points.words, range(count, count + 1), rng).numbers
    model = model.at_full_depth()
    vectors = Vectors(model.encoder, reporter).of(texts, "Asking the model")
    said, sizes = model.predict(vectors), np.bincount(groups)
    missed = (np.bincount(groups, said.abstain) >= Novelty.abstaining * sizes)[groups]
    if len(texts) >= Novelty.fewest_passages and (abstention := model.calibration.abstention):
        missed |= _standing_out(abstention.familiarity, vectors, said.confidence, _neighbourhoods(points.vectors, rng))
    known = np.full(len(groups), -1)
    known[~missed] = np.unique(groups[~missed], return_inverse=True)[1]
    return known


def _neighbourhoods(points: Floats, rng: np.random.Generator) -> Floats:
    """A row for each of some random points, with 1 for the points nearest to it."""
    cosines = rng.permutation(points)[:: Novelty.passages_a_start] @ points.T
    members = np.zeros_like(cosines)
    np.put_along_axis(members, np.argpartition(-cosines, Novelty.neighbours)[:, : Novelty.neighbours], 1, 1)
    return members


def _standing_out(familiarity: Familiarity, vectors: Floats, confidence: Floats, starts: Floats) -> Flags:
    """The passages of the would-be classes that are most unlike the others."""
    origin, classes = familiarity.centres.mean(0), familiarity.nearest(vectors)
    points, centres = vectors @ familiarity.whitening.T - origin, familiarity.centres[classes] - origin
    members = _would_be_classes(unit(points), unit(centres), starts)
    # Where the known classes take nearly all back, the start still shows what is usual.
    covered = members.sum(1) < Novelty.fewest_members
    members[covered] = starts[covered]
    scores = _standard(_less_sure(members, confidence, classes))
    scores += _standard(_one_sided(members, unit(points - centres)))
    scores[covered] = 0
    missed = np.zeros(len(points), bool)
    for place in ranking(scores)[: np.count_nonzero(scores > Novelty.least_score)]:
        own = members[place] > 0
        if missed[own].mean() <= Novelty.most_overlap:
            missed |= own
    return missed


def _would_be_classes(points: Floats, centres: Floats, members: Floats) -> Floats:
    """Each set of points, replaced by those that are clearly nearer to its mean than to their own class's centre."""
    least = (points * centres).sum(1) + Novelty.least_lead
    for _ in range(Novelty.steps):
        totals, is_alive = members @ points, members.any(1, keepdims=True)
        products = totals @ points.T
        # A member is compared with the mean of the other members.
        squares = np.square(totals).sum(1, keepdims=True) - members * (2 * products - 1)
        members = (is_alive & ((products - members) / np.sqrt(np.maximum(squares, 1e-6)) > least)).astype(np.float32)
        members[members.sum(1) < Novelty.fewest_members] = 0
    return members


def _less_sure(members: Floats, confidence: Floats, classes: Numbers) -> Floats:
    """How far each set's confidence is below that of the other passages of the same classes, in standard errors."""
    lead = confidence - confidence.mean()
    counts, leads = sums(members.T, classes).T, sums((members * lead).T, classes).T
    others = (np.bincount(classes, lead) - leads) / (np.bincount(classes) - counts + Novelty.usual_passages)
    return (counts * others - leads).sum(1) / np.sqrt(counts.sum(1))


def _one_sided(members: Floats, directions: Floats) -> Floats:
    """How far each set's directions agree beyond chance."""
    sizes = members.sum(1)
    return np.sqrt(np.maximum(np.square(members @ directions).sum(1) - sizes, 0) / (sizes - 1))


def _standard(values: Floats) -> Floats:
    """Standard scores, by the median and the quartiles."""
    return (values - np.median(values)) / max(iqr(values, scale="normal"), 1e-6)
