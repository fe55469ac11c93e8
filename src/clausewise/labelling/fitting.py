"""A project's labels and marks as the rows that its head is fitted on. The head's classes are the project's ids."""

from dataclasses import replace

import numpy as np

from clausewise.api.learning_head import Fit, HeadFitter
from clausewise.core.arrays import Numbers
from clausewise.labelling.classes import Classes
from clausewise.labelling.project import FILE, Project, Snapshot
from clausewise.labelling.row_vectors import RowVectors
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task.class_names import wordings
from clausewise.task.examples import Examples
from clausewise.task.spans import Mark
from clausewise.task.splits import even_sample
from clausewise.text import Span

MOST_ROWS, _MOST_MARKED, _MOST_UNLABELLED = 4000, 300, 3000


class Fitter:
    """Only the learner's thread uses it."""

    def __init__(self, project: Project, start: Predictor, vectors: RowVectors) -> None:
        self._project, self._start, self._vectors = project, start, vectors
        self._phrases = Vectors(start.encoder)
        self._latest: tuple[Classes, HeadFitter] | None = None

    def labelled_rows(self, now: Snapshot) -> Numbers:
        """Those that can be learned from, in the order of their labels. The file's wait until they have been read."""
        rows = sorted(np.flatnonzero(now.labelled).tolist(), key=lambda row: now.labels[row].id)
        self._vectors.read([row for row in rows if now.labels[row].origin != FILE])
        return np.array(rows, dtype=np.int64)[self._vectors.known[rows]]

    def fit(self, now: Snapshot, rows: Numbers, *, trial: bool = False) -> Fit | None:
        """A model of these labelled rows, which in a `trial` are not all. None while there is nothing to guess by."""
        vectors, sample = self._vectors, self._sample(now, rows)
        others = vectors.order[(vectors.known & ~now.labelled)[vectors.order]][:_MOST_UNLABELLED]
        labelled, marked = self.examples(now, sample), self._marked(now, rows)
        return self._head_fitter(now.classes).fit(labelled, vectors[sample], marked, vectors[others], trial=trial)

    def examples(self, now: Snapshot, rows: Numbers) -> Examples:
        return Examples([self._project.texts[row] for row in rows], now.encoded(rows))

    def _head_fitter(self, classes: Classes) -> HeadFitter:
        if not self._latest or self._latest[0] is not classes:
            described = {each.name: each.description for each in classes.live}
            heirs = [classes.heir(classes.named(name) or 0) for name in self._start.task.classes]
            words = wordings([*described], described)
            with self._project.lock:
                examples = classes.example_groups(self._project.settings.examples)
            self._latest = classes, HeadFitter(self._start, classes.task, words, heirs, self._phrases, examples)
        return self._latest[1]

    def _sample(self, now: Snapshot, rows: Numbers) -> Numbers:
        """The newest rows always count, so that a label shows its effect."""
        if len(rows) <= MOST_ROWS:
            return rows
        older, newest = np.split(rows, [-MOST_ROWS // 4])
        strata = now.classes.task.strata(now.encoded(older))
        return np.r_[older[even_sample(strata, MOST_ROWS - len(newest), np.random.default_rng(0))], newest]

    def _marked(self, now: Snapshot, rows: Numbers) -> Examples:
        """The newest rows with marks, and some without, which splices also draw on. Opinions do not count."""
        marked = [row for row in rows.tolist() if any(len(mark) < 4 for mark in now.labels[row].marks)][-_MOST_MARKED:]
        spans: list[list[Span] | None] = [
            [
                Mark((start, end), now.classes.heir(own[0]) if own else None)
                for start, end, *own in now.labels[row].marks
            ]
            for row in marked
        ]
        plain = np.setdiff1d(rows, marked)[:_MOST_MARKED]
        return replace(self.examples(now, np.r_[marked, plain].astype(np.int64)), spans=[*spans, *[None] * len(plain)])
