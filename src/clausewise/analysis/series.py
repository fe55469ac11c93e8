"""Everything that a summary follows from one period or group to the next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from clausewise.analysis.reasons import TopicReasons
from clausewise.analysis.shifts import Measure
from clausewise.analysis.summary_numbers import Doubting
from clausewise.analysis.summary_rows import NONE, Mentions, SummaryRows
from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.task.opinions import SENTIMENTS

_HANDICAP_OF_A_REASON, _HANDICAP_OF_NO_COMPLAINT = 6.0, 4.0
_LEAST_CHANCE = 0.02
"""Squared. Counting less as nothing keeps the series sparse."""


@dataclass(frozen=True, eq=False)
class Series:
    """A value for each row: whether it has one of the `mentions`, or its rating (NaN for none)."""

    measure: Measure
    values: np.ndarray
    mentions: Mentions
    label: str | None = None
    sentiment: str | None = None
    reason: str | None = None
    nearest: dict[str | None, Flags] = field(default_factory=dict)
    """Of the texts that fit no class: those that most resemble each class."""
    chances: Floats | None = None
    """How sure the model is that each row has such a mention, squared. That shows a change sooner than a count."""

    @property
    def handicap(self) -> float:
        """Off its squared score. The few series that matter most should not pay for the search of all the others."""
        return (
            _HANDICAP_OF_A_REASON
            if self.reason
            else _HANDICAP_OF_NO_COMPLAINT * (self.sentiment not in (None, "negative"))
        )

    @property
    def rows(self) -> Flags:
        return self.values > 0

    @property
    def known(self) -> Flags:
        return ~np.isnan(self.values)

    @cached_property
    def scaled(self) -> Floats:
        """What is searched, from 0 to 1."""
        if self.measure != "rating":
            return self.values if self.chances is None else self.chances
        lowest, highest = np.nanmin(self.values), np.nanmax(self.values)
        return (self.values - lowest) / (highest - lowest or 1)

    def mean(self, rows: Numbers) -> float | None:
        known = self.values[rows][self.known[rows]]
        return float(known.mean()) if len(known) else None

    def holds(self, other: "Series") -> bool:
        """Whether the other is a part of this one."""
        if other is self or self.reason or self.sentiment not in (None, other.sentiment):
            return False
        return self.measure == "sentiment" or (self.measure, self.label) == (other.measure, other.label)


def all_series(
    rows: SummaryRows, labels: Sequence[str], why: Mapping[int, TopicReasons], likest: Flags, chances: Floats | None
) -> Iterator[Series]:
    """`why` is by topic. `likest` has the classes that each row most resembles, shape (rows, classes).

    `chances` are those that each row has each opinion, shape (rows, classes, sentiments).
    """

    def series(
        measure: Measure,
        own: Mentions,
        label: str | None = None,
        sentiment: str | None = None,
        reason: str | None = None,
    ) -> Series:
        return Series(measure, np.bincount(own.rows, minlength=len(rows)) > 0, own, label, sentiment, reason)

    def weighed(counted: Series, topic: int, sentiments: slice | list[int]) -> Series:
        if chances is None:
            return counted
        own = np.minimum(1, chances[:, topic, sentiments].sum(1, dtype=float)) ** 2
        return replace(counted, chances=own * (own >= _LEAST_CHANCE) * ~apart)

    def of_reasons(measure: Measure, own: Mentions, label: str | None, topic: int) -> Iterator[Series]:
        for number, reason in enumerate(why[topic].reasons):
            yield series(measure, own.where(reason=number), label, reason.sentiment, reason.title)

    mentions = rows.mentions
    # If nearly all rows are unfamiliar, the file is in another style, and that sets no row apart.
    apart = rows.unfamiliar & (rows.unfamiliar.mean() < Doubting.nearly_all_unfamiliar)
    familiar = mentions.take(~apart[mentions.rows])
    for topic, label in enumerate(labels):
        yield weighed(series("class", own := familiar.where(topic), label), topic, slice(None))
        for number, sentiment in enumerate(SENTIMENTS):
            yield weighed(series("class", own.where(sentiment=number), label, sentiment), topic, [number])
        yield from of_reasons("class", own, label, topic)
    unfamiliar = mentions.take(apart[mentions.rows]).where(NONE)
    nearest: dict[str | None, Flags] = dict(zip(labels, likest.T & apart, strict=True))
    for each in (series("unfamiliar", unfamiliar), *of_reasons("unfamiliar", unfamiliar, None, NONE)):
        yield replace(each, nearest=nearest)
    for number, sentiment in enumerate(SENTIMENTS):
        yield series("sentiment", mentions.where(sentiment=number), None, sentiment)
    if rows.ratings is not None:
        yield Series("rating", rows.ratings, mentions.take(~np.isnan(rows.ratings)[mentions.rows]))
