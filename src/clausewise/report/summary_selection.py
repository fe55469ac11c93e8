"""The rows behind a number on the page of `summarize`, and the data in which its script finds them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self
from urllib.parse import urlencode

import numpy as np

from clausewise.analysis.breakdown import Breakdown
from clausewise.analysis.shifts import Shift
from clausewise.analysis.summary import Summary
from clausewise.analysis.summary_parts import Reason, ReasonQuote
from clausewise.analysis.summary_rows import NONE, SummaryRows
from clausewise.core.arrays import Flags, Numbers
from clausewise.data.provenance import identified
from clausewise.report.pages import fitting
from clausewise.task.opinions import SENTIMENTS


@dataclass(frozen=True)
class Selection:
    """Some rows of a summary. At first it is all of them, and each method narrows it. summary.js reads its address."""

    summary: Summary
    topics: tuple[int, ...] = ()
    sentiment: str | None = None
    reason: int | None = None
    unfamiliar: bool | None = None
    rated: bool | None = None
    row: int | None = None
    by: Breakdown | None = None
    groups: tuple[str, ...] = ()

    def about(self, label: str | None, sentiment: str | None = None) -> Self:
        """Those that mention a class, or any if it is None."""
        return self.about_any([] if label is None else [label], sentiment)

    def about_any(self, labels: Iterable[str], sentiment: str | None = None) -> Self:
        return replace(self, topics=tuple(sorted(map([*self.summary.classes].index, labels))), sentiment=sentiment)

    def topic_choice(self) -> str:
        """Its classes, as its address and the page's list of choices have them."""
        return ",".join(map(str, self.topics))

    def of_no_class(self) -> Self:
        return replace(self, topics=(NONE,), unfamiliar=True)

    def with_rating(self) -> Self:
        return replace(self, rated=True)

    def saying(self, reason: Reason) -> Self:
        """The reason must be one of the chosen class."""
        return replace(self, reason=self.reasons().index(reason), sentiment=reason.sentiment)

    def quoted_in(self, quote: ReasonQuote) -> Self:
        return replace(self, row=quote.row)

    def within(self, by: Breakdown, groups: Iterable[str]) -> Self:
        return replace(self, by=by, groups=tuple(groups))

    def counted_by(self, shift: Shift) -> Self:
        """The rows of its series, in every group. The series of a class may leave out its unfamiliar rows."""
        if shift.measure == "rating":
            return self.with_rating()
        own = self.of_no_class() if shift.measure == "unfamiliar" else self.about(shift.label, shift.sentiment)
        if shift.reason:
            named = (shift.reason, shift.sentiment)
            own = own.saying(next(each for each in own.reasons() if (each.title, each.sentiment) == named))
        return replace(own, unfamiliar=False) if own.count() > len(shift.passages) else own

    def count(self) -> int:
        return int(self.flags().sum())

    def flags(self) -> Flags:
        rows = self.summary.behind
        chosen = np.ones(len(rows), bool)
        if self.topics or self.sentiment:
            sentiment = SENTIMENTS.index(self.sentiment) if self.sentiment else None
            own = rows.mentions.where(None, sentiment, self.reason)
            mentioning = own.rows[np.isin(own.topics, self.topics)] if self.topics else own.rows
            chosen &= np.bincount(mentioning, minlength=len(rows)) > 0
        if self.unfamiliar is not None:
            chosen &= rows.unfamiliar == self.unfamiliar
        if self.rated and rows.ratings is not None:
            chosen &= ~np.isnan(rows.ratings)
        if self.row:
            chosen &= rows.numbers == self.row
        if self.by:
            chosen &= np.isin(rows.numbers, [row for name in self.groups for row in self.by.groups[name].row_numbers])
        return chosen

    def address(self) -> str:
        query = {"topic": self.topic_choice() or None}
        query |= {name: getattr(self, name) for name in ("sentiment", "reason", "unfamiliar", "rated", "row")}
        if self.by:
            column = next(place for place, each in enumerate(self.summary.breakdowns()) if each is self.by)
            query[f"by{column}"] = ",".join(str([*self.by.groups].index(name)) for name in self.groups)
        given = {name: str(value).lower() for name, value in query.items() if value is not None}
        return f"#rows?{urlencode(given, safe=',')}"

    def citation(self) -> str:
        """The name of its one row."""
        return _row_name(self.summary.behind, int(places_of(self.summary.behind, self.row)))

    def reasons(self) -> list[Reason]:
        return _reasons_by_topic(self.summary)[self.topics[0]]


def group_name(by: Breakdown, group: str) -> str:
    """Short enough for an axis. A week goes by its first day."""
    if not (start := by.groups[group].start) or by.period in ("year", "quarter"):
        return by.name_of(group)
    day = date.fromisoformat(start)
    return f"{day:%b %Y}" if by.period == "month" else f"{day.day} {day:%b %Y}"


def places_of(rows: SummaryRows, numbers: Any) -> Numbers:
    """Where the rows of those numbers, such as a group's or a quote's, stand among the summarized ones."""
    return np.searchsorted(rows.numbers, numbers)


def _row_name(rows: SummaryRows, place: int) -> str:
    """How its owner finds a row: by its line in a spreadsheet, its id and its date."""
    ids, dated = rows.identifiers(place), rows.dates and rows.dates[place]
    grouping = {name for name, _ in rows.by}
    name = identified({key: cell for key, cell in ids.items() if not (dated and key in grouping)}, "")
    return f"Row {rows.lines[place]}{name}{f', {dated}' if dated else ''}"


def page_data(summary: Summary) -> dict[str, Any]:
    """It has all the rows or, of a very large file, a random sample."""
    rows, breakdowns = summary.behind, summary.breakdowns()
    own = rows.mentions.take(np.argsort(rows.mentions.rows, kind="stable"))
    mentions = np.c_[own.starts, own.ends, own.topics, own.sentiments, own.reasons]
    edges = np.searchsorted(own.rows, np.arange(len(rows) + 1))
    groups = [_groups_of_rows(rows, by) for by in breakdowns]
    return {
        "total": len(rows),
        "topics": [*summary.classes, "No topic" if summary.sentiment else "Fits no class"],
        "reasons": [[reason.title for reason in each] for each in _reasons_by_topic(summary)],
        "sentiments": SENTIMENTS if summary.sentiment else [],
        "rating": summary.rating and (summary.rating.column or "rating"),
        "by": [
            {
                "column": by.column or "group",
                "period": by.period,
                "groups": [group_name(by, name) for name in by.groups],
            }
            for by in breakdowns
        ],
        "rows": [
            [
                int(rows.numbers[place]),
                _row_name(rows, place),
                day.toordinal() if rows.dates and (day := rows.dates[place]) else 0,
                None if rows.ratings is None or np.isnan(rows.ratings[place]) else round(rows.ratings[place], 2),
                int(rows.unfamiliar[place]),
                [each[place] for each in groups],
                rows.texts[place],
                mentions[edges[place] : edges[place + 1]].tolist(),
            ]
            for place in _listed(summary)
        ],
    }


def _listed(summary: Summary) -> list[int]:
    """The places of a random sample that fits on a page, and of every quoted row."""
    rows = summary.behind
    shuffled = np.random.default_rng(0).permutation(len(rows))
    sample = shuffled[: fitting(rows.texts[place] for place in shuffled)]
    quotes = [reason.quotes for own in _reasons_by_topic(summary) for reason in own]
    quotes += [shift.quotes for by in summary.breakdowns() for shift in (*by.all_changes(), *by.contrasts)]
    return np.union1d(sample, places_of(rows, [quote.row for own in quotes for quote in own])).tolist()


def _reasons_by_topic(summary: Summary) -> list[list[Reason]]:
    """Those of the texts that fit no class come last, so NONE indexes them."""
    return [*(own.reasons for own in summary.classes.values()), summary.unfamiliar]


def _groups_of_rows(rows: SummaryRows, by: Breakdown) -> list[list[int]]:
    """A cell that holds a list puts its row in several groups."""
    found: list[list[int]] = [[] for _ in range(len(rows))]
    for number, group in enumerate(by.groups.values()):
        for place in places_of(rows, group.row_numbers).tolist():
            found[place].append(number)
    return found
