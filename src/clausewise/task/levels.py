"""Levels: classes that lie under broader ones.

A question with levels still chooses one class, which is a whole *path* such as `billing > refund`. So every prediction
is a path that exists, and a broader class has the summed probability of the paths through it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Numbers
from clausewise.core.values import is_blank, label_key, trim

Path = list[Any]
"""A class's value at each level, the broadest first. It is shorter where the class has no children."""
PathKey = tuple[str, ...]

_BETWEEN = re.compile(r"(?<![-=<>])>(?![=>])")


def path_name(path: Sequence[Any]) -> str:
    """A path as one label."""
    return " > ".join(map(str, path))


def path_key(path: Iterable[Any]) -> PathKey:
    """The form under which paths are the same."""
    return tuple(map(label_key, path))


def split_path(label: Any, depth: int = 0) -> Path:
    """A label's path, of at most that `depth` if one is given.

    >>> split_path("billing > refund"), split_path(">50K"), split_path("a -> b")
    (['billing', 'refund'], ['>50K'], ['a -> b'])
    """
    parts = _BETWEEN.split(label, max(0, depth - 1)) if isinstance(label, str) else []
    return [*map(trim, parts)] if len(parts) > 1 and not any(map(is_blank, parts)) else [label]


def is_a_tree(paths: Sequence[Path]) -> bool:
    """Whether there are several parents, and one of them has several children."""
    parents = Counter(label_key(path[0]) for path in paths)
    return 1 < len(parents) < len(paths) and any(len(path) > 1 for path in paths)


@dataclass(frozen=True, eq=False)
class Level:
    """One label column of a task, or one depth of its paths. Its *nodes* are the paths, cut off below it."""

    name: str
    question: int
    depth: int
    """From 1."""
    nodes: list[Path]
    node_of: Numbers
    """For each class of the question."""

    @classmethod
    def of(cls, name: str, question: int, depth: int, paths: Sequence[Path]) -> Self:
        keys = [path_key(path[:depth]) for path in paths]
        nodes: dict[PathKey, Path] = {}
        for key, path in zip(keys, paths, strict=True):
            nodes.setdefault(key, path[:depth])
        numbers = {key: number for number, key in enumerate(nodes)}
        return cls(name, question, depth, [*nodes.values()], np.array([numbers[key] for key in keys], dtype=np.int64))

    @property
    def values(self) -> list[Any]:
        """What this level's column holds for each node. It is None for a path that ends higher up."""
        return [path[-1] if len(path) == self.depth else None for path in self.nodes]

    def summed(self, values: NDArray[Any]) -> NDArray[Any]:
        """From (rows, the question's classes) to (rows, nodes)."""
        order = np.argsort(self.node_of, kind="stable")
        starts = np.searchsorted(self.node_of[order], np.arange(len(self.nodes)))
        return np.add.reduceat(values[:, order], starts, axis=1)
