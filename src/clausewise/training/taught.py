"""Training on people's and a teacher's labels together. Only people's measure accuracy; the teacher's, agreement."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import structs

from clausewise.backbones.settings.names import resolve_backbone
from clausewise.calibration.calibrate import calibrate, uncalibrated, with_small_classes_lifted
from clausewise.calibration.familiar import familiarity_of
from clausewise.core.arrays import Flags
from clausewise.core.messages import listed
from clausewise.core.progress import Reporter
from clausewise.core.values import text_key
from clausewise.heads.self_training import why_not_self_train
from clausewise.model.abstention import UnmeasuredAbstention
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Predictor
from clausewise.model.record import HeldOutScore
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.class_names import wordings
from clausewise.task.examples import Examples
from clausewise.task.splits import FEWEST_TO_CALIBRATE, hold_out
from clausewise.training import ignoring, recipe
from clausewise.training.options import Options
from clausewise.training.plan import Plan, make_plan
from clausewise.training.train import fit, train_fold
from clausewise.training.validation import is_few_shot

_FEWEST_TO_MEASURE = 20
"""With fewer held-out rows of people's, the teacher's larger sample sets the confidence."""


class Lesson(NamedTuple):
    """The rows that people labelled, and the teacher's: those that were `chosen`, and a random `sample`."""

    people: Examples
    chosen: Examples
    sample: Examples


def fit_taught(
    task: Task,
    lesson: Lesson,
    valid: Examples | None,
    options: Options,
    reporter: Reporter,
    checkpoint: Path | None,
    resume: bool,
) -> tuple[Predictor, Flags]:
    """The student, and for each row of the sample whether a model that never saw it agrees with the teacher.

    Where people's labels are many, some validate as usual and the sample is held out. Otherwise every paid answer
    trains, and a twin that trains without the sample and without half of people's rows is measured in its place.
    """
    people, chosen, sample = lesson
    rng = np.random.default_rng(options.random_state)
    if valid is None and people and not is_few_shot(task, people):
        kept, held = hold_out(task, people, rng, recipe.validation_share(len(people)))
        people, valid = people.take(kept), people.take(held)
    taught = chosen if valid else chosen.followed_by(sample)
    rows = people.followed_by(taught)
    if lacking := [task.classes[number] for number in np.flatnonzero(task.counts(rows.labels) == 0)]:
        reporter.warn(f"No training row got the label {listed(lacking)}, so only the name is learned.")
    names = _names_as_rows(task, people.followed_by(chosen), options)
    plan = _plan(task, rows.followed_by(names), valid or people.take([]), options, reporter)
    if valid:
        model = fit(plan, reporter, checkpoint, resume)
        predicted = model.predict(Vectors(model.encoder, reporter).of(sample.texts)).predicted
        agreement = task.correct(predicted, sample.labels)
    else:
        people, sample = (ignoring.without(options.ignored, each) for each in (people, sample))
        half = people.take(hold_out(task, people, rng, 0.5)[1] if people else [])
        twin = _Twin(plan, sample, half if len(half) >= _FEWEST_TO_MEASURE else half.take([]), reporter)
        model = fit(plan, reporter, checkpoint, resume, twin.measure)
        agreement = twin.agreement
    run = model.record.training.run
    assert run
    return model.with_training(run=structs.replace(run, teacher_rows=len(taught))), agreement


def _names_as_rows(task: Task, rows: Examples, options: Options) -> Examples:
    """One for each class that these rows lack, so that the encoder can train, with or without the sample."""
    lacking, texts = np.flatnonzero(task.counts(rows.labels) == 0), wordings(task.classes, options.classes)
    return Examples([texts[at] for at in lacking], task.from_classes([[task.classes[at]] for at in lacking]))


def _plan(task: Task, rows: Examples, valid: Examples, options: Options, reporter: Reporter) -> Plan:
    """The texts that were not asked are no cause for a note where self-training cannot use them."""
    rows = replace(rows, weights=(np.array(rows.weights) / np.mean(rows.weights)).tolist())
    if why_not_self_train(task, len(options.unlabelled), rows) or not resolve_backbone(options.backbone).pretrained:
        options = replace(options, unlabelled=())
    return make_plan(task, rows, options, reporter, valid)


class _Twin:
    """A run without the teacher's `sample` and some rows of `people`, which those rows then measure."""

    def __init__(self, plan: Plan, sample: Examples, people: Examples, reporter: Reporter) -> None:
        self.plan, self.reporter = plan, reporter
        self.sampled, self.labelled = (self._places(rows) for rows in (sample, people))
        self.agreement: Flags = np.zeros(0, dtype=bool)

    def _places(self, rows: Examples) -> Flags:
        keys = set(map(text_key, rows.texts))
        return np.array([text_key(text) in keys for text in self.plan.train.texts], dtype=bool)

    def measure(self, model: Predictor) -> Predictor | HeldOut:
        plan, is_held = self.plan, self.sampled | self.labelled
        if is_held.sum() < FEWEST_TO_CALIBRATE:
            return uncalibrated(model, self.reporter)
        self.reporter.status(f"Training again without {is_held.sum():,} random rows, to measure the student on them.")
        fold = np.flatnonzero(~is_held).tolist(), np.flatnonzero(is_held).tolist()
        held = train_fold(replace(plan, folds=[fold]), 1, None, self.reporter.nested())
        sampled = held.take(self.sampled[is_held])
        self.agreement = sampled.right(plan.task)
        return held.take(self.labelled[is_held]) if self.labelled.any() else self._by_the_teacher(model, sampled)

    def _by_the_teacher(self, model: Predictor, held: HeldOut) -> Predictor:
        """Its confidence is the chance of agreeing. It keeps no errors, so nothing takes agreement for accuracy."""
        plan = self.plan
        familiarity = familiarity_of(plan.task, Vectors(model.encoder, self.reporter), plan.train, plan.seed)
        model = calibrate(*with_small_classes_lifted(model, held, plan.small_classes), familiarity, errors=None)
        limits = model.calibration.abstention
        assert limits
        unmeasured = UnmeasuredAbstention.of(familiarity, limits.confidence, limits.distance)
        model = replace(model, calibration=replace(model.calibration, abstention=unmeasured))
        return model.with_training(held_out=HeldOutScore(0, None, None))
