"""Giving any passage one of the topics that clustering found."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Floats, Numbers, ranking, unit
from clausewise.discovery.clustering import cluster, counts_to_try, mean_cosines, sums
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

    def topic_centres(self) -> Floats:
        """Those of the groups that are topics, by their numbers."""
        return self.centres[np.argsort(self.outcomes)[(self.outcomes < 0).sum() :]]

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


def fit_topic_head(points: Points, known: Numbers, count: int | None, rng: np.random.Generator) -> TopicHead:
    """Topics are numbered from the largest, and made of the passages that are in no `known` group, as -1 says."""
    missed = np.flatnonzero(known < 0)
    counts = range(count, count + 1) if count else counts_to_try(len(missed), by_clause=points.by_clause)
    found = cluster(points.vectors[missed], points.words[missed], counts, rng)
    groups = known + len(found.closeness)
    groups[missed] = found.numbers
    centres = unit(sums(points.vectors, groups))
    cosines, each_group = (points.vectors * centres[groups]).sum(1), np.arange(len(centres))
    usual = np.array([np.median(cosines[groups == group]) for group in each_group])
    head = TopicHead(centres, Grouping.alone * usual**2, each_group)

    nearest = head.assign(points.vectors)[0]
    sizes = np.bincount(nearest[nearest >= 0], minlength=len(centres))
    faults = np.where(sizes > 0, 0, STANDS_ALONE)
    if not count:
        faults = _faults(points, groups, sizes, np.r_[found.closeness, np.ones(known.max() + 1)])
    faults[len(found.closeness) :] = KNOWN
    return replace(head, outcomes=np.where(faults, faults, np.argsort(ranking(sizes * (faults == 0)))))


def _faults(points: Points, groups: Numbers, sizes: Numbers, closeness: Floats) -> Numbers:
    """Why each group is no topic, or 0."""
    members = np.bincount(groups)
    telling, vague = (
        sums((words > 0).astype(np.float32), groups).max(1).toarray().ravel() / members
        for words in (points.words, points.vague_words)
    )
    cohesion = mean_cosines(points.vectors, groups).diagonal()
    loose = cohesion < max(Grouping.least_cohesion, Grouping.least_of_usual_cohesion * float(np.median(cohesion)))
    scattered = closeness + telling < Grouping.least_closeness
    wordless = np.round(telling * members) < Grouping.fewest_with_a_word
    nameless = wordless & (cohesion < Grouping.cohesion_without_a_word)
    # An encoder puts texts together just because it does not know their language.
    stop_share = np.bincount(groups, points.stop_shares) / members
    foreign = (stop_share < Grouping.foreign_stop_share * points.stop_shares.mean()) & (telling < Grouping.foreign_word)
    small = sizes < max(Grouping.fewest_in_a_topic, Grouping.least_share * len(groups))
    empty = (vague > Grouping.vague_word) & (telling < Grouping.telling_word)
    return np.select([loose | scattered | nameless | foreign | small, empty], [STANDS_ALONE, SAYS_NOTHING], 0)
