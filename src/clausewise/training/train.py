"""From a plan to a trained model. `fit` takes every step; `audit`, `compare` and the folds take some of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from msgspec import structs
from torch import nn

from clausewise.backbones.base import Solvable
from clausewise.backbones.encoder import for_learning, for_prediction
from clausewise.calibration.calibrate import calibrate, uncalibrated, warn_if_weak, with_small_classes_lifted
from clausewise.calibration.familiar import familiarity_of, most_unknown_words
from clausewise.calibration.fast_check import calibrated_with_fast_settings
from clausewise.core.progress import Reporter
from clausewise.heads.out_of_fold import out_of_fold
from clausewise.heads.weighing import WithEffects
from clausewise.model.abstention import Familiarity
from clausewise.model.engine import runtime
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Head, Predictor
from clausewise.model.record import HeldOutScore, Training
from clausewise.model.trained_rows import TrainedRows
from clausewise.model.vectors import Vectors
from clausewise.task.examples import Examples
from clausewise.task.splits import FEWEST_TO_CALIBRATE
from clausewise.training import diagnostics, features, unlabelled
from clausewise.training.branching import FirstEpoch
from clausewise.training.checkpoint import Checkpoint, Progress
from clausewise.training.hooks import TrainingData
from clausewise.training.loop import Loop, own_generator
from clausewise.training.network import Network, TrainingEncoder
from clausewise.training.network_head import centred_on_texts, probed_head
from clausewise.training.plan import Plan
from clausewise.training.solving import solve
from clausewise.training.vocabulary import own_rows


@contextmanager
def within_quota() -> Iterator[None]:
    """torch counts the machine's cores, which may be many more than a container's share of them."""
    own = torch.get_num_threads()
    torch.set_num_threads(min(own, runtime.cores()))
    try:
        yield
    finally:
        torch.set_num_threads(own)


@torch.inference_mode(False)
def fit(
    plan: Plan,
    reporter: Reporter,
    checkpoint: Path | None = None,
    resume: bool = False,
    measure: Callable[[Predictor], Predictor | HeldOut] | None = None,
) -> Predictor:
    """A trained and calibrated model.

    For a plan that holds no row out, `measure` takes the trained model and gives rows to calibrate it on, or else the
    model as it is to be.
    """
    diagnostics.warn_of_shortcuts(plan, reporter)
    network = build(plan, reporter)
    untrained = network.clone() if plan.folds and plan.backbone.has_source else None
    model = train(network, plan, reporter, Checkpoint(checkpoint, resume, reporter) if checkpoint else None)
    held: HeldOut | Predictor | None = out_of_fold(
        plan.folds, lambda number, *_: train_fold(plan, number, untrained, reporter)
    )[0]
    network.encoder.cache.clear()
    network.encoder.engine = None
    model = replace(model, encoder=for_prediction(network.backbone, plan.options.precision == "bf16"))

    effects = features.effects_of(plan)

    def calibrated(model: Predictor, held: HeldOut, familiarity: Familiarity) -> Predictor:
        model, held = features.with_features(model, effects, held, plan, reporter)
        model = calibrate(*with_small_classes_lifted(model, held, plan.small_classes), familiarity)
        warn_if_weak(model, plan.small_classes, reporter)
        return model

    def validated(model: Predictor, held: HeldOut, familiarity: Familiarity) -> Predictor:
        return calibrated(model, WithEffects.adding(held, effects, plan.valid.texts), familiarity)

    if isinstance(held := measure(model) if measure else held, Predictor):
        model = features.unweighed(held, plan, reporter)
    elif held:
        model = calibrated(
            model, held, familiarity_of(plan.task, Vectors(model.encoder, reporter), plan.train, plan.seed)
        )
    elif len(plan.valid) >= FEWEST_TO_CALIBRATE:
        rows, passes = (plan.train, plan.valid, plan.options.unlabelled), plan.recipe.epochs / plan.recipe.parts
        model = calibrated_with_fast_settings(model, *rows, passes, plan.seed, validated, reporter)
    else:
        model = uncalibrated(features.unweighed(model, plan, reporter), reporter)
    diagnostics.review(model, plan, reporter)
    if model.calibration.abstention and not plan.backbone.pretrained:
        model = replace(model, most_unknown=most_unknown_words(model.tokenizer, plan.train))
    return replace(model, trained_rows=TrainedRows.of(plan.task, plan.train.followed_by(plan.partial), plan.valid))


@torch.inference_mode(False)
def build(plan: Plan, reporter: Reporter) -> Network:
    """The untrained network."""
    with own_generator(plan.group.device, plan.weights_seed):
        with reporter.stage("Preparing the backbone", None):
            backbone = plan.backbone.create(own_rows(plan.train.followed_by(plan.partial), plan.proposed), reporter)
        backbone.tokenizer = backbone.tokenizer.ignoring(plan.options.ignored)
        if plan.frozen_layers is not None:
            backbone.freeze(plan.frozen_layers)
        encoder = TrainingEncoder(backbone, plan.bfloat16, plan.group, plan.recipe.thin_beyond)
        network = Network(encoder, nn.Linear(backbone.width, len(plan.task.classes)), plan.task).to(plan.group.device)
        network.set_head(Head.of(network.predictor().head.weight, plan.task.initial_bias(plan.train.labels)))
        for augmenter in plan.augmenters:
            augmenter.initialise(backbone, reporter)
        if encoder.has_frozen_layers and isinstance(engine := for_learning(backbone, plan.bfloat16), StackEncoder):
            encoder.engine = engine
    return network


@torch.inference_mode(False)
@torch.enable_grad()
@within_quota()
def train(
    network: Network,
    plan: Plan,
    reporter: Reporter,
    checkpoint: Checkpoint | None = None,
    first_epoch: FirstEpoch | None = None,
) -> Predictor:
    """Train the network, and give its best epoch, uncalibrated. Any refusal comes before the first step."""
    data = TrainingData(network, plan.train, network.tokenizer.tokenize(plan.train.texts), plan.seed, reporter)
    with own_generator(plan.group.device, plan.weights_seed):
        if isinstance(network.backbone, Solvable):
            progress, added = solve(data, plan, network.backbone)
        else:
            progress, added = _in_epochs(data, plan, checkpoint, first_epoch)
    diagnostics.check_finite(network.predictor(), data.tokens)
    if plan.unlabelled:
        rows, names = (plan.unlabelled, plan.train, plan.valid), plan.wordings if plan.options.classes else None
        network.set_head(unlabelled.improved_head(network.predictor(), *rows, names, reporter))
    run = structs.replace(
        plan.describe(), epochs=plan.recipe.epochs or progress.best_epoch, best_epoch=progress.best_epoch
    )
    training = Training(run=run, held_out=HeldOutScore(0, None, None), revision=network.backbone.revision or None)
    mixes = diagnostics.mix_rows(plan.task, added, None)
    return network.predictor().with_record(training=training, history=progress.history, mixes=mixes + progress.mixes)


def _in_epochs(
    data: TrainingData, plan: Plan, checkpoint: Checkpoint | None, first_epoch: FirstEpoch | None
) -> tuple[Progress, Examples]:
    """The run's record, and the rows that were added to every epoch."""
    network, reporter = data.network, data.reporter
    loop = Loop(data, plan, checkpoint)
    diagnostics.announce(data, plan, loop.fixed_chunks)
    resumed = loop.resume()
    if network.encoder.has_frozen_layers and not (network.encoder.cache or plan.recipe.contrastive):
        marks = loop.fixed_chunks[len(loop.fixed) - len(plan.marks) :]
        texts = [*loop.fixed_chunks[: len(plan.train)], *marks, *map(network.tokenizer.chunks, loop.valid_tokens)]
        with reporter.stage("Running the frozen layers", 1) as advance:
            network.encoder.cache_frozen([chunk for text in texts for chunk in text], advance)
    resumed = resumed or bool(first_epoch and loop.branch(first_epoch))
    if plan.recipe.probe and not resumed and (plan.marks or not plan.recipe.contrastive):
        network.set_head(probed_head(data, plan))
    progress = loop.run()
    if plan.marks and plan.recipe.probe:
        network.set_head(centred_on_texts(data))
    return progress, loop.added


def train_fold(plan: Plan, number: int, untrained: Network | None, reporter: Reporter, times: int = 1) -> HeldOut:
    """Train again without one fold, so many `times` over, and predict it.

    A pretrained network starts as a copy, with the frozen layers' output. Any other is built anew, so that its
    vocabulary lacks the held-out words.
    """
    fold, held = plan.for_fold(number)
    which = f" ({number} of {len(plan.folds)})" if len(plan.folds) > 1 else ""
    reporter.status(f"Training again without {len(held):,} rows, to measure the accuracy on them{which}.")
    quiet = reporter.nested()
    network = untrained.clone() if untrained else build(fold, quiet)
    for _ in range(times):
        model = train(network, fold, quiet)
    vectors = Vectors(model.encoder, quiet)
    familiarity = familiarity_of(plan.task, vectors, fold.train, plan.seed)
    seen = model.held_out(vectors.of(held.texts, "Calibrating"), held.labels, familiarity)
    return WithEffects.adding(seen, features.effects_of(fold), held.texts)
