"""The question "does this label apply?". A multi-label task has one for each label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.task.question import Question

if TYPE_CHECKING:
    from torch import Tensor

_ROOM = 0.5
"""In log-odds: how far beyond its threshold an answer counts as safely given."""


@dataclass(frozen=True, eq=False)
class YesOrNo(Question):
    """Answer 0 is no, and answer 1 is its one class. A class weight is the weight of the yes against the no."""

    kind, link_name, implicit = "yes-or-no", "sigmoid", 1

    threshold: Any = 0.5

    @classmethod
    def batched(cls, questions: Sequence[Self]) -> list[tuple[Self, int]]:
        """There may be thousands, so all are computed at once, with an array of their thresholds."""
        return [(replace(questions[0], threshold=np.array([each.threshold for each in questions])), len(questions))]

    def with_classes(self, further: list[Any]) -> list[Self]:
        return [self, *(type(self)([label]) for label in further)]

    def rescaled(self, factor: float) -> Self:
        return replace(self, threshold=float(self.link(factor * self._threshold_odds(1e-12))))

    def link(self, logits: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -logits))

    def decide(self, probabilities: Floats) -> Numbers:
        return probabilities[..., 0] >= self.threshold

    def margins(self, logits: Floats) -> Floats:
        return np.abs(logits[..., 0] - self._threshold_odds(1e-12))[..., None]

    def says_something(self, probabilities: Floats) -> Flags:
        return self.decide(probabilities) == 1

    def claims(self, probabilities: Floats, answers: Numbers) -> tuple[Floats, Flags]:
        return probabilities[..., 0], answers == 1

    def least_odds(self, answers: Numbers) -> Floats:
        return np.where(answers, 1, -1) * self._threshold_odds(1e-3) + _ROOM

    def initial_bias(self, counts: Numbers, rows: int) -> Floats:
        """The label starts at its own frequency."""
        return np.log((counts + 0.5) / (rows + 0.5 - counts))

    def balanced_weights(self, counts: Numbers, rows: int) -> Floats:
        return np.maximum(1, rows - counts) / np.maximum(1, counts)

    def row_weights(self, class_weights: Floats, answers: Numbers) -> Floats:
        return np.ones(answers.shape)

    def link_tensor(self, logits: "Tensor") -> "Tensor":
        return logits.sigmoid()

    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", class_weights: "Tensor | None") -> "Tensor":
        from torch.nn.functional import binary_cross_entropy_with_logits

        return binary_cross_entropy_with_logits(logits, targets, weights, pos_weight=class_weights) * logits.shape[1]

    def _threshold_odds(self, edge: float) -> Floats:
        threshold = np.clip(self.threshold, edge, 1 - edge)
        return np.log(threshold / (1 - threshold))
