"""Which label columns nest in each other, and which of their rows are mislabelled."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from clausewise.task.labels import FEWEST_OF_A_REAL_CLASS
from clausewise.task.levels import PathKey


class Nesting:
    """The numbers by which columns nest."""

    rare = 0.25
    """A pair of values is ruled out if it has at most this share of the rows that independent columns would give it."""
    least_ruled_out, least_ruled_out_of_numbers = 0.3, 0.9
    """As a share of what a strict tree rules out. Names may repeat under several parents; ratings only correlate."""
    most_mislabelled = 0.1
    least_settled = 0.7
    """A column is the child of a later one only if so many of its rows have their value's usual parent."""
    stray_beside_usual = 0.15
    """A stray pair has at most this share of the rows that its child has under its usual parent."""
    stray_among_all = 0.002
    most_filled = 0.05
    """A question does not arise beside a value whose rows fill it at most this often, against all rows."""


def chains(columns: Sequence[Sequence[Any]], numeric: Sequence[bool]) -> list[list[int]]:
    """The columns' numbers, grouped into questions. Within one, each column nests in the one before it.

    A blank cell is None.

    >>> chains([["cat", "dog", "oak", "elm"] * 5, ["pet", "pet", "tree", "tree"] * 5, [*"aaaabbbb" * 3][:20]], [0] * 3)
    [[1, 0], [2]]
    """
    found: list[list[int]] = []
    for child in sorted(range(len(columns)), key=lambda at: sum(_is_finer(columns[at], each) for each in columns)):
        least = Nesting.least_ruled_out_of_numbers if numeric[child] else Nesting.least_ruled_out
        scores = [_nesting(_pairs([columns[at] for at in chain], columns[child]), len(chain) > 1) for chain in found]
        if scores and max(scores) >= least:
            found[int(np.argmax(scores))].append(child)
        else:
            found.append([child])
    return sorted(found, key=min)


def strays(paths: Sequence[PathKey]) -> set[PathKey]:
    """Those of the rows' paths that put a child under a parent where it hardly ever is, and are probably mistakes."""
    found: set[PathKey] = set()
    for depth in range(1, max(map(len, paths), default=0)):
        pairs = Counter((path[:depth], path[depth]) for path in paths if len(path) > depth)
        parents, children, usual = Counter[PathKey](), Counter[str](), Counter[str]()
        for (parent, child), rows in pairs.items():
            parents[parent] += rows
            children[child] += rows
            usual[child] = max(usual[child], rows)
        total = pairs.total()
        most = max(FEWEST_OF_A_REAL_CLASS - 1, Nesting.stray_among_all * total)
        found |= {
            (*parent, child)
            for (parent, child), rows in pairs.items()
            if rows <= min(most, Nesting.stray_beside_usual * usual[child], parents[parent] * children[child] / total)
        }
    return {path for path in set(paths) if any(path[:depth] in found for depth in range(2, len(path) + 1))}


def blank_beside(cells: Sequence[Any], other: Sequence[Any]) -> list[Any]:
    """The values of an `other` column beside which these cells are blank, where chance would have filled many.

    >>> blank_beside(["late", None, None] * 20, ["bad", "good", "bad"] * 20)
    ['good']
    """
    rows = Counter(value for value in other if value is not None)
    filled = Counter(value for value, cell in zip(other, cells, strict=True) if value is not None and cell is not None)
    usual = {value: count * filled.total() / rows.total() for value, count in rows.items()}
    return [
        value
        for value, expected in usual.items()
        if expected >= FEWEST_OF_A_REAL_CLASS and filled[value] <= Nesting.most_filled * expected
    ]


def _pairs(parents: Sequence[Sequence[Any]], children: Sequence[Any]) -> Counter[tuple[Hashable, Hashable]]:
    rows = zip(zip(*parents, strict=True), children, strict=True)
    return Counter((parent, child) for parent, child in rows if None not in (*parent, child))


def _is_finer(own: Sequence[Any], other: Sequence[Any]) -> bool:
    """Whether a column has more values than another, and mostly settles it."""
    pairs = _pairs([other], own)
    usual = {child: rows for (_, child), rows in reversed(pairs.most_common())}
    has_more = len(usual) > len({parent for parent, _ in pairs})
    return has_more and sum(usual.values()) >= Nesting.least_settled * pairs.total()


def _nesting(pairs: Counter[tuple[Hashable, Hashable]], is_deep: bool) -> float:
    """How much the pairs of parent and child rule out, beyond chance: 0 for independent columns, and 1 for a tree.

    A column that is filled under one parent alone is a further question, unless that parent `is_deep` in a tree.
    """
    parents, children = (
        {key: at for at, key in enumerate(dict.fromkeys(pair[side] for pair in pairs))} for side in (0, 1)
    )
    if len(parents) < 2:
        return float(is_deep and len(parents) == 1)
    counts, total = np.zeros((len(parents), len(children))), pairs.total()
    for (parent, child), rows in pairs.items():
        counts[parents[parent], children[child]] = rows
    expected = np.outer(counts.sum(1), counts.sum(0)) / total
    rare = counts <= Nesting.rare * expected
    if counts[rare].sum() > Nesting.most_mislabelled * total:
        return 0.0
    by_chance, in_a_tree = (expected * np.exp(-expected)).sum(), total - np.square(counts.sum(1)).sum() / total
    return float((expected[rare].sum() - by_chance) / max(in_a_tree - by_chance, 1e-9))
