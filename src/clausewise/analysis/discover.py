"""The topics of any number of rows. They wait in a temporary file, and only a sample of them is held in memory."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from clausewise.analysis.topic_list import KeptRow, NamedTopic, TopicList, TopicQuote
from clausewise.core.arrays import Numbers
from clausewise.core.batches import batches
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name
from clausewise.core.progress import Reporter
from clausewise.core.wording import excerpt
from clausewise.data.flat import Spool, spooled
from clausewise.discovery.numbers import Sizes
from clausewise.discovery.records import Topic
from clausewise.discovery.subjects import subject_names
from clausewise.discovery.topics import fit_topics
from clausewise.model.encoder import Encoder
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task.class_names import ClassEntry

KEPT_ROWS = 50_000
_CHARACTERS_AT_ONCE, _LONGEST_EXAMPLE = 4_000_000, 4000


def discover(
    rows: Iterable[tuple[str, str]],
    name: str,
    encoder_for: Callable[[list[str]], Encoder],
    count: int | None,
    model: Predictor | None,
    seed: int,
    reporter: Reporter,
) -> TopicList:
    """Each row of the file `name` is a text and its ids. `encoder_for` opens an encoder that suits some texts."""
    records = ({"text": text, "ids": ids} for text, ids in rows)
    with spooled(records, Path(tempfile.gettempdir()), "the texts", "") as spool:
        if not spool.count:
            raise InputError("There are no texts to find topics in.")
        kept = _sample(spool, seed)
        places, texts, _ = map(list, zip(*sorted(kept[: Sizes.sampled_rows]), strict=True))
        vectors = Vectors(encoder_for(texts), reporter)
        fitted = fit_topics(texts, vectors, rows=places, count=count, model=model, seed=seed, reporter=reporter)
        found = fitted.assign(_batches(spool), spool.count, reporter)
    return TopicList([*map(_named, found.topics)], found, kept, name, beside_a_model=model is not None)


def discover_classes(
    texts: Sequence[str],
    encoder_for: Callable[[list[str]], Encoder],
    count: int | None,
    seed: int,
    reporter: Reporter,
    *,
    of_opinions: bool,
) -> list[ClassEntry]:
    """The same topics as classes. A model will read the rows, so none is given its topics here."""
    sample = [texts[place] for place in np.sort(_drawn(len(texts), seed)[: Sizes.sampled_rows])]
    vectors = Vectors(encoder_for(sample), reporter)
    fitted = fit_topics(sample, vectors, count=count, seed=seed, reporter=reporter)
    topics = fitted.topics
    names: list[str | None] = subject_names(topics, sample, vectors) if of_opinions else [own.name for own in topics]
    sizes = Counter(name for number in fitted.sample.topics if (name := names[number]))
    if of_opinions and count is None and len(sizes) > Sizes.most_subjects:
        reporter.note(
            f"Of the {len(sizes)} topics that were found, the {Sizes.most_subjects} largest are kept. For others, "
            f"discover them first and give them as {argument_name('classes')}."
        )
        largest = dict(sizes.most_common(Sizes.most_subjects))
        names = [name if name in largest else None for name in names]
    named = zip(names, topics, strict=True)
    return [ClassEntry(name, ", ".join(own.words), _named(own).examples) for name, own in named if name]


def _drawn(rows: int, seed: int) -> Numbers:
    return np.random.default_rng(seed).permutation(rows)


def _sample(spool: Spool, seed: int) -> list[KeptRow]:
    """In random order, so that its beginning is a sample too."""
    places = _drawn(spool.count, seed)[:KEPT_ROWS].tolist()
    wanted, records = set(places), enumerate(chain.from_iterable(spool.batches()))
    found = {place: KeptRow(place, **record) for place, record in records if place in wanted}
    return [found[place] for place in places]


def _batches(spool: Spool) -> Iterator[list[str]]:
    texts = (record["text"] for record in chain.from_iterable(spool.batches()))
    return batches(texts, Sizes.rows_at_once, _CHARACTERS_AT_ONCE, len)


def _named(topic: Topic) -> NamedTopic:
    """Rows are now counted from 1, and each example fits a spreadsheet's cell."""
    quotes = [TopicQuote(row + 1, start, end, text) for row, start, end, text in topic.quotes]
    examples = [excerpt(text, _LONGEST_EXAMPLE) for text in topic.examples]
    return NamedTopic(topic.name, topic.theme, topic.words, topic.rows, quotes, examples)
