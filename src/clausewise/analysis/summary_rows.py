"""The rows behind a summary's numbers. Pages and spreadsheets show them, and the JSON leaves them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np

from clausewise.analysis.summary_input import Column
from clausewise.analysis.summary_parts import ReasonQuote
from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.core.values import is_blank
from clausewise.data.flat import as_string
from clausewise.task.opinions import SENTIMENTS

NONE = -1
"""The topic, sentiment or reason of a mention that has none."""


@dataclass(frozen=True)
class Mentions:
    """Each passage that puts its row in a class, in the order of the rows. Every field has one entry for each.

    A row that fits no class has mentions with the topic `NONE`, and under `Summary.unfamiliar_apart` no others.
    """

    rows: Numbers
    """Places among the summarized rows, from 0."""
    starts: Numbers
    ends: Numbers
    topics: Numbers
    """Places among the summary's `classes`."""
    sentiments: Numbers
    """Places in `SENTIMENTS`; `NONE` under a model that reads no sentiment."""
    reasons: Numbers
    """Places among the `reasons` of the topic, or among the summary's `unfamiliar`."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: Any) -> Self:
        return type(self)(*(column[places] for column in vars(self).values()))

    def where(self, topic: int | None = None, sentiment: int | None = None, reason: int | None = None) -> Self:
        """Those with whatever is given."""
        chosen = np.ones(len(self), dtype=bool)
        for column, wanted in ((self.topics, topic), (self.sentiments, sentiment), (self.reasons, reason)):
            if wanted is not None:
                chosen &= column == wanted
        return self.take(chosen)

    def groups(self) -> list[Numbers]:
        """The places of each topic's mentions of each sentiment."""
        order = np.lexsort((self.sentiments, self.topics))
        changes = np.diff(np.c_[self.topics, self.sentiments][order], axis=0).any(1)
        return np.split(order, np.flatnonzero(changes) + 1) if len(self) else []

    def count_rows(self) -> int:
        """A summary counts rows, however many mentions each has."""
        return len(np.unique(self.rows))

    def count_sentiments(self) -> dict[str, int]:
        return {name: self.where(sentiment=number).count_rows() for number, name in enumerate(SENTIMENTS)}


@dataclass(frozen=True, repr=False)
class SummaryRows:
    """The rows that have a text. Every list and array has one entry for each."""

    texts: list[str]
    numbers: Numbers
    """Among all the given rows, from 1: the `row` of a quote."""
    lines: Numbers
    """As a spreadsheet program numbers them, with the header and empty rows. Without such a file, the `numbers`."""
    ids: list[Column]
    """The user's column of ids and column of dates, as far as the file has them."""
    by: list[Column]
    dates: list[date | None] | None
    """As they were read from the first of `by` that holds dates."""
    ratings: Floats | None
    """NaN where a row has none."""
    unfamiliar: Flags
    mentions: Mentions

    def __len__(self) -> int:
        return len(self.texts)

    def identifiers(self, row: int) -> dict[str, str]:
        """The row's cells in the columns of `ids`, by their names."""
        return {str(name): as_string(cells[row]) for name, cells in self.ids if not is_blank(cells[row])}

    def line_of(self, number: int) -> int:
        """From one of `numbers`."""
        return int(self.lines[np.searchsorted(self.numbers, number)])

    def mean_rating(self, rows: Any) -> float | None:
        """Of some rows, if any of them has one."""
        if self.ratings is None or np.isnan(self.ratings[rows]).all():
            return None
        return float(np.nanmean(self.ratings[rows]))

    def quotes(self, mentions: Mentions) -> list[ReasonQuote]:
        spans = zip(mentions.rows.tolist(), mentions.starts.tolist(), mentions.ends.tolist(), strict=True)
        return [
            ReasonQuote(int(self.numbers[row]), start, end, self.texts[row][start:end]) for row, start, end in spans
        ]
