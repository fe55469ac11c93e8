"""`OpinionRows`: all that the user gave an opinion model to learn from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, listed
from clausewise.core.progress import Reporter
from clausewise.core.ratings import as_ratings
from clausewise.core.values import as_labels, as_texts, is_blank, label_key
from clausewise.task import Task
from clausewise.task.class_names import ClassList
from clausewise.task.examples import Examples, sample_weights
from clausewise.task.labels import MOST_CLASSES, from_matrix, sorted_labels
from clausewise.task.opinions import Opinion, as_opinions, is_sentiment, topics_of


@dataclass(frozen=True)
class OpinionRows:
    """Each text once. Of several labelled copies the last counts, and the ratings of copies are averaged."""

    texts: list[str]
    opinions: dict[str, list[Opinion]]
    weights: dict[str, float]
    ratings: dict[str, float]

    @classmethod
    def of(cls, texts: Any, labels: Any = None, rating: Any = None, weights: Any = None, further: Any = ()) -> Self:
        """`further` are texts without labels."""
        texts = as_texts(texts)
        cells = [None] * len(texts) if labels is None else (from_matrix(labels, None) or [as_labels(labels)])[0]
        stars = (
            np.full(len(texts), np.nan)
            if rating is None
            else as_ratings(rating, getattr(rating, "name", None) or "rating")
        )
        if len(stars) != len(texts):
            raise InputError(f"There are {len(texts):,} texts but {len(stars):,} ratings. Give one for each text.")
        given = zip(
            texts, as_opinions(cells, texts), sample_weights(weights, np.ones(len(texts), bool)), stars, strict=True
        )
        rows = [row for row in given if row[2] and not is_blank(row[0])]
        if not rows:
            raise InputError("There is no row with a text to learn from.")
        rated: dict[str, list[float]] = {}
        for text, _, _, value in rows:
            rated.setdefault(text, []).extend([value] * bool(np.isfinite(value)))
        mean = float(np.mean([row[2] for row in rows]))
        return cls(
            [*dict.fromkeys([*rated, *(text for text in as_texts(further) if not is_blank(text))])],
            {text: own for text, own, _, _ in rows if own is not None},
            {text: weight / mean for text, _, weight, _ in rows},
            {text: sum(values) / len(values) for text, values in rated.items() if values},
        )

    @property
    def topics(self) -> list[Any]:
        """Those that the labels name, each in its first spelling."""
        named = [each.topic for own in self.opinions.values() for each in own]
        return [*{label_key(topic): topic for topic in reversed(named)}.values()][::-1]

    def task(self, classes: ClassList, reporter: Reporter) -> Task:
        """The named topics and any others that the labels have."""
        others = Task.yes_or_no([*classes]).unknown(self.topics) if classes else self.topics
        if others and all(map(is_sentiment, others)):
            raise InputError(
                f"The labels ({listed(others)}) are sentiments, and an opinion model needs topics. Label topics or "
                f"opinions, or give no labels and name the topics with {argument_name('classes')}."
            )
        if classes and others:
            reporter.warn(f"Topics that are not among {argument_name('classes')} are learned too: {listed(others)}.")
        if not 2 <= len(topics := sorted_labels([*classes, *others])) <= MOST_CLASSES:
            raise InputError(
                f"An opinion model needs 2 to {MOST_CLASSES:,} topics, and the labels name {len(topics):,}. Check "
                f"them, or name the topics with {argument_name('classes')}."
            )
        return Task.yes_or_no(topics)

    def examples(self, task: Task) -> Examples:
        """The labelled texts with their topics."""
        labels = task.encode([*map(topics_of, self.opinions.values())])
        return Examples([*self.opinions], labels, [self.weights[text] for text in self.opinions])
