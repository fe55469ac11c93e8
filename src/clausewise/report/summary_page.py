"""The page of `summarize`: the shares, overall and by period or group, and the reasons. It needs no script."""

import math
from datetime import date
from typing import NamedTuple

from clausewise.analysis.breakdown import Breakdown, Group
from clausewise.analysis.summary import Summary
from clausewise.analysis.summary_parts import ClassShare
from clausewise.report.pages import render

_MOST_GROUPS = 12
_ROOM_OF_A_LETTER = 3.2
"""In hundredths of the narrowest chart's width."""


class _GroupChart(NamedTuple):
    """One class's share of each group, with the group's name and any verdict. The axis ends at `top`."""

    label: str
    top: float
    bars: list[tuple[str, ClassShare, str | None]]


class _Timeline(NamedTuple):
    """One class's share over time, in a box of 100 by 100. A dot has its point, period, rows and share."""

    label: str
    top: float
    line: str
    band: str
    dots: list[tuple[str, str, int, ClassShare]]
    ticks: list[tuple[float, str]]


def summary_page(summary: Summary, model: str = "", data: str = "") -> str:
    """`model` and `data` are what the page calls the model and the rows."""
    by, timelines, comparisons = summary.by, [], []
    if by:
        labels = dict.fromkeys([*by.changing(), *(each.label for each in by.differences), *summary.labels()])
        if by.trend:
            timelines = [_timeline(label, by.groups) for label in labels]
        else:
            comparisons = [_group_chart(label, by) for label in labels]
    ends = [max(_ends(own)[1], own.predicted / summary.rows) for own in summary.classes.values()]
    return render(
        "summary.html",
        summary=summary,
        model=model,
        data=data,
        shares=summary.share_table(),
        top=_axis_end(ends),
        predicted=[label for label in summary.labels() if summary.classes[label].predicted],
        by=by,
        timelines=timelines,
        comparisons=comparisons,
    )


def _ends(found: ClassShare) -> list[float]:
    return found.interval or [found.share, found.share]


def _axis_end(values: list[float]) -> float:
    """A round share at or above them all, whose half is round too.

    >>> _axis_end([0.31, 0.07]), _axis_end([0.013]), _axis_end([0.0])
    (0.4, 0.02, 0.01)
    """
    most = max(0.01, *values)
    unit = 10.0 ** math.floor(math.log10(most))
    return min(1.0, next(round(step * unit, 6) for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * unit >= most - 1e-12))


def _group_chart(label: str, by: Breakdown) -> _GroupChart:
    verdicts = {each.group: each.verdict for each in by.differences if each.label == label}
    bars = [(by.name_of(name), by.groups[name].classes[label], verdicts.get(name)) for name in by.largest(_MOST_GROUPS)]
    return _GroupChart(label, _axis_end([_ends(found)[1] for _, found, _ in bars]), bars)


def _timeline(label: str, groups: dict[str, Group]) -> _Timeline:
    """A period without rows leaves its room on the axis."""
    days = {name: date.fromisoformat(group.start).toordinal() for name, group in groups.items() if group.start}
    shares = [groups[name].classes[label] for name in days]
    first, *_, last = days.values()
    across = [round(100 * (day - first) / (last - first), 2) for day in days.values()]
    low, high = ([_ends(found)[end] for found in shares] for end in (0, 1))
    top = _axis_end(high)

    def points(values: list[float]) -> list[str]:
        return [f"{x},{100 - 100 * value / top:.2f}" for x, value in zip(across, values, strict=True)]

    line = points([found.share for found in shares])
    dots = list(zip(line, days, (groups[name].rows for name in days), shares, strict=True))
    return _Timeline(
        label, top, " ".join(line), " ".join(points(high) + points(low)[::-1]), dots, _ticks(across, [*days])
    )


def _ticks(across: list[float], names: list[str]) -> list[tuple[float, str]]:
    """The periods to name under a chart: the first, and as many others as fit, at even steps."""
    room = _ROOM_OF_A_LETTER * (len(names[0]) + 1)
    ticks = [(across[0], names[0])]
    for place, name in zip(across, names, strict=True):
        if place - ticks[-1][0] >= room:
            ticks.append((place, name))
    return ticks
