"""The states of a batch, with the tokens of its chunks end to end."""

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, Self

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers

_SCORES_AT_ONCE = 2**17
"""Attention is computed for a few heads at a time, so that its scores stay in the cache."""

Block = tuple[slice, dict[str, Any]]
"""The tokens of some chunks, and the inputs that tell attention where each of those chunks lies."""


class Packed:
    """`states` has the shape (tokens, width). It is fastest with the chunks sorted by length."""

    def __init__(self, states: Floats, lengths: Numbers, heads: int, block_tokens: int) -> None:
        self.states, self._lengths, self._heads, self._block_tokens = states, lengths, heads, block_tokens
        self._starts = np.concatenate([[0], np.cumsum(lengths)])

    def without(self, leaving: Flags) -> Self:
        if not leaving.any():
            return self
        states, lengths = self.states[np.repeat(~leaving, self._lengths)], self._lengths[~leaving]
        return type(self)(states, lengths, self._heads, self._block_tokens)

    def apart(self) -> list[Floats]:
        return np.split(self.states, self._starts[1:-1])

    def firsts(self) -> Floats:
        return self.states[self._starts[:-1]]

    def means(self) -> Floats:
        """Each chunk's mean state. `np.add.reduceat` would take several times as long."""
        sums, start = [], 0
        for length, count in _runs(self._lengths.tolist()):
            sums.append(np.add.reduce(self.states[start : start + count * length].reshape(count, length, -1), axis=1))
            start += count * length
        return np.concatenate(sums) / self._lengths[:, None].astype(np.float32)

    @cached_property
    def blocks(self) -> list[Block]:
        """Parts of about equal size that fit the cache."""
        tokens, starts = len(self.states), self._starts
        count = -(-tokens // self._block_tokens)
        cuts = sorted({*np.searchsorted(starts, np.arange(count + 1) * tokens // count).tolist()})
        return [
            (slice(starts[first], starts[end]), _layout(self._lengths[first:end].tolist(), self._heads))
            for first, end in pairwise(cuts)
        ]


def _runs(lengths: Iterable[int]) -> list[tuple[int, int]]:
    """Each length, and how many neighbours have it."""
    return [(length, len(list(equal))) for length, equal in groupby(lengths)]


def _layout(lengths: Iterable[int], heads: int) -> dict[str, Any]:
    """Attention needs one row a chunk and head. These inputs take the tokens there, and back.

    Neighbouring chunks of one length go together. None is padded, so its sums never depend on another chunk.
    """
    places, done = [], 0
    for length, count in _runs(lengths):
        size, step = count * length * heads, max(1, _SCORES_AT_ONCE // length**2)
        rows = np.arange(done, done + size).reshape(-1, length, heads).swapaxes(1, 2).reshape(-1, length)
        places += [np.ascontiguousarray(rows[start : start + step]) for start in range(0, len(rows), step)]
        done += size
    back = np.empty(done, dtype=np.int64)
    back[np.concatenate(places, axis=None)] = np.arange(done)
    return {"places": places, "back": back.reshape(-1, heads)}
