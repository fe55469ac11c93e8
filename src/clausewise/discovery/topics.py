"""From texts to their topics: fit on a sample, then give every row its topics, a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from clausewise.core.arrays import Floats, Numbers, ranking, unit
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, counted
from clausewise.core.progress import Reporter
from clausewise.discovery.clustering import themes_of
from clausewise.discovery.feelings import Feelings
from clausewise.discovery.head import Points, TopicHead, fit_topic_head
from clausewise.discovery.naming import Namer
from clausewise.discovery.neighbours import Sparse
from clausewise.discovery.novelty import known_groups
from clausewise.discovery.numbers import Grouping, Naming, Sizes, Vagueness
from clausewise.discovery.passages import Cutter, Passage, repeat_key
from clausewise.discovery.records import KNOWN, SAYS_NOTHING, STANDS_ALONE, Assignments, Discovery, Quote, Sample, Topic
from clausewise.discovery.words import StopWords
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.text import DEFAULT_SEGMENTER, SEGMENTERS, Segmenter


def find_topics(
    texts: Sequence[str],
    vectors: Vectors,
    split: Segmenter = SEGMENTERS[DEFAULT_SEGMENTER],
    *,
    count: int | None = None,
    model: Predictor | None = None,
    seed: int = 0,
    reporter: Reporter | None = None,
) -> Discovery:
    """The topics of the texts: `count` of them, or as many as fit best. With a `model`, only what its classes miss."""
    reporter = reporter or Reporter()
    fitted = fit_topics(texts, vectors, split, count=count, model=model, seed=seed, reporter=reporter)
    batches = (texts[start : start + Sizes.rows_at_once] for start in range(0, len(texts), Sizes.rows_at_once))
    return fitted.assign(batches, len(texts), reporter)


@dataclass(frozen=True)
class FittedTopics:
    """Topics that have not yet counted their rows."""

    topics: list[Topic]
    sample: Sample
    cutter: Cutter
    feelings: Feelings
    vectors: Vectors
    origin: Floats
    head: TopicHead
    fitted_rows: int
    seed: int

    def assign(self, batches: Iterable[Sequence[str]], total: int | None, reporter: Reporter) -> Discovery:
        """Give every text its topics. It keeps a few numbers a row, and neither texts nor vectors."""
        mentions, outcomes = [np.empty((0, 4), np.int64)], [np.empty(0, np.int64)]
        with reporter.stage("Assigning topics", total) as advance:
            for texts in batches:
                found, outcome = self._assign(texts)
                found[:, 0] += sum(map(len, outcomes))
                mentions.append(found)
                outcomes.append(outcome)
                advance(len(texts))
        found, outcome = np.vstack(mentions), np.concatenate(outcomes)
        rows = np.bincount(found[:, 1], minlength=len(self.topics))
        order = ranking(rows.astype(float))
        places = np.argsort(order)
        found[:, 1] = places[found[:, 1]]
        return Discovery(
            [replace(self.topics[number], rows=int(rows[number])) for number in order],
            Assignments(np.searchsorted(found[:, 0], np.arange(len(outcome) + 1)), found[:, 1:]),
            say_nothing=int((outcome == SAYS_NOTHING).sum()),
            stand_alone=int((outcome == STANDS_ALONE).sum()),
            known=int((outcome == KNOWN).sum()),
            fitted_rows=self.fitted_rows,
            sample=replace(self.sample, topics=places[self.sample.topics]),
            seed=self.seed,
        )

    def _assign(self, texts: Sequence[str]) -> tuple[Numbers, Numbers]:
        """The mentions as (row, topic, start, end); and for each row 0, or why it has no topic."""
        passages = telling_passages(self.cutter.cut(texts), self.feelings)
        contents = list(dict.fromkeys(passage.content for passage in passages))
        said: dict[str, tuple[int, float]] = {}
        for start in range(0, len(contents), Sizes.rows_at_once):
            some = contents[start : start + Sizes.rows_at_once]
            topics, cosines = self.head.assign(unit(self.feelings.removed_from(self._read(some)) - self.origin))
            said |= zip(some, zip(topics.tolist(), cosines.tolist(), strict=True), strict=True)

        outcomes = np.full(len(texts), SAYS_NOTHING)
        evidence: dict[tuple[int, int], list[tuple[float, int, int]]] = {}
        as_a_whole = set()
        for row, start, end, content, is_clause in passages:
            topic, cosine = said[content]
            outcomes[row] = min(outcomes[row], topic)
            if topic >= 0:
                evidence.setdefault((row, topic), []).append((cosine, start, end))
            if not is_clause:
                as_a_whole.add((row, topic))
        weights = {key: sum(cosine for cosine, _, _ in own) for key, own in evidence.items()}
        order = sorted(evidence, key=lambda key: (key[0], key not in as_a_whole, -weights[key]))
        mentions = np.array([(*key, *max(evidence[key])[1:]) for key in order], np.int64).reshape(-1, 4)
        outcomes[mentions[:, 0]] = 0
        return mentions, outcomes

    def _read(self, contents: list[str]) -> Floats:
        """R, of which nothing new is kept."""
        known, found = self.vectors.has(contents), np.empty((len(contents), len(self.origin)), np.float32)
        found[known] = self.vectors.of([contents[place] for place in np.flatnonzero(known)])
        found[~known] = self.vectors.encoder.represent([contents[place] for place in np.flatnonzero(~known)])
        return found


def fit_topics(
    texts: Sequence[str],
    vectors: Vectors,
    split: Segmenter = SEGMENTERS[DEFAULT_SEGMENTER],
    *,
    rows: Sequence[int] | None = None,
    count: int | None = None,
    model: Predictor | None = None,
    seed: int = 0,
    reporter: Reporter | None = None,
) -> FittedTopics:
    """The first half of `find_topics`. For texts that are a sample of a stream, `rows` gives their places in it."""
    reporter, rng = reporter or Reporter(), np.random.default_rng(seed)
    drawn = rng.permutation(len(texts))[: Sizes.sampled_rows].tolist()
    places = list({texts[place]: place for place in drawn}.values())
    sample = [texts[place] for place in places]
    stop_words = StopWords(sample)
    cutter, feelings = Cutter.of(sample, split, vectors), Feelings(vectors.encoder, stop_words)
    passages, used = _different_passages(sample, cutter, feelings)
    _check_enough(len(texts), len(passages), count)
    contents = [passage.content for passage in passages]
    read = vectors.of(contents)

    with reporter.stage("Finding topics", None):
        namer = Namer(contents, read, vectors.encoder, stop_words, feelings)
        plain = feelings.removed_from(read)
        origin = plain.mean(0)
        points, (words, vague_words) = unit(plain - origin), _weighted_words(namer.terms, stop_words, feelings)
        stop_shares = np.array([sum(map(stop_words.__contains__, own)) / max(1, len(own)) for own in namer.terms])
        seen, known = Points(points, words, vague_words, stop_shares, cutter.by_clause), np.full(len(points), -1)
        if model is not None:
            known = known_groups(model, [sample[passage.row] for passage in passages], seen, rng, reporter)
        head = fit_topic_head(seen, known, count, rng)
        numbers, cosines = head.assign(points)
        members = [own[ranking(cosines[own])] for own in _members(numbers)]
        quotes = [
            Quote(places[row] if rows is None else rows[places[row]], start, end, sample[row][start:end])
            for row, start, end, *_ in passages
        ]
        topics = _described(members, head.topic_centres(), quotes, points, namer)
    shown = np.flatnonzero(numbers >= 0)[: Sizes.mapped]
    mapped = Sample([quotes[place] for place in shown], numbers[shown], points[shown])
    fitted_rows = len(drawn) if used == len(sample) else used
    return FittedTopics(topics, mapped, cutter, feelings, vectors, origin, head, fitted_rows, seed)


def telling_passages(passages: list[Passage], feelings: Feelings) -> list[Passage]:
    """Those that name a subject."""
    empty = feelings.say_nothing([passage.content for passage in passages])
    return [passage for passage, is_empty in zip(passages, empty, strict=True) if not is_empty]


def _different_passages(texts: list[str], cutter: Cutter, feelings: Feelings) -> tuple[list[Passage], int]:
    """Those to fit on, with each repeat once; and how many of the texts it took to find them."""
    found: dict[str, Passage] = {}
    for start in range(0, len(texts), Sizes.rows_cut_at_once):
        for passage in telling_passages(cutter.cut(texts[start : start + Sizes.rows_cut_at_once]), feelings):
            if len(found) == Sizes.fitted_passages:
                return [*found.values()], start + passage.row + 1
            if cutter.by_clause or not passage.is_clause:
                found.setdefault(repeat_key(passage.content), passage._replace(row=start + passage.row))
    return [*found.values()], len(texts)


def _check_enough(rows: int, passages: int, count: int | None) -> None:
    if passages < Sizes.fewest_passages:
        cause = "There are too few texts" if rows < Sizes.fewest_passages else "The texts are too alike, or too empty,"
        raise InputError(
            f"{cause} to find topics in. That takes at least {Sizes.fewest_passages} different texts or clauses that "
            f"say something, and there are {passages:,} in {counted(rows, 'row')}."
        )
    if count is not None and not 1 <= count <= passages // Grouping.fewest_in_a_topic:
        raise InputError(
            f"{argument_name('topics')} must be from 1 to {passages // Grouping.fewest_in_a_topic:,} for these texts, "
            f"not {count:,}. A topic needs {Grouping.fewest_in_a_topic} different texts or clauses."
        )


def _weighted_words(terms: list[list[str]], stop_words: StopWords, feelings: Feelings) -> tuple[Sparse, Sparse]:
    """The TF-IDF of the words that name a subject, and of the vague ones."""
    counts = Counter(term for own in terms for term in own if term not in stop_words)
    vague = feelings.vague(term for term in counts if counts[term] > max(1, Vagueness.common_word * len(terms)))

    def weighted(words: set[str]) -> Sparse:
        weigher = TfidfVectorizer(analyzer=list, vocabulary=["", *sorted(words)], dtype=np.float32)
        return Sparse(weigher.fit_transform(terms))

    return weighted(counts.keys() - vague), weighted(vague)


def _members(numbers: Numbers) -> list[Numbers]:
    return [np.flatnonzero(numbers == number) for number in range(numbers.max(initial=-1) + 1)]


def _described(
    members: list[Numbers], centres: Floats, quotes: list[Quote], points: Floats, namer: Namer
) -> list[Topic]:
    """`members` has each topic's passages, the most typical first."""
    if not members:
        return []
    names = namer.names(members)
    themes = themes_of(unit(np.array([points[own].mean(0) for own in members])), np.array([*map(len, members)]))
    kin = _members(themes)
    wider = namer.names([np.concatenate([members[topic] for topic in own]) for own in kin])
    titles = [
        name.name
        if len(own) > 1 and name.share >= Naming.least_share_of_a_theme
        else " & ".join(names[topic].name for topic in own[:2])
        for own, name in zip(kin, wider, strict=True)
    ]
    topics = []
    for (name, words, _), theme, own, centre in zip(names, themes, members, centres, strict=True):
        examples = [quotes[place].text for place in own[_herded(points[own], centre)]]
        topics.append(Topic(name, titles[theme], words, 0, [quotes[place] for place in own[: Sizes.quotes]], examples))
    return topics


def _herded(points: Floats, centre: Floats) -> list[int]:
    """The first few points, and then each time the one that turns the sum of those chosen most towards the centre.

    So they are varied, and a classifier that learns from them finds the same centre.
    """
    chosen = [*range(min(len(points), Sizes.typical_examples))]
    while len(chosen) < min(len(points), Sizes.examples):
        cosines = unit(points[chosen].sum(0) + points) @ centre
        cosines[chosen] = -np.inf
        chosen.append(int(cosines.argmax()))
    return chosen
