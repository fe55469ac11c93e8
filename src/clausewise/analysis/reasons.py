"""Why the rows of each class are there: their deciding clauses, clustered. Rows that fit no class are clustered whole.

Explaining a row costs several times as much as predicting it, so a large file is sampled, evenly over the classes. A
reason's count is then its share of the sample, applied to the rows predicted as its class.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from clausewise.analysis.clusters import Cluster, find_clusters
from clausewise.core.arrays import Flags, Numbers
from clausewise.core.intervals import wilson_interval
from clausewise.core.progress import Advance, Reporter
from clausewise.core.values import text_key
from clausewise.explain.run import explain
from clausewise.model.predictor import Predictor
from clausewise.task.splits import even_sample
from clausewise.text import Span, split_words

_MOST_REASONS, _QUOTES = 10, 3
_CHARACTERS, _FEWEST_SAMPLED, _USUAL_SAMPLE = 120_000, 400, 3000
_SHARE_OF_A_LARGE_FILE = 0.02
_FEWEST_OF_A_CLASS, _MOST_OF_A_CLASS = 20, 1500
_FEWEST_IN_A_REASON, _LEAST_SHARE, _SMALL_CLASS = 3, 0.005, 30
_LONGEST_QUOTE = 240


class Reasons(NamedTuple):
    """The JSON of one class's reasons, and how many of its rows were read for them."""

    found: list[dict[str, Any]]
    sampled: int


@dataclass(frozen=True)
class Rows:
    """The texts, and the number by which the user knows each."""

    texts: Sequence[str]
    numbers: Sequence[int]


def find_reasons(
    model: Predictor, rows: Rows, predicted: Flags, unfamiliar: Flags, reporter: Reporter
) -> tuple[list[Reasons], Reasons]:
    """Those of each class, and those of the unfamiliar rows. `predicted` has the shape (rows, classes)."""
    model, members = model.at_full_depth(), np.c_[predicted, unfamiliar]
    samples, quotes, vectors = _samples(members, rows.texts), [], []
    with reporter.stage("Finding reasons", sum(map(len, samples))) as advance:
        for number, places in enumerate(samples):
            texts = [rows.texts[place] for place in places]
            if number < len(model.task.classes):
                spans = _deciding_clauses(model, texts, model.task.classes[number], advance)
            else:
                spans = [_whole(model, text) for text in texts]
                advance(len(texts))
            own = [
                {"row": rows.numbers[place], "start": start, "end": end, "text": text[start:end]}
                for place, text, (start, end) in zip(places, texts, spans, strict=True)
            ]
            quotes.append(own)
            vectors.append(model.encoder.represent([quote["text"] for quote in own]))
    origin, found = np.vstack(vectors).sum(0) / max(1, sum(map(len, vectors))), []
    for own, points, total in zip(quotes, vectors, members.sum(0).tolist(), strict=True):
        fewest = 2 if len(own) < _SMALL_CLASS else max(_FEWEST_IN_A_REASON, round(_LEAST_SHARE * len(own)))
        passages = [model.ignored.blank_out(quote["text"]) for quote in own]
        clusters = find_clusters(passages, points, origin, fewest, _MOST_REASONS)
        found.append(Reasons([_reason(cluster, own, total) for cluster in clusters], len(own)))
    return found[:-1], found[-1]


def _samples(members: Flags, texts: Sequence[str]) -> list[Numbers]:
    """The places to read of each column. A small class is read whole before a large one gets more."""
    affordable = np.clip(_CHARACTERS * len(texts) / sum(map(len, texts)), _FEWEST_SAMPLED, _USUAL_SAMPLE)
    count = max(int(affordable), int(_SHARE_OF_A_LARGE_FILE * len(texts)), _FEWEST_OF_A_CLASS * members.shape[1])
    places, columns = np.nonzero(members)
    rng = np.random.default_rng(0)
    chosen = even_sample(columns, count, rng)
    places, columns = places[chosen], columns[chosen]
    return [np.sort(rng.permutation(places[columns == own])[:_MOST_OF_A_CLASS]) for own in range(members.shape[1])]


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
    if end - start <= _LONGEST_QUOTE:
        return start, end
    words = split_words(shown[start : start + _LONGEST_QUOTE])
    return start, start + (words[-2][1] if len(words) > 1 else _LONGEST_QUOTE)


def _reason(cluster: Cluster, quotes: list[dict[str, Any]], total: int) -> dict[str, Any]:
    seen, unread = len(cluster.places), total - len(quotes)
    share = seen / len(quotes)
    # Only the unread rows are in doubt, and they vary about the share as the sample does.
    spread = (unread * total) ** 0.5
    low, high = (share * total + (end - share) * spread for end in wilson_interval(share, len(quotes)))
    distinct: dict[str, int] = {}
    for place in cluster.places:  # Only rounding would rank the copies of a passage, so the first stands for them.
        key = text_key(quotes[place]["text"])
        distinct[key] = min(place, distinct.get(key, place))
    return {
        "title": cluster.title,
        "words": cluster.words,
        "rows": seen + int(share * unread),
        "interval": [max(seen, int(low + 1e-6)), min(seen + unread, int(np.ceil(high - 1e-6)))],
        "quotes": [quotes[place] for place in [*distinct.values()][:_QUOTES]],
    }
