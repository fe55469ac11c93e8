"""Passages that say the same thing, and a title for them.

Two passages are alike by their vectors R and by their words: training draws a class's vectors together, and words
alone miss a paraphrase. Average linkage then joins groups while they are alike enough, so a passage that resembles no
other stays in none.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import squareform
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.preprocessing import normalize

from clausewise.analysis.summary_numbers import Clustering, Showing
from clausewise.core.arrays import Floats, ranking
from clausewise.text import split_words

_CONJUNCTIONS = frozenset({"and", "but", "so", "or", "yet", "because", "though", "although", "however"})
_CONTRACTION = re.compile(r"['’´].*")


@dataclass(frozen=True)
class Cluster:
    """The places of some passages, the most typical first; a stretch of one of them; and the words that mark them."""

    places: list[int]
    title: str
    words: list[str]


def find_clusters(passages: Sequence[str], vectors: Floats, origin: Floats, fewest: int, most: int) -> list[Cluster]:
    """Of at least `fewest` passages each, the largest first. Few passages are compared as seen from `origin`."""
    if len(passages) < max(2, fewest):
        return []
    words = [[text[start:end].casefold() for start, end in split_words(text)] or [""] for text in passages]
    counter = TfidfVectorizer(analyzer=lambda own: [word[: Clustering.stem_length] for word in own], binary=True)
    weights = counter.fit_transform(words)
    stop_words = {word[: Clustering.stem_length] for word in set().union(*words) if _is_stop_word(word)}
    stems = counter.get_feature_names_out().tolist()
    factors = [Clustering.weight_of_stop_words if stem in stop_words else 1.0 for stem in stems]
    weights = normalize(weights.multiply(factors).tocsr())
    middle = (vectors.sum(0) + Clustering.rows_of_the_origin * origin) / (len(vectors) + Clustering.rows_of_the_origin)
    directions = normalize(vectors - middle)
    share = Clustering.weight_of_words
    likeness = (1 - share) * directions @ directions.T + share * (weights @ weights.T).toarray()

    found, everywhere = [], Counter(word for own in words for word in set(own))
    for places in sorted(_groups(likeness, fewest), key=len, reverse=True)[:most]:
        typical = likeness[np.ix_(places, places)].mean(1)
        order = [places[place] for place in ranking(typical)]
        usual = dict(zip(stems, np.asarray(weights[places].mean(0)).ravel().tolist(), strict=True))
        title = _title([passages[place] for place in order[: Showing.candidate_titles]], np.sort(typical)[::-1], usual)
        found.append(Cluster(order, title, _keywords([words[place] for place in places], everywhere, len(words))))
    return found


def _is_stop_word(word: str) -> bool:
    return _CONTRACTION.sub("", word) in ENGLISH_STOP_WORDS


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


def _title(passages: list[str], typical: Floats, usual: dict[str, float]) -> str:
    """A typical passage, and rather a short one. `usual` is the mean weight of each word in the cluster."""
    titles = [_stretch(passage, usual) for passage in passages]
    brevity = np.minimum(1, Showing.short_title / np.array([*map(len, passages)])) ** 0.25
    return titles[int((typical[: len(titles)] * brevity).argmax())]


def _stretch(passage: str, usual: dict[str, float]) -> str:
    """The passage without an opening conjunction; of a long one, the words in a row that weigh most."""
    if not (spans := split_words(passage)):
        return passage
    words = [passage[start:end].casefold() for start, end in spans]
    first = int(len(words) > 2 and words[0] in _CONJUNCTIONS)
    starts, ends = np.array(spans[first:]).T
    if ends[-1] - starts[0] <= Showing.longest_title:
        return passage[starts[0] : ends[-1]]
    sums = np.cumsum([0.0, *(usual.get(word[: Clustering.stem_length], 0.0) for word in words[first:])])
    reach = np.maximum(np.searchsorted(ends, starts + Showing.longest_title, "right"), np.arange(len(starts)) + 1)
    best = int((sums[reach] - sums[:-1]).argmax())
    return passage[starts[best] : min(ends[reach[best] - 1], starts[best] + Showing.longest_title)]


def _keywords(own: list[list[str]], everywhere: Counter[str], total: int) -> list[str]:
    """The words that many of these passages have, by how much more often than the others do."""
    counts = Counter(word for words in own for word in dict.fromkeys(words))
    lead = {
        word: count / len(own) - (everywhere[word] - count) / max(1, total - len(own))
        for word, count in counts.items()
        if count > 1 and len(word) > 1 and not _is_stop_word(word)
    }
    common = (word for word in lead if lead[word] >= Showing.least_share_of_a_word)
    return sorted(common, key=lambda word: -lead[word])[: Showing.most_words]
