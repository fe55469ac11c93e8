"""One budget of lost accuracy for all the stages of `fast`: the most risk that a text may take for a layer saved."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from clausewise.calibration.exits import FittedExits, glance_at, inputs_of
from clausewise.calibration.lessons import Lessons
from clausewise.calibration.numbers import FastPath
from clausewise.core.arrays import Flags, Floats
from clausewise.model.cascade import expected_losses
from clausewise.model.exits import Exits, strangeness
from clausewise.model.fast_promise import MOST_LOSS
from clausewise.model.predictor import Predictor


class _Stops(NamedTuple):
    """The risk of each row at each exit, and what it would lose there; both of the shape (exits, rows)."""

    risks: Floats
    losses: Floats
    classes: Flags
    """Those that the exact model gives each row."""

    @classmethod
    def of(
        cls, model: Predictor, exits: Exits, logits: Floats, negation: Floats, offsets: Floats | float = 0.0
    ) -> Self:
        """`logits` are those at each exit, and then the exact ones. An exit does not see a row's `offsets`."""
        task, exact = model.task, logits[-1] + offsets
        risks = np.array(
            [exits.risks(task, *own, model.calibration.temperature, negation) for own in enumerate(logits[:-1])]
        )
        risks[task.decide(task.link(logits[:-1]))[1] < model.calibration.least_confidence] = np.inf
        losses = np.array([expected_losses(task, exact, own + offsets) for own in logits[:-1]])
        return cls(risks, losses, task.indicators(task.decide(task.link(exact))[0]))

    def taken(self, values: Floats, limits: Floats) -> Floats:
        """Under each limit, the value at the exit that each row takes, or else 0; shape (limits, rows)."""
        rows = np.arange(values.shape[1])
        return np.array(
            [np.where(stop.any(0), values[stop.argmax(0), rows], 0) for stop in self.risks <= limits[:, None, None]]
        )


def budgeted(model: Predictor, fitted: FittedExits, held: Lessons) -> tuple[Exits, list[float]]:
    """The exits with gates that fit these rows, and the most risk within each share of the promised loss."""
    exits, abstention = fitted.exits, model.calibration.abstention
    assert abstention
    glance = glance_at(model, exits.bag, held.texts)
    estimates, novelty = [exits.estimate(*own) for own in enumerate(inputs_of(held, glance))], glance.novelty
    depths = np.arange(len(estimates)) / len(estimates)
    shares = np.interp(depths, [0, FastPath.depth_of_the_second_share], FastPath.shares_let_through)
    gates = [
        _gate(abstention.familiarity.distances(own), novelty, share)
        for own, share in zip(estimates, shares, strict=True)
    ]
    exits = replace(exits, gates=np.array(gates, np.float32))
    logits = model.logits(np.stack([*estimates, held.vectors]))
    unseen = _Stops.of(model, exits, logits, glance.negation, model.offsets(held.texts))
    for layer, own in enumerate(estimates):
        confidence = model.task.decide(model.task.link(logits[layer]))[1]
        unseen.risks[layer, ~exits.answers(abstention, layer, own, confidence, novelty)] = np.inf
    return exits, _affordable(unseen, _Stops.of(model, exits, fitted.logits, fitted.negation))


def _gate(distances: Floats, novelty: Floats, share: float) -> tuple[float, float]:
    weight = FastPath.weight_of_novelty * np.log(distances).std() / max(novelty.std(), FastPath.least_novelty_spread)
    return weight, float(np.quantile(strangeness(distances, novelty, weight), share))


def _affordable(unseen: _Stops, taught: _Stops) -> list[float]:
    """No limit is affordable at which the rare classes lose their recall."""
    if not (finite := np.isfinite(unseen.risks)).any():
        return []
    limits = np.quantile(unseen.risks[finite], np.linspace(0, 1, FastPath.candidates))
    losses = _smoothed(unseen, limits)

    counts = unseen.classes.sum(0)
    rare = counts * FastPath.rarity <= counts.max()
    # Held-out rows hold too few of the rare classes, so the rows that taught the exits count too.
    of_rare = np.hstack([own.taken(own.losses, limits)[:, own.classes[:, rare].any(1)] for own in (taught, unseen)])
    losses[of_rare.sum(1) > FastPath.most_lost_recall * of_rare.shape[1]] = np.inf
    within = (limits[np.maximum.accumulate(losses) <= share * MOST_LOSS] for share in FastPath.shares_of_the_loss)
    return [float(each[-1]) for each in within if len(each)]


def _smoothed(rows: _Stops, limits: Floats) -> Floats:
    """The mean loss under each limit.

    So small a loss rests on two or three rows. So it is averaged with what the exits' own risks foretell, scaled to
    fit the loss under a bolder limit, where more rows lose.
    """
    saved = np.arange(len(rows.risks), 0, -1)[:, None]
    seen, foretold = (rows.taken(values, limits).mean(1) for values in (rows.losses, rows.risks * saved))
    bold = min(int(np.searchsorted(np.maximum.accumulate(seen), FastPath.bold_loss)), len(limits) - 1)
    return (seen + seen[bold] * (foretold / max(foretold[bold], 1e-12)) ** FastPath.steepness) / 2
