"""Updating the head alone. The encoder stays, so the old classes stay where the model's statistics say that they lie.

Vectors drawn from those statistics replay the old rows, with the old model's probabilities as their targets.
"""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from clausewise.arrays import Flags, Floats, Numbers
from clausewise.examples import Examples
from clausewise.model.calibration import Familiarity
from clausewise.model.predictor import Predictor
from clausewise.progress import Reporter
from clausewise.task import Labels
from clausewise.training.marks import from_marks
from clausewise.training.update.refit import refit, widened
from clausewise.training.update.replay import Replay
from clausewise.training.update.rows import Given
from clausewise.training.update.words import learn_new_words

_REPLAYED, _REPLAYED_A_CENTRE = 2000, 60
_LEAST_REPLAY = 0.1
"""The share of a class that is replayed even when all its old rows are given."""
_MOST_BOOST, _POINTS_OF_A_NEW_CLASS = 30, 100
_ROWS_AT_FULL_WEIGHT, _LEAST_WEIGHT = 10, 0.35
_LEAST_NO = 0.01
_WEIGHT_OF_MARKS = 4
"""They must outweigh the replay, which repeats the old model's reasons."""
_PULL, _LEAST_PULL = 0.7, 10.0
"""Towards the old head, by the root of the rows behind it."""


class Fitted(NamedTuple):
    """An updated model, and where its classes lie."""

    model: Predictor
    familiarity: Familiarity


class _Points(NamedTuple):
    """What a head is fitted to. `weights` has one column, or one for each label."""

    vectors: Floats
    targets: Floats
    weights: Floats

    @classmethod
    def join(cls, *parts: "_Points") -> "_Points":
        vectors, targets, weights = zip(*parts, strict=True)
        columns = max(each.shape[1] for each in weights)
        wide = [np.broadcast_to(each, (len(each), columns)) for each in weights]
        return cls(np.vstack(vectors), np.vstack(targets), np.vstack(wide))


@dataclass
class HeadUpdate:
    """Fits the head to any part of the given rows. `vectors` holds R under the old encoder, by text."""

    old: Predictor
    given: Given
    familiarity: Familiarity
    seed: int
    reporter: Reporter
    vectors: dict[str, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        counts, centres = self.given.memory.counts, len(self.familiarity.centres)
        sizes = np.full(centres, counts.sum() / centres) if self.old.task.multi_label else np.maximum(counts, 1)
        self.replay = Replay.of(self.familiarity, self.old.calibration.abstention, sizes.astype(np.float64))
        count = max(_REPLAYED, min(_REPLAYED_A_CENTRE * centres, 10 * _REPLAYED))
        self.usual, self._centres = self.replay.even_sample(count, np.random.default_rng(self.seed))
        self._start = widened(self.old, self.given.task)
        more = len(self.given.new_classes)
        self._replayed_targets = np.pad(self.old.probabilities(self.usual), ((0, 0), (0, more)))

    def represent(self, model: Predictor, texts: list[str]) -> Floats:
        """R of the texts. The old encoder reads each only once."""
        if model.encoder is not self.old.encoder:
            return model.encoder.represent(texts)
        if missing := [text for text in dict.fromkeys(texts) if text not in self.vectors]:
            with self.reporter.stage("Reading texts", len(missing)) as advance:
                self.vectors |= zip(missing, model.encoder.represent(missing, advance), strict=True)
        return np.array([self.vectors[text] for text in texts], np.float32).reshape(len(texts), model.encoder.width)

    def said_before(self, vectors: Floats) -> Labels:
        """The old model's predictions, as the new task encodes them."""
        return self.given.task.widen(self.old.task.decide(self.old.probabilities(vectors))[0])

    def fit(self, chosen: Flags) -> Fitted:
        """On these of the given rows."""
        rng, given = np.random.default_rng(self.seed), self.given
        rows = given.examples.take(np.flatnonzero(chosen).tolist())
        marks = from_marks(given.task, rows, rng)
        model = self._refit(self._start, rows, given.known[chosen], marks)
        if (wordier := learn_new_words(model, rows.followed_by(marks), rng)) is not model:
            model = self._refit(replace(self._start, encoder=wordier.encoder), rows, given.known[chosen], marks)
        new = rows.take(np.flatnonzero(~given.known[chosen]).tolist())
        return Fitted(model, self._moved_centres(self.represent(model, new.texts), new))

    def boosts(self, labels: Labels) -> Floats:
        """What each row's weight is multiplied by, for each of its questions; shape (rows, questions).

        A new class counts as much as the mean old one: the number of rows collected says little of how common it is.
        """
        given, old = self.given, self.given.old_classes
        usual = (given.memory.counts.sum() + given.fresh.sum()) / old
        boosts = np.minimum(usual / np.maximum(1, given.task.counts(labels)), _MOST_BOOST)
        boosts[:old] = 1
        return np.where(labels, boosts, 1) if given.task.multi_label else boosts[labels, None]

    def _balance(self, labels: Labels) -> Floats:
        """A further factor for the rows of new classes; shape (rows, questions).

        Real old rows stray further than replayed ones, so a large new class is held back, or it would win too much
        ground from them. A rare new label is lifted, since no held-out rows will lower its threshold.
        """
        given = self.given
        if given.task.multi_label:
            yes = (self.boosts(labels) * labels).sum(0)
            shares = np.clip((~labels).sum(0) / np.maximum(1, yes), 1, _MOST_BOOST)
            shares[: given.old_classes] = 1
            return np.where(labels, shares, 1)
        shares = np.clip(np.sqrt(_ROWS_AT_FULL_WEIGHT / np.maximum(1, given.task.counts(labels))), _LEAST_WEIGHT, 1)
        shares[: given.old_classes] = 1
        real = min(1.0, float(np.sum(labels < given.old_classes) / self.replay.sizes.sum()))
        return (real + (1 - real) * shares)[labels, None]

    def _refit(self, start: Predictor, rows: Examples, known: Flags, marks: Examples) -> Predictor:
        task, sizes = self.given.task, self.replay.sizes
        present = sizes * known.sum() / sizes.sum() if task.multi_label else task.counts(rows.labels[known])
        replayed = np.maximum(sizes - present[: len(sizes)], _LEAST_REPLAY * sizes) / np.bincount(self._centres)
        weights = self.boosts(rows.labels) * self._balance(rows.labels) * np.array(rows.weights)[:, None]
        given = _Points(self.represent(start, rows.texts), rows.targets(task), weights)
        points = _Points.join(
            _Points(self.usual, self._replayed_targets, self._replay_weights(replayed[self._centres], given)),
            self._spread(given, rows.labels),
            _Points(self.represent(start, marks.texts), marks.targets(task), _WEIGHT_OF_MARKS * np.c_[marks.weights]),
        )
        return refit(start, self.familiarity, *points, max(_LEAST_PULL, _PULL * sizes.sum() ** 0.5))

    def _replay_weights(self, replayed: Floats, rows: _Points) -> Floats:
        """Nobody asked of the old rows whether they have a new label, so they say no only where given rows do not."""
        if not self.given.task.multi_label:
            return replayed[:, None]
        yes, no = ((rows.weights * side).sum(0) for side in (rows.targets, 1 - rows.targets))
        shares = np.clip((yes - no) / replayed.sum(), _LEAST_NO, 1)
        shares[: self.given.old_classes] = 1
        return np.outer(replayed, shares)

    def _spread(self, rows: _Points, labels: Labels) -> _Points:
        """Each row of a small new class shares its weight with copies that scatter as the old classes do."""
        given = self.given
        if given.task.multi_label or not given.new_classes:
            return rows
        wanted = min(_POINTS_OF_A_NEW_CLASS, len(self.usual) // len(given.new_classes))
        copies = np.where(labels < given.old_classes, 0, wanted // given.task.counts(labels)[labels])
        own, copied = (
            rows._replace(weights=rows.weights / (1 + copies[:, None])),
            np.repeat(np.arange(len(labels)), copies),
        )
        scattered = self.replay.around(own.vectors[copied], np.random.default_rng(self.seed))
        return _Points.join(own, _Points(scattered, own.targets[copied], own.weights[copied]))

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
        if not given.task.multi_label:
            return rows.labels
        new: Any = rows.labels[:, given.old_classes :]
        own = len(self.familiarity.centres) + np.c_[new, ~new.any(1)].argmax(1)
        return np.where(new.any(1), own, self.familiarity.nearest(vectors))
