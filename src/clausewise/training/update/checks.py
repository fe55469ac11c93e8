"""Held-out rows for an updated head: they say what changed, and keep it calibrated.

The old classes are checked on real rows where some are at hand, and otherwise on stand-ins. New rows are checked out of
fold.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from clausewise.arrays import Flags, Floats
from clausewise.examples import Examples
from clausewise.model.calibration import Abstention
from clausewise.model.measured import MeasuredErrors
from clausewise.model.predictor import Predictor
from clausewise.progress import Reporter
from clausewise.task import Labels
from clausewise.training import recipe
from clausewise.training.calibrate import HeldOut, calibrate, held_out_record
from clausewise.training.splits import FEWEST_TO_CALIBRATE, folds
from clausewise.training.update import outcome
from clausewise.training.update.carry import carried
from clausewise.training.update.head import Fitted, HeadUpdate

_ENOUGH_OUT_OF_FOLD = 200


@dataclass(frozen=True)
class Checked:
    """Rows as seen by an updated model that did not train on them, and the old model's predictions for them."""

    held: HeldOut
    before: Labels

    @classmethod
    def of(cls, update: HeadUpdate, fitted: Fitted, rows: Examples) -> Self:
        model, vectors = fitted.model, update.represent(fitted.model, rows.texts)
        logits = model.logits(vectors) * model.calibration.temperature
        held = HeldOut(logits, fitted.familiarity.distances(vectors), rows.labels)
        return cls(held, update.said_before(update.represent(update.old, rows.texts)))

    @classmethod
    def of_stand_ins(cls, update: HeadUpdate, fitted: Fitted, earlier: Abstention) -> Self:
        model, rng = fitted.model, np.random.default_rng([update.seed, 2])
        new_centres = fitted.familiarity.centres[len(update.replay.sizes) :]
        vectors, labels = update.replay.stand_ins(update.old, earlier, new_centres, rng)
        logits = model.logits(vectors) * model.calibration.temperature
        distances = np.resize(earlier.distance[earlier.in_scope], len(labels))
        found = cls(HeldOut(logits, distances, model.task.widen(labels)), update.said_before(vectors))
        if model.task.multi_label:  # An old row may well have a new label, so no answer to that counts as a change.
            new = np.s_[:, update.given.old_classes :]
            found.held.labels[new] = found.before[new] = found.decide(model)[0][new]
        return found

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(HeldOut.join([part.held for part in parts]), np.concatenate([part.before for part in parts]))

    def __len__(self) -> int:
        return len(self.before)

    def take(self, rows: Any) -> Self:
        return type(self)(HeldOut(*(values[rows] for values in vars(self.held).values())), self.before[rows])

    def decide(self, model: Predictor) -> tuple[Labels, Floats]:
        return model.task.decide(model.task.link(self.held.logits / model.calibration.temperature))

    def right(self, model: Predictor) -> Flags:
        return model.task.correct(self.decide(model)[0], self.held.labels)


def out_of_fold(update: HeadUpdate, fitted: Fitted, read: Flags, sample: Flags, rng: np.random.Generator) -> Checked:
    """Rows of the `sample`, in a random order, each as seen by a head fitted on the `read` rows of the other folds."""
    task, rows, places = update.given.task, update.given.examples, np.flatnonzero(sample)
    parts = [Checked.of(update, fitted, rows.take([]))]
    for _, held in folds(task, rows.take(places.tolist()), recipe.FOLDS, rng):
        if sum(map(len, parts)) < _ENOUGH_OUT_OF_FOLD:
            without = update.fit(read & ~np.isin(np.arange(len(rows)), places[held]))
            parts.append(Checked.of(update, without, rows.take(places[held].tolist())))
    return Checked.join(parts).take(rng.permutation(sum(map(len, parts))))


@dataclass(frozen=True)
class Checks:
    """The held-out rows of each kind. `simulated` is the number of rows that `old_classes` stand in for, or 0."""

    update: HeadUpdate
    old_classes: Checked
    new_rows: Checked
    new_classes: Checked
    simulated: int

    @classmethod
    def of(cls, update: HeadUpdate, fitted: Fitted, valid: Examples, folded: Checked) -> Self:
        checked, earlier = Checked.of(update, fitted, valid), update.old.calibration.abstention
        novel, novel_folded = (update.given.has_new_class(each.held.labels) for each in (checked, folded))
        old_classes, simulated = checked.take(~novel), 0
        if earlier and earlier.measured and len(old_classes) < FEWEST_TO_CALIBRATE:
            old_classes, simulated = Checked.of_stand_ins(update, fitted, earlier), int(earlier.in_scope.sum())
        new_classes = Checked.join([checked.take(novel), folded.take(novel_folded)])
        return cls(update, old_classes, folded.take(~novel_folded), new_classes, simulated)

    def rescaled(self, fitted: Fitted, reporter: Reporter) -> Predictor:
        """The model with a temperature and thresholds of its own, if all the rows are real. Replay keeps the old."""
        pool, is_real = self._pool()
        if not is_real or len(pool) < FEWEST_TO_CALIBRATE:
            return fitted.model
        none = np.zeros(len(fitted.model.task.classes), dtype=bool)
        model = calibrate(fitted.model, fitted.familiarity, pool.held, none, reporter)
        target = fitted.model.calibration.target_accuracy
        return replace(model, calibration=replace(model.calibration, target_accuracy=target))

    def abstaining(self, fitted: Fitted, reporter: Reporter) -> Predictor:
        """The model with the limits and the held-out accuracy that these rows give."""
        (pool, is_real), model, earlier = self._pool(), fitted.model, self.update.old.calibration.abstention
        model = replace(model, calibration=replace(model.calibration, errors=self._errors(model)))
        if len(pool) < FEWEST_TO_CALIBRATE:
            effect = "only blank texts abstain"
            if earlier and not earlier.measured:  # Its centres rest on far more texts than these rows.
                effect, own = "the limits of abstention stay", earlier.familiarity
                centres = np.vstack([own.centres, fitted.familiarity.centres[len(own.centres) :]])
                wider = replace(earlier, familiarity=replace(own, centres=centres))
                model = replace(model, calibration=replace(model.calibration, abstention=wider))
            reporter.note(f"Too few rows can be held out to calibrate the confidence, and {effect}.")
            return model.with_record(training=model.record.training | held_out_record(pool.right(model)[:0]))
        abstention = Abstention(fitted.familiarity, pool.decide(model)[1], pool.held.distances, pool.right(model))
        record = held_out_record(abstention.right) | {"held_out_kind": "held-out" if is_real else "partly simulated"}
        if earlier and not is_real:
            abstention = earlier.with_in_scope(abstention)
        model = replace(model, calibration=replace(model.calibration, abstention=abstention))
        return model.with_record(training=model.record.training | record)

    def changes(self, model: Predictor) -> dict[str, Any]:
        """The JSON of each kind of row."""

        def change(rows: Checked, simulated: int = 0) -> dict[str, Any] | None:
            return outcome.change(model.task, rows.held.labels, rows.before, rows.decide(model)[0], simulated)

        found = self.update.given.finds_new_classes(self.new_classes.decide(model)[0], self.new_classes.held.labels)
        return {
            "old_classes": change(self.old_classes, self.simulated),
            "new_rows": change(self.new_rows),
            "new_classes": outcome.accuracy(found),
        }

    def _errors(self, model: Predictor) -> MeasuredErrors | None:
        """Of the real rows, and the old model's own where those are far more. Stand-ins know no class's errors."""
        old, real = self.update.old, [self.new_rows] if self.simulated else [self.old_classes, self.new_rows]
        held = Checked.join([*real, self.new_classes]).held
        parts = [MeasuredErrors.of(held.logits / model.calibration.temperature, held.labels)]
        if len(old.calibration.errors or ()) > 2 * sum(map(len, real)):
            parts += filter(None, [carried(old, model, self.update.replay.familiarity)])
        elif not sum(map(len, real)):
            return None
        return MeasuredErrors.join(parts)

    def _pool(self) -> tuple[Checked, bool]:
        """Each kind by its share of the model's rows, and whether all are real. Enough new rows displace stand-ins."""
        given, old_mass = self.update.given, self.update.replay.sizes.sum()
        new_mass = given.fresh.sum(), self.update.boosts(given.examples.labels[given.novel]).max(1).sum()
        displaced = len(self.new_rows) > self.simulated > 0 and new_mass[0] > old_mass and not given.lacking(1)
        old = self.old_classes.take(slice(0 if displaced else self.simulated or None))
        scale = len(old) / old_mass if len(old) else len(self.new_rows) / max(1, new_mass[0])
        kinds = zip((self.new_rows, self.new_classes), new_mass, strict=True)
        pool = Checked.join([old, *(rows.take(slice(round(scale * mass))) for rows, mass in kinds)])
        return pool, displaced or not self.simulated
