"""Distilling early exits from a trained model: a ridge regression from what is known before each layer to R."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from clausewise.calibration.lessons import Lessons
from clausewise.calibration.numbers import FastPath
from clausewise.core.arrays import Floats
from clausewise.heads.bag import fit_bag
from clausewise.model.abstention import Familiarity
from clausewise.model.bag import Bag, roles_of
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.exits import Exits
from clausewise.model.first_stage import Glance
from clausewise.model.opinions import folds_of
from clausewise.model.predictor import Predictor
from clausewise.task.examples import Examples


class FittedExits(NamedTuple):
    """Exits, and the rows that they were fitted on: their logits at each exit as if left out, and at the end."""

    exits: Exits
    logits: Floats
    negation: Floats


def fit_exits(model: Predictor, lessons: Lessons, labelled: Examples | None, held: Lessons) -> FittedExits:
    """The targets are the model's own, so the `lessons` need no labels. The bag also learns from `labelled` rows."""
    assert model.calibration.abstention
    bag, glance = _cross_fitted(model, lessons, labelled)
    aim = _Aim(model, model.calibration.abstention.familiarity, lessons.vectors, glance.negation, held.vectors)
    layers = zip(inputs_of(lessons, glance), inputs_of(held, glance_at(model, bag, held.texts)), strict=True)
    means, maps, offsets, spreads, negation, left_out = map(
        np.stack, zip(*(aim.fit(*own) for own in layers), strict=True)
    )
    rounded = Exits.from_arrays(Exits(means, maps, offsets, spreads, negation).arrays())
    logits = np.concatenate([left_out, model.logits(lessons.vectors)[None]])
    return FittedExits(replace(rounded, bag=bag), logits, glance.negation)


def glance_at(model: Predictor, bag: Bag | None, texts: Sequence[str]) -> Glance:
    """What the bag, if there is one, says of these texts."""
    return Glance.of(bag, model.tokenizer.tokenize(texts), _word_vectors(model))


def inputs_of(rows: Lessons, glance: Glance) -> Iterator[Floats]:
    """What each exit reads of these rows."""
    for layer, states in enumerate(rows.states.swapaxes(0, 1)):
        yield glance.beside(glance.static if glance.static.size and not layer else states, states.shape[1])


def _word_vectors(model: Predictor) -> Floats:
    assert isinstance(model.encoder, StackEncoder)
    return model.encoder.stack.word_vectors


def _cross_fitted(model: Predictor, lessons: Lessons, labelled: Examples | None) -> tuple[Bag, Glance]:
    """The bag, and what a bag that was fitted without its fold says of each lesson.

    A lesson that has a label teaches that, and the others teach the model's probabilities.
    """
    task, vectors, texts = model.task, _word_vectors(model), lessons.texts
    targets, folds = model.probabilities(lessons.vectors), lessons.folds
    worth = np.ones((len(texts), len(task.questions)))
    own = np.ones(len(texts), dtype=bool)
    if labelled:
        known = set(labelled.texts)
        new = np.flatnonzero([text not in known for text in texts])
        own = np.arange(len(new) + len(labelled)) >= len(new)
        texts, targets = [texts[row] for row in new] + labelled.texts, np.vstack([targets[new], labelled.targets(task)])
        worth, folds = (
            np.vstack([worth[new], task.answered(labelled.labels)]),
            np.r_[folds[new], folds_of(labelled.texts)],
        )
    tokens, roles = model.tokenizer.tokenize(texts), roles_of(model.tokenizer, len(vectors))

    def fitted(rows: Sequence[int]) -> Bag:
        return fit_bag(task, [tokens[row] for row in rows], targets[rows], worth[rows], roles, vectors, own[rows])

    glances = []
    for fold in np.unique(lessons.folds):
        left_out = [lessons.texts[row] for row in np.flatnonzero(lessons.folds == fold)]
        glances.append(glance_at(model, fitted(np.flatnonzero(folds != fold).tolist()), left_out))
    by_fold = Glance(*map(np.concatenate, zip(*glances, strict=True)))
    return fitted(list(range(len(texts)))), by_fold.take(np.argsort(np.argsort(lessons.folds, kind="stable")))


class _Aim:
    """What every exit is fitted to. Distances are those of `familiarity`, where the classes are spheres."""

    def __init__(
        self, model: Predictor, familiarity: Familiarity, vectors: Floats, negation: Floats, held: Floats
    ) -> None:
        self._model, self._familiarity, self._negation = model, familiarity, negation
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
        """One exit's arrays, and the rows' logits. Leave-one-out error picks the penalty."""
        mean = states.mean(0, dtype=np.float64)
        centred, held, width = states - mean, held - mean, len(self._offset)
        # The bag's logits weigh as much as the whole state.
        scales, variances = np.ones(len(mean)), centred.var(0)
        scales[width:] = np.sqrt(variances[:width].sum() / (variances[width:].sum() + 1e-12))
        centred, held = centred * scales, held * scales
        sizes, axes = np.linalg.eigh(centred.T @ centred)
        sizes, points = sizes.clip(0), centred @ axes
        products, usual = points.T @ self._targets, sizes.sum() / len(states) + 1e-12
        scores = self._targets @ self._weight.T

        def left_out(penalty: float) -> Floats:
            inverse = 1 / (sizes + penalty * usual)
            leverage = np.square(points) @ inverse + 1 / len(points)
            return (scores - (points * inverse) @ (products @ self._weight.T)) / (1 - leverage)[:, None]

        penalty = min(FastPath.penalties, key=lambda each: np.square(left_out(each)).sum())
        linear = ((axes / (sizes + penalty * usual)) @ products).T
        sharpness, middle = self._sharpness(held @ linear.T + self._offset), self._weight @ self._offset + self._bias
        linear += (sharpness - 1) * self._from_logits @ self._weight @ linear
        offset = self._offset + (sharpness - 1) * self._from_logits @ middle

        whitening = (axes / np.sqrt(sizes + FastPath.shrinkage * sizes.mean() + 1e-12)).T
        strangeness = self._unread @ whitening[:width]  # R has no room for all axes, so the widest are left out.
        lacking = self._distances**2 - self._familiarity.distances(held @ linear.T + offset) ** 2
        carried = np.square(held @ (self._familiarity.whitening @ strangeness).T).sum(1)
        linear += np.sqrt(max(0, np.median(lacking)) / (np.median(carried) + 1e-12)) * strangeness
        errors = sharpness * left_out(penalty)
        logits = (sharpness * (scores + middle) - errors) / self._model.calibration.temperature
        return mean, linear * scales, offset, *self._noise(np.square(errors).sum(1) * self._margins_an_error), logits

    def _noise(self, variances: Floats) -> tuple[Any, Any]:
        """A margin's standard error, and the variance that negation adds, from each row's squared error.

        Where the rows have too few negations to tell, an exit is taken to be as unsure as the negated words are strong.
        """
        squares, temperature = np.square(self._negation), self._model.calibration.temperature
        centred, prior = squares - squares.mean(), FastPath.weight_of_the_negation_prior
        slope = max(0, (centred @ variances + prior * temperature**2) / (centred @ centred + prior))
        return np.sqrt(max(variances.mean() - slope * squares.mean(), variances.mean() / 2)), slope

    def _sharpness(self, estimates: Floats) -> float:
        """The exit's own inverse temperature: that at which its surer held-out rows get the model's probabilities."""
        task, logits = self._model.task, self._model.logits(estimates)
        surer = np.argsort(-task.margins(logits).min(1))[: len(logits) // 2]

        def error(factor: float) -> float:
            return float(np.square(task.link(factor * logits[surer]) - self._probabilities[surer]).sum())

        return float(minimize_scalar(error, bounds=(0.5, 2), method="bounded").x)
