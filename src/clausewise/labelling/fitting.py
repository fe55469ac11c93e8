"""The page's head: a probe on the labels and their marks, self-trained on other texts, as `train` begins and ends.

Its classes are the project's ids.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Floats, Numbers
from clausewise.heads.fit import fit_head
from clausewise.heads.probe import Encoded
from clausewise.heads.self_training import from_names
from clausewise.labelling.classes import Classes
from clausewise.labelling.project import FILE, Project, Snapshot
from clausewise.labelling.vectors import Vectors
from clausewise.model.predictor import Head, Predictor
from clausewise.model.trained_rows import TrainedRows
from clausewise.task import Labels, Task
from clausewise.task.class_names import has_letters, wordings
from clausewise.task.examples import Examples
from clausewise.task.spans import Mark
from clausewise.task.splits import even_sample
from clausewise.text import Span
from clausewise.training.marks import are_long, from_marks

MOST_ROWS, _MOST_MARKED, _MOST_UNLABELLED = 4000, 300, 3000
_STALE_SPLICES = 1.25
"""Splices are drawn at random and must be encoded, so they are made anew only when the marks have grown so much."""
_ROWS_OF_A_MODELS_CLASS, _WEIGHT_BESIDE_A_MODEL = 40, 4.0


def task_of(classes: Classes) -> Task:
    """With ids for classes."""
    return Task.of([each.id for each in classes.live], multi_label=classes.multi_label)


def labels_of(task: Task, now: Snapshot, rows: Sequence[int] | Numbers) -> Labels:
    """Of labelled rows, as the task encodes them."""
    ids = [list(now.label_of(row) or ()) for row in rows]
    return task.encode(ids if task.multi_label else [own[0] for own in ids])


class Fit(NamedTuple):
    """The `probe` is the model before self-training, which would be sure of texts that no label has come near."""

    model: Predictor
    probe: Predictor


class Fitter:
    """Only the learner's thread uses it."""

    def __init__(self, project: Project, start: Predictor, vectors: Vectors) -> None:
        self._project, self._start, self._vectors = project, start, vectors
        self._are_long = are_long([project.texts[row] for row in vectors.order])
        self._read: dict[str, Floats] = {}
        self._splices: tuple[Classes, set[object], Examples] | None = None

    def labelled_rows(self, now: Snapshot) -> Numbers:
        """Those that can be learned from, in the order of their labels. The file's wait until they have been read."""
        rows = sorted(np.flatnonzero(now.labelled).tolist(), key=lambda row: now.labels[row].id)
        self._vectors.read([row for row in rows if now.labels[row].origin != FILE])
        return np.array(rows, dtype=np.int64)[self._vectors.known[rows]]

    def fit(self, now: Snapshot, rows: Numbers) -> Fit | None:
        """A model of these labelled rows. None while there is nothing to guess by."""
        task = task_of(now.classes)
        if len(task.classes) < 2:
            return None
        labelled = self._encoded(task, now, self._sample(task, now, rows))
        others = self._vectors.order[(self._vectors.known & ~now.labelled)[self._vectors.order]][:_MOST_UNLABELLED]
        heads = self._heads(task, now, labelled, self._marks(task, now, rows), self._vectors[others])
        counts = TrainedRows.none(task.counts(labelled.rows.labels) + 1, complete=True)
        if not heads:
            return None
        plain = Predictor(self._start.encoder, heads[0], task, segmenter=self._start.segmenter, trained_rows=counts)
        return Fit(plain.with_head(heads[-1]), plain)

    def _heads(self, task: Task, now: Snapshot, labelled: Encoded, marks: Encoded, others: Floats) -> list[Head]:
        """The probe, if there is one, and then the self-trained head, if there is one."""
        live = now.classes.live
        words = wordings([each.name for each in live], {each.name: each.description for each in live})
        names = None if task.multi_label else self._represent(words)
        if not labelled.rows and (own := self._own_head(task, now.classes)):
            return [own]
        guess = None
        if names is not None and all(map(has_letters, words)) and len(others) >= len(live):
            guess = from_names(np.vstack([others, labelled.vectors]), names)
        rows = self._with_the_models_rows(task, now.classes, labelled, others, guess)
        if not guess and (not rows.rows or (not task.multi_label and len(set(rows.rows.labels.tolist())) < 2)):
            return []
        # On long texts, self-training can lose what a few labels have taught the probe.
        is_of_use = not (self._are_long and task.counts(rows.rows.labels).all())
        fitted = fit_head(
            task, rows, names=names if guess else None, marks=marks, unlabelled=others if is_of_use else None
        )
        return [fitted.probe, fitted.head]

    def _heirs(self, classes: Classes) -> list[int | None]:
        """What has become of each class of the starting model."""
        return [classes.heir(classes.named(name) or 0) for name in self._start.task.classes]

    def _own_head(self, task: Task, classes: Classes) -> Head | None:
        """The starting model's, if its classes are the project's."""
        heirs, start = self._heirs(classes), self._start
        if task.multi_label != start.task.multi_label or sorted(heirs, key=str) != sorted(task.classes, key=str):
            return None
        order = [heirs.index(number) for number in task.classes]
        return Head.of(*(part[order] / start.calibration.temperature for part in start.head))

    def _with_the_models_rows(
        self, task: Task, classes: Classes, labelled: Encoded, others: Floats, guess: Head | None
    ) -> Encoded:
        """What a starting model knows joins in as its predictions for some texts, which carry over a merge too."""
        start, heirs = self._start, self._heirs(classes)
        if not heirs or not len(others):
            return labelled
        heir_of = dict(zip(start.task.classes, heirs, strict=True))
        predicted = start.task.decode(start.predict(others).predicted)
        said = [[heir_of[name] for name in (own if isinstance(own, list) else [own])] for own in predicted]
        usable = np.array([None not in own and (task.multi_label or len(own) == 1) for own in said])
        if guess:  # The model would put the texts of a new class in an old one.
            usable &= np.isin(task.classes, [number for number in heirs if number])[guess.scores(others).argmax(1)]
        places = np.flatnonzero(usable)
        labels = task.encode([said[place] if task.multi_label else said[place][0] for place in places])
        kept = even_sample(task.strata(labels), _ROWS_OF_A_MODELS_CLASS * len(heirs), np.random.default_rng(0))
        weighed = replace(labelled.rows, weights=[_WEIGHT_BESIDE_A_MODEL] * len(labelled.rows))
        return Encoded(weighed, labelled.vectors).followed_by(others[places[kept]], labels[kept])

    def _sample(self, task: Task, now: Snapshot, rows: Numbers) -> Numbers:
        """The newest rows always count, so that a label shows its effect."""
        if len(rows) <= MOST_ROWS:
            return rows
        older, newest = np.split(rows, [-MOST_ROWS // 4])
        strata = task.strata(labels_of(task, now, older))
        return np.r_[older[even_sample(strata, MOST_ROWS - len(newest), np.random.default_rng(0))], newest]

    def _encoded(self, task: Task, now: Snapshot, rows: Numbers) -> Encoded:
        texts = [self._project.texts[row] for row in rows]
        return Encoded(Examples(texts, labels_of(task, now, rows)), self._vectors[rows])

    def _marks(self, task: Task, now: Snapshot, rows: Numbers) -> Encoded:
        marked = [row for row in rows.tolist() if now.labels[row].marks][-_MOST_MARKED:]
        spans: list[list[Span] | None] = [
            [Mark((start, end), now.classes.heir(*own) if own else None) for start, end, *own in now.labels[row].marks]
            for row in marked
        ]
        plain = np.setdiff1d(rows, marked)[:_MOST_MARKED]
        examples = self._encoded(task, now, np.r_[marked, plain].astype(np.int64)).rows
        made = from_marks(task, replace(examples, spans=[*spans, *[None] * len(plain)]), np.random.default_rng(0))
        is_splice = np.array([bool(origin and origin.donor) for origin in made.origins], dtype=bool)
        alone, splices = (made.take(np.flatnonzero(flags).tolist()) for flags in (~is_splice, is_splice))
        basis: set[object] = {(row, now.labels[row]) for row in marked}
        classes, before, kept = self._splices or (None, set(), splices)
        if classes is now.classes and before <= basis and len(basis) < _STALE_SPLICES * len(before):
            splices = kept
        elif len(rows) == len(self.labelled_rows(now)):  # A fit that leaves rows out does not replace them.
            for text in set(kept.texts) - set(splices.texts):
                self._read.pop(text, None)
            self._splices = now.classes, basis, splices
        both = alone.followed_by(splices)
        return Encoded(both, self._represent(both.texts))

    def _represent(self, texts: list[str]) -> Floats:
        encoder = self._start.encoder
        missing = [text for text in dict.fromkeys(texts) if text not in self._read]
        self._read |= zip(missing, encoder.represent(missing), strict=True)
        return np.array([self._read[text] for text in texts], dtype=np.float32).reshape(len(texts), encoder.width)
