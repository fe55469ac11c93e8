"""`calibrate`: the confidence and abstention of any model, fitted again on rows like those that it meets in use.

Its predictions stay the same. It needs no torch, so it works on an export too.
"""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from clausewise.arrays import Flags, Floats, Numbers
from clausewise.errors import InputError
from clausewise.examples import usable
from clausewise.intervals import wilson_interval
from clausewise.messages import argument, counted, listed
from clausewise.model.calibration import Abstention, Calibration, Familiarity, ScopedAbstention
from clausewise.model.measured import MeasuredErrors
from clausewise.model.predictor import Predictor
from clausewise.model.scope import check_scope, rows_of
from clausewise.progress import Reporter
from clausewise.task import Labels, MultiLabel, Task
from clausewise.training.calibrate import fit_temperature, held_out_record
from clausewise.training.fast_check import checked_again
from clausewise.training.splits import FEWEST_TO_CALIBRATE
from clausewise.values import native, text_key

_FOLDS = 10
_ROWS_TO_GO_BY = 100
_MOST_FOR_COVARIANCE = 5000


def recalibrate(
    old: Predictor, texts: Any, labels: Any, out_of_scope: Any, target_accuracy: float | None, reporter: Reporter
) -> Predictor:
    """The model with the temperature and limits that these rows give. Its record's `calibration` says how they fare."""
    texts, labels, _, _ = usable(texts, labels, reporter, old.task)
    out_of_scope = native(out_of_scope)
    check_scope(old.task, labels, out_of_scope, reporter)
    task = old.task.extended(labels).extended([out_of_scope])
    gold = task.encode(labels)
    outside = np.any(task.indicators(gold)[:, len(old.task.classes) :], axis=1)
    _check_rows(old, texts, old.task.extended([out_of_scope]).unknown(labels), outside, reporter)
    with reporter.stage("Reading texts", len(texts)) as advance:
        vectors = old.encoder.represent(texts, advance)

    before, known = old.predict(vectors), old.task.encode(task.decode(gold[~outside]))
    right = task.correct(task.widen(before.predicted), gold)
    # A multi-label model that gives an out-of-scope text no label has rejected it.
    right |= rows_of(task, gold, out_of_scope) & ~old.task.indicators(before.predicted).any(1)
    logits = before.logits * old.calibration.temperature
    temperature = fit_temperature(old.task, logits[~outside], known)
    model = replace(old, task=_rescaled(old.task, old.calibration.temperature / temperature))
    confidence = model.task.decide(model.task.link(logits / temperature))[1]
    folds = _folds(texts, outside)
    familiarity, distance = _distances(old, vectors, known, outside, folds, reporter)
    abstention = _abstention(familiarity, confidence, distance, right, outside)
    errors = MeasuredErrors.of(logits[~outside] / temperature, known)
    model = replace(model, calibration=Calibration(temperature, abstention, target_accuracy, errors))

    inside, strangers = (list(compress(texts, side)) for side in (~outside, outside))
    model = checked_again(model, old.calibration.fast, inside, known, strangers, reporter)

    answered = abstention.answered(target_accuracy)
    result = {
        "rows": len(texts),
        "out_of_scope": out_of_scope,
        "out_of_scope_rows": int(outside.sum()),
        "target_accuracy": target_accuracy,
        "reached": None if target_accuracy is None else abstention.reaches(target_accuracy),
        "temperature": temperature,
        **_scores(answered, right, outside),
        "before": _scores(~before.abstain, right, outside),
        "cross_validated": _scores(_answered_out_of_fold(abstention, folds, target_accuracy), right, outside),
    }
    _review(model.calibration, answered, ~before.abstain, reporter)
    held = held_out_record(right[~outside]) | {"held_out_kind": "calibration", "calibration": result}
    return model.with_record(training=old.record.training | held)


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
    if len(texts) < _ROWS_TO_GO_BY:
        reporter.note(f"With {counted(len(texts), 'row')} the limits are rough. A few hundred make them steady.")
    if old.trained_rows and (seen := int(old.trained_rows.trained_on(texts).sum())) > max(2, len(texts) / 10):
        reporter.warn(
            f"The model trained on {seen:,} of these {len(texts):,} texts, so they make it too sure of itself. "
            "Calibrate on texts that it has not seen."
        )


def _rescaled(task: Task, factor: float) -> Task:
    """The task deciding as before, on logits that are multiplied by `factor`."""
    if not isinstance(task, MultiLabel):
        return task
    thresholds = np.clip(task.thresholds, 1e-12, 1 - 1e-12)
    return replace(task, thresholds=task.link(factor * np.log(thresholds / (1 - thresholds))))


def _folds(texts: list[str], outside: Flags) -> Numbers:
    """Each row's fold. Copies of a text share one, and the rows in scope are spread evenly."""
    order = np.random.default_rng(0).permutation(len(texts))
    turns: dict[str, int] = {}
    for row in order[np.argsort(outside[order], kind="stable")].tolist():
        turns.setdefault(text_key(texts[row]), len(turns))
    return np.array([turns[text_key(text)] % _FOLDS for text in texts])


def _distances(
    old: Predictor, vectors: Floats, known: Labels, outside: Flags, folds: Numbers, reporter: Reporter
) -> tuple[Familiarity, Floats]:
    """By the model's own classes. If it keeps none, by those of these rows, with each row measured from the others."""
    if abstention := old.calibration.abstention:
        return abstention.familiarity, abstention.familiarity.distances(vectors)
    if lacking := [old.task.classes[number] for number in np.flatnonzero(old.task.counts(known) == 0)]:
        reporter.warn(f"No row has the label {listed(lacking)}, so such texts may be called unfamiliar. Add some.")
    sample = np.random.default_rng(0).permutation(len(known))[:_MOST_FOR_COVARIANCE]
    inside, groups, own = vectors[~outside][sample], old.task.strata(known)[sample], folds[~outside][sample]
    if len(set(own)) < 2:
        raise InputError("The rows with the model's labels are all one text. Calibrating needs different ones.")
    distance = np.zeros(len(vectors))
    for fold in np.unique(folds):
        without = Familiarity.of(inside[own != fold], groups[own != fold])
        distance[folds == fold] = without.distances(vectors[folds == fold])
    return Familiarity.of(inside, groups), distance


def _abstention(
    familiarity: Familiarity, confidence: Floats, distance: Floats, right: Flags, outside: Flags
) -> Abstention:
    if outside.any() and not outside.all():
        return ScopedAbstention(familiarity, confidence, distance, right, outside)
    return Abstention(familiarity, confidence, distance, right)


def _answered_out_of_fold(whole: Abstention, folds: Numbers, target_accuracy: float | None) -> Flags:
    """Which rows are answered under the limits that the other folds give."""
    answered = whole.answered(target_accuracy)
    for held in (folds == fold for fold in np.unique(folds) if (folds != fold).any()):
        columns = (values[~held] for values in (whole.confidence, whole.distance, whole.right, ~whole.in_scope))
        others = _abstention(whole.familiarity, *columns)
        answered[held] = others.doubt_at(whole.confidence[held], whole.distance[held], target_accuracy)[0] <= 0
    return answered


def _scores(answered: Flags, right: Flags, outside: Flags) -> dict[str, Any]:
    scores: dict[str, Any] = {}
    shares = {"coverage": answered, "covered_accuracy": right[answered], "rejected": (~answered | right)[outside]}
    for name, flags in shares.items():
        scores[name] = float(flags.mean()) if len(flags) else None
        scores[f"{name}_interval"] = wilson_interval(scores[name], len(flags)) if len(flags) else None
    return scores


def _review(calibration: Calibration, answered: Flags, answered_before: Flags, reporter: Reporter) -> None:
    if shortfall := calibration.shortfall():
        reporter.warn(shortfall)
    if answered.sum() > answered_before.sum():
        say = reporter.note if calibration.target_accuracy is None else reporter.warn
        say(
            f"The model is now laxer than it was: it answers {answered.mean():.1%} of these rows, and answered "
            f"{answered_before.mean():.1%}."
        )
