"""A model for classes of which some or all have no labelled row: the encoder as it is, and a self-trained head."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from clausewise.backbones.base import Backbone
from clausewise.backbones.encoder import for_prediction
from clausewise.calibration.calibrate import abstaining_by_texts
from clausewise.core.arrays import Floats, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import counted, listed
from clausewise.core.progress import Reporter
from clausewise.heads import name_checks
from clausewise.heads.fit import fit_head
from clausewise.heads.probe import TYPICAL_ROWS, Encoded
from clausewise.model.predictor import Predictor
from clausewise.model.trained_rows import TrainedRows
from clausewise.model.vectors import Vectors
from clausewise.task.class_names import has_letters
from clausewise.training.plan import Plan
from clausewise.training.train import build


def fit_from_names(plan: Plan, reporter: Reporter) -> Predictor:
    """It abstains by how the texts themselves vary. Nothing measures its accuracy."""
    task, rows, texts, wordings = plan.task, plan.train, plan.unlabelled, plan.wordings
    lacking = np.flatnonzero(task.counts(rows.labels) == 0)
    if mute := [task.classes[number] for number in lacking if not has_letters(wordings[number])]:
        raise InputError(f"The names {listed(mute)} say nothing to an encoder. Describe them, or label some rows.")
    if len(texts) < len(task.classes):
        raise InputError(
            f"There are {counted(len(texts), 'different unlabelled text')} for {len(task.classes):,} classes. Classes "
            "without labelled rows are learned from the texts, so give more: at best hundreds a class."
        )
    network = build(plan, reporter)
    model = network.predictor()
    reporter.status(f"Learning {len(task.classes):,} classes from {len(texts):,} texts with {model.encoder.title}.")
    read = Vectors(model.encoder, reporter)
    vectors, names = read.of(texts), read.of(wordings)
    labelled, marks = (Encoded(each, read.of(each.texts)) for each in (rows, plan.marks))
    with reporter.stage("Self-training", None):
        model = model.with_head(fit_head(task, labelled, names=names, marks=marks, unlabelled=vectors).head)
    name_checks.review(model, texts, vectors, names, lacking, reporter)
    _say_what_it_is(plan, lacking.tolist(), reporter)
    return unmeasured(model, plan, network.backbone, vectors, TYPICAL_ROWS)


def unmeasured(model: Predictor, plan: Plan, backbone: Backbone, usual: Floats, guessed: Numbers | int) -> Predictor:
    """The finished model of a head that rests on so many `guessed` rows a class. It abstains by how `usual` R vary."""
    memory = TrainedRows.of(plan.task, plan.train, plan.valid)
    model = model.with_training(
        run=structs.replace(plan.describe(), augment={"kind": "none"}, epochs=0),
        named_classes=[plan.task.classes[number] for number in np.flatnonzero(memory.counts == 0)],
        revision=backbone.revision,
    )
    return replace(
        abstaining_by_texts(model, usual),
        encoder=for_prediction(backbone, plan.options.precision == "bf16"),
        trained_rows=replace(memory, counts=memory.counts + guessed),
    )


def _say_what_it_is(plan: Plan, lacking: list[int], reporter: Reporter) -> None:
    if plan.train:
        reporter.note(
            f"No row is labelled {listed([plan.task.classes[number] for number in lacking])}, so only the head is "
            "fitted. The encoder trains too once every class has a row."
        )
    if given := plan.given_for_epochs:
        reporter.warn(f"Nothing trains in epochs here, so there is no use for {' and '.join(given)}.")
    reporter.note(
        "The accuracy is unmeasured, and the confidence is only a guess. Read the typical texts; then label a random "
        "sample to evaluate or calibrate on, or label what suggest picks and train again."
    )
