"""Distilling early exits from a trained model: a ridge regression from each layer's mean state to R."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize_scalar

from clausewise.calibration.numbers import FastPath
from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.core.progress import Reporter
from clausewise.model.abstention import Familiarity
from clausewise.model.encoder import Encoder
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.exits import Exits
from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens

FEWEST_TO_CHECK, FEWEST_TO_FIT = 100, 200


class LayerStates(NamedTuple):
    """R of some texts and, where exits are possible, their mean state before each layer: (rows, layers, width)."""

    vectors: Floats
    states: Floats | None = None

    @classmethod
    def of(cls, encoder: Encoder, texts: Sequence[str], reporter: Reporter, title: str = "Calibrating") -> Self:
        with reporter.stage(title, len(texts)) as advance:
            if not isinstance(encoder, StackEncoder):
                return cls(encoder.represent(texts, advance))
            found = _EveryLayer(encoder).represent(texts, advance).reshape(len(texts), -1, encoder.width)
        return cls(found[:, -1], found[:, :-1])

    def take(self, rows: Numbers) -> Self:
        return type(self)(self.vectors[rows], None if self.states is None else self.states[rows])


class _EveryLayer(StackEncoder):
    """Its vector is a chunk's mean state before each layer, and then R."""

    def __init__(self, inner: StackEncoder) -> None:
        vars(self).update(vars(inner))
        self.width = (len(inner.stack.layers) + 1) * inner.width

    def run(self, chunks: Sequence[Tokens]) -> Floats:
        seen = []

        def stay(_: int, states: Floats) -> tuple[Flags, Floats]:
            seen.append(states)
            return np.zeros(len(states), dtype=bool), states[:0]

        vectors = StackEncoder.run(self.changed(int8=False, leaving=stay), chunks)
        return np.hstack([*seen, vectors])


class FittedExits(NamedTuple):
    """Exits, and the rows that they were fitted on: each one's logits at each exit as if left out, and at the end."""

    exits: Exits
    logits: Floats


def fit_exits(model: Predictor, sample: LayerStates, held: LayerStates) -> FittedExits | None:
    """The targets are the model's own, so `sample` needs no labels and may be of its training rows.

    An exit goes by the text's margin, which a row's other columns may undo. So a model with features has none.
    """
    if model.features:
        return None
    if sample.states is None or held.states is None or model.calibration.abstention is None:
        return None
    if len(sample.vectors) < FEWEST_TO_FIT or len(held.vectors) < FEWEST_TO_CHECK:
        return None
    layers = zip(sample.states.swapaxes(0, 1), held.states.swapaxes(0, 1), strict=True)
    familiarity = model.calibration.abstention.familiarity
    aim = _Aim(model, familiarity, sample.vectors, held.vectors)
    *parts, logits = map(np.stack, zip(*(aim.fit(*states) for states in layers), strict=True))
    exits = Exits.from_arrays(Exits(*parts).arrays())
    return FittedExits(exits, np.concatenate([logits, model.logits(sample.vectors)[None]]))


class _Aim:
    """What every exit is fitted to. Distances are those of `familiarity`, where the classes are spheres."""

    def __init__(self, model: Predictor, familiarity: Familiarity, vectors: Floats, held: Floats) -> None:
        self._model, self._familiarity = model, familiarity
        self._offset = vectors.mean(0, dtype=np.float64)
        self._targets = vectors - self._offset
        self._distances, self._probabilities = familiarity.distances(held), model.probabilities(held)
        weight, bias = (values.astype(np.float64) for values in model.head)
        self._weight, self._bias = (values - model.task.common(values) for values in (weight, bias))
        # A margin is the difference of two logits, or of one and an implicit answer's 0.
        rivals, terms = np.array([(each.answer_count - 1, 2 - each.implicit) for each in model.task.questions]).T
        self._margins_an_error = terms.mean() / rivals.sum()
        colouring = np.linalg.inv(familiarity.whitening.astype(np.float64))
        self._from_logits = colouring @ np.linalg.pinv(self._weight @ colouring, 1e-6)
        self._unread = colouring - self._from_logits @ self._weight @ colouring

    def fit(self, states: Floats, held: Floats) -> tuple[Floats, ...]:
        """One exit's mean, map, offset and spread, and the rows' logits. Leave-one-out error picks the penalty."""
        mean = states.mean(0, dtype=np.float64)
        centred, held = states - mean, held - mean
        sizes, axes = np.linalg.eigh(centred.T @ centred)
        sizes, points = sizes.clip(0), centred @ axes
        products, usual = points.T @ self._targets, sizes.sum() / len(states) + 1e-12
        scores = self._targets @ self._weight.T

        def left_out(penalty: float) -> Floats:
            inverse = 1 / (sizes + penalty * usual)
            leverage = np.square(points) @ inverse + 1 / len(points)
            return (scores - (points * inverse) @ (products @ self._weight.T)) / (1 - leverage)[:, None]

        error, penalty = min((np.square(left_out(each)).sum(1).mean(), each) for each in FastPath.penalties)
        linear = ((axes / (sizes + penalty * usual)) @ products).T
        sharpness, middle = self._sharpness(held @ linear.T + self._offset), self._weight @ self._offset + self._bias
        linear += (sharpness - 1) * self._from_logits @ self._weight @ linear
        offset = self._offset + (sharpness - 1) * self._from_logits @ middle

        strangeness = self._unread @ (axes / np.sqrt(sizes + FastPath.shrinkage * sizes.mean() + 1e-12)).T
        lacking = self._distances**2 - self._familiarity.distances(held @ linear.T + offset) ** 2
        carried = np.square(held @ (self._familiarity.whitening @ strangeness).T).sum(1)
        linear += np.sqrt(max(0, np.median(lacking)) / (np.median(carried) + 1e-12)) * strangeness
        logits = sharpness * (scores + middle - left_out(penalty)) / self._model.calibration.temperature
        return mean, linear, offset, sharpness * np.sqrt(error * self._margins_an_error), logits

    def _sharpness(self, estimates: Floats) -> float:
        """The exit's own inverse temperature: that at which its surer held-out rows get the model's probabilities."""
        task, logits = self._model.task, self._model.logits(estimates)
        surer = np.argsort(-task.margins(logits).min(1))[: len(logits) // 2]

        def error(factor: float) -> float:
            return float(np.square(task.link(factor * logits[surer]) - self._probabilities[surer]).sum())

        return float(minimize_scalar(error, bounds=(0.5, 2), method="bounded").x)
