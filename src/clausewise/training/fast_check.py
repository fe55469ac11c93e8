"""The settings of `fast`, chosen on held-out rows: the most risk at which they lose little enough accuracy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clausewise.arrays import Flags, Floats
from clausewise.model.calibration import Abstention, Familiarity, FastSettings, ScopedAbstention
from clausewise.model.engine.encoders import Leaving, StackEncoder
from clausewise.model.exits import Exits
from clausewise.model.fast import EarlyExit
from clausewise.model.fast_promise import MOST_LOSS, FastCheck
from clausewise.model.measured import MeasuredErrors
from clausewise.model.predictor import Predictor
from clausewise.progress import Reporter
from clausewise.task import Labels, Task
from clausewise.training.exits import FEWEST_TO_CHECK, Fitted, Reading, fit_exits

_SHARES_OF_THE_LOSS = (0.5, 0.2)
"""What the exits may cost, in the order tried. The rest is for 8 bits, and for rows unlike the held-out ones."""
_CANDIDATES = 200
_MOST_ROWS = 2000


class Trial(NamedTuple):
    """Held-out rows, as the exact model read them, and any texts that are out of its scope."""

    texts: Sequence[str]
    labels: Labels
    reading: Reading
    strangers: Sequence[str] = ()


def with_fast_settings(model: Predictor, fitted: Fitted | None, trial: Trial, reporter: Reporter) -> Predictor:
    """A calibrated model with the boldest settings that pass. Too few rows settle nothing."""
    encoder, abstention, states = model.encoder, model.calibration.abstention, trial.reading.states
    if not isinstance(encoder, StackEncoder) or not abstention or states is None or len(states) < FEWEST_TO_CHECK:
        return model
    risks = _affordable(model, fitted, states, trial.reading.vectors, abstention.limits(None)[0]) if fitted else []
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
    strangers: list[str],
    reporter: Reporter,
) -> Predictor:
    """On other rows. The `old` exits stay; if there are none, half of the rows give some."""
    if len(texts) < FEWEST_TO_CHECK or not isinstance(engine := model.encoder.on_cpu_engine(), StackEncoder):
        return model
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(texts))[:_MOST_ROWS]
    reading = Reading.of(engine, [texts[row] for row in rows], reporter, "Preparing the fast path")
    held = np.arange(len(rows))
    if old and old.exits:
        fitted: Fitted | None = Fitted(old.exits, np.zeros((len(old.exits.spreads) + 1, 0, len(model.task.classes))))
    elif fitted := fit_exits(model, reading.take(held[::2]), reading.take(held[1::2])):
        held = held[1::2]
    # In the same proportion, since that decides the limit on confidence.
    others = rng.permutation(len(strangers))[: -(-len(strangers) * len(held) // len(texts))]
    chosen = [texts[row] for row in rows[held]], labels[rows[held]], reading.take(held)
    trial = Trial(*chosen, [strangers[row] for row in others])
    return replace(with_fast_settings(replace(model, encoder=engine), fitted, trial, reporter), encoder=model.encoder)


def expected_losses(task: Task, exact: Floats, logits: Floats) -> Floats:
    """For each row, how much less likely to be right is the decision by `logits`, if those that are `exact` hold."""
    probabilities = task.link(exact)
    ours, theirs = (task.likelihoods(probabilities, task.decide(task.link(each))[0]) for each in (exact, logits))
    return np.abs(ours.prod(1) - theirs.prod(1))


def _affordable(model: Predictor, fitted: Fitted, states: Floats, vectors: Floats, least: float) -> list[float | None]:
    """The most risk within each share of the loss, on the fitted and the held-out rows together."""
    exits, task = fitted.exits, model.task
    estimates = [exits.estimate(layer, states[:, layer]) for layer in range(states.shape[1])]
    *logits, exact = np.concatenate([fitted.logits, model.logits(np.stack([*estimates, vectors]))], axis=1)
    risks = np.array([exits.risks(task, at, each, model.calibration.temperature) for at, each in enumerate(logits)])
    risks[np.array([task.decide(task.link(each))[1] < least for each in logits])] = np.inf
    if not np.isfinite(risks).any():
        return []
    losses = np.array([expected_losses(task, exact, each) for each in logits])
    candidates = np.quantile(risks[np.isfinite(risks)], np.linspace(0, 1, _CANDIDATES))
    stops = (risks <= most for most in candidates)
    totals = np.array([(losses[stop.argmax(0), np.arange(len(exact))] * stop.any(0)).mean() for stop in stops])
    within = (candidates[np.maximum.accumulate(totals) <= share * MOST_LOSS] for share in _SHARES_OF_THE_LOSS)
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
    trial: Trial,
    reporter: Reporter,
) -> FastSettings:
    """Run the rows as a user would."""
    layers = len(encoder.stack.layers)
    rule = _Counting(EarlyExit(model, exits, most_risk), layers) if exits and most_risk is not None else None
    quick, task, rows = encoder.changed(int8=True, leaving=rule), model.task, len(trial.texts)
    with reporter.stage("Checking the fast path", rows) as advance:
        vectors = quick.represent(trial.texts, advance)
    depth = 1 - float(np.mean(rule.skipped)) / layers if rule else 1.0
    vectors = np.vstack([vectors, quick.represent(trial.strangers)])
    said, exact = model.predict(vectors), model.predict(trial.reading.vectors)

    right = task.correct(said.predicted[:rows], trial.labels)
    expected = float(expected_losses(task, exact.logits, said.logits[:rows]).mean())
    measured = float(task.correct(exact.predicted, trial.labels).mean() - right.mean())
    rejected = ~task.indicators(said.predicted[rows:]).any(1)
    record = familiarity, said.confidence, familiarity.distances(vectors), np.r_[right, rejected]
    abstention = ScopedAbstention(*record, np.arange(len(vectors)) >= rows) if trial.strangers else Abstention(*record)
    errors = MeasuredErrors.of(said.logits[:rows], trial.labels)
    return FastSettings(FastCheck(rows, expected, measured, depth, most_risk), exits, abstention, errors)
