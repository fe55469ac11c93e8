"""The reasons that recur among the mentions of each topic and sentiment, and every mention of each.

They are found in a sample of the mentions. Each other mention then joins the reason that it is like, if any.
Neutral remarks on a topic give no reason.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from clausewise.analysis.clusters import Clusters, find_clusters
from clausewise.analysis.summary_numbers import Clustering, Sampling, Showing
from clausewise.analysis.summary_parts import Reason, ReasonQuote
from clausewise.analysis.summary_rows import NONE, Mentions, SummaryRows
from clausewise.core.arrays import Floats, Numbers
from clausewise.core.progress import Advance, Reporter
from clausewise.core.values import text_key
from clausewise.discovery.words import StopWords
from clausewise.model.predictor import Predictor
from clausewise.task.opinions import NEUTRAL, SENTIMENTS
from clausewise.task.splits import even_sample

Passages = tuple[Numbers, Floats]
"""The span of each of some mentions, shape (mentions, 2), and its R."""
Further = tuple[Numbers, Numbers, Floats | None]
"""Some mentions beyond the sample, the span of each, and its R. Without R, the words alone decide its reason."""


class Evidence(Protocol):
    """Where a model's mentions stand in their texts. Each method takes places among the mentions."""

    @property
    def strengths(self) -> Floats:
        """How sure the model is of each mention."""

    def sample(self) -> Numbers:
        """The mentions to find reasons in."""

    def passages(self, places: Numbers, advance: Advance) -> Passages:
        """Those that decided."""

    def likest(self, places: Numbers, likeness: Callable[[list[str]], Floats]) -> Further:
        """The mentions that may have a reason, and their passages. `likeness` needs only words, so it is cheap."""


def affordable_sample(texts: Sequence[str], kinds: Numbers, count: int) -> Numbers:
    """Places among mentions of `count` kinds, if each must be read. A rare kind is whole before another gets more."""
    affordable, rng = Sampling.characters * len(texts) / sum(map(len, texts)), np.random.default_rng(0)
    least = max(Sampling.share_of_a_large_file * len(texts), Sampling.fewest_of_a_class * count)
    size = int(max(np.clip(affordable, Sampling.fewest_rows, Sampling.usual_rows), least))
    places = np.arange(len(kinds))[even_sample(kinds, size, rng)]
    shuffled = (rng.permutation(places[kinds[places] == own]) for own in range(count))
    return np.sort(np.concatenate([own[: Sampling.most_of_a_class] for own in shuffled]))


@dataclass(frozen=True)
class TopicReasons:
    """A topic's reasons, the largest first, and how many of its rows they were found in."""

    sampled: int
    reasons: list[Reason]


def find_reasons(
    model: Predictor, rows: SummaryRows, evidence: Evidence, reporter: Reporter
) -> tuple[SummaryRows, dict[int, TopicReasons]]:
    """The rows with each mention's span and reason; and the reasons of each topic, and of `NONE`."""
    mentions, sample = rows.mentions, evidence.sample()
    spans, reasons = np.c_[mentions.starts, mentions.ends], np.full(len(mentions), NONE)
    with reporter.stage("Reading reasons", len(sample)) as advance:
        spans[sample], vectors = evidence.passages(sample, advance)
    origin, stop_words = vectors.sum(0) / max(1, len(vectors)), StopWords(rows.texts)

    def shown(places: Numbers, own: Numbers) -> list[str]:
        pairs = zip(mentions.rows[places].tolist(), own.tolist(), strict=True)
        return [model.ignored.blank_out(rows.texts[row][start:end]) for row, (start, end) in pairs]

    found: list[_Found] = []
    with reporter.stage("Finding reasons", len(mentions)) as advance:
        for places in mentions.groups():
            advance(len(places))
            if mentions.sentiments[places[0]] == NEUTRAL and mentions.topics[places[0]] != NONE:
                continue
            is_own = np.isin(sample, places)
            own = sample[is_own]
            passages, points = shown(own, spans[own]), vectors[is_own]
            clusters = find_clusters(
                passages, points, origin, _fewest(len(own)), model.encoder, stop_words, evidence.strengths[own]
            )
            if not clusters:
                continue
            for number, cluster in enumerate(clusters, len(found)):
                reasons[own[cluster.places]] = number
            rest = np.setdiff1d(places, own)
            for start in range(0, len(rest), Sampling.rows_at_once):
                some, at, further = evidence.likest(rest[start : start + Sampling.rows_at_once], clusters.by_words)
                joined = clusters.match(shown(some, at), further)
                has = joined != NONE
                spans[some[has]], reasons[some[has]] = at[has], len(found) + joined[has]
            found += _described(clusters, own)
    rows = replace(rows, mentions=replace(mentions, starts=spans[:, 0], ends=spans[:, 1], reasons=reasons))
    return _by_topic(rows, found, mentions.take(sample), len(model.task.classes))


@dataclass(frozen=True)
class _Found:
    title: str
    words: list[str]
    typical: Numbers
    """Its mentions in the sample, the most typical first."""


def _described(clusters: Clusters, places: Numbers) -> list[_Found]:
    return [_Found(cluster.title, cluster.words, places[cluster.places]) for cluster in clusters]


def _fewest(passages: int) -> int:
    if passages < Clustering.small_class:
        return 2
    return max(Clustering.fewest_rows, round(Clustering.least_share * passages))


def _by_topic(
    rows: SummaryRows, found: Sequence[_Found], sampled: Mentions, topics: int
) -> tuple[SummaryRows, dict[int, TopicReasons]]:
    """The mentions' reasons were places in `found`, and become places among their topic's."""
    mentions, places = rows.mentions, np.full(len(found) + 1, NONE)
    result = {topic: TopicReasons(sampled.where(topic).count_rows(), []) for topic in range(NONE, topics)}
    counts = [mentions.where(reason=number).count_rows() for number in range(len(found))]
    for number in sorted(range(len(found)), key=lambda number: -counts[number]):
        if counts[number] > 1:  # One text may say a thing twice.
            own = result[int(mentions.topics[found[number].typical[0]])].reasons
            places[number] = len(own)
            own.append(_reason(rows, found[number], counts[number]))
    return replace(rows, mentions=replace(mentions, reasons=places[mentions.reasons])), result


def _reason(rows: SummaryRows, found: _Found, count: int) -> Reason:
    typical = rows.mentions.take(found.typical)
    distinct: dict[str, ReasonQuote] = {}
    for quote in rows.quotes(
        typical
    ):  # Only rounding would rank the copies of a passage, so the first stands for them.
        key = text_key(quote.text)
        distinct[key] = min(quote, distinct.get(key, quote), key=lambda each: each.row)
    sentiment = None if typical.sentiments[0] == NONE else SENTIMENTS[typical.sentiments[0]]
    return Reason(found.title, found.words, count, [count, count], [*distinct.values()][: Showing.quotes], sentiment)
