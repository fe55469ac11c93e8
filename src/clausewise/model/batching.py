"""The one batching rule: sort by length and fill a token budget, so that little work is spent on padding."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from clausewise.core.arrays import Numbers

TOKEN_BUDGET = 2048


def padded(length: int) -> int:
    """The length to pad to. The CPU library compiles and keeps a kernel for each shape, so shapes should be few."""
    step = 2 if length <= 32 else 4 if length <= 64 else 2 ** min(length.bit_length() - 3, 8)
    return -(-length // step) * step


def by_length(lengths: Sequence[int], budget: int = TOKEN_BUDGET, *, least: int = 1) -> Iterator[list[int]]:
    """Yield lists of indices, longest first, whose padded size stays within `budget` tokens.

    A batch exceeds the budget only where it must to hold `least` items.
    """
    order = np.argsort(-np.asarray(lengths, dtype=np.int64), kind="stable").tolist()
    start = 0
    while start < len(order):
        size = max(least, budget // padded(max(1, lengths[order[start]])))
        if len(order) - start - size < least:
            size = len(order) - start
        yield order[start : start + size]
        start += size


def shuffled(lengths: Sequence[int], size: int, rng: np.random.Generator) -> list[list[int]]:
    """One training epoch: batches of about `size` rows of similar length, in random order."""
    # The jitter changes the other rows in a row's batch from epoch to epoch at the price of a little padding.
    order = np.argsort((np.asarray(lengths) + 1) * rng.uniform(0.92, 1.08, len(lengths)))
    batches = np.array_split(order, -(-len(order) // size))  # No small last batch.
    return [batches[index].tolist() for index in rng.permutation(len(batches))]


def even_slices(lengths: Numbers, most: int, multiple: int = 1) -> list[slice]:
    """Runs of neighbours whose total lengths are about equal and up to `most`. Their number is a `multiple`."""
    ends, total = np.cumsum(lengths), int(lengths.sum())
    count = multiple * -(-total // (most * multiple))
    cuts = np.searchsorted(ends, total * np.arange(1, count) // max(1, count)).tolist()
    return [slice(*edges) for edges in pairwise(sorted({0, *cuts, len(lengths)}))]
