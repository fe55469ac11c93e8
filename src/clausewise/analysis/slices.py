"""Slices: the scores of the rows that share a value in some column, such as a language or a month."""

import re
from collections import defaultdict
from itertools import compress
from typing import Any

from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.intervals import wilson_interval
from clausewise.core.messages import argument_name
from clausewise.core.values import as_labels, is_blank, label_key, trim
from clausewise.metrics.paired import paired_shares

MOST_SLICES = 1000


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


def slice_scores(
    slices: dict[str, list[int]], right: Flags, answered: Flags, was_right: Flags | None
) -> dict[str, Any]:
    """The JSON of each slice. `was_right` is the outcome of a model to set against."""
    scores = {}
    for value, rows in slices.items():
        accuracy, covered = float(right[rows].mean()), right[rows][answered[rows]]
        scores[value] = {
            "rows": len(rows),
            "accuracy": accuracy,
            "interval": wilson_interval(accuracy, len(rows)),
            "coverage": len(covered) / len(rows),
            "covered_accuracy": float(covered.mean()) if len(covered) else None,
        }
        if was_right is not None:
            before = was_right[rows]
            scores[value]["against"] = {"accuracy": float(before.mean()), **paired_shares(right[rows], before)}
    return scores


def _natural(value: str) -> tuple[bool, str]:
    """Week 2 comes before week 10, and the blank last."""
    return not value, re.sub(r"\d+", lambda digits: digits[0].zfill(20), value.casefold())
