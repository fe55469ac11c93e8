"""The groups of `summarize --by`: the rows of each value of a column or, if it holds dates, of each period."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import compress
from typing import Any

import numpy as np

from clausewise.analysis.dates import read_dates
from clausewise.analysis.slices import cells_of, slices_of
from clausewise.core.arrays import Flags
from clausewise.core.progress import Reporter
from clausewise.data.own_columns import is_dated

_FEWEST_PERIODS, _ROWS_A_PERIOD = 6, 30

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


@dataclass(frozen=True)
class Groups:
    """From each group's name to its places among the kept rows, in order. Blank cells are the last group, ""."""

    column: str | None
    places: dict[str, list[int]]
    period: str | None = None
    starts: dict[str, date] = field(default_factory=dict)
    """The first day of each period."""

    def halves(self) -> tuple[list[str], list[str]] | None:
        """The earlier periods and the later ones, cut where their rows are most even."""
        if len(names := list(self.starts)) < 2:
            return None
        rows = np.cumsum([len(self.places[name]) for name in names])
        cut = 1 + int(np.abs(rows[:-1] - rows[-1] / 2).argmin())
        return names[:cut], names[cut:]


def groups_of(values: Any, kept: Flags, reporter: Reporter, column: str | None = None) -> Groups:
    """If the name of the `column` tells of time, plain numbers may be dates."""
    cells = cells_of(values, kept)
    days = read_dates(list(compress(cells, kept)), reporter, dated=is_dated(column or ""))
    if days is None:
        return Groups(column, slices_of(cells, kept))
    period = _period([day for day in days if day])
    start_of, name_of = _PERIODS[period]
    found: dict[date | None, list[int]] = defaultdict(list)
    for place, day in enumerate(days):
        found[day and start_of(day)].append(place)
    starts = {name_of(start): start for start in sorted(filter(None, found))}
    blank = {"": found[None]} if None in found else {}
    return Groups(column, {name: found[start] for name, start in starts.items()} | blank, period, starts)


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
