"""`calibrate`: the confidence and abstention of any model, fitted again on rows like those that it meets in use.

Its predictions stay the same. It needs no torch, so it works on an export too.
"""

from itertools import compress
from typing import Any

import numpy as np
from msgspec.structs import asdict

from clausewise.calibration.calibrate import abstention_of, calibrate
from clausewise.calibration.fast_check import with_fast_settings
from clausewise.calibration.numbers import Recalibrating
from clausewise.calibration.unseen import unseen_rows
from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, counted, listed
from clausewise.core.progress import Reporter
from clausewise.core.values import native
from clausewise.model.abstention import Abstention, Familiarity
from clausewise.model.calibration import Calibration
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Predictor
from clausewise.model.record import Answered, HeldOutScore, Recalibration
from clausewise.model.vectors import Vectors
from clausewise.task import Labels
from clausewise.task.examples import Examples, usable
from clausewise.task.label_table import not_stray
from clausewise.task.scope import check_scope, rows_of
from clausewise.task.splits import FEWEST_TO_CALIBRATE, fold_numbers


def recalibrate(
    old: Predictor, texts: Any, labels: Any, out_of_scope: Any, target_accuracy: float | None, reporter: Reporter
) -> Predictor:
    """The model with the temperature and limits that these rows give. Its record's `calibration` says how they fare."""
    given = usable(texts, labels, reporter, old.task)
    whole = old.task.answered(old.task.encode(given.labels)).any(1) & not_stray(old.task, given.labels, reporter)
    texts, labels = unseen_rows(old, [*compress(given.texts, whole)], [*compress(given.labels, whole)], reporter)
    if len(texts) < FEWEST_TO_CALIBRATE <= whole.sum():
        raise InputError(
            f"The model trained on {whole.sum() - len(texts):,} of these {whole.sum():,} rows, and "
            f"calibrating needs at least {FEWEST_TO_CALIBRATE} that it has not seen. Give other rows."
        )
    out_of_scope = native(out_of_scope)
    check_scope(old.task, labels, out_of_scope, reporter)
    task = old.task.extended(labels).extended([out_of_scope])
    gold = task.encode(labels)
    outside = np.any(task.indicators(gold)[:, task.new_since(old.task)], axis=1)
    _check_rows(old, texts, old.task.extended([out_of_scope]).unknown(labels), outside, reporter)
    (vectors, offsets), known = old.encode(texts, Vectors(old.encoder, reporter)), old.task.encode(labels)
    folds = fold_numbers(outside.astype(int), texts, Recalibrating.folds, np.random.default_rng(0), every_row=True)
    familiarity, distances = _distances(old, vectors, known[~outside], outside, folds, reporter)
    rejectable = rows_of(task, gold, out_of_scope)
    held = HeldOut.of(old.logits(vectors, offsets), known, distances, outside=outside, rejectable=rejectable)
    model = calibrate(old.with_target(target_accuracy), held, familiarity, fit="temperature", kind="calibration")
    inside, others = (list(compress(texts, side)) for side in (~outside, outside))
    exits = old.calibration.fast.exits if old.calibration.fast else None
    model = with_fast_settings(model, Examples(inside, known[~outside]), reporter, out_of_scope=others, old=exits)

    held = held.scaled(old.calibration.temperature / model.calibration.temperature)
    abstention, right = abstention_of(model.task, held, familiarity), held.right(model.task)
    answered, before = abstention.answered(target_accuracy), ~old.predict(vectors, offsets=offsets).abstain
    result = Recalibration(
        **asdict(_scores(answered, right, outside)),
        rows=len(texts),
        out_of_scope=out_of_scope,
        out_of_scope_rows=int(outside.sum()),
        target_accuracy=target_accuracy,
        reached=None if target_accuracy is None else abstention.reaches(target_accuracy),
        temperature=model.calibration.temperature,
        before=_scores(before, right, outside),
        cross_validated=_scores(_answered_out_of_fold(model, held, abstention, folds), right, outside),
    )
    _review(model.calibration, answered, before, reporter)
    return model.with_training(calibration=result)


def _check_rows(old: Predictor, texts: list[str], unknown: list[Any], outside: Flags, reporter: Reporter) -> None:
    if (inside := int((~outside).sum())) < FEWEST_TO_CALIBRATE:
        raise InputError(
            f"Calibrating needs at least {FEWEST_TO_CALIBRATE} rows with the model's labels, and there are {inside}. "
            f"Its labels are {listed(old.task.classes)}."
        )
    if unknown:
        reporter.warn(
            f"The model does not know the labels {listed(unknown)}, so their rows count as out of scope. If that is "
            f"meant, name the label with {argument('out_of_scope')}; if not, correct it."
        )
    if len(texts) < Recalibrating.rows_to_go_by:
        reporter.note(f"With {counted(len(texts), 'row')} the limits are rough. A few hundred make them steady.")


def _distances(
    old: Predictor, vectors: Floats, known: Labels, outside: Flags, folds: Numbers, reporter: Reporter
) -> tuple[Familiarity, Floats]:
    """By the model's own classes. If it keeps none, by those of these rows, with each row measured from the others."""
    if abstention := old.calibration.abstention:
        return abstention.familiarity, abstention.familiarity.distances(vectors)
    if lacking := [old.task.classes[number] for number in np.flatnonzero(old.task.counts(known) == 0)]:
        reporter.warn(f"No row has the label {listed(lacking)}, so such texts may be called unfamiliar. Add some.")
    sample = np.random.default_rng(0).permutation(len(known))[: Recalibrating.most_for_covariance]
    inside, groups, own = vectors[~outside][sample], old.task.strata(known)[sample], folds[~outside][sample]
    if len(set(own)) < 2:
        raise InputError("The rows with the model's labels are all one text. Calibrating needs different ones.")
    distance = np.zeros(len(vectors))
    for fold in np.unique(folds):
        without = Familiarity.of(inside[own != fold], groups[own != fold])
        distance[folds == fold] = without.distances(vectors[folds == fold])
    return Familiarity.of(inside, groups), distance


def _answered_out_of_fold(model: Predictor, rows: HeldOut, whole: Abstention, folds: Numbers) -> Flags:
    """Which rows are answered under the limits that the other folds give."""
    target = model.calibration.target_accuracy
    answered = whole.answered(target)
    for held in (folds == fold for fold in np.unique(folds) if (folds != fold).any()):
        others = abstention_of(model.task, rows.take(~held), whole.familiarity)
        answered[held] = others.doubt_at(whole.confidence[held], whole.distance[held], target)[0] <= 0
    return answered


def _scores(answered: Flags, right: Flags, outside: Flags) -> Answered:
    coverage, accuracy, rejected = map(HeldOutScore.of, (answered, right[answered], (~answered | right)[outside]))
    return Answered(
        coverage.accuracy, coverage.interval, accuracy.accuracy, accuracy.interval, rejected.accuracy, rejected.interval
    )


def _review(calibration: Calibration, answered: Flags, answered_before: Flags, reporter: Reporter) -> None:
    if shortfall := calibration.shortfall():
        reporter.warn(shortfall)
    if answered.sum() > answered_before.sum():
        say = reporter.note if calibration.target_accuracy is None else reporter.warn
        say(
            f"The model now abstains less than it did: it answers {answered.mean():.1%} of these rows, and answered "
            f"{answered_before.mean():.1%}."
        )
