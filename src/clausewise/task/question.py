"""`Question`: some rows of the head, and how their logits become one answer.

Every question is a softmax over its answers, which are numbered from 0. Each class is an answer with a row of the head.
A question may also have an implicit first answer, such as "no", which has no row and whose logit is always 0.

In the NumPy methods, logits and probabilities have the shape (..., classes), and answers have the shape (...).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers, log_sum_exp, softmax
from clausewise.task.labels import class_numbers
from clausewise.task.levels import Path, path_key

if TYPE_CHECKING:
    from torch import Tensor

BLANK = -2
"""The answer of a row that leaves the question blank. Those below it leave only the lower levels blank: see `stems`."""


@dataclass(frozen=True, eq=False)
class Question(ABC):
    """A kind of question is a subclass that `kinds.KINDS` lists. Any further fields are saved with the model."""

    kind: ClassVar[str]
    link_name: ClassVar[str]
    implicit: ClassVar[int] = 0
    """1 if the first answer has no row of the head."""

    classes: list[Any]
    threshold: Any = None
    """The probability from which the class is predicted. None where the most probable answer wins."""
    levels: list[str] = field(default_factory=list, kw_only=True)
    """The names of the label columns that it answers, the broadest first, or of the depths of its `paths`."""
    paths: list[Path] = field(default_factory=list, kw_only=True)
    """If its classes lie under broader ones, the path of each."""
    blank_if: dict[str, list[Any]] = field(default_factory=dict, kw_only=True)
    """Another label column, and those of its values beside which this question does not arise."""

    @property
    def answer_count(self) -> int:
        return self.implicit + len(self.classes)

    @cached_property
    def routes(self) -> list[Path]:
        """The `paths`, or else each class alone."""
        return self.paths or [[label] for label in self.classes]

    @cached_property
    def stems(self) -> list[Path]:
        """The beginnings of the paths, from the empty one on. A row that gives only stem n has the answer BLANK − n."""
        found = {path_key(path[:depth]): path[:depth] for path in self.paths for depth in range(len(path))}
        return [*found.values()] or [[]]

    @cached_property
    def under(self) -> Flags:
        """Which classes begin with each stem; shape (stems, classes)."""
        numbers = {path_key(stem): number for number, stem in enumerate(self.stems)}
        found = np.zeros((len(numbers), len(self.classes)), dtype=bool)
        for place, key in enumerate(map(path_key, self.routes)):
            found[[numbers[key[:depth]] for depth in range(len(key) + 1) if key[:depth] in numbers], place] = True
        return found

    def places(self, labels: Sequence[Any]) -> Numbers:
        """The place of each of the user's labels among its classes, or -1."""
        return class_numbers(labels, self.classes)

    def possible(self, answers: Numbers) -> Flags:
        """As `one_hot`, but a row with blanks has every answer that fits the rest of it."""
        found = self.one_hot(answers)
        if (open_ := answers <= BLANK).any():
            found[open_] = self.under[BLANK - answers[open_]]
        return found

    @classmethod
    def batched(cls, questions: Sequence[Self]) -> list[tuple[Self, int]]:
        """Neighbours of this kind, as the questions to compute with and the number that each stands for."""
        return [(question, 1) for question in questions]

    @abstractmethod
    def with_classes(self, further: list[Any]) -> list[Self]:
        """The questions that take its place when the task gains these classes."""

    def rescaled(self, factor: float) -> Self:
        """This question deciding as before, on logits that are multiplied by `factor`."""
        return self

    @abstractmethod
    def link(self, logits: Floats) -> Floats:
        """The probability of each class."""

    @abstractmethod
    def decide(self, probabilities: Floats) -> Numbers:
        """The answer to give."""

    @abstractmethod
    def margins(self, logits: Floats) -> Floats:
        """How far the logits must move for each other answer to win; shape (..., answers − 1)."""

    @abstractmethod
    def says_something(self, probabilities: Floats) -> Flags:
        """Whether a class is named clearly enough to label a clause."""

    @abstractmethod
    def claims(self, probabilities: Floats, answers: Numbers) -> tuple[Floats, Flags]:
        """What the calibration error compares: the probability that the model states, and whether it came true."""

    @abstractmethod
    def least_odds(self, answers: Numbers) -> Floats:
        """The log-odds above which each of these answers is sure to be given."""

    @abstractmethod
    def initial_bias(self, counts: Numbers, rows: int) -> Floats:
        """Where an untrained head starts, given the rows of each class and the number of all rows."""

    @abstractmethod
    def balanced_weights(self, counts: Numbers, rows: int) -> Floats:
        """The class weights under which every answer counts alike."""

    @abstractmethod
    def row_weights(self, class_weights: Floats, answers: Numbers) -> Floats:
        """What these class weights make each row weigh."""

    @abstractmethod
    def link_tensor(self, logits: "Tensor") -> "Tensor":
        """`link` in torch. Here and in `loss`, the questions of a batch stand side by side, as (rows, classes)."""

    @abstractmethod
    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", class_weights: "Tensor | None") -> "Tensor":
        """The mean loss of a row against soft targets. `weights` has the shape (rows, 1)."""

    def misses(self, probabilities: Floats, answers: Numbers) -> Floats:
        """How far off each prediction is. Without an order, that is 1 for any mistake."""
        return (self.decide(probabilities) != answers).astype(np.float64)

    def nearness(self, answers: Numbers, others: Numbers) -> Floats:
        """How alike two answers are, from 0 to 1."""
        return (answers == others).astype(np.float64)

    def smoothed(self, weights: Floats) -> Floats:
        """Its rows of a head, from those that a fit penalises. A linear and symmetric map; shape (classes, width)."""
        return weights

    def answer_logits(self, logits: Floats) -> Floats:
        """Shape (..., answers)."""
        return np.concatenate([np.zeros_like(logits[..., : self.implicit]), logits], axis=-1)

    def answer_probabilities(self, probabilities: Floats) -> Floats:
        """Shape (..., answers)."""
        if not self.implicit:
            return probabilities
        return np.concatenate([1 - probabilities.sum(-1, keepdims=True), probabilities], axis=-1)

    def one_hot(self, answers: Numbers) -> Flags:
        """Shape (..., answers). An unknown answer, which is -1, gives no True."""
        return answers[..., None] == np.arange(self.answer_count)

    def odds(self, logits: Floats, answers: Numbers) -> Floats:
        """`log(p / (1 − p))` of these answers. Unlike p, it does not saturate."""
        scores, given = self.answer_logits(logits), self.one_hot(answers)
        return np.where(given, scores, 0).sum(-1) - log_sum_exp(np.where(given, -np.inf, scores))

    def odds_gradient(self, logits: Floats, answers: Numbers) -> Floats:
        """The gradient of `odds` by the logits."""
        given = self.one_hot(answers)
        return (given - softmax(np.where(given, -np.inf, self.answer_logits(logits))))[..., self.implicit :]
