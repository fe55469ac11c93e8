"""Mixup on sentence vectors (senMixup; Guo, Mao and Zhang, 2019).

Each batch draws one λ from Beta(α, α) and pairs its rows by a permutation. The two R are blended just before the
head, and so are the two labels. α defaults to 0.2, the value in the ATMIX paper's comparison.
"""

from dataclasses import dataclass

from torch import Tensor

from clausewise.augment.base import Augmenter, Batch, Lesson, Mixer, blend


@dataclass(kw_only=True)
class Mixup(Augmenter):
    """Blend the vectors and labels of two texts. `alpha` shapes the weight: the smaller, the nearer to 0 or 1."""

    key = "mixup"

    alpha: float = 0.2

    def _validate(self) -> None:
        self._number("alpha", 0, 1000, above=True)

    def _start(self, lesson: Lesson) -> Mixer:
        return VectorMixer(lesson, self.alpha)


class VectorMixer(Mixer):
    """Trains on the blends alone."""

    mixes_in_batch = True

    def __init__(self, lesson: Lesson, alpha: float) -> None:
        super().__init__(lesson)
        self.alpha = alpha

    def loss(self, batch: Batch) -> Tensor:
        weight = batch.rng.beta(self.alpha, self.alpha)
        partners = batch.rng.permutation(len(batch.texts)).tolist()
        vectors, labels = batch.vectors(), batch.labels
        return batch.loss(blend(vectors, vectors[partners], weight), blend(labels, labels[partners], weight))
