"""Slices: the scores of the rows that share a value in some column, such as a language or a month."""

import re
from collections import defaultdict
from itertools import compress
from typing import Any, Self

from msgspec import Struct

from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.intervals import wilson_interval
from clausewise.core.messages import argument_name
from clausewise.core.result import Table
from clausewise.core.values import as_labels, is_blank, label_key, trim
from clausewise.core.wording import points
from clausewise.metrics.labels import share
from clausewise.metrics.paired import PairedAccuracy, paired_accuracy

MOST_SLICES = 1000
_SHOWN_SLICES = 30


class SliceScores(Struct, omit_defaults=True):
    """The scores of one slice."""

    rows: int
    accuracy: float
    interval: list[float]
    coverage: float
    covered_accuracy: float | None
    against: PairedAccuracy | None = None

    @classmethod
    def of(cls, rows: list[int], right: Flags, answered: Flags, was_right: Flags | None) -> Self:
        """The flags are those of all rows. `was_right` is the outcome of a model to set against."""
        accuracy, covered = float(right[rows].mean()), right[rows][answered[rows]]
        against = None if was_right is None else paired_accuracy(right[rows], was_right[rows])
        interval = wilson_interval(accuracy, len(rows))
        return cls(len(rows), accuracy, interval, len(covered) / len(rows), share(covered), against)

    def cells(self) -> list[str]:
        change = [points(self.against.difference), self.against.verdict] if self.against else []
        interval = "{:.0%} to {:.0%}".format(*self.interval)
        return [f"{self.rows:,}", f"{self.accuracy:.1%}", interval, f"{1 - self.coverage:.1%}", *change]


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
    return Table(
        [column or "Slice", "Rows", "Accuracy", "95% interval", "Abstains", *change],
        [[value or "(blank)", *each.cells()] for value, each in slices.items()],
        f"Slices by {column}" if column else "Slices",
        "Among many slices, a few stand out by chance.",
        brief=sorted(sorted(range(len(sizes)), key=lambda place: -sizes[place])[:_SHOWN_SLICES]),
        rest="These are the largest slices; --json and -o report.html have all.",
    )


def _natural(value: str) -> tuple[bool, str]:
    """Week 2 comes before week 10, and the blank last."""
    return not value, re.sub(r"\d+", lambda digits: digits[0].zfill(20), value.casefold())
