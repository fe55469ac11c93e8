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
from clausewise.model.first_stage import Glance
from clausewise.model.predictor import Predictor


class _Stops(NamedTuple):
    """The risk of each row at each exit, and what it would lose there; both of the shape (exits, rows)."""

    risks: Floats
    losses: Floats
    classes: Flags
    """Those that the exact model gives each row."""

    @classmethod
    def of(cls, model: Predictor, exits: Exits, logits: Floats, negation: Floats) -> Self:
        """`logits` are those at each exit, and then the exact ones."""
        task, exact = model.task, logits[-1]
        risks = np.array(
            [exits.risks(task, *own, model.calibration.temperature, negation) for own in enumerate(logits[:-1])]
        )
        risks[task.decide(task.link(logits[:-1]))[1] < model.calibration.least_confidence] = np.inf
        losses = np.array([expected_losses(task, exact, own) for own in logits[:-1]])
        return cls(risks, losses, task.indicators(task.decide(task.link(exact))[0]))

    def taken(self, values: Floats, limits: Floats) -> Floats:
        """Under each limit, the value at the exit that each row takes, or else 0; shape (limits, rows)."""
        rows = np.arange(values.shape[1])
        return np.array(
            [np.where(stop.any(0), values[stop.argmax(0), rows], 0) for stop in self.risks <= limits[:, None, None]]
        )


class _Estimates(NamedTuple):
    """What every exit makes of some rows. `logits` ends with the exact ones."""

    glance: Glance
    logits: Floats
    distances: Floats

    @classmethod
    def of(cls, model: Predictor, exits: Exits, rows: Lessons) -> Self:
        assert model.calibration.abstention
        glance, familiarity = glance_at(model, exits.bag, rows.texts), model.calibration.abstention.familiarity
        vectors = [exits.estimate(*own) for own in enumerate(inputs_of(rows, glance))]
        distances = np.stack([*map(familiarity.distances, vectors)])
        return cls(glance, model.logits(np.stack([*vectors, rows.vectors])), distances)

    def gates(self, shares: tuple[float, float], window: int) -> Floats:
        """Those that let these shares of the rows through, at the first exit and further up."""
        depths, novelty = np.arange(len(self.distances)) / len(self.distances), self.glance.novelty
        weights = np.log(self.distances).std(1) / max(novelty.std(), FastPath.least_novelty_spread)
        weights *= FastPath.weight_of_novelty
        by_depth = np.interp(depths, [0, FastPath.depth_of_the_second_share], shares)
        limits = [*map(np.quantile, strangeness(self.distances, novelty, weights[:, None]), by_depth)]
        # A long text's chunks fill at least half the window.
        fewest = min(np.quantile(self.glance.tokens, FastPath.share_too_short), window // 3)
        return np.c_[weights, limits, np.full(len(limits), fewest)].astype(np.float32)

    def stops(self, model: Predictor, exits: Exits) -> _Stops:
        assert model.calibration.abstention
        found = _Stops.of(model, exits, self.logits, self.glance.negation)
        for layer, distances in enumerate(self.distances):
            confidence = model.task.decide(model.task.link(self.logits[layer]))[1]
            answered = exits.answers(model.calibration.abstention, layer, distances, confidence, self.glance)
            found.risks[layer, ~answered] = np.inf
        return found


def budgeted(model: Predictor, fitted: FittedExits, held: Lessons, others: Lessons) -> tuple[Exits, list[float]]:
    """The exits with gates, and the most risk within each share of the promised loss.

    The gates are the widest that keep out those of the `others` on which the exact model abstains.
    """
    unseen, strange = (_Estimates.of(model, fitted.exits, rows) for rows in (held, others))
    taught = _Stops.of(model, fitted.exits, fitted.logits, fitted.negation)
    refused = model.predict(others.vectors).abstain
    for shares in FastPath.shares_let_through:
        exits = replace(fitted.exits, gates=unseen.gates(shares, model.tokenizer.window or 0))
        risks = _affordable(unseen.stops(model, exits), taught)
        leaving = (strange.stops(model, exits).risks[:, refused] <= max(risks, default=-1)).any(0)
        if refused.sum() >= FastPath.fewest_refused and leaving.mean() <= FastPath.most_refused_let_through:
            break
    return exits, risks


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
