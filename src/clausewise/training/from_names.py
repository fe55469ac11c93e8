"""A model for classes of which some or all have no labelled row: the encoder as it is, and a self-trained head."""

from dataclasses import replace

import numpy as np

from clausewise.arrays import Floats
from clausewise.backbones.encoder import for_prediction
from clausewise.class_names import has_letters
from clausewise.errors import InputError
from clausewise.messages import argument_name, counted, listed
from clausewise.model.calibration import Calibration, Familiarity, UnmeasuredAbstention
from clausewise.model.predictor import Head, Predictor
from clausewise.model.trained_rows import TrainedRows
from clausewise.progress import Reporter
from clausewise.training import name_checks
from clausewise.training.calibrate import held_out_record
from clausewise.training.plan import Plan
from clausewise.training.probe import TYPICAL_ROWS, Encoded, fit_head, with_typical_texts
from clausewise.training.self_training import Known, from_names, self_train
from clausewise.training.train import build

_ROWS_FOR_LIMITS = 2000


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
    model, backbone = network.predictor(), network.backbone
    reporter.status(f"Learning {len(task.classes):,} classes from {len(texts):,} texts with {model.encoder.title}.")
    with reporter.stage("Reading texts", len(texts) + len(rows)) as advance:
        vectors, own = (model.encoder.represent(part, advance) for part in (texts, rows.texts))
    names = model.encoder.represent(wordings)
    with reporter.stage("Self-training", None):
        guess = from_names(np.vstack([vectors, own]), names)
        model = replace(model, head=self_train(guess, vectors))
        if rows:
            model = replace(model, head=_with_labels(model, plan, vectors, own, names, guess))
    name_checks.review(model, texts, vectors, names, lacking, reporter)
    _say_what_it_is(plan, lacking.tolist(), reporter)

    training = plan.describe() | {"augment": {"kind": "none"}, "epochs": 0, "best_epoch": 0}
    training |= {"named_classes": [task.classes[number] for number in lacking]} | held_out_record(np.zeros(0, bool))
    training |= {"revision": backbone.revision} if backbone.revision else {}
    memory = TrainedRows.of(task, rows, plan.valid)
    return replace(
        model.with_record(training=training),
        encoder=for_prediction(backbone, plan.options.precision == "bf16"),
        calibration=Calibration(abstention=_abstention(model, vectors)),
        trained_rows=replace(memory, counts=memory.counts + TYPICAL_ROWS),
    )


def _with_labels(model: Predictor, plan: Plan, vectors: Floats, own: Floats, names: Floats, guess: Head) -> Head:
    """Self-training from a probe on the labelled rows, their marks, and typical texts of the other classes."""
    rows = with_typical_texts(plan.task, Encoded(plan.train, own), vectors, model.logits(vectors))
    head = fit_head(plan.task, rows, Encoded(plan.marks, model.encoder.represent(plan.marks.texts)), names)
    return self_train(head, vectors, Known(own, plan.train.labels, np.array(plan.train.weights)), guess)


def _abstention(model: Predictor, vectors: Floats) -> UnmeasuredAbstention:
    """Some texts are kept from shaping the classes, so that they lie as far out as later ones will."""
    predicted, confidence = model.task.decide(model.probabilities(vectors))
    held = min(_ROWS_FOR_LIMITS, max(1, len(vectors) // 4))
    # A class that the other texts lack still needs a centre.
    lacking = np.setdiff1d(np.arange(len(model.task.classes)), predicted[held:])
    nearest = model.logits(vectors)[:, lacking].argmax(0)
    familiarity = Familiarity.of(np.vstack([vectors[held:], vectors[nearest]]), np.r_[predicted[held:], lacking])
    return UnmeasuredAbstention.of(familiarity, confidence[:held], familiarity.distances(vectors[:held]))


def _say_what_it_is(plan: Plan, lacking: list[int], reporter: Reporter) -> None:
    if plan.train:
        reporter.note(
            f"No row is labelled {listed([plan.task.classes[number] for number in lacking])}, so only the head is "
            "fitted. The encoder trains too once every class has a row."
        )
    unused = {"epochs": plan.options.epochs, "class_weight": plan.options.class_weight, "validation": len(plan.valid)}
    if given := [argument_name(name) for name, value in unused.items() if value]:
        reporter.warn(f"Nothing trains in epochs here, so there is no use for {' and '.join(given)}.")
    reporter.note(
        "The accuracy is unmeasured, and the confidence is only a guess. Read the typical texts; then label a random "
        "sample to evaluate or calibrate on, or label what suggest picks and train again."
    )
