"""The question "which one of these classes?". A single-label task is one of these."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers, softmax
from clausewise.task.levels import split_path
from clausewise.task.question import Question

if TYPE_CHECKING:
    from torch import Tensor

_CLEAR_LEAD = 0.3
"""How far from chance to certainty a class must be to label a clause."""
_SURELY_SEVERAL = 1.01


class Choice(Question):
    """The most probable class is the answer."""

    kind, link_name = "choice", "softmax"

    def with_classes(self, further: list[Any]) -> list[Self]:
        depth, spelled = len(self.levels), any(len(split_path(label)) > 1 for label in self.classes)
        paths = [split_path(label, depth) if spelled else [label] * depth for label in further if self.paths]
        return [replace(self, classes=[*self.classes, *further], paths=[*self.paths, *paths])]

    def link(self, logits: Floats) -> Floats:
        return softmax(logits)

    def decide(self, probabilities: Floats) -> Numbers:
        return probabilities.argmax(-1)

    def margins(self, logits: Floats) -> Floats:
        ranked = np.sort(logits, axis=-1)
        return ranked[..., -1:] - ranked[..., :-1]

    def says_something(self, probabilities: Floats) -> Flags:
        chance = 1 / len(self.classes)
        return probabilities.max(-1) >= chance + _CLEAR_LEAD * (1 - chance)

    def claims(self, probabilities: Floats, answers: Numbers) -> tuple[Floats, Flags]:
        return probabilities.max(-1), self.decide(probabilities) == answers

    def least_odds(self, answers: Numbers) -> Floats:
        return np.zeros(answers.shape)

    def initial_bias(self, counts: Numbers, rows: int) -> Floats:
        return np.zeros(counts.shape)

    def balanced_weights(self, counts: Numbers, rows: int) -> Floats:
        return 1 / np.maximum(1, counts)

    def row_weights(self, class_weights: Floats, answers: Numbers) -> Floats:
        return np.where(answers < 0, 1, class_weights.ravel()[np.maximum(answers, 0)])

    def link_tensor(self, logits: "Tensor") -> "Tensor":
        return logits.softmax(-1)

    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", class_weights: "Tensor | None") -> "Tensor":
        from torch.nn.functional import cross_entropy

        if self.paths:  # Targets that sum to more than 1 are the paths under a parent, of which any one will do.
            among = (logits.detach() + targets.log()).softmax(-1)
            targets = among.where(targets.sum(-1, keepdim=True) > _SURELY_SEVERAL, targets)
        return cross_entropy(logits, targets * weights, weight=class_weights)
