"""ATMIX's donors: which rows may give clauses to the targets of one class, and how often each may.

All targets of a class rank donors along one direction, so left alone they choose the same few, whose clauses the
model then learns as a shortcut. So each target draws its own donors, and each donor's use is capped.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Flags, Floats, Numbers, ranking


def eligible(rows: Numbers, correct: Flags, confidence: Floats, wanted: int, rng: np.random.Generator) -> list[int]:
    """Of the rows of one class: the correct ones in random order, then those nearest to correct.

    The latter only make up `wanted` rows, or half of the class: a class that the model seldom predicts has the most
    targets, and would have no donors.
    """
    right, wrong = rows[correct[rows]], rows[~correct[rows]]
    lacking = max(0, min(wanted, -(-len(rows) // 2)) - len(right))
    return [*rng.permutation(right).tolist(), *wrong[ranking(confidence[wrong])[:lacking]].tolist()]


@dataclass
class Pool:
    """The lowest-attention clause of each donor of one class."""

    rows: list[int]
    clauses: list[str]
    vectors: Floats
    """R of each clause alone."""
    lengths: NDArray[np.int64]
    """In tokens."""
    uses_left: Floats
    """How many more mixes each donor may enter."""

    def draw(self, count: int, rng: np.random.Generator) -> Numbers:
        """The places of some donors that are not used up, in random order."""
        free = np.flatnonzero(self.uses_left > 0)
        return rng.choice(free, min(count, len(free)), replace=False)


def allowance(max_uses: int | None, mixes: int, donors: int) -> float:
    """How often one donor may be used: more than `max_uses` only where the donors would otherwise run out."""
    return np.inf if max_uses is None else max(max_uses, -(-2 * mixes // max(1, donors)))
