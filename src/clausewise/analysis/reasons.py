"""Why the rows of each class are there: their deciding clauses, clustered. Rows that fit no class are clustered whole.

Explaining a row costs several times as much as predicting it, so a large file is sampled, evenly over the classes. A
reason's count is then its share of the sample, applied to the rows predicted as its class.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clausewise.analysis.clusters import Cluster, find_clusters
from clausewise.analysis.summary import Reason
from clausewise.analysis.summary_numbers import Clustering, Sampling, Showing
from clausewise.analysis.summary_parts import ReasonQuote
from clausewise.core.arrays import Flags, Numbers
from clausewise.core.intervals import wilson_interval
from clausewise.core.progress import Advance, Reporter
from clausewise.core.values import text_key
from clausewise.discovery.words import StopWords
from clausewise.explain.run import explain
from clausewise.model.predictor import Predictor
from clausewise.task.splits import even_sample
from clausewise.text import Span, split_words


def find_reasons(
    model: Predictor, all_texts: Sequence[str], row_numbers: Sequence[int], members: Flags, reporter: Reporter
) -> list[tuple[int, list[Reason]]]:
    """For each column of `members`, how many of its rows were read, and their reasons.

    `members` has a column for the rows of each class, and a last one for the unfamiliar rows.
    """
    model = model.at_full_depth()
    samples, quotes, vectors = _samples(members, all_texts), [], []
    with reporter.stage("Finding reasons", sum(map(len, samples))) as advance:
        for number, places in enumerate(samples):
            texts = [all_texts[place] for place in places]
            if number < len(model.task.classes):
                spans = _deciding_clauses(model, texts, model.task.classes[number], advance)
            else:
                spans = [_whole(model, text) for text in texts]
                advance(len(texts))
            own = [
                ReasonQuote(row_numbers[place], start, end, text[start:end])
                for place, text, (start, end) in zip(places, texts, spans, strict=True)
            ]
            quotes.append(own)
            vectors.append(model.encoder.represent([quote.text for quote in own]))
    origin, found = np.vstack(vectors).sum(0) / max(1, sum(map(len, vectors))), []
    stop_words = StopWords(all_texts)
    for own, points, total in zip(quotes, vectors, members.sum(0).tolist(), strict=True):
        least = max(Clustering.fewest_rows, round(Clustering.least_share * len(own)))
        fewest = 2 if len(own) < Clustering.small_class else least
        passages = [model.ignored.blank_out(quote.text) for quote in own]
        clusters = find_clusters(passages, points, origin, fewest, model.encoder, stop_words)
        found.append((len(own), [_reason(cluster, own, total) for cluster in clusters]))
    return found


def _samples(members: Flags, texts: Sequence[str]) -> list[Numbers]:
    """The places to read of each column. A small class is read whole before a large one gets more."""
    affordable = Sampling.characters * len(texts) / sum(map(len, texts))
    least = max(Sampling.share_of_a_large_file * len(texts), Sampling.fewest_of_a_class * members.shape[1])
    count = int(max(np.clip(affordable, Sampling.fewest_rows, Sampling.usual_rows), least))
    places, columns = np.nonzero(members)
    rng = np.random.default_rng(0)
    chosen = even_sample(columns, count, rng)
    places, columns = places[chosen], columns[chosen]
    shuffled = (rng.permutation(places[columns == own]) for own in range(members.shape[1]))
    return [np.sort(own[: Sampling.most_of_a_class]) for own in shuffled]


def _deciding_clauses(model: Predictor, texts: list[str], label: Any, advance: Advance) -> list[Span]:
    """The top clause of each, as `explain` gives it. A text of one clause needs no explaining."""
    cuts = model.split(texts)
    spans = [clauses[0] if clauses else (0, len(text)) for text, clauses in zip(texts, cuts, strict=True)]
    several = [place for place, clauses in enumerate(cuts) if len(clauses) > 1]
    advance(len(texts) - len(several))
    asked, clauses = [texts[place] for place in several], [cuts[place] for place in several]
    for place, each in zip(several, explain(model, asked, label=label, clauses=clauses, advance=advance), strict=True):
        spans[place] = max(each.spans, key=lambda span: span.score)[:2]
    return spans


def _whole(model: Predictor, text: str) -> Span:
    """The text without outer spaces and ignored phrases; or, of a long one, the first words."""
    shown = model.ignored.blank_out(text)
    start, end = len(shown) - len(shown.lstrip()), len(shown.rstrip())
    if end - start <= Showing.longest_quote:
        return start, end
    words = split_words(shown[start : start + Showing.longest_quote])
    return start, start + (words[-2][1] if len(words) > 1 else Showing.longest_quote)


def _reason(cluster: Cluster, quotes: list[ReasonQuote], total: int) -> Reason:
    seen, unread = len(cluster.places), total - len(quotes)
    share = seen / len(quotes)
    # Only the unread rows are in doubt, and they vary about the share as the sample does.
    spread = (unread * total) ** 0.5
    low, high = (share * total + (end - share) * spread for end in wilson_interval(share, len(quotes)))
    distinct: dict[str, int] = {}
    for place in cluster.places:  # Only rounding would rank the copies of a passage, so the first stands for them.
        key = text_key(quotes[place].text)
        distinct[key] = min(place, distinct.get(key, place))
    interval = [max(seen, int(low + 1e-6)), min(seen + unread, int(np.ceil(high - 1e-6)))]
    shown = [quotes[place] for place in [*distinct.values()][: Showing.quotes]]
    return Reason(cluster.title, cluster.words, seen + int(share * unread), interval, shown)
