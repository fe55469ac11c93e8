"""An update of the head from start to end: which rows it reads, how it is checked, and how it stays calibrated."""

from dataclasses import replace

import numpy as np

from clausewise.arrays import Flags, Floats
from clausewise.errors import InputError
from clausewise.examples import Examples
from clausewise.messages import counted, listed
from clausewise.model.calibration import Familiarity
from clausewise.model.predictor import Predictor
from clausewise.progress import Reporter
from clausewise.training import recipe, splits
from clausewise.training.update.checks import Checks, out_of_fold
from clausewise.training.update.corrections import Corrections, are_corrections, correct
from clausewise.training.update.head import HeadUpdate
from clausewise.training.update.outcome import Updated
from clausewise.training.update.rows import FEW_ROWS, Given

_ROWS_OF_AN_UNKNOWN_CLASS, _ROWS_OF_UNKNOWN_LABELS = 3, 20
_OLD_ROWS, _OLD_ROWS_A_CLASS = 1000, 20
"""The old rows that are read again. Replay stands in for the rest."""


def update_head(old: Predictor, given: Given, valid: Examples | None, seed: int, reporter: Reporter) -> Updated:
    """The updated and calibrated model."""
    rng, rows = np.random.default_rng([seed, 1]), given.examples
    old, familiarity, vectors = _statistics(old, given, reporter)
    update = HeadUpdate(old, given, familiarity, seed, reporter, vectors)
    held = given.held_out_before(old) & (valid is None)
    valid = rows.take(np.flatnonzero(held).tolist()) if valid is None else valid
    read = _rows_to_read(given, ~held, rng)
    reporter.status(f"Updating the head of {old.encoder.title} with {counted(int(read.sum()), 'row')}.")
    before = update.said_before(update.represent(old, rows.take(np.flatnonzero(read).tolist()).texts))
    were_wrong = np.zeros(len(rows), dtype=bool)
    were_wrong[read] = ~given.task.correct(before, rows.labels[read]) & ~given.novel[read]
    picked = are_corrections(were_wrong[given.fresh], old)

    # Rows that were picked for being wrong are no sample of the model's texts.
    sample = read & given.unseen & ((given.fresh & (not picked)) | given.novel)
    if given.has_new_class(valid.labels).any():
        sample &= ~given.novel
    meant = read & (given.chosen | given.fresh | (given.novel & (given.novel.sum() <= FEW_ROWS // 2)))
    sure = given.relabelled | (given.fresh & picked)
    corrected = rows.take(np.flatnonzero(meant).tolist())

    fitted = update.fit(read)
    with reporter.stage("Checking the update", None):
        folded = out_of_fold(update, fitted, read, sample, rng)
        model = Checks.of(update, fitted, valid, folded).rescaled(fitted, reporter)
        wanted = Corrections(update.represent(model, corrected.texts), corrected.labels, were_wrong[meant])
        fitted = fitted._replace(model=correct(model, wanted, sure[meant], update.usual, fitted.familiarity))
        checks = Checks.of(update, fitted, valid, folded)
    model = checks.abstaining(fitted, reporter)
    trained = rows.take(np.flatnonzero(~held).tolist())
    return Updated(model, trained, valid, checks.changes(model), wanted.tally(model, corrected.texts))


def _statistics(old: Predictor, given: Given, reporter: Reporter) -> tuple[Predictor, Familiarity, dict[str, Floats]]:
    """Where the old classes lie, by the model or else by the given rows; and R of the texts that this read."""
    task, abstention = old.task, old.calibration.abstention
    if abstention and (task.multi_label or len(abstention.familiarity.centres) == len(task.classes)):
        return old, abstention.familiarity, {}
    own = np.flatnonzero(~given.novel)
    reason = "This model keeps no statistics of its classes, so without old rows an update would damage them."
    if task.multi_label and len(own) < _ROWS_OF_UNKNOWN_LABELS:
        raise InputError(f"{reason} Add at least {_ROWS_OF_UNKNOWN_LABELS} rows that have only its own labels.")
    if not task.multi_label and (lacking := given.lacking(_ROWS_OF_AN_UNKNOWN_CLASS)):
        raise InputError(
            f"{reason} Add at least {_ROWS_OF_AN_UNKNOWN_CLASS} rows, better 20, of each of its classes: "
            f"{listed(lacking)} {'has' if len(lacking) == 1 else 'have'} fewer. The updated model then needs none."
        )
    strata = given.task.strata(given.examples.labels[own])
    sample = splits.even_sample(strata, recipe.familiarity_rows(len(task.classes)), np.random.default_rng(0))
    texts = given.examples.take(own[sample].tolist()).texts
    with reporter.stage("Reading texts", len(texts)) as advance:
        vectors = old.encoder.represent(texts, advance)
    old = replace(old, calibration=replace(old.calibration, abstention=None))
    return old, Familiarity.of(vectors, strata[sample]), dict(zip(texts, vectors, strict=True))


def _rows_to_read(given: Given, free: Flags, rng: np.random.Generator) -> Flags:
    """Of the `free` rows, all that bring something new, and a sample of the old ones."""
    read = free & (~given.known | given.chosen | given.marked)
    others = np.flatnonzero(free & ~read)
    count = max(_OLD_ROWS, _OLD_ROWS_A_CLASS * given.old_classes)
    read[others[splits.even_sample(given.task.strata(given.examples.labels[others]), count, rng)]] = True
    return read
