"""Updating the head alone. The encoder stays, so the old classes stay where the model's statistics say that they lie.

Vectors drawn from those statistics replay the old rows, with the old model's probabilities as their targets.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.core.progress import Reporter
from clausewise.heads.refit import refit, widened
from clausewise.heads.replay import Replay
from clausewise.model.abstention import Familiarity
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task import Labels
from clausewise.task.examples import Examples
from clausewise.training.marks import from_marks
from clausewise.training.update.numbers import Weighing
from clausewise.training.update.rows import UpdateRows
from clausewise.training.update.words import learn_new_words


@dataclass(frozen=True)
class UpdatedHead:
    """An updated model, and where its classes lie."""

    model: Predictor
    familiarity: Familiarity


class _Points(NamedTuple):
    """What a head is fitted to. `weights` has one column, or one for each label."""

    vectors: Floats
    targets: Floats
    weights: Floats
    offsets: Floats

    @classmethod
    def of_texts(cls, vectors: Floats, targets: Floats, weights: Floats) -> "_Points":
        """Replayed vectors and marked clauses have no other columns."""
        return cls(vectors, targets, weights, np.zeros(targets.shape))

    @classmethod
    def join(cls, *parts: "_Points") -> "_Points":
        vectors, targets, weights, offsets = zip(*parts, strict=True)
        columns = max(each.shape[1] for each in weights)
        wide = [np.broadcast_to(each, (len(each), columns)) for each in weights]
        return cls(np.vstack(vectors), np.vstack(targets), np.vstack(wide), np.vstack(offsets))


@dataclass
class HeadUpdate:
    """Fits the head to any part of the given rows. `vectors` are those of the old encoder.

    A new class is either a further answer to an old question, or a question of its own.
    """

    old: Predictor
    given: UpdateRows
    familiarity: Familiarity
    seed: int
    vectors: Vectors
    reporter: Reporter

    def __post_init__(self) -> None:
        task, counts, centres = (
            self.given.task,
            self.given.memory.counts[~self.given.added],
            len(self.familiarity.centres),
        )
        self._by_class = self.familiarity.is_by_class(self.old.task)
        self._new_questions = np.arange(len(task.questions)) >= len(self.old.task.questions)
        self._new_answers = self.given.added & ~self._new_questions[task.question_of]
        sizes = np.maximum(counts, 1) if self._by_class else np.full(centres, counts.sum() / centres)
        self.replay = Replay.of(self.familiarity, self.old.calibration.abstention, sizes.astype(np.float64))
        count = max(Weighing.replayed, min(Weighing.replayed_a_centre * centres, 10 * Weighing.replayed))
        self.usual, self._centres = self.replay.even_sample(count, np.random.default_rng(self.seed))
        self._start = widened(self.old, self.given.task)
        self._replayed_targets = np.zeros((len(self.usual), len(task.classes)))
        self._replayed_targets[:, ~self.given.added] = self.old.probabilities(self.usual)

    def represent(self, model: Predictor, texts: list[str]) -> Floats:
        """R of the texts. The old encoder reads each only once."""
        return self.vectors.of(texts) if model.encoder is self.old.encoder else model.encoder.represent(texts)

    def said_before(self, vectors: Floats, offsets: Floats) -> Labels:
        """The old model's predictions, as the new task encodes them."""
        return self.given.task.widen(self.old.task.decide(self.old.probabilities(vectors, offsets))[0])

    def fit(self, chosen: Flags) -> UpdatedHead:
        """On these of the given rows."""
        rng, given = np.random.default_rng(self.seed), self.given
        rows = given.examples.take(np.flatnonzero(chosen).tolist())
        marks = from_marks(given.task, rows, rng)
        model = self._refit(self._start, rows, given.known[chosen], marks)
        if (wordier := learn_new_words(model, rows, marks, rng, self.reporter)) is not model:
            model = self._refit(replace(self._start, encoder=wordier.encoder), rows, given.known[chosen], marks)
        new = rows.take(np.flatnonzero(~given.known[chosen]).tolist())
        return UpdatedHead(model, self._moved_centres(self.represent(model, new.texts), new))

    def boosts(self, labels: Labels) -> Floats:
        """What each row's weight is multiplied by, for each of its questions; shape (rows, questions).

        A new class counts as much as the mean old one: the number of rows collected says little of how common it is.
        """
        given, old = self.given, self.given.old_classes
        usual = (given.memory.counts.sum() + given.fresh.sum()) / old
        boosts = np.minimum(usual / np.maximum(1, given.task.counts(labels)), Weighing.most_boost)
        boosts[~given.added] = 1
        return self._of_answers(boosts, labels)

    def _of_answers(self, factors: Floats, labels: Labels) -> Floats:
        """For each row and question, the factor of the class that answers it, or 1 for a no."""
        task = self.given.task
        named = np.where(task.indicators(labels), factors, 1)
        return np.multiply.reduceat(named, [rows.start for rows in task.rows], axis=1)

    def _balance(self, labels: Labels) -> Floats:
        """A further factor for the rows of new classes; shape (rows, questions).

        Real old rows stray further than replayed ones, so a large new class is held back, or it would win too much
        ground from them. A rare new label is lifted, since no held-out rows will lower its threshold.
        """
        task, counts = self.given.task, self.given.task.counts(labels)
        yes = (self.boosts(labels)[:, task.question_of] * task.indicators(labels)).sum(0)
        lifted = np.clip((len(labels) - counts) / np.maximum(1, yes), 1, Weighing.most_boost)
        shares = np.clip(np.sqrt(Weighing.rows_at_full_weight / np.maximum(1, counts)), Weighing.least_weight, 1)
        real = min(1.0, float(np.sum(~self.given.has_new_class(labels)) / self.replay.sizes.sum()))
        factors = np.where(self._new_answers, real + (1 - real) * shares, 1)
        return self._of_answers(np.where(self._new_questions[task.question_of], lifted, factors), labels)

    def _refit(self, start: Predictor, rows: Examples, known: Flags, marks: Examples) -> Predictor:
        task, sizes = self.given.task, self.replay.sizes
        present = task.counts(rows.labels[known]) if self._by_class else sizes * known.sum() / sizes.sum()
        replayed = np.maximum(sizes - present[: len(sizes)], Weighing.least_replay * sizes) / np.bincount(self._centres)
        weights = self.boosts(rows.labels) * self._balance(rows.labels) * np.array(rows.weights)[:, None]
        weights *= task.answered(rows.labels)
        given = _Points(self.represent(start, rows.texts), rows.targets(task), weights, start.offsets(rows.texts))
        of_marks = Weighing.weight_of_marks * np.c_[marks.weights] * task.answered(marks.labels)
        points = _Points.join(
            _Points.of_texts(self.usual, self._replayed_targets, self._replay_weights(replayed[self._centres], given)),
            self._spread(given, rows.labels),
            _Points.of_texts(self.represent(start, marks.texts), marks.targets(task), of_marks),
        )
        return refit(start, self.familiarity, *points, max(Weighing.least_pull, Weighing.pull * sizes.sum() ** 0.5))

    def _replay_weights(self, replayed: Floats, rows: _Points) -> Floats:
        """Nobody asked of the old rows whether they have a new label, so they say no only where given rows do not."""
        task = self.given.task
        yes, no = ((rows.weights[:, task.question_of] * side).sum(0) for side in (rows.targets, 1 - rows.targets))
        shares = np.clip((yes - no) / replayed.sum(), Weighing.least_no, 1)[[each.start for each in task.rows]]
        return np.outer(replayed, np.where(self._new_questions, shares, 1))

    def _spread(self, rows: _Points, labels: Labels) -> _Points:
        """Each row of a small new class shares its weight with copies that scatter as the old classes do."""
        task = self.given.task
        wanted = min(Weighing.points_of_a_new_class, len(self.usual) // max(1, len(self.given.new_classes)))
        each = self._new_answers * (wanted // np.maximum(1, task.counts(labels)))
        copies = (task.indicators(labels) * each).max(1, initial=0)
        own, copied = (
            rows._replace(weights=rows.weights / (1 + copies[:, None])),
            np.repeat(np.arange(len(labels)), copies),
        )
        scattered = self.replay.around(own.vectors[copied], np.random.default_rng(self.seed))
        return _Points.join(own, _Points(scattered, own.targets[copied], own.weights[copied], own.offsets[copied]))

    def _moved_centres(self, vectors: Floats, rows: Examples) -> Familiarity:
        """Each old centre is the mean of its old rows and its new ones, and each new class gets a centre."""
        given, centres = self.given, self.familiarity.centres
        points, groups = vectors @ self.familiarity.whitening.T, self._groups(vectors, rows)
        sizes = np.r_[self.replay.sizes, np.zeros(len(given.new_classes))]
        sums = np.pad(centres, ((0, len(given.new_classes)), (0, 0))) * sizes[:, None]
        np.add.at(sums, groups, points)
        sizes += np.bincount(groups, minlength=len(sizes))
        return replace(self.familiarity, centres=(sums[sizes > 0] / sizes[sizes > 0, None]).astype(np.float32))

    def _groups(self, vectors: Floats, rows: Examples) -> Numbers:
        """Each row's centre. Those of a multi-label model stand for no one label, so an old label takes the nearest."""
        given = self.given
        if self._by_class:
            return rows.labels
        new: Any = given.task.indicators(rows.labels)[:, given.added]
        own = len(self.familiarity.centres) + np.c_[new, ~new.any(1)].argmax(1)
        return np.where(new.any(1), own, self.familiarity.nearest(vectors))
