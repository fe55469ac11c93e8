"""Counting each class: by which measured errors, if any, and what a reader must know of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.stats import fisher_exact

from clausewise.analysis.known_labels import ReadRows
from clausewise.analysis.summary import ErrorSource
from clausewise.analysis.summary_numbers import Doubting
from clausewise.analysis.summary_parts import ClassShare
from clausewise.calibration.unseen import unseen_rows
from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, counted, listed
from clausewise.core.progress import Reporter
from clausewise.metrics.shares import Correction, Shares
from clausewise.model.abstention import USUAL_SHARE
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Predictor
from clausewise.task import Task
from clausewise.task.examples import Examples, usable
from clausewise.task.splits import FEWEST_TO_CALIBRATE


def checked_labelled(model: Predictor, pair: Any, reporter: Reporter) -> Examples | None:
    """The user's pair of texts and labels, if any, without what the model does not know or has trained on."""
    if pair is None:
        return None
    name, task = argument_name("labelled"), model.task
    if not isinstance(pair, tuple | list) or len(pair) != 2 or isinstance(pair[0], str):
        raise InputError(f"{name} must be a pair: (texts, labels).")
    given = usable(pair[0], pair[1], reporter, task)
    texts, labels = unseen_rows(model, given.texts, given.labels, reporter)
    if len(texts) < FEWEST_TO_CALIBRATE <= len(given.texts):
        raise InputError(
            f"The model trained on {len(given.texts) - len(texts):,} of the {len(given.texts):,} rows of {name}, so "
            f"they would hide its errors. Give at least {FEWEST_TO_CALIBRATE} other rows, or leave {name} out."
        )
    encoded = task.encode(labels)
    rows = Examples(texts, encoded).take(np.flatnonzero(task.is_known(encoded)).tolist())
    unknown = task.unknown(labels)
    if len(rows) < FEWEST_TO_CALIBRATE or not task.knows_any(labels):
        raise InputError(
            f"{name} needs at least {FEWEST_TO_CALIBRATE} rows with the model's labels, better a few hundred, and has "
            f"{len(rows) if task.knows_any(labels) else 0}. The model's labels are {listed(task.classes)}"
            + (f", and not {listed(unknown)}." if unknown else ".")
        )
    if unknown:
        reporter.warn(
            f"The model does not know the labels {listed(unknown)} of {name}, so they are left out. Such texts are "
            "counted in whichever class they resemble."
        )
    return rows


def stand_apart(model: Predictor, unfamiliar: Flags) -> bool:
    """Whether clearly more of these rows are unfamiliar than of the model's held-out rows, which all have a class.

    Those rows also set the limit, so a few of them may leave far more than the usual share of ordinary texts beyond it.
    If nearly all of these rows are, the whole file is in another style, and being unfamiliar sets no row apart.
    """
    if not (abstention := model.calibration.abstention) or not 0 < unfamiliar.mean() < Doubting.nearly_all_unfamiliar:
        return False
    usual = abstention.doubt_at(abstention.confidence, abstention.distance, model.calibration.target_accuracy)[1]
    rows, far = abstention.in_scope.sum(), usual[abstention.in_scope].sum()
    if abstention.measured and model.record.training.is_out_of_fold:  # Other models read them, on other scales.
        far = max(far, int(USUAL_SHARE * rows))
    counts = [[unfamiliar.sum(), (~unfamiliar).sum()], [far, rows - far]]
    return bool(fisher_exact(counts, "greater").pvalue < Doubting.false_alarms)


def _counted(classes: Flags) -> Shares:
    counts, rows = classes.sum(0), max(1, len(classes))
    share, smoothed = counts / rows, (counts + 1) / (rows + 2)
    return Shares(share, share, share, np.sqrt(smoothed * (1 - smoothed) / rows))


@dataclass(frozen=True)
class Quantifier:
    """Estimates each class's share of some rows. Without `errors`, a share is the plain count."""

    task: Task
    errors: HeldOut | None
    source: ErrorSource | None
    correction: Correction | None

    @classmethod
    def of(cls, model: Predictor, labelled: Examples | None, reporter: Reporter) -> Self:
        errors = own = model.calibration.errors
        kind = "out-of-fold" if model.record.training.is_out_of_fold else "held-out"
        if labelled:
            with reporter.stage("Measuring the model's errors", len(labelled)) as advance:
                logits = model.read(labelled.texts, advance).logits
            errors, kind = HeldOut.of(logits, labelled.labels).as_errors(), "labelled"
            if own and len(errors) < min(Doubting.enough_rows, len(own)):
                reporter.note(f"The {len(errors)} labelled rows are few, so the model's held-out rows are used too.")
                errors, kind = HeldOut.join([errors, own]), "both"
        if not errors:
            return cls(model.task, None, None, None)
        correction = Correction.of(model.task, errors, own, out_of_fold=kind == "out-of-fold")
        return cls(model.task, errors, ErrorSource(kind, len(errors), int(errors.simulated.sum())), correction)

    def for_groups(self, rows: ReadRows, places: Iterable[list[int]]) -> Self:
        """For groups of these rows."""
        if self.correction and (unknown := rows.unknown()):
            groups = [rows.take(own).unknown().logits for own in places]
            return replace(self, correction=self.correction.around(unknown.logits, groups))
        return self

    def shares(self, rows: ReadRows) -> Shares:
        """The known labels are counted, and the other rows estimated."""
        unknown, sure = rows.unknown(), rows.truth.mean(0)
        if not unknown:
            return _counted(rows.truth)
        found = self._corrected(self.correction, unknown) if self.correction else _counted(unknown.predicted)
        part = len(unknown) / len(rows)
        chance = np.hypot(part * found.chance, rows.known.mean() * _counted(rows.truth[rows.known]).chance)
        chance = np.hypot(chance, found.share * np.sqrt(rows.aside.var() / len(rows)))
        # Some ordinary texts look unfamiliar, so a class may have a few of those that were set aside from it.
        resembling = self.task.indicators(self.task.decide(self.task.link(rows.logits[rows.aside]))[0]).sum(0)
        most = part * found.high + np.minimum(resembling / len(rows), part * USUAL_SHARE)
        share, low, high = (np.minimum(1, sure + each) for each in (part * found.share, part * found.low, most))
        return Shares(share, low, high, chance)

    def _corrected(self, correction: Correction, rows: ReadRows) -> Shares:
        """A question that does not always arise is counted where it does, and scaled by the share of such rows."""
        found = correction.shares(rows.logits)
        for place, classes in self.task.ruling_out.items():
            own, arises = self.task.rows[place], ~rows.predicted[:, classes].any(1)
            among = correction.shares(rows.logits[arises]) if arises.any() else found
            share, most, least = (max(0.0, 1 - each[classes].sum()) for each in found[:3])
            for whole, part, scale in zip(found, among, (share, least, most, share), strict=True):
                whole[own] = part[own] * scale
        return found

    def by_class(self, found: Shares, predicted: Flags) -> dict[str, ClassShare]:
        """An uncorrected share has no interval: its error is unknown."""
        columns = (predicted.sum(0), found.share, np.c_[found.low, found.high])
        return {
            str(label): ClassShare(count, share, interval if self.correction else None)
            for label, count, share, interval in zip(self.task.classes, *(c.tolist() for c in columns), strict=True)
        }

    def warnings(self, logits: Floats, shares: Floats, cure: str) -> Iterator[str]:
        """What a reader of these rows' `shares` must know. `cure` tells how to measure the errors better."""
        if not (errors := self.errors):
            yield (
                "The shares are uncorrected counts of predictions, and may be far from the truth: no errors of this "
                f"model have been measured. {cure}"
            )
        elif len(errors) < Doubting.enough_rows:
            yield (
                f"{counted(len(errors), 'labelled row')} are too few to measure the model's errors. The shares rest "
                f"mostly on the model's confidence, so read the intervals rather than the shares. {cure}"
            )
        elif sure := next(self._differing_confidences(logits, shares, errors), None):
            yield (
                "These texts differ from the rows that measured the errors, so the intervals may not hold. The model's "
                f"mean confidence is {sure[0]:.0%} on these texts, but {sure[1]:.0%} on those rows. {cure}"
            )

    def notes(self, cure: str) -> Iterator[str]:
        """Lesser limits of the measured errors."""
        if not (errors := self.errors):
            return
        counts, enough = self.task.counts(errors.labels), Doubting.enough_of_a_class
        thin = [label for label, count in zip(self.task.classes, counts, strict=True) if count < enough]
        if thin and len(errors) >= Doubting.enough_rows:
            yield (
                f"Fewer than {enough} labelled rows measure the errors on {listed(thin, limit=3)}, so "
                f"{'that share rests' if len(thin) == 1 else 'those shares rest'} on the model's own confidence."
            )
        if self.source and self.source.source == "out-of-fold":
            yield (
                "The model trained on all its rows, so its errors are known only from models like it, and the "
                f"intervals are wide. {cure}"
            )
        elif errors.simulated.any():
            yield (
                "The errors were measured before the model was updated, so those of the present model are an "
                f"estimate. {cure}"
            )

    def _differing_confidences(self, logits: Floats, shares: Floats, errors: HeldOut) -> Iterator[tuple[float, float]]:
        """A question's mean confidence here, and on the labelled rows in the same shares, where the two differ."""
        task = self.task
        for question, rows, answers in zip(task.questions, task.rows, task.answers(errors.labels).T, strict=True):
            if (
                question.implicit or question.blank_if
            ):  # The confidence in a "no" depends on which other labels are common.
                continue
            truth = question.one_hot(answers)
            weights = truth @ (shares[rows] / np.maximum(1, truth.sum(0)))
            if weights.sum() < Doubting.most_of_the_rows:
                continue
            weights /= weights.sum()
            here, there = (question.link(each[:, rows]).max(1) for each in (logits, errors.logits))
            noise = np.sqrt(max(here.var(), there.var()) * (1 / len(here) + weights @ weights))
            if abs(here.mean() - weights @ there) > max(
                Doubting.gap_in_confidence, Doubting.standard_deviations * noise
            ):
                yield float(here.mean()), float(weights @ there)
