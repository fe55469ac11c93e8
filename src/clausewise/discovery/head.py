"""Giving any passage one of the topics that clustering found."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers, ranking, unit
from clausewise.discovery.clustering import Groups, cluster, counts_to_try, sums
from clausewise.discovery.neighbours import Sparse
from clausewise.discovery.numbers import Grouping
from clausewise.discovery.records import KNOWN, SAYS_NOTHING, STANDS_ALONE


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


class Points(NamedTuple):
    """The passages to fit on: unit vectors from their middle, and the TF-IDF of their telling and their vague words."""

    vectors: Floats
    words: Sparse
    vague_words: Sparse
    stop_shares: Floats
    """The share of each passage's words that are stop words."""
    by_clause: bool


def fit_topic_head(points: Points, missed: Flags, count: int | None, rng: np.random.Generator) -> TopicHead:
    """Groups of the `missed` passages are topics, numbered from the largest. The others' groups draw theirs away."""
    found, others = _grouped(points, missed, count, rng), _grouped(points, ~missed, None, rng)
    groups = np.empty(len(missed), np.int64)
    groups[missed], groups[~missed] = found.numbers, len(found.closeness) + others.numbers
    centres = unit(sums(points.vectors, groups))
    cosines, each_group = (points.vectors * centres[groups]).sum(1), np.arange(len(centres))
    usual = np.array([np.median(cosines[groups == group]) for group in each_group])
    head = TopicHead(centres, Grouping.alone * usual**2, each_group)

    nearest = head.assign(points.vectors)[0]
    sizes = np.bincount(nearest[nearest >= 0], minlength=len(centres))
    faults = np.where(sizes > 0, 0, STANDS_ALONE)
    if not count:
        faults = _faults(points, groups, sizes, np.r_[found.closeness, others.closeness])
    faults[len(found.closeness) :] = KNOWN
    return replace(head, outcomes=np.where(faults, faults, np.argsort(ranking(sizes * (faults == 0)))))


def _grouped(points: Points, chosen: Flags, count: int | None, rng: np.random.Generator) -> Groups:
    places = np.flatnonzero(chosen)
    counts = range(count, count + 1) if count else counts_to_try(len(places), by_clause=points.by_clause)
    return cluster(points.vectors[places], points.words[places], counts, rng)


def _faults(points: Points, groups: Numbers, sizes: Numbers, closeness: Floats) -> Numbers:
    """Why each group is no topic, or 0."""
    members = np.bincount(groups)
    telling, vague = (
        sums((words > 0).astype(np.float32), groups).max(1).toarray().ravel() / members
        for words in (points.words, points.vague_words)
    )
    cohesion = (np.square(sums(points.vectors, groups)).sum(1) - members) / np.maximum(1, members * (members - 1))
    loose = cohesion < max(Grouping.least_cohesion, Grouping.least_of_usual_cohesion * float(np.median(cohesion)))
    scattered = closeness + telling < Grouping.least_closeness
    nameless = (telling < Grouping.least_of_usual_word * np.median(telling)) & (cohesion <= np.median(cohesion))
    # An encoder puts texts together just because it does not know their language.
    stop_share = np.bincount(groups, points.stop_shares) / members
    foreign = (stop_share < Grouping.foreign_stop_share * points.stop_shares.mean()) & (telling < Grouping.foreign_word)
    small = sizes < max(Grouping.fewest_in_a_topic, Grouping.least_share * len(groups))
    empty = (vague > Grouping.vague_word) & (telling < Grouping.telling_word)
    return np.select([loose | scattered | nameless | foreign | small, empty], [STANDS_ALONE, SAYS_NOTHING], 0)
