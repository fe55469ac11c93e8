"""Passages that say the same thing, and a title for them.

Two passages are alike by their vectors R and by their words: training draws a class's vectors together, and words
alone miss a paraphrase. Average linkage then joins groups while they are alike enough, so a passage that resembles no
other stays in none. Groups are named as discovered topics are, and one that no word holds together is dropped.
Groups that get the same title are one.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import squareform
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from clausewise.analysis.summary_numbers import Clustering, Showing
from clausewise.core.arrays import Floats, Numbers, ranking, unit
from clausewise.discovery.naming import BETWEEN_PHRASES, Namer
from clausewise.discovery.neighbours import Sparse
from clausewise.discovery.words import StopWords, content, words_of
from clausewise.model.encoder import Encoder

_OPENING_CONJUNCTION = re.compile(r"\A(?:and|but|so|or|yet|because|(?:al)?though|however),? (?=\S+ )", re.IGNORECASE)


@dataclass(frozen=True)
class Cluster:
    """The places of some passages, the most typical first; their title; and the words that mark them."""

    places: list[int]
    title: str
    words: list[str]


class _Space:
    """Where one group's passages are compared. Few passages are seen from `origin`, and many from their middle."""

    def __init__(self, passages: Sequence[str], vectors: Floats, origin: Floats, stop_words: StopWords) -> None:
        self._stop_words, self._size = stop_words, len(passages)
        self._counts = Counter(stem for passage in passages for stem in self._stems(passage))
        rows = Clustering.rows_of_the_origin
        self._middle = (vectors.sum(0) + rows * origin) / (len(vectors) + rows)

    def directions(self, vectors: Floats) -> Floats:
        return unit(vectors - self._middle)

    def weights(self, passages: Sequence[str]) -> Sparse:
        """The TF-IDF of their stems."""
        rarities = (
            [
                (stem, factor * (1 + math.log((1 + self._size) / (1 + self._counts[stem]))))
                for stem, factor in own.items()
            ]
            for own in map(self._stems, passages)
        )
        return Sparse(normalize(FeatureHasher(input_type="pair", alternate_sign=False).transform(rarities)))

    def _stems(self, passage: str) -> dict[str, float]:
        """Each with how much it counts."""
        words = sorted((word.key for word in words_of(passage)), key=self._stop_words.__contains__)
        return {
            word[: Clustering.stem_length]: Clustering.weight_of_stop_words if word in self._stop_words else 1.0
            for word in reversed(words or [""])
        }


def _likeness(directions: Floats, weights: Sparse, others: Floats, their_weights: Sparse) -> Floats:
    share = Clustering.weight_of_words
    return (1 - share) * directions @ others.T + share * (weights @ their_weights.T).toarray()


class Clusters(list[Cluster]):
    """The largest first. Further passages can be matched to them."""

    def __init__(self, clusters: list[Cluster], space: _Space, directions: Floats, weights: Sparse) -> None:
        super().__init__(clusters)
        means = np.zeros((len(self), len(directions)))
        for own, cluster in zip(means, self, strict=True):
            own[cluster.places] = 1 / len(cluster.places)
        self._space, self._centres = space, (means @ directions, Sparse(means) @ weights)
        inside = _likeness(directions, weights, *self._centres)
        self._least = np.array([_least_likeness(inside[own.places, at]) for at, own in enumerate(self)])

    def by_words(self, passages: list[str]) -> Floats:
        """How like the nearest cluster each is in its words alone."""
        return (self._space.weights(passages) @ self._centres[1].T).toarray().max(1)

    def match(self, passages: Sequence[str], vectors: Floats) -> Numbers:
        """The cluster that each is most like, if it is as like it as that cluster's own passages are; else -1."""
        if not passages:
            return np.zeros(0, dtype=np.int64)
        likeness = _likeness(self._space.directions(vectors), self._space.weights(passages), *self._centres)
        nearest = likeness.argmax(1)
        return np.where(likeness.max(1) >= self._least[nearest], nearest, -1)


def _least_likeness(inside: Floats) -> float:
    """From each member's mean likeness to its cluster, of which its likeness to itself is a part."""
    to_others = (inside * len(inside) - 1) / (len(inside) - 1)
    return min(Clustering.surely_alike, float(np.quantile(to_others, Clustering.least_typical)))


def find_clusters(
    passages: Sequence[str], vectors: Floats, origin: Floats, fewest: int, encoder: Encoder, stop_words: StopWords
) -> Clusters | None:
    """Of at least `fewest` passages each, if there are any."""
    if len(passages) < max(2, fewest):
        return None
    space = _Space(passages, vectors, origin, stop_words)
    directions, weights = space.directions(vectors), space.weights(passages)
    likeness = _likeness(directions, weights, directions, weights)

    largest = sorted(_groups(likeness, fewest), key=len, reverse=True)[: 2 * Showing.most_reasons]
    groups = [[own[place] for place in ranking(likeness[np.ix_(own, own)].mean(1))] for own in largest]
    names = Namer(passages, vectors, encoder, stop_words).names(groups)
    titled: dict[str, Cluster] = {}
    for places, name in zip(groups, names, strict=True):
        if _holds_together(len(places), name.share, is_marked=bool(name.words)):
            title = _title(name.phrases(), [passages[place] for place in places])
            same = titled.get(title.casefold(), Cluster([], title, []))
            both = [*dict.fromkeys(same.words + name.words)][: Showing.most_words]
            titled[title.casefold()] = Cluster(same.places + places, same.title, both)
    kept = sorted(titled.values(), key=lambda cluster: -len(cluster.places))[: Showing.most_reasons]
    return Clusters(kept, space, directions, weights) if kept else None


def _holds_together(size: int, share: float, *, is_marked: bool) -> bool:
    """`share` of its passages have a word of its name. If no word marks it off from the others, most of them must."""
    return round(share * size) >= max(2, size * (Showing.least_share_of_a_word if is_marked else 0.5))


def _groups(likeness: Floats, fewest: int) -> Iterator[list[int]]:
    """From the top of the tree down. A group that is near enough still parts if it is two tight ones, far apart."""
    waiting = [to_tree(linkage(squareform(np.maximum(0, 1 - likeness), checks=False), "average"))]
    while waiting:
        if (node := waiting.pop()).count < fewest:
            continue
        sides = [node.left, node.right]
        sizeable = all(side.count >= max(fewest, Clustering.sizeable * node.count) for side in sides)
        tight = node.dist > Clustering.apart and all(side.dist < Clustering.apart * node.dist for side in sides)
        farthest = Clustering.farthest if node.count > Clustering.few else Clustering.farthest_of_few
        if node.dist > farthest or (sizeable and tight):
            waiting += sides
        else:
            yield sorted(node.pre_order())


def _title(phrases: list[str], passages: list[str]) -> str:
    """A reason says more than its subject, so the name stands in the most typical short passage that has it, if any."""
    whole = (_OPENING_CONJUNCTION.sub("", content(passage)).strip(" .,;:!?。，！？") for passage in passages)
    short = (each for each in whole if len(each) <= Showing.longest_title)
    having = (each for each in short if all(phrase.casefold() in each.casefold() for phrase in phrases))
    return next(having, BETWEEN_PHRASES.join(phrases))
