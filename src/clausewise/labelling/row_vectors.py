"""R of a project's texts by row, read a little at a time."""

from collections.abc import Sequence

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.labelling.project import Project
from clausewise.model.vectors import Vectors

_CHARACTERS_AT_ONCE, _FEWEST_AT_ONCE, _MOST_AT_ONCE = 12_000, 2, 256


def reading_order(project: Project) -> Numbers:
    """One row for each text, at random. Labelled, reserved and other rows take turns, so that all kinds come early."""
    rows = np.unique(project.original[project.present | project.labelled])
    rows = rows[np.argsort(project.draws[rows])]
    kinds, turns = np.where(project.labelled[rows], 0, 1 + project.reserved[rows]), np.zeros(len(rows))
    for kind, pace in enumerate((1, 1, 3)):
        turns[kinds == kind] = pace * np.arange(np.sum(kinds == kind))
    return rows[np.argsort(turns, kind="stable")]


class RowVectors:
    """Only the learner's thread reads texts. Other threads ask only for the rows that are `known`."""

    def __init__(self, project: Project, vectors: Vectors, order: Numbers) -> None:
        self._project, self._vectors, self.order = project, vectors, order
        self._known = vectors.has(project.texts)

    def __getitem__(self, rows: Sequence[int] | Numbers) -> Floats:
        """Copies of a text share one vector."""
        return self._vectors.of([self._project.texts[row] for row in self._project.original[rows].tolist()])

    @property
    def known(self) -> Flags:
        return self._known[self._project.original]

    @property
    def count(self) -> int:
        """How many of `order` have been read."""
        return int(self._known[self.order].sum())

    def read_more(self) -> None:
        """Few enough that a new label need not wait long."""
        rows = self.order[~self._known[self.order]][:_MOST_AT_ONCE]
        lengths = np.cumsum([len(self._project.texts[row]) for row in rows])
        self.read(rows[: max(_FEWEST_AT_ONCE, int(np.searchsorted(lengths, _CHARACTERS_AT_ONCE)))])

    def read(self, rows: Sequence[int] | Numbers) -> None:
        """Those of these rows that have not been read."""
        wanted = np.unique(self._project.original[rows])
        unread = wanted[~self._known[wanted]]
        self._vectors.of([self._project.texts[row] for row in unread])
        self._known[unread] = True
