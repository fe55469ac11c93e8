"""Passages that say the same thing, and a title for them.

Two passages are alike by their vectors R and by their words: training draws a class's vectors together, and words
alone miss a paraphrase. A group forms round the passage that has the most near neighbours, and takes only what is like
its centre, so that one title describes all of it. Groups are named as discovered topics are, and one that no word
holds together is dropped.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from clausewise.analysis.summary_numbers import Clustering, Showing
from clausewise.core.arrays import Floats, Numbers, ranking, unit
from clausewise.discovery.naming import BETWEEN_PHRASES, Name, Namer
from clausewise.discovery.neighbours import Sparse
from clausewise.discovery.words import StopWords, words_of
from clausewise.model.encoder import Encoder
from clausewise.text.content import content

_OPENING_CONJUNCTION = re.compile(r"\A(?:and|but|so|or|yet|because|(?:al)?though|however),? (?=\S+ )", re.IGNORECASE)
_STEM_BUCKETS = 2**18


@dataclass(frozen=True)
class Cluster:
    """The places of some passages, the most typical first; their title; and the words that mark them."""

    places: list[int]
    title: str
    words: list[str]


class _Points(NamedTuple):
    """Of some passages: the direction of each one's R, and the TF-IDF of its stems. Both have a length of 1."""

    directions: Floats
    weights: Sparse

    def means(self, shares: Floats) -> "_Points":
        """One for each row of `shares`, which says how much each passage counts."""
        return _Points(unit(shares @ self.directions), Sparse(normalize(Sparse(shares) @ self.weights)))


class _Space:
    """Where some passages are compared. Few passages are seen from `origin`, and many from their middle."""

    def __init__(self, passages: Sequence[str], vectors: Floats, origin: Floats, stop_words: StopWords) -> None:
        self._stop_words, self._size = stop_words, len(passages)
        stems = [*map(self._stems, passages)]
        self._counts = Counter(stem for own in stems for stem in own)
        rows = Clustering.rows_of_the_origin
        self._middle = (vectors.sum(0) + rows * origin) / (len(vectors) + rows)
        self.points = _Points(directions := unit(vectors - self._middle), self._weighted(stems))
        # Vectors that vary in few directions are often near by chance, and then the words must count for more.
        spread = (directions @ directions.T)[np.triu_indices(len(passages), 1)].std()
        self._of_words = float(np.interp(spread, Clustering.spreads, Clustering.weights_of_words))

    def weights(self, passages: Sequence[str]) -> Sparse:
        return self._weighted([*map(self._stems, passages)])

    def place(self, passages: Sequence[str], vectors: Floats) -> _Points:
        return _Points(unit(vectors - self._middle), self.weights(passages))

    def likeness(self, points: _Points, others: _Points) -> Floats:
        by_words: Floats = (points.weights @ others.weights.T).toarray()
        return (1 - self._of_words) * points.directions @ others.directions.T + self._of_words * by_words

    def _weighted(self, stems: list[dict[str, float]]) -> Sparse:
        def rarity(stem: str) -> float:
            return 1 + math.log((1 + self._size) / (1 + self._counts[stem]))

        hasher = FeatureHasher(_STEM_BUCKETS, input_type="pair", alternate_sign=False)
        return Sparse(normalize(hasher.transform([(s, w * rarity(s)) for s, w in own.items()] for own in stems)))

    def _stems(self, passage: str) -> dict[str, float]:
        """Each with how much it counts."""
        words = sorted((word.key for word in words_of(passage)), key=self._stop_words.__contains__, reverse=True)
        return {
            word[: Clustering.stem_length]: Clustering.weight_of_stop_words if word in self._stop_words else 1.0
            for word in words or [passage]
        }


class Clusters(list[Cluster]):
    """The largest first. `owners` gives the cluster of each centre, or -1 if that was dropped."""

    def __init__(self, clusters: list[Cluster], space: _Space, centres: _Points, owners: Numbers) -> None:
        super().__init__(clusters)
        self._space, self._centres, self._owners = space, centres, owners

    def by_words(self, passages: list[str]) -> Floats:
        """How like the nearest cluster each is in its words alone."""
        return self._nearest_in_words(self._space.weights(passages))[1]

    def match(self, passages: Sequence[str], vectors: Floats | None) -> Numbers:
        """The cluster of each further passage, or -1, by the rule that gave the first ones theirs."""
        if not passages:
            return np.zeros(0, dtype=np.int64)
        if vectors is None:
            clusters, likeness = self._nearest_in_words(self._space.weights(passages))
            return np.where(likeness >= self._least_in_words[clusters], clusters, -1)
        return _nearest(self._space.likeness(self._space.place(passages, vectors), self._centres), self._owners)

    def _nearest_in_words(self, weights: Sparse) -> tuple[Numbers, Floats]:
        likeness = (weights @ self._centres.weights[self._owners >= 0].T).toarray()
        return self._owners[self._owners >= 0][likeness.argmax(1)], likeness.max(1)

    @cached_property
    def _least_in_words(self) -> Floats:
        """For each cluster, the likeness in words alone that would have given it as many of the first passages."""
        nearest, likeness = self._nearest_in_words(self._space.points.weights)
        ranked = (np.sort(likeness[(nearest == number) & (likeness > 0)])[::-1] for number in range(len(self)))
        return np.array([own[: len(each.places)].min(initial=np.inf) for own, each in zip(ranked, self, strict=True)])


def find_clusters(
    passages: Sequence[str],
    vectors: Floats,
    origin: Floats,
    fewest: int,
    encoder: Encoder,
    stop_words: StopWords,
    strengths: Floats | float = 1.0,
) -> Clusters | None:
    """Of at least `fewest` passages each, if there are any. Those of high `strengths` lead and title the clusters."""
    if len(passages) < max(2, fewest):
        return None
    space, strengths = _Space(passages, vectors, origin, stop_words), np.broadcast_to(strengths, len(passages))
    if not (shares := [*_neighbourhoods(space, strengths, fewest)]):
        return None
    centres = space.points.means(np.array(shares))
    likeness = space.likeness(space.points, centres)
    owners = _merged(space.likeness(centres, centres))
    members = _nearest(likeness, owners)
    groups = {
        owner: own[ranking(likeness[own, owner] * strengths[own])].tolist()
        for owner in np.unique(owners).tolist()
        if len(own := np.flatnonzero(members == owner)) >= fewest
    }
    largest = sorted(groups, key=lambda owner: -len(groups[owner]))[: Clustering.most_named]
    names = Namer(passages, vectors, encoder, stop_words).names([groups[owner] for owner in largest])
    titled: dict[str, tuple[Cluster, list[int]]] = {}
    for owner, name in zip(largest, names, strict=True):
        if _holds_together(len(places := groups[owner]), name):
            title = _title(name, [passages[place] for place in places])
            same, earlier = titled.get(title.casefold(), (Cluster([], title, []), []))
            both = [*dict.fromkeys(same.words + name.words)][: Showing.most_words]
            titled[title.casefold()] = Cluster(same.places + places, same.title, both), [*earlier, owner]
    kept = sorted(titled.values(), key=lambda pair: -len(pair[0].places))[: Showing.most_reasons]
    numbers = np.full(len(owners), -1)
    for number, (_, merged) in enumerate(kept):
        numbers[np.isin(owners, merged)] = number
    return Clusters([cluster for cluster, _ in kept], space, centres, numbers) if kept else None


def _neighbourhoods(space: _Space, strengths: Floats, fewest: int) -> Iterator[Floats]:
    """Each time that of the passage with the most free neighbours, as the share that each passage has in its centre."""
    likeness = space.likeness(space.points, space.points)
    near = np.where(likeness >= Clustering.near, likeness, 0) * strengths
    free, may_lead = np.ones(len(near)), np.ones(len(near), dtype=bool)
    for _ in range(Clustering.most_centres):
        gains = near @ free * strengths * (may_lead & (np.sign(near) @ free >= fewest))
        if not gains[leader := gains.round(6).argmax()]:
            return
        shares = near[leader] * free / (near[leader] @ free)
        shares[leader] += Clustering.weight_of_the_leader
        to_centre = space.likeness(space.points, space.points.means(shares[None]))[:, 0]
        free[to_centre >= Clustering.belonging] = 0
        may_lead &= to_centre < Clustering.near
        yield shares


def _merged(likeness: Floats) -> Numbers:
    """For each centre, the first that says the same."""
    owners = (likeness + np.eye(len(likeness)) >= Clustering.same).argmax(1)
    for centre, owner in enumerate(owners):
        owners[centre] = owners[owner]
    return owners


def _nearest(likeness: Floats, owners: Numbers) -> Numbers:
    return np.where(likeness.max(1) >= Clustering.belonging, owners[likeness.argmax(1)], -1)


def _holds_together(size: int, name: Name) -> bool:
    """Enough of its passages have a word of its name. If no word marks it off from the others, most of them must."""
    return round(name.share * size) >= max(2, size * (Showing.least_share_of_a_word if name.words else 0.5))


def _title(name: Name, passages: list[str]) -> str:
    """A reason says more than its subject, so its title is the most typical short passage that has its chief word."""
    typical = passages[: max(Showing.quotes, len(passages) // 2)]
    whole = (_OPENING_CONJUNCTION.sub("", content(passage)).strip(" .,;:!?。，！？-()") for passage in typical)
    short = [each for each in whole if len(each) <= Showing.longest_title]
    having = (each for word in name.words[:2] or name.phrases() for each in short if word.casefold() in each.casefold())
    return next(having, BETWEEN_PHRASES.join(name.phrases()))
