"""Mixup on sentence vectors (senMixup; Guo, Mao and Zhang, 2019).

Each batch draws one λ from Beta(α, α) and pairs its rows by a permutation. The two R are blended just before the
head, and so are the two labels. α defaults to 0.2, the value in the ATMIX paper's comparison.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from clausewise.training.hooks import OWN, Augmentation, Augmenter, Batch, TrainingData, blend

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(kw_only=True)
class Mixup(Augmenter):
    """Blend the vectors and labels of two texts.

    Parameters
    ----------
    alpha : float, default=0.2
        The blend's share is drawn from Beta(alpha, alpha): the smaller, the nearer to 0 or 1.

    Examples
    --------
    >>> from clausewise import TextClassifier, Mixup
    >>> texts, labels = ["we ate, it was good", "we ate, it was bad"] * 4, ["yes", "no"] * 4
    >>> model = TextClassifier("sanet", Mixup(alpha=0.4), epochs=2).fit(texts, labels)
    >>> model.training_["augment"]["kind"]
    'mixup'
    """

    key = "mixup"

    alpha: float = 0.2

    def validate(self) -> None:
        self.check_number("alpha", 0, 1000, above=True)

    def start(self, data: TrainingData) -> Augmentation:
        return VectorMixer(data, self.alpha)


class VectorMixer(Augmentation):
    """Trains on the blends alone."""

    def __init__(self, data: TrainingData, alpha: float) -> None:
        super().__init__(data)
        self.alpha = alpha

    def loss(self, batch: Batch) -> "Tensor":
        share = batch.rng.beta(self.alpha, self.alpha)
        partners = batch.rng.permutation(len(batch.texts)).tolist()
        vectors = batch.vectors()
        return batch.blended(OWN, partners, share).loss(blend(vectors, vectors[partners], share))
