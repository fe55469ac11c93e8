"""Held-out rows for an updated head: they say what changed, and keep it calibrated.

The old classes are checked on real rows where some are at hand, and otherwise on stand-ins. New rows are checked out of
fold.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clausewise.calibration.calibrate import calibrate, uncalibrated, warn_if_weak
from clausewise.calibration.carry import carried
from clausewise.core.arrays import Flags
from clausewise.core.progress import Reporter
from clausewise.heads.out_of_fold import out_of_fold
from clausewise.model.abstention import Abstention
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Predictor
from clausewise.model.record import AccuracyChange
from clausewise.task import Labels
from clausewise.task.examples import Examples
from clausewise.task.splits import FEWEST_TO_CALIBRATE, first_folds, folds
from clausewise.training import recipe
from clausewise.training.update import outcome
from clausewise.training.update.head import HeadUpdate, UpdatedHead
from clausewise.training.update.numbers import Checking


@dataclass(frozen=True)
class Checked(HeldOut):
    """Rows that an updated model did not train on, with the old model's predictions for them."""

    before: Labels

    @classmethod
    def by(cls, update: HeadUpdate, fitted: UpdatedHead, rows: Examples) -> Self:
        vectors = update.represent(fitted.model, rows.texts)
        held = fitted.model.held_out(vectors, rows.labels, fitted.familiarity, fitted.model.offsets(rows.texts))
        return cls(
            **vars(held), before=update.said_before(update.vectors.of(rows.texts), update.old.offsets(rows.texts))
        )

    @classmethod
    def of_stand_ins(cls, update: HeadUpdate, fitted: UpdatedHead, earlier: Abstention) -> Self:
        task, rng = fitted.model.task, np.random.default_rng([update.seed, 2])
        new_centres = fitted.familiarity.centres[len(update.replay.sizes) :]
        vectors, labels, offsets = update.replay.stand_ins(update.old, earlier, new_centres, rng)
        distances = np.resize(earlier.distance[earlier.in_scope], len(labels))
        wider = np.zeros((len(offsets), len(task.classes)))
        wider[:, ~update.given.added] = offsets
        held = HeldOut.of(fitted.model.logits(vectors, wider), task.widen(labels), distances, simulated=True)
        found = cls(**vars(held), before=update.said_before(vectors, offsets))
        # Nobody asked the new questions of the old rows, so no answer to those counts as a change.
        new = np.s_[:, len(update.old.task.questions) :]
        task.answers(found.labels)[new] = task.answers(found.before)[new] = task.answers(found.decide(task)[0])[new]
        return found


def new_rows_out_of_fold(
    update: HeadUpdate, fitted: UpdatedHead, read: Flags, sample: Flags, rng: np.random.Generator
) -> Checked:
    """Rows of the `sample`, in a random order, each as seen by a head fitted on the `read` rows of the other folds."""
    rows, places = update.given.examples, np.flatnonzero(sample)

    def see(number: int, kept: list[int], held: list[int]) -> Checked:
        without = update.fit(read & ~np.isin(np.arange(len(rows)), places[held]))
        return Checked.by(update, without, rows.take(places[held].tolist()))

    parts = folds(update.given.task, rows.take(places.tolist()), recipe.FOLDS, rng)
    seen = out_of_fold(first_folds(parts, Checking.enough_out_of_fold), see)[0]
    return seen.take(rng.permutation(len(seen))) if seen else Checked.by(update, fitted, rows.take([]))


@dataclass(frozen=True)
class Checks:
    """The held-out rows of each kind. `simulated` is the number of rows that `old_classes` stand in for, or 0."""

    update: HeadUpdate
    fitted: UpdatedHead
    old_classes: Checked
    new_rows: Checked
    new_classes: Checked
    simulated: int
    live: Checked | None
    """Stand-ins for the rows that the user calibrated the old model on. They keep setting the limits."""

    @classmethod
    def of(cls, update: HeadUpdate, fitted: UpdatedHead, valid: Examples, folded: Checked) -> Self:
        """`folded` were seen at the old model's temperature."""
        folded = folded.scaled(update.old.calibration.temperature / fitted.model.calibration.temperature)
        checked, earlier = Checked.by(update, fitted, valid), update.old.calibration.abstention
        novel, novel_folded = (update.given.has_new_class(each.labels) for each in (checked, folded))
        old_classes, simulated = checked.take(~novel), 0
        if earlier and earlier.measured and len(old_classes) < FEWEST_TO_CALIBRATE:
            old_classes, simulated = Checked.of_stand_ins(update, fitted, earlier), int(earlier.in_scope.sum())
        new_classes = Checked.join([checked.take(novel), folded.take(novel_folded)])
        live = None
        if earlier and update.old.record.training.calibration:
            live = old_classes if simulated else Checked.of_stand_ins(update, fitted, earlier)
            live = live.take(slice(int(earlier.in_scope.sum())))
        return cls(update, fitted, old_classes, folded.take(~novel_folded), new_classes, simulated, live)

    def rescaled(self, reporter: Reporter) -> UpdatedHead:
        """With a temperature and thresholds of its own, if all the rows are real. Replay keeps the old ones."""
        pool, is_real = self._pool()
        if not is_real or len(pool) < FEWEST_TO_CALIBRATE:
            return self.fitted
        model = calibrate(self.fitted.model, pool, self.fitted.familiarity)
        warn_if_weak(model, np.zeros(len(model.task.classes), dtype=bool), reporter)
        return replace(self.fitted, model=model)

    def abstaining(self, reporter: Reporter) -> Predictor:
        """The model with the limits and the held-out accuracy that these rows give."""
        (pool, is_real), model, familiarity = self._pool(), self.fitted.model, self.fitted.familiarity
        if len(pool) < FEWEST_TO_CALIBRATE:
            return uncalibrated(model, reporter, familiarity, self._errors())
        kind = "held-out" if is_real else "partly simulated"
        return calibrate(model, pool, familiarity, fit="limits", kind=kind, errors=self._errors())  # type: ignore[arg-type]

    def changes(self) -> outcome.HeldOutChanges:
        task, new = self.fitted.model.task, self.new_classes

        def change(rows: Checked, simulated: int = 0) -> AccuracyChange | None:
            return outcome.change(task, rows.labels, rows.before, rows.decide(task)[0], simulated)

        found = self.update.given.finds_new_classes(new.decide(task)[0], new.labels)
        return outcome.HeldOutChanges(
            change(self.old_classes, self.simulated), change(self.new_rows), outcome.accuracy(found)
        )

    def _errors(self) -> HeldOut | None:
        """Of the real rows, and the old model's own where those are far more. Stand-ins know no class's errors."""
        old, real = self.update.old, [self.new_rows] if self.simulated else [self.old_classes, self.new_rows]
        parts = [Checked.join([*real, self.new_classes]).as_errors()]
        if len(old.calibration.errors or ()) > 2 * sum(map(len, real)):
            parts += filter(None, [carried(old, self.fitted.model, self.update.replay.familiarity)])
        elif not sum(map(len, real)):
            return None
        return HeldOut.join(parts)

    def _pool(self) -> tuple[Checked, bool]:
        """Each kind by its share of the model's rows, and whether all are real. Enough new rows displace stand-ins."""
        given, old_mass = self.update.given, self.update.replay.sizes.sum()
        new_mass = given.fresh.sum(), self.update.boosts(given.examples.labels[given.novel]).max(1).sum()
        displaced = len(self.new_rows) > self.simulated > 0 and new_mass[0] > old_mass and not given.lacking(1)
        old = self.live or self.old_classes.take(slice(0 if displaced else self.simulated or None))
        scale = len(old) / old_mass if len(old) else len(self.new_rows) / max(1, new_mass[0])
        kinds = zip((self.new_rows, self.new_classes), new_mass, strict=True)
        pool = Checked.join([old, *(rows.take(slice(round(scale * mass))) for rows, mass in kinds)])
        return pool, not self.live and (displaced or not self.simulated)
