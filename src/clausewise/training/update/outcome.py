"""What an update did to each kind of row, for its record and its warnings."""

from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Flags
from clausewise.core.intervals import paired_interval, wilson_interval
from clausewise.core.messages import argument_name, listed
from clausewise.core.progress import Reporter
from clausewise.model.predictor import Predictor
from clausewise.model.record import AccuracyChange, NewClassAccuracy
from clausewise.task import Labels, Task
from clausewise.task.examples import Examples
from clausewise.training.update.corrections import Tally
from clausewise.training.update.numbers import Checking


class HeldOutChanges(NamedTuple):
    """How each kind of held-out row fared, where there is any."""

    old_classes: AccuracyChange | None
    new_rows: AccuracyChange | None
    new_classes: NewClassAccuracy | None


class Updated(NamedTuple):
    """A model, the given rows that it trained on and those held out, and how each kind of row fared."""

    model: Predictor
    train: Examples
    valid: Examples
    changes: HeldOutChanges
    tally: Tally


def change(task: Task, labels: Labels, before: Labels, after: Labels, simulated: int = 0) -> AccuracyChange | None:
    """The accuracy of two sets of predictions, if there are any. They may be of stand-ins for `simulated` rows."""
    if not len(labels):
        return None
    was_right, right = task.correct(before, labels), task.correct(after, labels)
    truth, had, has = map(task.indicators, (labels, before, after))
    lost = (truth & had).sum(0) - (truth & has).sum(0)
    shares = lost / np.maximum(1, truth.sum(0))
    falls = [
        n for n in np.argsort(-shares) if shares[n] >= Checking.fall_of_a_class and lost[n] >= Checking.least_rows_lost
    ]
    if not falls and was_right.mean() - right.mean() > Checking.notable_fall:
        falls = [shares.argmax()]  # The warning of such a fall always says where to look.
    fixed, broken = int((right & ~was_right).sum()), int((was_right & ~right).sum())
    return AccuracyChange(
        rows=simulated or len(labels),
        simulated=simulated > 0,
        before=float(was_right.mean()),
        after=float(right.mean()),
        interval=None if simulated else paired_interval(fixed, broken, len(labels)),
        falls={str(task.classes[number]): float(shares[number]) for number in falls[: Checking.most_falls]},
    )


def accuracy(right: Flags) -> NewClassAccuracy | None:
    """Of the new classes' rows that were held out, if any were."""
    if not len(right):
        return None
    return NewClassAccuracy(
        rows=len(right),
        after=float(right.mean()),
        interval=wilson_interval(float(right.mean()), len(right)),
    )


def warn_of_weak_classes(new: NewClassAccuracy | None, whole: bool, reporter: Reporter) -> None:
    """`new` is the `accuracy` of the new classes, and `whole` says whether the encoder trained."""
    if new and new.after < Checking.weak:
        cure = "" if whole else f", or give the old rows too with {argument_name('epochs')}, so that the encoder learns"
        reporter.warn(f"Only {new.after:.0%} of the new classes' held-out rows come out right. Add more rows{cure}.")


def warn_of_fall(old: AccuracyChange | None, marked: bool, reporter: Reporter) -> None:
    """`old` is the `change` of the old classes, and `marked` says whether any given row has marks."""
    if old and old.before - old.after > Checking.notable_fall:
        most = f", most of all {listed([*old.falls], limit=3)}" if old.falls else ""
        cause = (
            "If the marks took away a shortcut that the old rows share, that is to be expected"
            if marked
            else "Look for new rows that overlap or contradict the old ones"
        )
        reporter.warn(
            f"The old classes {'probably ' if old.simulated else ''}fell from {old.before:.1%} to "
            f"{old.after:.1%}{most}. {cause}. Check with evaluate's {argument_name('against')}."
        )
