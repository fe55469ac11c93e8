"""Giving any passage one of the topics that clustering found."""

from dataclasses import dataclass, replace

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers, ranking, unit
from clausewise.discovery.clustering import cluster, sums
from clausewise.discovery.neighbours import Sparse
from clausewise.discovery.numbers import Grouping
from clausewise.discovery.records import KNOWN, STANDS_ALONE


@dataclass(frozen=True)
class TopicHead:
    """One centre a group. A passage goes to the nearest, unless it is far even from that."""

    centres: Floats
    least: Floats
    """The least cosine to each centre."""
    outcomes: Numbers
    """What each group stands for: a topic's number, or why it is no topic."""

    def assign(self, points: Floats) -> tuple[Numbers, Floats]:
        """Each point's outcome, and its cosine to the centre."""
        cosines = points @ self.centres.T
        nearest, cosine = cosines.argmax(1), cosines.max(1)
        return np.where(cosine < self.least[nearest], STANDS_ALONE, self.outcomes[nearest]), cosine


def fit_topic_head(
    points: Floats, words: Sparse, missed: Flags, count: int | None, rng: np.random.Generator
) -> TopicHead:
    """Groups of the `missed` passages are topics, numbered from the largest. The others' groups draw theirs away."""
    groups = np.zeros(len(points), np.int64)
    groups[missed] = cluster(points[missed], words[np.flatnonzero(missed)], count, rng)
    candidates = groups[missed].max(initial=-1) + 1
    groups[~missed] = candidates + cluster(points[~missed], words[np.flatnonzero(~missed)], None, rng)
    centres = unit(sums(points, groups))
    cosines, each_group = (points * centres[groups]).sum(1), np.arange(len(centres))
    usual = np.array([np.median(cosines[groups == group]) for group in each_group])
    head = TopicHead(centres, Grouping.alone * usual**2, each_group)

    nearest = head.assign(points)[0]
    sizes = np.bincount(nearest[nearest >= 0], minlength=len(head.centres))
    known = head.outcomes >= candidates
    is_topic = ~known & (sizes > 0 if count else _hold_together(points, groups, sizes))
    numbers = np.argsort(ranking(sizes * is_topic))
    return replace(head, outcomes=np.select([is_topic, known], [numbers, KNOWN], STANDS_ALONE))


def _hold_together(points: Floats, groups: Numbers, sizes: Numbers) -> Flags:
    """Whether each group is large enough, and its passages are alike by their mean cosine."""
    members = np.bincount(groups)
    cohesion = (np.square(sums(points, groups)).sum(1) - members) / np.maximum(1, members * (members - 1))
    least = max(Grouping.least_cohesion, Grouping.least_of_usual_cohesion * float(np.median(cohesion)))
    return (cohesion >= least) & (sizes >= max(Grouping.fewest_in_a_topic, Grouping.least_share * len(points)))
