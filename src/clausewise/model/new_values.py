"""Noticing that a column's categories are not those of training, as after a renaming. Each would say nothing."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from clausewise.core.messages import counted, listed
from clausewise.core.progress import Reporter
from clausewise.model.features import Features, cell_in

_FEWEST_ROWS, _SHARE_BEYOND_TRAINING = 5, 0.1


class NewValues:
    """Counts the cells that hold a category without a level, in any number of rows."""

    def __init__(self, features: Features) -> None:
        idle = features.idle
        self._columns = [each for each in features.columns if each.kind == "category" and each.name not in idle]
        self._rows = 0
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def count(self, texts: Sequence[str]) -> Self:
        self._rows += len(texts)
        for column in self._columns:
            cells, known = [cell_in(text, column.name) for text in texts], {None, *column.values}
            if new := [cell for cell, key in zip(cells, column.meanings(cells), strict=True) if key not in known]:
                self._counts[column.name] += len(new)
                self._examples.setdefault(column.name, str(new[0]))
        return self

    def warn(self, reporter: Reporter) -> None:
        """Of each column that has clearly more than its training rows had. It quotes a cell, so no model keeps it."""
        for column in self._columns:
            count = self._counts[column.name]
            if count >= _FEWEST_ROWS and count > (column.rare + _SHARE_BEYOND_TRAINING) * self._rows:
                reporter.show_warning(
                    f"In {count:,} of {counted(self._rows, 'row')}, the column {column.name!r} has a value that the "
                    f"model does not know, such as {listed([self._examples[column.name]])}, and so says nothing. "
                    "Spell the values as in training, or train again."
                )
