"""`update`: a new model from an old one and some rows. The old one is never changed."""

from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from clausewise.backbones.base import Solvable
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name, counted, listed
from clausewise.core.progress import Reporter
from clausewise.core.seed import choose_seed
from clausewise.core.values import is_blank
from clausewise.model.features import names_in
from clausewise.model.onnx import OnnxEncoder
from clausewise.model.predictor import Predictor
from clausewise.model.record import Update
from clausewise.task import Task
from clausewise.task.examples import Examples
from clausewise.text.phrases import Ignored
from clausewise.training import ignoring
from clausewise.training.options import Options
from clausewise.training.update import outcome
from clausewise.training.update.corrections import Tally
from clausewise.training.update.rows import UpdateRows
from clausewise.training.update.with_head import update_head
from clausewise.training.update.with_network import is_worth_it, update_network
from clausewise.training.update.words import own_backbone


def update(
    old: Predictor,
    task: Task,
    examples: Examples,
    valid: Examples | None,
    options: Options,
    reporter: Reporter,
    checkpoint: Path | None = None,
    resume: bool = False,
) -> Predictor:
    """`task` extends the old model's. The encoder trains if the rows call for it or `options` has epochs."""
    if isinstance(old.encoder, OnnxEncoder):
        raise InputError("An export cannot be updated. Update the model that it was made from, and export the result.")
    examples, valid = ignoring.without(old.ignored, examples), valid and ignoring.without(old.ignored, valid)
    if not examples:
        raise InputError(f"Every row holds only what the model ignores ({listed(old.ignored.phrases)}).")
    given, seed = UpdateRows.of(old, task, examples, reporter), choose_seed(options.random_state)
    valid = valid and _unseen(old, task, valid, reporter)
    further = Ignored.of([phrase for phrase in options.ignored.phrases if not is_blank(old.ignored.remove(phrase))])
    old.features.read(examples.texts)  # Refuses rows that lack one of its columns.
    wider = len(names_in(examples.texts)) > len(old.features.names)
    demand = "epochs" if options.epochs else "ignore" if further else "features" if wider else None
    if demand and (lacking := given.lacking(1)):
        raise InputError(
            f"With {argument_name(demand)} the encoder trains, which needs old rows of every class, and there are "
            f"none of {listed(lacking)}. Add those rows, or leave it out to update the head alone."
        )
    afresh = isinstance(own_backbone(old), Solvable)
    forgets = afresh and not given.has_old_rows
    if demand and forgets:
        raise InputError(
            f"With {argument_name(demand)}, {old.encoder.title} is fitted afresh, and would forget the old rows "
            "that are not given. Add those rows, or leave it out to update the head alone."
        )
    if forgets:
        reporter.note(f"Without its old rows, {old.encoder.title} learns no new token or pair. Only its head changes.")
    if given.new_classes:
        reporter.note(f"New classes: {listed(given.new_classes, limit=10)}.")
    if whole := bool(demand) or (not forgets if afresh else is_worth_it(old, given, valid is not None)):
        options = replace(options, random_state=seed, ignored=further)
        result = update_network(
            old, old.encoder.in_torch().backbone, given, valid, options, reporter, checkpoint, resume
        )
    else:
        with threadpool_limits(1, "blas"):  # Its threads would only spin against torch's.
            result = update_head(old, given, valid, seed, reporter)
    _review(old, given, result.changes, result.tally, whole, forgets, reporter)

    model, earlier = result.model, old.record.training
    # A row that only lost a newly ignored phrase is no new row.
    were_trained = set(map(further.remove, compress(given.examples.texts, given.trained)))
    new = np.array([text not in were_trained for text in result.train.texts], dtype=bool)
    run = model.record.training.run
    if run and earlier.run:  # Without checksums, the given rows may be the old ones.
        added = int(new.sum())
        is_new = given.memory.complete or given.lacking(1) or added < earlier.run.rows
        run = structs.replace(run, rows=earlier.run.rows + added if is_new else added)
    record = Update(
        number=earlier.update.number + 1 if earlier.update else 1,
        trained="network" if whole else "head",
        rows=len(given.examples),
        old_rows=int(given.known.sum()) if given.memory.complete else None,
        added_classes=given.new_classes,
        mistakes=result.tally.mistakes,
        corrected=result.tally.corrected,
        **result.changes._asdict(),
    )
    model = model.with_target(None if whole and _has_live_target(old) else old.calibration.target_accuracy)
    model = replace(model, trained_rows=given.memory.adding(task, result.train, result.valid, counted=new))
    return model.with_record(mixes=model.record.mixes if whole else []).with_training(
        run=run,
        revision=earlier.revision,
        text_columns=earlier.text_columns,
        label_column=earlier.label_column,
        indicator_matrix=earlier.indicator_matrix,
        teacher=earlier.teacher and structs.replace(earlier.teacher, agreement=None),
        calibration=None if whole else earlier.calibration,
        update=record,
    )


def _has_live_target(old: Predictor) -> bool:
    """Whether its target accuracy is one that `calibrate` set on the user's own rows."""
    live, target = old.record.training.calibration, old.calibration.target_accuracy
    return bool(live and target and live.target_accuracy == target)


def _unseen(old: Predictor, task: Task, valid: Examples, reporter: Reporter) -> Examples | None:
    """The validation rows that the old model did not train on."""
    if not old.trained_rows or not (seen := old.trained_rows.seen(task, valid)).any():
        return valid
    reporter.note(f"The old model trained on {seen.sum():,} of the validation rows, so those are left out.")
    return valid.take(np.flatnonzero(~seen).tolist()) or None


def _review(
    old: Predictor,
    given: UpdateRows,
    changes: outcome.HeldOutChanges,
    tally: Tally,
    whole: bool,
    forgets: bool,
    reporter: Reporter,
) -> None:
    outcome.warn_of_fall(changes.old_classes or changes.new_rows, bool(given.marked.any()), reporter)
    outcome.warn_of_weak_classes(changes.new_classes, whole, reporter)
    if tally.wrong:  # It quotes the user's texts, so it is not among the notes that a model keeps.
        reporter.show_warning(
            f"The model still disagrees with {counted(len(tally.wrong), 'given row')}: {listed(tally.wrong, limit=3)}. "
            "Check their labels. To insist on some, update again with those alone."
        )
    if whole and old.record.training.calibration:
        target = ", and so is its target accuracy" if _has_live_target(old) else ""
        reporter.warn(
            f"The encoder changed, so the old model's own calibration is dropped{target}. Calibrate this one."
        )
    if not (whole or forgets or given.lacking(1)) and given.fresh.sum() > given.memory.counts.sum() / 2 > 0:
        reporter.note(f"Only the head was updated. With {argument('epochs')}, the encoder learns from these rows too.")
