"""Vectors that stand in for the old rows, drawn from the classes' centres and covariance that abstention keeps."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from clausewise.core.arrays import Floats, Numbers
from clausewise.heads.numbers import Replaying
from clausewise.model.abstention import Abstention, Familiarity
from clausewise.model.predictor import Predictor
from clausewise.task import Labels

_EDGE = 1e-6


@dataclass(frozen=True)
class Replay:
    """`radii` are distances at which real rows lay from their centres, and `sizes` the rows behind each centre."""

    familiarity: Familiarity
    radii: Floats
    sizes: Floats

    @classmethod
    def of(cls, familiarity: Familiarity, abstention: Abstention | None, sizes: Floats) -> Self:
        radii = np.ones(1) if abstention is None else abstention.distance[abstention.in_scope]
        # Unseen rows lie far out when few rows shaped the covariance, but in directions that no head reads.
        return cls(familiarity, radii / max(1.0, float(np.median(radii)) / 1.1), sizes)

    def even_sample(self, count: int, rng: np.random.Generator) -> tuple[Floats, Numbers]:
        """About so many vectors, as many from each centre; and the centre of each."""
        centres = np.tile(np.arange(len(self.sizes)), -(-count // len(self.sizes)))
        return self._draw(centres, self.familiarity.centres, rng), centres

    def around(self, vectors: Floats, rng: np.random.Generator) -> Floats:
        """Each vector moved at random, about as far as a row lies from its class's centre."""
        noise = rng.standard_normal(vectors.shape) * (Replaying.spread / vectors.shape[1] ** 0.5)
        return vectors + self._unwhitened(noise)

    def stand_ins(
        self, model: Predictor, abstention: Abstention, new_centres: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Labels, Floats]:
        """For each of the model's held-out rows in scope, several vectors on which it is as sure, and as right.

        The rows come in their order, again and again, with labels as the model's task encodes them. Some drift
        towards `new_centres`, as real rows do, so that what a new class takes from the old ones shows. Where a
        model has features, the offsets stand in for those: they make up what a vector lacks of its row's confidence.
        """
        own = rng.choice(len(self.sizes), 2 * Replaying.stand_ins, p=self.sizes / self.sizes.sum())
        vectors = self._draw(own, np.vstack([self.familiarity.centres, new_centres]), rng)
        probabilities = model.probabilities(vectors)
        predicted, confidence = model.task.decide(probabilities)
        wanted, right = abstention.confidence[abstention.in_scope], abstention.right[abstention.in_scope]
        turns, order = -(-Replaying.stand_ins // len(wanted)), np.argsort(confidence)
        places = np.searchsorted(confidence[order], np.tile(wanted, turns))
        reach = max(2, turns // 2)
        chosen = order[np.clip(places + rng.integers(-reach, reach, len(places)), 0, len(order) - 1)]
        labels, wrong = predicted[chosen], ~np.tile(right, turns)
        labels[wrong] = model.task.runner_up(probabilities[chosen][wrong])
        lacking = logit(np.tile(wanted, turns).clip(_EDGE, 1 - _EDGE)) - logit(
            confidence[chosen].clip(_EDGE, 1 - _EDGE)
        )
        implicit = np.array([question.implicit for question in model.task.questions])[model.task.question_of]
        offsets = lacking[:, None] * np.where(model.task.indicators(predicted[chosen]), 1, -implicit)
        return vectors[chosen], labels, offsets * bool(model.features)

    def _draw(self, own: Numbers, centres: Floats, rng: np.random.Generator) -> Floats:
        centres = centres.astype(np.float64)
        centres, origin = centres - centres.mean(0), centres.mean(0)
        count, width = len(own), centres.shape[1]
        by_distance = np.argsort(np.square(centres).sum(1) - 2 * centres @ centres.T, axis=1)
        neighbours = by_distance[own, np.minimum(rng.geometric(Replaying.nearest, count), len(centres) - 1)]
        drift = np.minimum(rng.exponential(Replaying.drift, (count, 1)), Replaying.most_drift)
        noise = rng.standard_normal((count, width)) * (
            Replaying.spread / width**0.5 * rng.choice(self.radii, (count, 1))
        )
        points = origin + centres[own] + drift * (centres[neighbours] - centres[own]) + noise
        return self._unwhitened(points)

    def _unwhitened(self, points: Floats) -> Floats:
        return (points @ np.linalg.inv(self.familiarity.whitening.astype(np.float64)).T).astype(np.float32)
