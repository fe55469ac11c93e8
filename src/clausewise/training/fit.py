"""One training run from start to end: check the request, build the network, run the loop, judge the result."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from clausewise.augment import resolve_augmenter
from clausewise.augment.base import Augmenter, Lesson, Selection
from clausewise.data import text_key
from clausewise.errors import InputError
from clausewise.models.kernels import has_bfloat16
from clausewise.models.network import Network
from clausewise.models.specs import BackboneSettings, Recipe, resolve_backbone
from clausewise.reporter import Reporter
from clausewise.settings import check_whole
from clausewise.training import checkpoint as checkpoints
from clausewise.training.examples import Examples, class_numbers, class_weights, find_classes, hold_out, some, usable
from clausewise.training.loop import Loop, Progress, seed_torch
from clausewise.training.team import Team

_ROWS_TO_JUDGE = 200


@dataclass
class Request:
    """The user's settings, as `TextClassifier` takes them."""

    backbone: Any
    augment: Any
    class_weight: Any
    random_state: Any
    epochs: int | None
    precision: str


@dataclass
class Trained:
    """A network with its classes, and the record of how it came about."""

    network: Network
    classes: list[Any]
    training: dict[str, Any]
    """What each `auto` became."""
    history: list[dict[str, Any]]
    mixes: list[dict[str, Any]]


def fit(
    request: Request,
    texts: Any,
    labels: Any,
    validation: Any,
    checkpoint: Path | None,
    resume: bool,
    reporter: Reporter,
) -> Trained:
    """Train a new network. Everything that can be refused is refused before the first step."""
    backbone, augmenter = resolve_backbone(request.backbone), _augmenter(request, reporter)
    seed = _seed(request.random_state)
    rng = np.random.default_rng(seed)
    texts, labels = usable(texts, labels, reporter)
    classes = find_classes(labels, reporter)
    train, valid = _split(Examples(texts, class_numbers(labels, classes)), validation, classes, rng, reporter)
    weights = class_weights(request.class_weight, train.labels, classes)
    if checkpoint:
        checkpoints.check_path(checkpoint)
    elif resume:
        raise InputError("resume needs the path of the checkpoint. Pass checkpoint= as in the interrupted run.")

    team = Team()
    device = team.device
    with torch.random.fork_rng(devices=[] if device.type == "cpu" else [device], device_type=device.type):
        seed_torch(rng, device)
        network = _network(backbone, train, len(classes), reporter).to(device)
        network.in_bfloat16 = request.precision == "bf16" or (request.precision == "auto" and has_bfloat16(device))
        recipe = backbone._recipe(network.backbone, len(train.texts), len(classes))
        recipe = replace(recipe, epochs=int(request.epochs or recipe.epochs))
        lesson = Lesson(network, train.texts, network.tokenizer.encode(train.texts), train.labels, seed, reporter)
        mixer = augmenter._start(lesson)
        loop = Loop(team, mixer, recipe, augmenter._plain_epochs(recipe.epochs), valid, [*map(str, classes)], weights)
        training = {
            "backbone": backbone._describe(),
            "augment": augmenter._describe(),
            **asdict(recipe),
            "frozen_layers": network.backbone.frozen,
            "precision": "bf16" if network.in_bfloat16 else "fp32",
            "class_weight": None if weights is None else weights.tolist(),
            "seed": seed,
            "rows": len(train.texts),
            "validation_rows": len(valid.texts),
        }
        _announce(training, lesson, recipe)
        identity = _identity(loop, training)
        if checkpoint:
            _attach_checkpoint(loop, checkpoints.Checkpoint(checkpoint, identity, reporter), resume)
        team.agree("starting point", [identity, loop.progress.epoch, loop.progress.step])
        progress = loop.run()
    _judge(progress, lesson, augmenter, classes)
    training["best_epoch"] = progress.best_epoch
    return Trained(network, classes, training, progress.history, _mix_rows(progress.selections, train, classes))


def _augmenter(request: Request, reporter: Reporter) -> Augmenter:
    check_whole("epochs", request.epochs, 1, optional=True)
    augmenter = resolve_augmenter(request.augment)
    if request.epochs == 1 and request.augment == "auto":
        reporter.note("ATMIX needs two epochs, so this one epoch trains plainly, without mixing.")
        return Augmenter()
    if request.epochs:
        augmenter._plain_epochs(request.epochs)
    augmenter._check_machine()
    return augmenter


def _seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    check_whole("The seed (random_state)", random_state, 0)
    return int(random_state)


def _split(
    examples: Examples, validation: Any, classes: list[Any], rng: np.random.Generator, reporter: Reporter
) -> tuple[Examples, Examples]:
    if validation is None:
        kept, held = hold_out(examples.texts, examples.labels, rng)
        if not held:
            reporter.note("There are too few rows to hold any out for validation, so the last epoch is kept.")
        return examples.take(kept), examples.take(held)
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise InputError("validation must be a pair: (texts, labels).")
    texts, labels = usable(validation[0], validation[1], reporter)
    given = Examples(texts, class_numbers(labels, classes))
    if unseen := list(dict.fromkeys(label for label, place in zip(labels, given.labels, strict=True) if place < 0)):
        if (given.labels < 0).all():
            raise InputError(f"No validation label ({some(unseen)}) occurs in training ({some(classes)}). Check them.")
        reporter.warn(f"Validation rows whose label is not in the training data are left out: {some(unseen)}.")
    if shared := len(set(map(text_key, texts)) & set(map(text_key, examples.texts))):
        reporter.note(f"Validation texts that are also training texts flatter the validation score: {shared:,} do.")
    return examples, given.take(np.flatnonzero(given.labels >= 0).tolist())


def _network(settings: BackboneSettings, train: Examples, classes: int, reporter: Reporter) -> Network:
    with reporter.task("Preparing the backbone", None):
        backbone = settings._create(train.texts, reporter)
    head = nn.Linear(backbone.width, classes)
    nn.init.zeros_(head.bias)
    return Network(backbone, head)


def _announce(training: dict[str, Any], lesson: Lesson, recipe: Recipe) -> None:
    network, reporter, rows = lesson.network, lesson.reporter, len(lesson.texts)
    reporter.status(
        f"Training {network.backbone.title} with augment {training['augment']['kind']} on {rows:,} rows "
        f"({training['validation_rows']:,} more for validation): {recipe.epochs} epoch{'s' * (recipe.epochs > 1)}, "
        f"batches of {recipe.batch_size}, {training['precision']} on {network.device.type}."
    )
    tokenizer = network.tokenizer
    if cut := tokenizer.count_cut(lesson.texts):
        reporter.note(f"max_length cuts {cut:,} of {rows:,} training texts after {tokenizer.max_length} tokens.")
    if recipe.pieces and (long := sum(len(tokenizer.bounds(len(ids))) > recipe.pieces for ids in lesson.tokens)):
        reporter.note(
            f"For speed, training reads {recipe.pieces} evenly spaced pieces of up to {tokenizer.window} tokens from "
            f"the {long:,} texts that have more (the backbone's train_pieces). Prediction reads every piece."
        )


def _identity(loop: Loop, training: dict[str, Any]) -> dict[str, Any]:
    """Everything that decides the run's result."""
    lesson, valid = loop.lesson, loop.validation
    rows = [lesson.texts, lesson.labels.tolist(), valid.texts, valid.labels.tolist(), loop.class_names]
    rows.append(loop.mixer.further_data())
    start = hashlib.sha256()
    for value in loop.optimizer.parameters.values():
        start.update(value.detach().cpu().contiguous().numpy().data)
    data = hashlib.sha256(json.dumps(rows).encode()).hexdigest()
    rest = {"initial weights": start.hexdigest(), "processes": loop.team.size}
    return {"data": data, **training, **rest}


def _attach_checkpoint(loop: Loop, checkpoint: checkpoints.Checkpoint, resume: bool) -> None:
    loop.checkpoint, lesson, path = checkpoint, loop.lesson, checkpoint.path
    if resume and path.exists():
        loop.resume(checkpoint)
        progress = loop.progress
        lesson.reporter.status(f"Resuming after {progress.epoch} of the epochs and {progress.step} further steps.")
    elif resume:
        lesson.reporter.status("There is no checkpoint to resume from, so training starts at the beginning.")
    elif path.exists():
        lesson.reporter.status(f"{path} holds an unfinished run. To continue it, stop this one now and add --resume.")


def _judge(progress: Progress, lesson: Lesson, augmenter: Augmenter, classes: list[Any]) -> None:
    """Say so, in plain words, when the run went wrong or did less than was asked."""
    network, reporter = lesson.network, lesson.reporter
    if augmenter.key != "none" and not any(record["mixed_rows"] for record in progress.history):
        reporter.note(f"{augmenter.key} found no row to mix, so this is a plainly trained model.")
    best = progress.history[progress.best_epoch - 1]
    if best["loss"] > 3 * math.log(len(classes)):
        reporter.warn(f"Training diverged: its loss of {best['loss']:.3g} is worse than guessing. Lower learning_rate.")
    rows = np.linspace(0, len(lesson.texts) - 1, min(_ROWS_TO_JUDGE, len(lesson.texts))).astype(int).tolist()
    rows += np.unique(lesson.labels, return_index=True)[1].tolist()
    predicted: set[int] = set()
    for part in (rows[::8], rows):  # A sound model shows a second class at once.
        logits = network.logits(network.represent_tokens([lesson.tokens[row] for row in part]))
        if not np.isfinite(logits).all():
            raise InputError("Training diverged: the model's scores are not finite numbers. Lower learning_rate.")
        predicted.update(logits.argmax(1).tolist())
        if len(predicted) > 1:
            return
    reporter.warn(
        f"The model predicts one class, {classes[predicted.pop()]!r}, for every training text tried. More rows, more "
        "epochs, --class-weight balanced or a lower learning_rate may help."
    )


def _mix_rows(selections: list[Selection], train: Examples, classes: list[Any]) -> list[dict[str, Any]]:
    return [
        {
            "epoch": epoch,
            "text": mix.text,
            "label": classes[train.labels[mix.target]],
            "target": train.texts[mix.target],
            "donor": None if mix.donor is None else train.texts[mix.donor],
            "donor_label": None if mix.donor is None else classes[train.labels[mix.donor]],
            "donor_share": mix.donor_share,
            "score": mix.score,
        }
        for epoch, selection in enumerate(selections, start=1)
        for mix in selection.mixes
    ]
