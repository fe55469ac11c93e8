"""The settings of `fast`, chosen on held-out rows: the most risk at which they lose little enough accuracy."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clausewise.calibration.calibrate import abstention_of
from clausewise.calibration.exits import FEWEST_TO_CHECK, FittedExits, LayerStates, fit_exits
from clausewise.calibration.familiar import familiarity_rows, usual_rows
from clausewise.calibration.numbers import FastPath
from clausewise.core.arrays import Flags, Floats
from clausewise.core.progress import Reporter
from clausewise.model.abstention import Familiarity
from clausewise.model.calibration import FastSettings
from clausewise.model.engine.encoders import Leaving, StackEncoder
from clausewise.model.engine.graph import int8_product_works
from clausewise.model.exits import Exits
from clausewise.model.fast import EarlyExit, expected_losses
from clausewise.model.fast_promise import MOST_LOSS, FastCheck
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Predictor
from clausewise.task import Labels
from clausewise.task.examples import Examples


class CheckRows(NamedTuple):
    """Held-out rows, as the exact model read them, and any texts that are out of its scope."""

    texts: Sequence[str]
    labels: Labels
    exact: LayerStates
    out_of_scope: Sequence[str] = ()


def calibrated_with_fast_settings(
    model: Predictor,
    train: Examples,
    valid: Examples,
    seed: int,
    calibrated: Callable[[Predictor, HeldOut, Familiarity], Predictor],
    reporter: Reporter,
) -> Predictor:
    """The model as `calibrated` makes it. Where `fast` is possible, the same pass gives its settings, on the CPU."""
    tuned, task, count = model, model.task, None
    if isinstance(engine := model.encoder.on_cpu_engine(), StackEncoder) and len(valid) >= FEWEST_TO_CHECK:
        tuned, count = replace(model, encoder=engine), _rows_to_distil_on(train.texts, len(task.classes))
    usual = usual_rows(task, train, seed, count)
    sample, unseen = (LayerStates.of(tuned.encoder, rows.texts, reporter) for rows in (usual, valid))
    familiarity = Familiarity.of(sample.vectors, task.strata(usual.labels))
    tuned = calibrated(tuned, tuned.held_out(unseen.vectors, valid.labels, familiarity), familiarity)
    trial = CheckRows(valid.texts, valid.labels, unseen)
    return replace(with_fast_settings(tuned, fit_exits(tuned, sample, unseen), trial, reporter), encoder=model.encoder)


def _rows_to_distil_on(texts: list[str], classes: int) -> int:
    """More of many short rows, and fewer of long ones."""
    affordable = 300_000 * len(texts) // max(1, sum(map(len, texts)))
    return max(300, 10 * classes, min(affordable, max(len(texts) // 3, familiarity_rows(classes))))


def with_fast_settings(model: Predictor, fitted: FittedExits | None, trial: CheckRows, reporter: Reporter) -> Predictor:
    """A calibrated model with the boldest settings that pass. Too few rows settle nothing."""
    encoder, abstention, states = model.encoder, model.calibration.abstention, trial.exact.states
    if not isinstance(encoder, StackEncoder) or not abstention or states is None or len(states) < FEWEST_TO_CHECK:
        return model
    if not int8_product_works():
        return model
    risks = _affordable(model, fitted, states, trial.exact.vectors, abstention.limits(None)[0]) if fitted else []
    for most_risk in dict.fromkeys([*risks, None]):
        exits = fitted.exits if fitted and most_risk is not None else None
        settings = _try(model, encoder, abstention.familiarity, exits, most_risk, trial, reporter)
        if settings.check.passed:
            break
    return replace(model, calibration=replace(model.calibration, fast=settings))


def checked_again(
    model: Predictor,
    old: FastSettings | None,
    texts: list[str],
    labels: Labels,
    out_of_scope: list[str],
    reporter: Reporter,
) -> Predictor:
    """On other rows. The `old` exits stay; if there are none, half of the rows give some."""
    engine = None if model.sentiment else model.encoder.on_cpu_engine()  # Exits learn from whole texts.
    if len(texts) < FEWEST_TO_CHECK or not isinstance(engine, StackEncoder):
        return model
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(texts))[: FastPath.most_rows]
    reading = LayerStates.of(engine, [texts[row] for row in rows], reporter, "Preparing the fast path")
    held = np.arange(len(rows))
    if old and old.exits:
        fitted: FittedExits | None = FittedExits(
            old.exits, np.zeros((len(old.exits.spreads) + 1, 0, len(model.task.classes)))
        )
    elif fitted := fit_exits(model, reading.take(held[::2]), reading.take(held[1::2])):
        held = held[1::2]
    # In the same proportion, since that decides the limit on confidence.
    others = rng.permutation(len(out_of_scope))[: -(-len(out_of_scope) * len(held) // len(texts))]
    chosen = [texts[row] for row in rows[held]], labels[rows[held]], reading.take(held)
    trial = CheckRows(*chosen, [out_of_scope[row] for row in others])
    return replace(with_fast_settings(replace(model, encoder=engine), fitted, trial, reporter), encoder=model.encoder)


def _affordable(
    model: Predictor, fitted: FittedExits, states: Floats, vectors: Floats, least: float
) -> list[float | None]:
    """The most risk within each share of the loss, on the fitted and the held-out rows together."""
    exits, task = fitted.exits, model.task
    estimates = [exits.estimate(layer, states[:, layer]) for layer in range(states.shape[1])]
    *logits, exact = np.concatenate([fitted.logits, model.logits(np.stack([*estimates, vectors]))], axis=1)
    risks = np.array([exits.risks(task, at, each, model.calibration.temperature) for at, each in enumerate(logits)])
    risks[np.array([task.decide(task.link(each))[1] < least for each in logits])] = np.inf
    if not np.isfinite(risks).any():
        return []
    losses = np.array([expected_losses(task, exact, each) for each in logits])
    candidates = np.quantile(risks[np.isfinite(risks)], np.linspace(0, 1, FastPath.candidates))
    stops = (risks <= most for most in candidates)
    totals = np.array([(losses[stop.argmax(0), np.arange(len(exact))] * stop.any(0)).mean() for stop in stops])
    within = (candidates[np.maximum.accumulate(totals) <= share * MOST_LOSS] for share in FastPath.shares_of_the_loss)
    return [float(each[-1]) if len(each) else None for each in within]


class _Counting:
    """A rule for leaving that notes how many layers each chunk skips. Several threads call it."""

    def __init__(self, rule: Leaving, layers: int) -> None:
        self._rule, self._layers = rule, layers
        self.skipped: list[int] = []

    def __call__(self, layer: int, states: Floats) -> tuple[Flags, Floats]:
        leave, estimates = self._rule(layer, states)
        ending = len(leave) - len(estimates) if layer + 1 == self._layers else 0
        self.skipped.extend([self._layers - layer] * len(estimates) + [0] * ending)
        return leave, estimates


def _try(
    model: Predictor,
    encoder: StackEncoder,
    familiarity: Familiarity,
    exits: Exits | None,
    most_risk: float | None,
    trial: CheckRows,
    reporter: Reporter,
) -> FastSettings:
    """Run the rows as a user would."""
    layers = len(encoder.stack.layers)
    rule = _Counting(EarlyExit(model, exits, most_risk), layers) if exits and most_risk is not None else None
    quick, task, rows = encoder.changed(int8=True, leaving=rule), model.task, len(trial.texts)
    with reporter.stage("Checking the fast path", rows) as advance:
        vectors = quick.represent(trial.texts, advance)
    depth = 1 - float(np.mean(rule.skipped)) / layers if rule else 1.0
    offsets = model.offsets([*trial.texts, *trial.out_of_scope])
    exact, vectors = (
        model.predict(trial.exact.vectors, offsets=offsets[:rows]),
        np.vstack([vectors, quick.represent(trial.out_of_scope)]),
    )
    labels = np.concatenate([trial.labels, task.from_classes([[]] * len(trial.out_of_scope))])
    outside = np.arange(len(labels)) >= rows
    held = model.held_out(vectors, labels, familiarity, offsets, outside=outside, rejectable=outside)
    expected = float(expected_losses(task, exact.logits, held.logits[:rows]).mean())
    measured = float(task.correct(exact.predicted, trial.labels).mean() - held.right(task)[:rows].mean())
    check = FastCheck(rows, expected, measured, depth, most_risk)
    return FastSettings(check, exits, abstention_of(task, held, familiarity), held.as_errors())
