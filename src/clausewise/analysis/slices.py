"""Slices: the scores of the rows that share a value in some column, such as a language or a month."""

import re
from collections import defaultdict
from itertools import compress
from typing import Any, Self

import numpy as np
from msgspec import Struct

from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.intervals import wilson_interval
from clausewise.core.messages import argument_name
from clausewise.core.result import Table
from clausewise.core.values import as_labels, is_blank, label_key, trim
from clausewise.core.wording import on_scale, points, signed_range
from clausewise.metrics.labels import share
from clausewise.metrics.paired import Outcomes, PairedAccuracy, margin_of

MOST_SLICES = 1000
_SHOWN_SLICES = 30


class MeanError(Struct):
    """On a scale, with its 95% interval unless there is only one row."""

    mean_error: float
    interval: list[float] | None

    @classmethod
    def of(cls, errors: Floats) -> Self | None:
        """None if no row has a rating."""
        if not len(errors := errors[np.isfinite(errors)]):
            return None
        mean = float(errors.mean())
        return cls(mean, [max(0.0, mean - margin_of(errors)), mean + margin_of(errors)] if len(errors) > 1 else None)

    def cells(self) -> list[str]:
        return [on_scale(self.mean_error), " to ".join(map(on_scale, self.interval or []))]


class SliceScores(Struct, omit_defaults=True):
    """The scores of one slice."""

    rows: int
    accuracy: float
    interval: list[float]
    coverage: float
    covered_accuracy: float | None
    against: PairedAccuracy | None = None
    ordered: MeanError | None = None

    @classmethod
    def of(cls, rows: list[int], outcomes: Outcomes, answered: Flags, earlier: Outcomes | None) -> Self:
        """The arguments are about all rows. The `earlier` outcomes are those of a model to set against."""
        own = outcomes.take(rows)
        accuracy, covered = float(own.right.mean()), own.right[answered[rows]]
        against = own.against(earlier.take(rows)) if earlier else None
        interval = wilson_interval(accuracy, len(rows))
        return cls(
            len(rows), accuracy, interval, len(covered) / len(rows), share(covered), against, MeanError.of(own.errors)
        )

    def cells(self) -> list[str]:
        change = [points(self.against.difference), self.against.verdict] if self.against else []
        interval = "{:.0%} to {:.0%}".format(*self.interval)
        return [f"{self.rows:,}", f"{self.accuracy:.1%}", interval, f"{1 - self.coverage:.1%}", *change]

    def cells_on_scale(self) -> list[str]:
        """The interval and the change are those of the mean error, and blank if no row has a rating."""
        paired, error = self.against and self.against.ordered, self.ordered.cells() if self.ordered else ["", ""]
        change = [signed_range([paired.difference]), paired.verdict] if paired else ["", ""] * bool(self.against)
        return [f"{self.rows:,}", *error, f"{1 - self.coverage:.1%}", *change]


def cells_of(column: Any, kept: Flags) -> list[Any]:
    """The user's column, which must have a value for each row, kept or not."""
    if isinstance(column, str) or len(cells := as_labels(column)) != len(kept):
        name = argument_name("by")
        raise InputError(f"{name} must hold one value for each of the {len(kept):,} texts, in their order.")
    return cells


def slices_of(column: Any, kept: Flags) -> dict[str, list[int]]:
    """From each value to its places among the kept rows. A blank is the value "", and a list counts for each item.

    As with labels, case and outer spaces do not part two values.
    """
    name, cells = argument_name("by"), cells_of(column, kept)
    spellings: dict[str, str] = {}
    places = defaultdict(list)
    for place, cell in enumerate(compress(cells, kept)):
        values = ["" if is_blank(value) else value for value in (cell or [""] if isinstance(cell, list) else [cell])]
        for value in {spellings.setdefault(label_key(value), trim(str(value))) for value in values}:
            places[value].append(place)
    if len(places) > MOST_SLICES:
        raise InputError(
            f"{name} gives {len(places):,} slices, and the limit is {MOST_SLICES:,}. Choose a column with fewer values."
        )
    return {value: places[value] for value in sorted(places, key=_natural)}


def slices_table(slices: dict[str, SliceScores], column: str) -> Table:
    """The terminal shows only the largest."""
    sizes = [each.rows for each in slices.values()]
    change = ["Change", "Verdict"] if any(each.against for each in slices.values()) else []
    scores, cells = ["Accuracy", "95% interval"], SliceScores.cells
    if any(each.ordered for each in slices.values()):
        scores, cells = ["Mean error", "95% interval"], SliceScores.cells_on_scale
    return Table(
        [column or "Slice", "Rows", *scores, "Abstains", *change],
        [[value or "(blank)", *cells(each)] for value, each in slices.items()],
        f"Slices by {column}" if column else "Slices",
        "Among many slices, a few stand out by chance.",
        brief=sorted(sorted(range(len(sizes)), key=lambda place: -sizes[place])[:_SHOWN_SLICES]),
        rest="These are the largest slices; --json and -o report.html have all.",
    )


def _natural(value: str) -> tuple[bool, str]:
    """Week 2 comes before week 10, and the blank last."""
    return not value, re.sub(r"\d+", lambda digits: digits[0].zfill(20), value.casefold())
