"""R of a project's texts, computed a little at a time and kept in a file that may be deleted."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers, unit
from clausewise.labelling.project import Project
from clausewise.model.encoder import Encoder

FILE = "vectors.sqlite"
_PROBE = -1
"""The row that holds R of the project's first text, which tells whether the file is of this encoder and project."""
_CHARACTERS_AT_ONCE, _FEWEST_AT_ONCE, _MOST_AT_ONCE = 12_000, 2, 256


def reading_order(project: Project) -> Numbers:
    """One row for each text, at random. Labelled, reserved and other rows take turns, so that all kinds come early."""
    rows = np.unique(project.original[project.present | project.labelled])
    rows = rows[np.argsort(project.draws[rows])]
    kinds, turns = np.where(project.labelled[rows], 0, 1 + project.reserved[rows]), np.zeros(len(rows))
    for kind, pace in enumerate((1, 1, 3)):
        turns[kinds == kind] = pace * np.arange(np.sum(kinds == kind))
    return rows[np.argsort(turns, kind="stable")]


class Vectors:
    """Only the learner's thread adds to it. Copies of a text share one vector."""

    def __init__(self, project: Project, encoder: Encoder, order: Numbers, path: Path) -> None:
        self._project, self._encoder, self.order, self._path = project, encoder, order, path
        self._values = np.zeros((len(project.texts), encoder.width), dtype=np.float32)
        self._known = np.zeros(len(project.texts), dtype=bool)
        probe = encoder.represent([project.texts[0][:_CHARACTERS_AT_ONCE]])
        if not self._load(probe):
            self._known[:] = False
            with suppress(OSError):
                path.unlink()
            self._save([_PROBE], probe)

    def __getitem__(self, rows: Sequence[int] | Numbers) -> Floats:
        return self._values[self._project.original[rows]]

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
        if wanted := wanted[~self._known[wanted]].tolist():
            vectors = self._encoder.represent([self._project.texts[row] for row in wanted])
            self._values[wanted] = vectors
            self._known[wanted] = True
            self._save(wanted, vectors)

    def _load(self, probe: Floats) -> bool:
        with suppress(sqlite3.Error, ValueError, IndexError), closing(sqlite3.connect(self._path)) as file:
            for row, stored in file.execute("SELECT row, vector FROM vectors ORDER BY row"):
                vector = np.frombuffer(stored, dtype="<f4")
                if row != _PROBE:
                    self._values[row], self._known[row] = vector, True
                elif (unit(probe) @ unit(vector[None]).T).item() < 0.999:
                    return False
            return True
        return False

    def _save(self, rows: Sequence[int], vectors: Floats) -> None:
        """What a full disk refuses is only computed again the next time."""
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._path)) as file, file:
            file.execute("CREATE TABLE IF NOT EXISTS vectors (row INTEGER PRIMARY KEY, vector BLOB)")
            blobs = (vector.astype("<f4").tobytes() for vector in vectors)
            file.executemany("REPLACE INTO vectors VALUES (?, ?)", zip(rows, blobs, strict=True))
