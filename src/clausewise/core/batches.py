"""A stream in batches that are bounded both in rows and in characters."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batches(items: Iterable[Item], rows: int, characters: int, length: Callable[[Item], int]) -> Iterator[list[Item]]:
    """A batch ends with the item that brings it to either bound.

    >>> [*batches(["a", "b", "c", "a long one", "d"], 2, 5, len)]
    [['a', 'b'], ['c', 'a long one'], ['d']]
    >>> [*batches(["a long one", "a", "b"], 3, 5, len)]
    [['a long one'], ['a', 'b']]
    """
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += length(item)
        if len(batch) >= rows or total >= characters:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
