"""The charts of a summary: its topics by sentiment, and one series in each period or group."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clausewise.analysis.breakdown import Breakdown
from clausewise.analysis.shifts import Change, Contrast
from clausewise.analysis.summary_parts import LevelShare
from clausewise.report.summary_selection import Selection, group_name, places_of

FEW_ROWS = 20
"""A group with fewer is drawn faintly, and does not set the scale."""
_MOST_GROUPS = 12
_ROOM_OF_A_LETTER = 0.026
"""As a share of the narrowest chart's width."""


class Point(NamedTuple):
    """A series in one group of `total` rows. Its `value` is a share of them, or their mean rating."""

    group: str
    value: float
    interval: list[float] | None
    total: int
    rows: Selection


class Level(NamedTuple):
    """The series over several groups together. It is `inside` a change or a contrast, or what that is held against."""

    name: str
    value: float
    inside: bool
    total: int
    rows: Selection


@dataclass(frozen=True)
class Chart:
    """`rows` are those of the series in every group. A chart of a change or a contrast has two `levels`."""

    title: str
    by: Breakdown
    rows: Selection
    points: list[Point]
    levels: Sequence[Level] = ()

    @property
    def of_ratings(self) -> bool:
        return bool(self.rows.rated)

    @cached_property
    def point_of(self) -> dict[str, Point]:
        return {point.group: point for point in self.points}

    def amount(self, value: float) -> str:
        return f"{value:.2f}" if self.of_ratings else f"{value:.1%}"

    def stands_out(self, group: str) -> bool:
        return any(level.inside and group in level.rows.groups for level in self.levels)

    def is_faint(self, point: Point) -> bool:
        return point.total < FEW_ROWS <= self._most_rows and not self.stands_out(point.group)

    def has_faint_points(self) -> bool:
        return any(map(self.is_faint, self.points))

    def evidence(self) -> Selection:
        """The rows to read first: those of the level at which the series is commoner, or whose ratings moved."""
        return max(self.levels, key=lambda level: level.inside if self.of_ratings else level.value).rows

    @cached_property
    def axis(self) -> tuple[float, float]:
        """Shares start at 0, and ratings span their scale."""
        if self.of_ratings and (scale := self.rows.summary.rating):
            return scale.lowest, max(scale.highest, scale.lowest + 1)
        ends = [(point.interval or [point.value])[-1] for point in self.points if not self.is_faint(point)]
        return 0, axis_end([*ends, *(level.value for level in self.levels)])

    def height(self, value: float) -> float:
        """From 0 to 1."""
        low, high = self.axis
        return round(min(1, (value - low) / (high - low)), 4)

    def largest(self) -> list[Point]:
        """Of many groups: the largest, and any that stands out."""
        shown = set(self.by.largest(_MOST_GROUPS))
        return [point for point in self.points if point.group in shown or self.stands_out(point.group)]

    @cached_property
    def spans(self) -> dict[str, tuple[float, float]]:
        """The left and right edge of each period, from 0 to 1. A period without rows leaves its room on the axis."""
        days = {name: date.fromisoformat(own.start).toordinal() for name, own in self.by.groups.items() if own.start}
        first, step = min(days.values()), min((b - a for a, b in pairwise(days.values())), default=1)
        width = max(days.values()) + step - first
        return {
            name: (round((day - first) / width, 4), round((day + step - first) / width, 4))
            for name, day in days.items()
        }

    def stretches(self, level: Level) -> list[tuple[float, float]]:
        """The edges of each unbroken run of its periods."""
        found: list[tuple[float, float]] = []
        for earlier, name in pairwise([None, *self.spans]):
            if name and name in level.rows.groups:
                left, right = self.spans[name]
                found.append((found.pop()[0] if earlier in level.rows.groups else left, right))
        return found

    def ticks(self) -> list[tuple[float, str]]:
        """The periods to name: where a change starts, the first, and as many others as fit."""
        starts = [level.rows.groups[0] for level in self.levels if level.inside]
        ticks: list[tuple[float, str]] = []
        for period in [*starts, *self.spans]:
            middle, name = sum(self.spans[period]) / 2, group_name(self.by, period)
            room = _ROOM_OF_A_LETTER * (len(name) + 1)
            if not ticks or (middle + room / 3 <= 1 and all(abs(middle - place) >= room for place, _ in ticks)):
                ticks.append((middle, name))
        return sorted(ticks)

    @cached_property
    def _most_rows(self) -> int:
        return max((point.total for point in self.points), default=0)


class OpinionLine(NamedTuple):
    """A line in the chart of complaints and praise: one topic, or all those of a theme."""

    name: str
    labels: list[str]
    everything: Selection

    def rows(self, sentiment: str | None = None) -> Selection:
        return self.everything.about_any(self.labels, sentiment)

    def size(self, sentiment: str | None = None) -> int:
        return self.rows(sentiment).count()

    @property
    def longest(self) -> int:
        return max(self.size("negative"), self.size("positive"))


def opinion_lines(everything: Selection, parents: Mapping[str, LevelShare] | None = None) -> list[OpinionLine]:
    """One for each parent, or else for each topic. Those with the most complaints come first."""
    lines = [OpinionLine(name, own.classes, everything) for name, own in (parents or {}).items()]
    lines = lines or [OpinionLine(label, [label], everything) for label in everything.summary.labels()]
    return sorted(lines, key=lambda line: -line.size("negative"))


def axis_end(values: list[float]) -> float:
    """A round number at or above them all, whose half is round too.

    >>> axis_end([0.31, 0.07]), axis_end([0.013]), axis_end([0.0])
    (0.4, 0.02, 0.01)
    """
    most = max([0.01, *values])
    unit = 10.0 ** math.floor(math.log10(most))
    return next(round(step * unit, 6) for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * unit >= most - 1e-12)


def counted_chart(title: str, rows: Selection, by: Breakdown) -> Chart:
    """The share of each group that the rows make up or, if they are those with a rating, its mean."""
    behind, flags = rows.summary.behind, rows.flags()
    values = behind.ratings if rows.rated and behind.ratings is not None else flags.astype(float)
    points = []
    for name, group in by.groups.items():
        own = values[places_of(behind, group.row_numbers)]
        if len(known := own[~np.isnan(own)]):
            points.append(Point(name, float(known.mean()), None, len(known), rows.within(by, [name])))
    return Chart(title, by, rows, points)


def class_chart(label: str, everything: Selection, by: Breakdown) -> Chart:
    """The complaints about a topic or, where no sentiment is read, a class's share as the summary estimates it."""
    if everything.summary.sentiment:
        return counted_chart(label, everything.about(label, "negative"), by)
    rows = everything.about(label)
    points = [
        Point(name, group.classes[label].share, group.classes[label].interval, group.rows, rows.within(by, [name]))
        for name, group in by.groups.items()
    ]
    return Chart(label, by, rows, points)


def shift_chart(shift: Change | Contrast, everything: Selection, by: Breakdown) -> Chart:
    """The series of a change or a contrast, with its level inside and outside."""
    rows, names = everything.counted_by(shift), [*shift.values]
    if isinstance(shift, Change):
        inside = names[names.index(shift.start) : names.index(shift.end or names[-1]) + 1]
        title, sides = shift.sentence(), {False: shift.before, True: shift.after}
        words = {False: "before" if shift.shape == "step" else "at other times", True: shift.when()}
    else:
        inside = [shift.group]
        title, sides = shift.sentence(by.column), {False: shift.others, True: shift.value}
        words = {False: "elsewhere", True: f"in “{by.name_of(shift.group)}”"}
    levels, whole = [], rows if rows.rated else everything
    for side, value in sides.items():
        groups = [name for name in names if (name in inside) == side]
        levels.append(Level(words[side], value, side, whole.within(by, groups).count(), rows.within(by, groups)))
    points = [point for point in counted_chart(title, rows, by).points if point.group in shift.values]
    return Chart(title, by, rows, points, levels)
