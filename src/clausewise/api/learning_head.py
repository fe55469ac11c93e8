"""A head on a fixed encoder, fitted again after each new label, from labels, marks, names, examples and a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clausewise.api.learning_tags import ranked_by_names
from clausewise.core.arrays import Floats
from clausewise.core.values import text_key
from clausewise.heads.fit import fit_head
from clausewise.heads.probe import Encoded
from clausewise.heads.self_training import from_names, why_not_self_train
from clausewise.model.predictor import Head, Predictor
from clausewise.model.trained_rows import TrainedRows
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.class_names import ExampleGroup, has_letters
from clausewise.task.examples import Examples
from clausewise.task.spans import label_of
from clausewise.task.splits import even_sample
from clausewise.training.from_examples import examples_are_needed
from clausewise.training.marks import from_marks

_STALE_SPLICES = 1.25
"""Splices are drawn at random and must be encoded, so they are made anew only when the marks have grown so much."""
_FEWEST_TO_RANK = 20
_ROWS_OF_A_MODELS_CLASS, _WEIGHT_BESIDE_GUESSES = 40, 4.0


class Fit(NamedTuple):
    """The `probe` is the model before self-training, which would be sure of texts that no label has come near."""

    model: Predictor
    probe: Predictor


@dataclass(eq=False)
class HeadFitter:
    """For one set of classes, whose labels in the `task` are numbers. One thread at a time may use it."""

    start: Predictor
    task: Task
    wordings: list[str]
    """What the encoder reads for each class."""
    successors: list[int | None]
    """For each class of the starting model, the class of the task that stands for it, if there is one."""
    phrases: Vectors
    """Where R of the names, marks and splices is kept."""
    examples: Sequence[ExampleGroup] = ()
    _splices: tuple[set[object], Examples] | None = None

    def fit(
        self, rows: Examples, vectors: Floats, marked: Examples, unlabelled: Floats, *, trial: bool = False
    ) -> Fit | None:
        """From labelled `rows` with their R, rows with marks, and R of other texts. None if nothing can be learned.

        A `trial` leaves some labels out, so its splices are not kept for later fits.
        """
        task, start = self.task, self.start
        if len(task.classes) < 2:
            return None
        if not rows and (own := self._starting_head()):
            head = probe = own
        else:
            if not (heads := self._heads(Encoded(rows, vectors), marked, unlabelled, trial)):
                return None
            head, probe = heads
        counts = TrainedRows.none(task.counts(rows.labels) + 1, complete=True)
        model = Predictor(start.encoder, probe, task, segmenter=start.segmenter, trained_rows=counts)
        return Fit(model.with_head(head), model)

    def _heads(self, labelled: Encoded, marked: Examples, unlabelled: Floats, trial: bool) -> tuple[Head, Head] | None:
        """The head, and the probe that it came from."""
        task, heads = self.task, None
        names = self.phrases.of(self.wordings) if all(map(has_letters, self.wordings)) else None
        known = self._with_examples(self._with_predicted_rows(labelled, unlabelled, names), labelled.rows)
        if self._names_suffice(names, unlabelled) or self._rows_suffice(known.rows):
            heads = fit_head(task, known, names=names, marks=self._marks(marked, trial), unlabelled=unlabelled)
        # A starting model's rows are sampled evenly, so they would not show the classes' shares.
        texts, all_yes_or_no = np.vstack([labelled.vectors, unlabelled]), all(each.implicit for each in task.questions)
        if all_yes_or_no and known is labelled and len(texts) >= _FEWEST_TO_RANK and (heads or names is not None):
            ranked = ranked_by_names(task, heads.probe if heads else None, known.rows.labels, texts, names)
            return ranked, ranked
        return heads

    def _names_suffice(self, names: Floats | None, unlabelled: Floats) -> bool:
        task, count = self.task, len(unlabelled)
        no_rows = Examples.unlabelled(task, [])
        return names is not None and count >= len(task.classes) and not why_not_self_train(task, count, no_rows, True)

    def _rows_suffice(self, rows: Examples) -> bool:
        """A question that must name a class needs rows of two."""
        counts, questions = self.task.counts(rows.labels), zip(self.task.questions, self.task.rows, strict=True)
        return bool(rows) and all(each.implicit or np.count_nonzero(counts[own]) > 1 for each, own in questions)

    def _starting_head(self) -> Head | None:
        """The starting model's own, if it asks the task's questions."""
        start, successors = self.start, self.successors
        asked = zip(start.task.questions, start.task.rows, strict=True)
        theirs = {(question.kind, frozenset(successors[own])) for question, own in asked}
        ours = {(question.kind, frozenset(question.classes)) for question in self.task.questions}
        if theirs != ours or len(successors) != len(self.task.classes):
            return None
        order = [successors.index(number) for number in self.task.classes]
        return Head.of(*(part[order] / start.calibration.temperature for part in start.head))

    def _with_predicted_rows(self, labelled: Encoded, unlabelled: Floats, names: Floats | None) -> Encoded:
        """What a starting model knows joins in as its predictions for some texts, which carry over a merge too."""
        start, task, successors = self.start, self.task, self.successors
        if not successors or not len(unlabelled):
            return labelled
        places = {number: place for place, number in enumerate(task.classes)}
        predicted = start.task.indicators(start.predict(unlabelled).predicted)
        said = [tuple(successors[number] for number in np.flatnonzero(row)) for row in predicted]
        allowed = {own for own in set(said) if None not in own and task.allows([places[each] for each in own])}
        usable, is_old = np.array([own in allowed for own in said]), np.isin(task.classes, [*filter(None, successors)])
        if names is not None and self._names_suffice(names, unlabelled):
            # The starting model would put the texts of a new class in an old one.
            by_name = from_names(np.vstack([unlabelled, labelled.vectors]), names)
            usable &= is_old[by_name.scores(unlabelled).argmax(1)]
        rows = np.flatnonzero(usable)
        labels = task.from_classes([said[row] for row in rows])
        kept = even_sample(task.strata(labels), _ROWS_OF_A_MODELS_CLASS * len(successors), np.random.default_rng(0))
        weighed = replace(labelled.rows, weights=[_WEIGHT_BESIDE_GUESSES] * len(labelled.rows))
        return Encoded(weighed, labelled.vectors).followed_by(unlabelled[rows[kept]], labels[kept])

    def _with_examples(self, known: Encoded, labelled: Examples) -> Encoded:
        """The classes' example texts join in as guesses, which weigh less than the `labelled` rows that come first."""
        task, taken = self.task, set(map(text_key, labelled.texts))
        if why_not_self_train(task, 0, labelled, True) or not examples_are_needed(self.examples, task, labelled):
            return known
        guesses = {text: label for label, texts in self.examples for text in texts if text_key(text) not in taken}
        weights = [_WEIGHT_BESIDE_GUESSES] * len(labelled) + known.rows.weights[len(labelled) :]
        weighed = Encoded(replace(known.rows, weights=weights), known.vectors)
        return weighed.followed_by(self.phrases.of([*guesses]), task.encode([*guesses.values()]))

    def _marks(self, marked: Examples, trial: bool) -> Encoded:
        """The marks as rows of their own, and then their splices."""
        made = from_marks(self.task, marked, np.random.default_rng(0))
        is_splice = np.array([bool(origin and origin.donor) for origin in made.origins], dtype=bool)
        alone, splices = (made.take(np.flatnonzero(flags).tolist()) for flags in (~is_splice, is_splice))
        rows = zip(marked.texts, marked.labels, marked.spans, strict=True)
        basis: set[object] = {
            (text, own.tobytes(), *spans, *map(label_of, spans)) for text, own, spans in rows if spans
        }
        before, kept = self._splices or (set(), splices)
        if before <= basis and len(basis) < _STALE_SPLICES * len(before):
            splices = kept
        elif not trial:
            self.phrases.forget(set(kept.texts) - set(splices.texts))
            self._splices = basis, splices
        both = alone.followed_by(splices)
        return Encoded(both, self.phrases.of(both.texts))
