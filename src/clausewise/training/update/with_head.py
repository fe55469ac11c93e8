"""An update of the head from start to end: which rows it reads, how it is checked, and how it stays calibrated."""

from dataclasses import replace

import numpy as np

from clausewise.calibration.calibrate import without_abstention
from clausewise.calibration.familiar import familiarity_rows
from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.messages import counted, listed
from clausewise.core.progress import Reporter
from clausewise.model.abstention import Familiarity
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task import splits
from clausewise.task.examples import Examples
from clausewise.training.update.checks import Checks, new_rows_out_of_fold
from clausewise.training.update.corrections import Corrections, are_corrections, correct
from clausewise.training.update.head import HeadUpdate
from clausewise.training.update.numbers import Choosing
from clausewise.training.update.outcome import Updated
from clausewise.training.update.rows import UpdateRows


def update_head(old: Predictor, given: UpdateRows, valid: Examples | None, seed: int, reporter: Reporter) -> Updated:
    """The updated and calibrated model."""
    rng, rows = np.random.default_rng([seed, 1]), given.examples
    vectors = Vectors(old.encoder, reporter)
    old, familiarity = _statistics(old, given, vectors)
    update = HeadUpdate(old, given, familiarity, seed, vectors, reporter)
    held = given.held_out_before(old) & (valid is None)
    valid = rows.take(np.flatnonzero(held).tolist()) if valid is None else valid
    read = _rows_to_read(given, ~held, rng)
    reporter.status(f"Updating the head of {old.encoder.title} with {counted(int(read.sum()), 'row')}.")
    texts = rows.take(np.flatnonzero(read).tolist()).texts
    before = update.said_before(vectors.of(texts), old.offsets(texts))
    were_wrong = np.zeros(len(rows), dtype=bool)
    were_wrong[read] = ~given.task.correct(before, rows.labels[read]) & ~given.novel[read]
    picked = are_corrections(were_wrong[given.fresh], old)

    # Rows that were picked for being wrong are no sample of the model's texts.
    sample = read & given.unseen & ((given.fresh & (not picked)) | given.novel)
    if given.has_new_class(valid.labels).any():
        sample &= ~given.novel
    meant = read & (given.chosen | given.fresh | (given.novel & (given.novel.sum() <= Choosing.few_rows // 2)))
    sure = given.relabelled | (given.fresh & picked)
    corrected = rows.take(np.flatnonzero(meant).tolist())

    fitted = update.fit(read)
    with reporter.stage("Checking the update", None):
        folded = new_rows_out_of_fold(update, fitted, read, sample, rng)
        fitted = Checks.of(update, fitted, valid, folded).rescaled(reporter)
        wanted = Corrections.of(
            fitted.model, update.represent(fitted.model, corrected.texts), corrected, were_wrong[meant]
        )
        fitted = replace(fitted, model=correct(fitted.model, wanted, sure[meant], update.usual, fitted.familiarity))
        checks = Checks.of(update, fitted, valid, folded)
    model = checks.abstaining(reporter)
    trained = rows.take(np.flatnonzero(~held).tolist())
    return Updated(model, trained, valid, checks.changes(), wanted.tally(model, corrected.texts))


def _statistics(old: Predictor, given: UpdateRows, vectors: Vectors) -> tuple[Predictor, Familiarity]:
    """Where the old classes lie, by the model or else by the given rows."""
    task, abstention, own = old.task, old.calibration.abstention, np.flatnonzero(~given.novel)
    reason = "This model keeps no statistics of its classes, so without old rows an update would damage them."
    if task.multi_label:  # Its centres stand for no one label, so any will do.
        if abstention:
            return old, abstention.familiarity
        if len(own) < (least := Choosing.rows_of_unknown_labels):
            raise InputError(f"{reason} Add at least {least} rows that have only its own labels.")
    elif abstention and abstention.familiarity.is_by_class(task):
        return old, abstention.familiarity
    elif lacking := given.lacking(least := Choosing.rows_of_an_unknown_class):
        raise InputError(
            f"{reason} Add at least {least} rows, better 20, of each of its classes: "
            f"{listed(lacking)} {'has' if len(lacking) == 1 else 'have'} fewer. The updated model then needs none."
        )
    strata = given.task.strata(given.examples.labels[own])
    sample = splits.even_sample(strata, familiarity_rows(len(task.classes)), np.random.default_rng(0))
    texts = given.examples.take(own[sample].tolist()).texts
    return without_abstention(old), Familiarity.of(vectors.of(texts), strata[sample])


def _rows_to_read(given: UpdateRows, free: Flags, rng: np.random.Generator) -> Flags:
    """Of the `free` rows, all that bring something new, and a sample of the old ones."""
    read = free & (~given.known | given.chosen | given.marked)
    others = np.flatnonzero(free & ~read)
    count = max(Choosing.old_rows, Choosing.old_rows_a_class * given.old_classes)
    read[others[splits.even_sample(given.task.strata(given.examples.labels[others]), count, rng)]] = True
    return read
