"""From a plan to a trained model. `fit` takes every step; `audit`, `compare` and the folds take some of them."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import nn

from clausewise.backbones.encoder import for_prediction
from clausewise.model.calibration import Familiarity
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.predictor import Head, Predictor
from clausewise.model.trained_rows import TrainedRows
from clausewise.progress import Reporter
from clausewise.training import diagnostics, unlabelled
from clausewise.training.calibrate import HeldOut, calibrate, familiarity_of, usual_rows
from clausewise.training.checkpoint import Checkpoint
from clausewise.training.exits import FEWEST_TO_CHECK, Reading, fit_exits
from clausewise.training.fast_check import Trial, with_fast_settings
from clausewise.training.heads import centred_on_texts, probed_head
from clausewise.training.hooks import TrainingData
from clausewise.training.loop import Loop, own_generator
from clausewise.training.network import Network, TrainingEncoder
from clausewise.training.plan import Plan
from clausewise.training.recipe import exit_rows
from clausewise.training.splits import FEWEST_TO_CALIBRATE


@torch.inference_mode(False)
def fit(plan: Plan, reporter: Reporter, checkpoint: Path | None = None, resume: bool = False) -> Predictor:
    """A trained and calibrated model."""
    diagnostics.warn_of_shortcuts(plan, reporter)
    network = build(plan, reporter)
    untrained = network.clone() if plan.folds and plan.backbone.pretrained else None
    model = train(network, plan, reporter, Checkpoint(checkpoint, resume, reporter) if checkpoint else None)
    held = [_out_of_fold(plan, number, untrained, reporter) for number in range(1, len(plan.folds) + 1)]
    network.encoder.cache.clear()
    network.encoder.engine = None
    model = replace(model, encoder=for_prediction(network.backbone, plan.options.precision == "bf16"))
    if held:
        familiarity = familiarity_of(model, plan.train, plan.seed, reporter)
        model = calibrate(model, familiarity, HeldOut.join(held), plan.small_classes, reporter)
    elif len(plan.valid) >= FEWEST_TO_CALIBRATE:
        model = _calibrated_on_validation(model, plan, reporter)
    else:
        reporter.note("Too few rows can be held out to calibrate the confidence, and only blank texts abstain.")
    diagnostics.review(model, plan, reporter)
    return replace(model, trained_rows=TrainedRows.of(plan.task, plan.train, plan.valid))


def _calibrated_on_validation(model: Predictor, plan: Plan, reporter: Reporter) -> Predictor:
    """Where `fast` is possible, the pass that calibrates also gives its settings, and so runs on the CPU."""
    train, valid, tuned, count = plan.train, plan.valid, model, None
    engine = model.encoder.on_cpu_engine()
    if isinstance(engine, StackEncoder) and len(valid) >= FEWEST_TO_CHECK:
        tuned, count = (
            replace(model, encoder=engine),
            exit_rows(len(train), sum(map(len, train.texts)), len(plan.task.classes)),
        )
    usual = usual_rows(plan.task, train, plan.seed, count)
    sample, unseen = (Reading.of(tuned.encoder, rows.texts, reporter) for rows in (usual, valid))
    familiarity = Familiarity.of(sample.vectors, plan.task.strata(usual.labels))
    held = HeldOut.at(tuned, familiarity, unseen.vectors, valid.labels)
    tuned = calibrate(tuned, familiarity, held, plan.small_classes, reporter)
    tuned = with_fast_settings(
        tuned, fit_exits(tuned, sample, unseen), Trial(valid.texts, valid.labels, unseen), reporter
    )
    return replace(tuned, encoder=model.encoder)


@torch.inference_mode(False)
def build(plan: Plan, reporter: Reporter) -> Network:
    """The untrained network."""
    with own_generator(plan.group.device, plan.weights_seed):
        with reporter.stage("Preparing the backbone", None):
            texts = [text for rows in (plan.train, *plan.proposed) for text in rows.texts]
            backbone = plan.backbone.create(texts, reporter)
        backbone.tokenizer = backbone.tokenizer.ignoring(plan.options.ignored)
        if plan.frozen_layers is not None:
            backbone.freeze(plan.frozen_layers)
        encoder = TrainingEncoder(backbone, plan.bfloat16, plan.group, plan.recipe.thin_beyond)
        network = Network(encoder, nn.Linear(backbone.width, len(plan.task.classes)), plan.task).to(plan.group.device)
        network.set_head(Head.of(network.predictor().head.weight, plan.task.initial_bias(plan.train.labels)))
        for augmenter in plan.augmenters:
            augmenter.initialise(backbone, reporter)
        if encoder.has_frozen_layers and isinstance(engine := for_prediction(backbone, plan.bfloat16), StackEncoder):
            encoder.engine = engine
    return network


@torch.inference_mode(False)
@torch.enable_grad()
def train(network: Network, plan: Plan, reporter: Reporter, checkpoint: Checkpoint | None = None) -> Predictor:
    """Train the network, and give its best epoch, uncalibrated. Any refusal comes before the first step."""
    data = TrainingData(network, plan.train, network.tokenizer.tokenize(plan.train.texts), plan.seed, reporter)
    with own_generator(plan.group.device, plan.weights_seed):
        loop = Loop(data, plan, checkpoint)
        diagnostics.announce(data, plan, loop.fixed_chunks)
        resumed = loop.resume()
        if network.encoder.has_frozen_layers and not (network.encoder.cache or plan.recipe.contrastive):
            marks = loop.fixed_chunks[len(loop.fixed) - len(plan.marks) :]
            texts = [*loop.fixed_chunks[: len(plan.train)], *marks, *map(network.tokenizer.chunks, loop.valid_tokens)]
            with reporter.stage("Running the frozen layers", 1) as advance:
                network.encoder.cache_frozen([chunk for text in texts for chunk in text], advance)
        if plan.recipe.probe and not (resumed or plan.recipe.contrastive):
            network.set_head(probed_head(data, plan))
        progress = loop.run()
        if plan.marks and plan.recipe.probe:
            network.set_head(centred_on_texts(data))
    diagnostics.check_finite(network.predictor(), data.tokens)
    if plan.unlabelled:
        rows, names = (plan.unlabelled, plan.train, plan.valid), plan.wordings if plan.options.classes else None
        network.set_head(unlabelled.improved_head(network.predictor(), *rows, names, reporter))
    model = network.predictor()
    outcome: dict[str, object] = {
        "best_epoch": progress.best_epoch,
        "held_out_rows": 0,
        "held_out_accuracy": None,
        "held_out_interval": None,
    }
    outcome |= {"revision": network.backbone.revision} if network.backbone.revision else {}
    mixes = diagnostics.mix_rows(plan.task, loop.fixed.take(range(len(plan.train), len(loop.fixed))), None)
    return model.with_record(training=plan.describe() | outcome, history=progress.history, mixes=mixes + progress.mixes)


def _out_of_fold(plan: Plan, number: int, untrained: Network | None, reporter: Reporter) -> HeldOut:
    """Train again without one fold, and predict it.

    A pretrained network starts as a copy, with the frozen layers' output. Any other is built anew, so that its
    vocabulary lacks the held-out words.
    """
    fold, held = plan.for_fold(number)
    reporter.status(f"Fold {number} of {len(plan.folds)}: training again without {len(held):,} rows.")
    quiet = reporter.nested()
    model = train(untrained.clone() if untrained else build(fold, quiet), fold, quiet)
    return HeldOut.of(model, familiarity_of(model, fold.train, plan.seed, quiet), held, quiet)
