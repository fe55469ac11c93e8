"""The columns' part in a run. The network learns from the texts alone, and the columns join it before calibration."""

from dataclasses import replace

import numpy as np

from clausewise.calibration.calibrate import fit_temperature
from clausewise.core.arrays import Floats
from clausewise.core.messages import listed
from clausewise.core.progress import Reporter
from clausewise.heads.effects import Truth, fitted_effects
from clausewise.heads.weighing import Weighed, WithEffects
from clausewise.model.features import Features
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Predictor
from clausewise.model.record import ColumnGain
from clausewise.task import Labels
from clausewise.training.plan import Plan


def effects_of(plan: Plan) -> Features:
    """What the plan's columns say of its training rows, without their texts."""
    if not plan.features:
        return plan.features
    return fitted_effects(plan.features, plan.train.texts, _training_truth(plan))


def with_features(
    model: Predictor, effects: Features, held: HeldOut, plan: Plan, reporter: Reporter
) -> tuple[Predictor, HeldOut]:
    """The uncalibrated model with as much of each effect as the rows bear out, and the rows as it sees them."""
    if not isinstance(held, WithEffects):
        return model, held
    task, truth = plan.task, _truth(plan, held.labels, np.ones(len(held)))
    weighed = Weighed.on(held, truth, _training_truth(plan).prior(), fit_temperature(task, held.logits, held.labels))
    model = weighed.applied(model, effects)
    if idle := model.features.idle:
        reporter.note(
            f"On held-out rows, nothing is added to the text by {listed(idle, limit=12)}, so the offset is 0."
        )
    gain = ColumnGain(len(held), float(held.right(task).mean()), float(weighed.held.right(task).mean()))
    return model.with_training(column_gain=gain), weighed.held


def unweighed(model: Predictor, plan: Plan, reporter: Reporter) -> Predictor:
    """Where no row can be held out, the columns say what they said before this run, which may be nothing."""
    if idle := plan.features.idle:
        reporter.warn(
            f"Too few rows can be held out to tell what {listed(idle, limit=12)} may add, so the offset is 0."
        )
    return replace(model, features=plan.features)


def _training_truth(plan: Plan) -> Truth:
    return _truth(plan, plan.train.labels, np.array(plan.train.weights))


def _truth(plan: Plan, labels: Labels, weights: Floats) -> Truth:
    """The rows weigh as in the network's loss, or the columns would undo what the class weights did."""
    if plan.class_weights is not None:
        weights = weights * plan.task.row_weights(plan.class_weights, labels)
    return Truth.of(plan.task, labels, weights / weights.mean())
