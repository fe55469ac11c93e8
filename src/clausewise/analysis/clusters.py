"""Passages that say the same thing, and a title for them.

Two passages are alike by their vectors R and by their words: training draws a class's vectors together, and words
alone miss a paraphrase. Average linkage then joins groups while they are alike enough, so a passage that resembles no
other stays in none. Groups are named as discovered topics are, and one that no word holds together is dropped.
Groups that get the same title are one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import squareform
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from clausewise.analysis.summary_numbers import Clustering, Showing
from clausewise.core.arrays import Floats, ranking
from clausewise.discovery.naming import BETWEEN_PHRASES, Namer
from clausewise.discovery.words import StopWords, content, words_of
from clausewise.model.encoder import Encoder

_OPENING_CONJUNCTION = re.compile(r"\A(?:and|but|so|or|yet|because|(?:al)?though|however),? (?=\S+ )", re.IGNORECASE)


@dataclass(frozen=True)
class Cluster:
    """The places of some passages, the most typical first; their title; and the words that mark them."""

    places: list[int]
    title: str
    words: list[str]


def find_clusters(
    passages: Sequence[str], vectors: Floats, origin: Floats, fewest: int, encoder: Encoder, stop_words: StopWords
) -> list[Cluster]:
    """Of at least `fewest` passages each, the largest first. Few passages are compared as seen from `origin`."""
    if len(passages) < max(2, fewest):
        return []
    words = [[word.key for word in words_of(text)] or [""] for text in passages]
    counter = TfidfVectorizer(analyzer=lambda own: [word[: Clustering.stem_length] for word in own], binary=True)
    weights = counter.fit_transform(words)
    stop_stems = {word[: Clustering.stem_length] for word in set().union(*words) if word in stop_words}
    stems = counter.get_feature_names_out().tolist()
    factors = [Clustering.weight_of_stop_words if stem in stop_stems else 1.0 for stem in stems]
    weights = normalize(weights.multiply(factors).tocsr())
    middle = (vectors.sum(0) + Clustering.rows_of_the_origin * origin) / (len(vectors) + Clustering.rows_of_the_origin)
    directions = normalize(vectors - middle)
    share = Clustering.weight_of_words
    likeness = (1 - share) * directions @ directions.T + share * (weights @ weights.T).toarray()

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
    return sorted(titled.values(), key=lambda cluster: -len(cluster.places))[: Showing.most_reasons]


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
