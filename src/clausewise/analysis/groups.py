"""The groups of `summarize --by`: the rows of each value of a column or, if it holds dates, of each period."""

from calendar import month_name
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import compress
from typing import Any

import numpy as np

from clausewise.analysis.slices import cells_of, slices_of
from clausewise.core.arrays import Flags, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, counted, listed
from clausewise.core.progress import Reporter
from clausewise.data.dates import read_dates
from clausewise.data.month_names import CURE
from clausewise.data.own_columns import is_dated

_FEWEST_PERIODS, _ROWS_A_PERIOD = 6, 30
_FEW_GROUPS, _NEARLY_ALL = 10, 0.7
_SHARE_OF_STRAYS, _GAP_TO_A_STRAY, _GAP_TO_A_PLACEHOLDER = 0.05, 366, 25 * 365
"""The gaps are in days. Beyond the longer one, rows are set aside however many they are."""

_PERIODS: dict[str, tuple[Callable[[date], date], Callable[[date], str]]] = {
    "year": (lambda day: date(day.year, 1, 1), lambda start: str(start.year)),
    "quarter": (
        lambda day: date(day.year, day.month - (day.month - 1) % 3, 1),
        lambda start: f"{start.year}-Q{(start.month + 2) // 3}",
    ),
    "month": (lambda day: day.replace(day=1), lambda start: start.isoformat()[:7]),
    "week": (lambda day: day - timedelta(days=day.weekday()), date.isoformat),
    "day": (lambda day: day, date.isoformat),
}
"""The first day of a date's period, and that period's name."""


def period_in_words(period: str, name: str) -> str:
    """To follow "in" or "on".

    >>> period_in_words("quarter", "2014-Q3"), period_in_words("week", "2023-07-03")
    ('the third quarter of 2014', 'the week of 3 July 2023')
    """
    year, *parts = name.split("-")
    if period == "quarter":
        return f"the {('first', 'second', 'third', 'fourth')[int(name[-1]) - 1]} quarter of {year}"
    words = [*(day.lstrip("0") for day in parts[1:]), *(month_name[int(month)] for month in parts[:1]), year]
    return ("the week of " if period == "week" else "") + " ".join(words)


@dataclass(frozen=True)
class RowGroups:
    """From each group's name to its places among the kept rows, in order. Blank cells are the last group, ""."""

    column: str | None
    places: dict[str, list[int]]
    period: str | None = None
    starts: dict[str, date] = field(default_factory=dict)
    """The first day of each period."""
    days: list[date | None] | None = None
    """Each row's own."""

    def halves(self) -> tuple[list[str], list[str]] | None:
        """The earlier periods and the later ones, cut where their rows are most even."""
        if len(names := list(self.starts)) < 2:
            return None
        rows = np.cumsum([len(self.places[name]) for name in names])
        cut = 1 + int(np.abs(rows[:-1] - rows[-1] / 2).argmin())
        return names[:cut], names[cut:]


def groups_of_each(
    columns: Sequence[tuple[str | None, Any]], kept: Flags, reporter: Reporter, date_order: str | None
) -> list[RowGroups]:
    """A `date_order` is for the columns that hold dates, and there must be one."""
    found = [groups_of(cells, kept, reporter, name, date_order) for name, cells in columns]
    if date_order is not None and not any(each.period for each in found):
        order, by = argument_name("date_order"), argument_name("by")
        raise InputError(
            f"{order} is given, but most values of {by} are no dates. {CURE}"
            if found
            else f"{order} needs {by}, the column of dates."
        )
    return found


def groups_of(
    values: Any, kept: Flags, reporter: Reporter, column: str | None = None, date_order: str | None = None
) -> RowGroups:
    """If the name of the `column` tells of time, or a `date_order` is given, plain numbers may be dates."""
    cells, name = cells_of(values, kept), argument_name("by")
    days = read_dates(list(compress(cells, kept)), reporter, dated=is_dated(column or ""), order=date_order)
    if days is None:
        places = slices_of(cells, kept)
        alone = [value for value, rows in places.items() if len(rows) == 1]
        if len(alone) >= max(_FEW_GROUPS, _NEARLY_ALL * kept.sum()):
            reporter.warn(
                f"{name} gives nearly every row a group of its own, such as {listed(alone, limit=2)}, so the groups "
                f"cannot be compared. If these are dates, they were not recognised. {CURE}"
            )
        return RowGroups(column, places)
    days = _without_strays(days, reporter)
    period = _period([day for day in days if day])
    start_of, name_of = _PERIODS[period]
    found: dict[date | None, list[int]] = defaultdict(list)
    for place, day in enumerate(days):
        found[day and start_of(day)].append(place)
    starts = {name_of(start): start for start in sorted(filter(None, found))}
    blank = {"": found[None]} if None in found else {}
    return RowGroups(column, {name: found[start] for name, start in starts.items()} | blank, period, starts, days)


def _without_strays(days: list[date | None], reporter: Reporter) -> list[date | None]:
    """A mistyped year, or a placeholder such as 1900-01-01, would decide the period and squeeze the chart."""
    known = np.sort([day.toordinal() for day in days if day])
    distinct, few = np.unique(known), _SHARE_OF_STRAYS * len(known)
    first, last = distinct[[len(distinct) // 4, -1 - len(distinct) // 4]]

    def end(edge: int, beyond: Numbers, rows: Numbers) -> int:
        """The last day before too long a gap. `rows` are those at each day beyond the edge, or further out."""
        span = last - first
        for day, count in zip(beyond, rows, strict=True):
            gap = abs(day - edge)
            if gap > max(span, _GAP_TO_A_STRAY if count <= max(1, few) else _GAP_TO_A_PLACEHOLDER):
                break
            edge, span = day, span + gap
        return edge

    earlier, later = distinct[distinct < first][::-1], distinct[distinct > last]
    start = end(first, earlier, np.searchsorted(known, earlier, "right"))
    stop = end(last, later, len(known) - np.searchsorted(known, later))
    strays = [day for day in days if day and not start <= day.toordinal() <= stop]
    if strays:
        reporter.note(
            f"Dates far from all the others, such as {strays[0]}, are grouped with the blank ones "
            f"({counted(len(strays), 'row')})."
        )
    return [day if day and start <= day.toordinal() <= stop else None for day in days]


def _period(days: list[date]) -> str:
    """The longest that can show a change. A week or a day must part the rows further, and leave enough in each."""
    distinct = set(days)
    counts = {period: len(set(map(start_of, distinct))) for period, (start_of, _) in _PERIODS.items()}
    best = next((period for period in ("year", "quarter") if counts[period] >= _FEWEST_PERIODS), "month")
    for period in ("week", "day"):
        has_rows = counts[best] == 1 or counts[period] <= len(days) / _ROWS_A_PERIOD
        if counts[best] < min(_FEWEST_PERIODS, counts[period]) and has_rows:
            best = period
    return best
