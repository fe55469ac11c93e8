"""Texts that occur more than once, but for case and spacing."""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from clausewise.core.values import row_key, single_labels


class LabelConflict(Struct):
    """The rows that have one text but not one label."""

    rows: list[int]
    labels: list[Any]
    text: str


class Duplicates(Struct):
    """`texts` that occur more than once, `rows` that repeat an earlier one, and the groups whose labels conflict."""

    texts: int
    rows: int
    conflicting: list[LabelConflict]


def find_duplicates(texts: list[str], labels: list[Any], rows: list[int]) -> Duplicates:
    """`rows` has each text's row number. The order within a list of labels is no conflict."""
    positions = defaultdict(list)
    for position, text in enumerate(texts):
        positions[row_key(text)].append(position)
    groups = [group for group in positions.values() if len(group) > 1]
    conflicting = [
        LabelConflict([rows[at] for at in group], [labels[at] for at in group], texts[group[0]])
        for group in groups
        if len({frozenset(single_labels(labels[at])) for at in group}) > 1
    ]
    return Duplicates(len(groups), sum(len(group) - 1 for group in groups), conflicting)
