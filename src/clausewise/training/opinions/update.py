"""An opinion model that goes on learning. What it said of some clauses stands in for the rows that it once had."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs
from scipy.special import expit

from clausewise.core.arrays import softmax
from clausewise.core.errors import InputError
from clausewise.core.messages import listed
from clausewise.core.progress import Reporter
from clausewise.core.seed import choose_seed
from clausewise.model.calibration import Calibration
from clausewise.model.opinions import ROWS
from clausewise.model.predictor import Predictor
from clausewise.model.record import Update
from clausewise.model.vectors import Vectors
from clausewise.task.class_names import ClassList
from clausewise.task.opinions import pairs_of
from clausewise.training.opinions.fit import fit_opinions
from clausewise.training.opinions.heads import untrained
from clausewise.training.opinions.numbers import Tuning, Updating
from clausewise.training.opinions.rows import OpinionRows
from clausewise.training.opinions.setup import Setup, prepared
from clausewise.training.opinions.targets import ClauseTargets
from clausewise.training.options import Options
from clausewise.training.update.with_network import continuing


def continued(old: Predictor, rows: OpinionRows, read: Vectors, seed: int) -> Setup:
    """What adds these rows to a model. A new topic starts from guesses, as in a new model."""
    start, known = untrained(old, old.task.extended(rows.topics)), len(old.task.classes)
    weight = 1 + (Updating.weight_of_a_row - 1) * min(1, Updating.rows_of_that_weight / max(1, len(rows.opinions)))
    setup = Setup.of(rows, start, ClassList({}), read, seed, weight=weight)

    def as_before(guessed: ClauseTargets, weight: float) -> ClauseTargets:
        """A clause that has an old topic also speaks against a new one, unless it is an example of that."""
        logits = start.of_a_clause().head.scores(read.of(guessed.clauses))
        said = np.c_[expit(logits[:, :-ROWS]), softmax(logits[:, -ROWS:-1]), expit(logits[:, -1])]
        targets, weights, own = guessed.targets.copy(), guessed.weights.copy(), np.r_[:known, -ROWS:0]
        targets[:, own], weights[:, own] = said[:, own], weight
        weights[:, known:-ROWS] = np.maximum(weights[:, known:-ROWS], weight * said[:, :known].max(1, keepdims=True))
        return ClauseTargets(guessed.clauses, targets, weights)

    written, found = as_before(setup.guesses.written, Updating.weight_of_a_stand_in), as_before(setup.guesses.found, 0)
    return replace(setup, guesses=setup.guesses._replace(written=written, found=found))


def update_opinions(
    old: Predictor,
    rows: OpinionRows,
    validation: OpinionRows | None,
    options: Options,
    reporter: Reporter,
    checkpoint: Path | None,
    resume: bool,
) -> Predictor:
    """The encoder trains if `options` has epochs, or the rows that are new are many beside the old ones."""
    if (encoder := old.encoder.in_torch()) is None or not (memory := old.trained_rows):
        raise InputError("An export cannot be updated. Update the model that it was made from, and export the result.")
    if not (rows.opinions or rows.ratings):
        raise InputError("There is no labelled or rated row to learn from.")
    if further := [phrase for phrase in options.ignored.phrases if phrase not in old.ignored.phrases]:
        raise InputError(f"An opinion model cannot begin to ignore {listed(further)} in an update. Train it afresh.")
    seed, earlier = choose_seed(options.random_state), old.record.training
    setup = continued(old, rows, Vectors(old.encoder, reporter), seed)
    task, added = setup.start.task, setup.start.task.classes[len(old.task.classes) :]
    given = rows.examples(task)
    fresh = ~memory.seen(task, given)
    if added:
        reporter.note(f"New topics: {listed(added, limit=10)}.")
    if options.epochs or fresh.sum() >= max(Tuning.fewest_rows, (earlier.run.rows if earlier.run else 0) / 2):
        _, plan, network = prepared(task, rows, replace(options, backbone=continuing(old, encoder.backbone)), reporter)
        setup = replace(setup, plan=plan, network=network)
    whole = setup.trains_encoder(given)
    # Only rows that the old model never saw can measure the new one, and corrections are no random sample.
    model = fit_opinions(setup, validation, seed, reporter, checkpoint, resume, measured=whole and bool(fresh.all()))[0]
    if not (whole or validation):
        model = replace(model, calibration=_with_new_topics(old, model, given.texts, setup.read))

    truth, vague = pairs_of(task, [*rows.opinions.values()])
    before, after = (
        ((each.read_clauses(given.texts).pairs == truth) | vague[..., None]).all((1, 2))
        for each in (setup.start, model)
    )
    record = Update(
        number=earlier.update.number + 1 if earlier.update else 1,
        trained="network" if whole else "head",
        rows=len(given),
        old_rows=int((~fresh).sum()),
        added_classes=added,
        mistakes=int((~before).sum()),
        corrected=int((~before & after).sum()),
        old_classes=None,
        new_rows=None,
        new_classes=None,
    )
    memory = replace(memory, counts=np.pad(memory.counts, (0, len(added)))).adding(task, given, given.take([]), fresh)
    named = [task.classes[number] for number in np.flatnonzero(memory.counts == 0)]
    model = replace(model, trained_rows=memory).with_training(update=record, named_classes=named or None)
    run = model.record.training.run
    total = run and earlier.run and structs.replace(run, rows=earlier.run.rows + int(fresh.sum()))
    kept = {name: getattr(earlier, name) for name in ("text_columns", "themes", "revision")}
    return model.with_training(run=total or run, **kept)


def _with_new_topics(old: Predictor, model: Predictor, texts: list[str], read: Vectors) -> Calibration:
    """The old limits of abstention stay, but the texts of a new topic are no longer unfamiliar."""
    calibration, said = replace(old.calibration, errors=None, fast=None), model.read_clauses(texts, read)
    new = [own for own in said.named[:, len(old.task.classes) :].T if own.any()]
    if not (new and (abstention := calibration.abstention)):
        return calibration
    own = abstention.familiarity
    centres = np.vstack([own.centres, *(said.vectors[each].mean(0) @ own.whitening.T for each in new)])
    return replace(calibration, abstention=replace(abstention, familiarity=replace(own, centres=centres)))
