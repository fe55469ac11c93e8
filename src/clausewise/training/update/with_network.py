"""An update of the whole network: ordinary training that starts from the old model's encoder.

It needs rows of every class, since the statistics of the old classes do not hold for an encoder that has changed.
"""

import copy
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from clausewise.backbones.base import Backbone
from clausewise.backbones.settings.base import BackboneSettings
from clausewise.backbones.settings.encoders import Transformer
from clausewise.backbones.settings.names import BACKBONES
from clausewise.backbones.settings.word_models import FromScratch
from clausewise.calibration.calibrate import with_earlier_limits
from clausewise.calibration.carry import with_carried_errors
from clausewise.calibration.familiar import familiarity_of
from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.core.progress import Reporter
from clausewise.heads.out_of_fold import out_of_fold
from clausewise.heads.replay import Replay
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task import splits
from clausewise.task.examples import Examples
from clausewise.text.phrases import Ignored
from clausewise.training import recipe
from clausewise.training.options import Options
from clausewise.training.plan import make_plan
from clausewise.training.train import fit, train_fold
from clausewise.training.update import outcome
from clausewise.training.update.corrections import Corrections, are_corrections, correct
from clausewise.training.update.numbers import Weighing
from clausewise.training.update.outcome import Updated
from clausewise.training.update.rows import UpdateRows
from clausewise.training.update.words import table_of, with_words
from clausewise.training.validation import is_few_shot


def is_worth_it(old: Predictor, given: UpdateRows, has_validation: bool) -> bool:
    """Whether the rows stand for every old class, bring much that is new, and leave some to calibrate on.

    New marks are worth it in a few-shot model too, which has no such rows: a head unlearns a wrong reason only in part.
    """
    run = old.record.training.run
    behind = (run and run.rows) or given.memory.counts.sum()
    if given.lacking(1) or (~given.novel).sum() < behind / 2:
        return False
    new_marks = bool(given.marked.sum() > (run.marked_rows if run else 0))
    if is_few_shot(given.task, given.examples):
        return new_marks and bool(given.known.sum() >= behind / 2)
    if new_marks and given.held_out_before(old).any():
        return True
    if not given.memory.complete:  # Any row may be an old one, up to their number.
        return given.fresh.sum() >= 3 * behind or (has_validation and bool(given.new_classes))
    if given.fresh.sum() >= behind / 2:
        return True
    return bool(given.new_classes) and (has_validation or bool(given.held_out_before(old).any()))


def update_network(
    old: Predictor,
    backbone: Backbone,
    given: UpdateRows,
    valid: Examples | None,
    options: Options,
    reporter: Reporter,
    checkpoint: Path | None,
    resume: bool,
) -> Updated:
    """The updated and calibrated model. `options` has a whole number for its seed."""
    rng, rows = np.random.default_rng([options.random_state, 1]), given.examples
    # A few new rows among the old ones are probably corrections, so they train and are not held out.
    meant = given.chosen & (given.fresh.sum() < given.known.sum() or not given.memory.complete) | given.relabelled
    train, measure = rows, None
    if valid is None and not given.unseen.all():
        held = _unseen_rows(old, given, meant, rng)
        train, valid = (rows.take(np.flatnonzero(side).tolist()) for side in (~held, held))
        measure = None if valid else partial(_measured_afresh, old, given, options, reporter)
    options = replace(options, earlier=old.features.widened(old.task, given.task))
    plan = make_plan(given.task, train, replace(options, backbone=continuing(old, backbone)), reporter, valid)
    model = replace(fit(plan, reporter, checkpoint, resume, measure), segmenter=old.segmenter)

    corrected = rows.take(np.flatnonzero(meant).tolist())
    were_wrong = ~given.task.correct(given.task.widen(_said(old, corrected)), corrected.labels)
    wanted = Corrections.of(model, model.encoder.represent(corrected.texts), corrected, were_wrong)
    if corrected and (abstention := model.calibration.abstention):
        familiarity = abstention.familiarity
        usual, _ = Replay.of(familiarity, abstention, np.ones(len(familiarity.centres))).even_sample(
            Weighing.replayed, rng
        )
        firm = correct(model, wanted, given.relabelled[meant] | are_corrections(were_wrong, old), usual, familiarity)
        model = with_carried_errors(model, firm, familiarity)

    with reporter.stage("Checking the update", None):
        labels, before, after = plan.valid.labels, given.task.widen(_said(old, plan.valid)), _said(model, plan.valid)
    novel = given.has_new_class(labels)
    old_classes = outcome.change(given.task, labels[~novel], before[~novel], after[~novel])
    changes = outcome.HeldOutChanges(old_classes, None, outcome.accuracy(given.finds_new_classes(after, labels)[novel]))
    return Updated(model, plan.train, plan.valid, changes, wanted.tally(model, corrected.texts))


def _said(model: Predictor, rows: Examples) -> Any:
    return model.read(rows.texts).predicted


def _unseen_rows(old: Predictor, given: UpdateRows, meant: Flags, rng: np.random.Generator) -> Flags:
    """The rows to validate on: the old model's own, and a share of the new ones. None if those are too few."""
    held, rows = given.held_out_before(old), given.examples
    new = np.flatnonzero(given.unseen & ~held & ~meant)
    share = max(recipe.validation_share(len(rows)), 0.0 if held.any() else min(0.2, 50 / max(1, len(new))))
    held[new[splits.hold_out(given.task, rows.take(new.tolist()), rng, share)[1]]] = True
    return held & ((held & ~given.novel).sum() >= splits.FEWEST_TO_CALIBRATE)


def _measured_afresh(
    old: Predictor, given: UpdateRows, options: Options, reporter: Reporter, model: Predictor
) -> HeldOut | Predictor:
    """The old model may know every row by heart, so the folds start from where it started, and also train twice."""
    quiet, held = reporter.nested(), None
    with suppress(InputError):  # Its first weights or word vectors may have come from a folder that is gone.
        if old.record.training.run:
            described = dict(old.record.training.run.backbone)
            first = BACKBONES[described.pop("kind")].from_values(described)
            ignored = Ignored.of([*old.ignored.phrases, *options.ignored.phrases])
            plan = make_plan(given.task, given.examples, replace(options, backbone=first, ignored=ignored), quiet)
            if plan.valid:
                rows = plan.train.followed_by(plan.valid)
                fold = list(range(len(plan.train))), list(range(len(plan.train), len(rows)))
                plan = replace(plan, train=rows, valid=rows.take([]), folds=[fold])
            held = out_of_fold(plan.folds, lambda number, *_: train_fold(plan, number, None, reporter, times=2))[0]
    if held and len(held) >= splits.FEWEST_TO_CALIBRATE:
        return held
    reporter.note(
        "The old model may have trained on every given row, so the accuracy is unmeasured, and the confidence keeps "
        f"its old scale. To measure them, give rows that it never saw as {argument('validation')}."
    )
    familiarity = familiarity_of(given.task, Vectors(model.encoder, reporter), given.examples, options.random_state)
    return with_earlier_limits(model, old, familiarity)


def continuing(old: Predictor, backbone: Backbone) -> BackboneSettings:
    """The settings that the old model was trained with, but creating a copy of its backbone."""
    run = old.record.training.run
    described = dict(run.backbone if run else {"kind": Transformer.key, "name": backbone.title})
    kind = BACKBONES[described.pop("kind")]

    class Continuing(kind):  # type: ignore[valid-type,misc]
        def check_machine(self) -> None:
            """Nothing is downloaded or read."""

        def resolve(self, reporter: Reporter, *, preset: bool = False) -> Self:
            return self

        def outline(self) -> Backbone:
            return backbone

        def create(self, texts: Sequence[str], reporter: Reporter) -> Backbone:
            shared = {id(backbone.tokenizer): backbone.tokenizer}
            least = getattr(self, "min_count", None)
            own = with_words(backbone, texts, least) if table_of(backbone) else copy.deepcopy(backbone, shared)
            if isinstance(self, Transformer):
                own.freeze(0)
            if isinstance(self, FromScratch) and (table := table_of(own)):
                table.word_dropout = self.word_dropout_for(len(texts))  # A saved model does not keep it.
            return own.requires_grad_(True)

    return Continuing.from_values(described)
