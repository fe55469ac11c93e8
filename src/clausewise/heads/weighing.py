"""How far to trust the text and each column, decided on rows that neither was fitted on (stacking; Wolpert, 1992).

A network is too sure of its own training rows for an offset to be fitted against it there, and held-out rows are too
few to show what each category means. So the training rows give each column's effect without the text, and the held-out
rows give one weight for each column. A question keeps its columns only if they lower its loss in cross-validation.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.heads.effects import Truth, minimum
from clausewise.heads.numbers import Stacking
from clausewise.model.features import Features
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Head, Predictor

_TEXT, _PRIOR, _COLUMNS = 0, 1, slice(2, None)


@dataclass(frozen=True)
class WithEffects(HeldOut):
    """Held-out rows whose `logits` are those of the text alone, with each column's offsets apart."""

    effects: Floats
    """Shape (rows, columns, classes)."""

    @classmethod
    def adding(cls, held: HeldOut, features: Features, texts: list[str]) -> HeldOut:
        """Without features, the rows stay as they are."""
        return cls(**vars(held), effects=np.stack(features.each(texts), axis=1)) if features else held


class Weighed(NamedTuple):
    """The weights of the text, of the classes' frequency and of each column; shape (2 + columns, classes)."""

    weights: Floats
    prior: Floats
    held: HeldOut
    """Each row under the weights that the other rows gave, at the temperature that the text had."""

    @classmethod
    def on(cls, rows: WithEffects, truth: Truth, prior: Floats, temperature: float) -> Self:
        """`prior` has the logits of the classes' frequency, and `temperature` is the best for the text alone."""
        own, text = truth.task.question_of, rows.logits / temperature
        terms = np.concatenate([np.stack([text, np.broadcast_to(prior, text.shape)], axis=1), rows.effects], axis=1)
        weights, logits = _weights(terms, truth), _out_of_fold(terms, truth)
        gains = (truth.losses(_out_of_fold(terms[:, :2], truth))[0] - truth.losses(logits)[0]).sum(0)
        has_effect = truth.by_question(np.abs(rows.effects).sum(0)) > 0
        weights[_COLUMNS] *= has_effect
        helped = (gains > 0) & weights[_COLUMNS].any(0)
        weights = np.where(helped, weights, _text_alone(weights.shape))[:, own] * temperature
        weights[_TEXT] /= temperature
        plain = {name: value for name, value in vars(rows).items() if name != "effects"}
        return cls(
            weights, prior, replace(HeldOut(**plain), logits=np.where(helped[own], logits * temperature, rows.logits))
        )

    def applied(self, model: Predictor, effects: Features) -> Predictor:
        """The uncalibrated `model` of the text, with these `effects` beside it."""
        text, sizes = self.weights[_TEXT], [column.size for column in effects.columns]
        head = Head.of(text[:, None] * model.head.weight, text * model.head.bias + self.weights[_PRIOR] * self.prior)
        table = np.repeat(self.weights[_COLUMNS], sizes, axis=0) * effects.table
        return replace(model, features=replace(effects, table=table.astype(np.float32))).with_head(head)


def _text_alone(shape: tuple[int, ...]) -> Floats:
    weights = np.zeros(shape)
    weights[_TEXT] = 1
    return weights


def _logits(terms: Floats, weights: Floats, truth: Truth) -> Floats:
    return np.einsum("ntc,tc->nc", terms, weights[:, truth.task.question_of])


def _weights(terms: Floats, truth: Truth) -> Floats:
    """Shape (terms, questions). The columns' weights are drawn towards each other, and none is negative."""
    start = _text_alone((terms.shape[1], len(truth.task.questions)))
    active = truth.by_question(np.abs(terms[:, _COLUMNS]).sum(0)) > 0

    def objective(weights: Floats) -> tuple[float, Floats]:
        losses, gradient = truth.losses(_logits(terms, weights, truth))
        pulls, columns = Stacking.pull * (weights - start), weights[_COLUMNS]
        shared = (columns * active).sum() / max(1, active.sum())
        pulls[_COLUMNS] = Stacking.pull * active * (columns - shared) + Stacking.pull_to_nothing * columns
        slopes = truth.by_question(np.einsum("ntc,nc->tc", terms, gradient))
        return losses.sum() + (pulls * (weights - start)).sum() / 2, slopes + pulls

    least = np.zeros(start.shape)
    least[_TEXT], least[_PRIOR] = Stacking.least_of_the_text, -np.inf
    return minimum(objective, start, least)


def _out_of_fold(terms: Floats, truth: Truth) -> Floats:
    logits, folds = np.zeros(truth.targets.shape), np.arange(len(terms)) % Stacking.folds
    for held in (folds == fold for fold in np.unique(folds)):
        logits[held] = _logits(terms[held], _weights(terms[~held], truth.take(~held)), truth)
    return logits
