"""The task, single-label or multi-label. It is decided once, and whatever differs between the two is a method here."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.arrays import Flags, Floats, Numbers, softmax
from clausewise.errors import InputError
from clausewise.labels import class_numbers, find_classes, flattened, has_lists
from clausewise.messages import argument, listed
from clausewise.progress import Reporter

if TYPE_CHECKING:
    from torch import Tensor

Labels = NDArray[Any]
"""As a task encodes them: class numbers of shape (rows,), or booleans of shape (rows, classes)."""
Linear = tuple[Floats, Floats]
"""A weight matrix and its bias."""

_CLEAR_LEAD = 0.3
"""How far from chance to certainty a class must be to label a clause."""


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """The classes, and how logits over them become probabilities, decisions, a loss and scores."""

    name: ClassVar[str]
    link_name: ClassVar[str]
    multi_label: ClassVar[bool]

    classes: list[Any]

    def number(self, label: Any) -> int:
        """The place of a class that the user names."""
        if (number := int(class_numbers([label], self.classes)[0])) < 0:
            raise InputError(f"The model has no class {label!r}. Its classes are {listed(self.classes, limit=20)}.")
        return number

    def unknown(self, labels: Sequence[Any]) -> list[Any]:
        """The user's labels that match no class, each once."""
        distinct = list(dict.fromkeys(flattened(labels)))
        return [label for label, at in zip(distinct, class_numbers(distinct, self.classes), strict=True) if at < 0]

    def knows_any(self, labels: Sequence[Any]) -> bool:
        return bool((class_numbers(flattened(labels), self.classes) >= 0).any())

    def extended(self, labels: Sequence[Any]) -> Self:
        """This task with a further class for each unknown label, to score predictions against those too."""
        return replace(self, classes=[*self.classes, *self.unknown(labels)])

    def counts(self, labels: Labels) -> Numbers:
        """The rows of each class."""
        return labels.sum(0)

    def named_thresholds(self) -> dict[str, float] | None:
        """The probability from which each label is predicted, if the task decides by thresholds."""
        return None

    def with_thresholds(self, fit: Callable[[], Floats]) -> Self:
        """This task deciding by the thresholds that `fit` gives, if it decides by thresholds at all."""
        return self

    @abstractmethod
    def encode(self, labels: Sequence[Any]) -> Labels:
        """From the user's labels. An unknown label is -1 or, in a list, left out."""

    @abstractmethod
    def decode(self, labels: Labels) -> list[Any]:
        """Each row's label, or its list of labels."""

    @abstractmethod
    def widen(self, labels: Labels) -> Labels:
        """From the labels of the task that this one extends."""

    @abstractmethod
    def indicators(self, labels: Labels) -> Flags:
        """Shape (rows, classes)."""

    @abstractmethod
    def is_known(self, labels: Labels) -> Flags:
        """Which rows could be predicted rightly, as far as their encoded labels tell."""

    @abstractmethod
    def correct(self, predicted: Labels, labels: Labels) -> Flags:
        """Which rows match exactly."""

    @abstractmethod
    def strata(self, labels: Labels) -> Numbers:
        """One group for each row, for stratified splits."""

    @abstractmethod
    def link(self, logits: Floats) -> Floats:
        """From logits to probabilities; shape (..., classes)."""

    @abstractmethod
    def decide(self, probabilities: Floats) -> tuple[Labels, Floats]:
        """The predictions and their confidence."""

    @abstractmethod
    def lead(self, probabilities: Floats) -> Floats:
        """How far the decision is ahead of the next best; of several labels, the least sure one's."""

    @abstractmethod
    def margins(self, logits: Floats) -> Floats:
        """How far the logits of each row must move for each other decision to win; shape (rows, rivals)."""

    @abstractmethod
    def says_something(self, probabilities: Floats) -> Flags:
        """Which predictions name a class clearly enough to label a clause."""

    @abstractmethod
    def leading(self, probabilities: Floats) -> Numbers:
        """The one class that stands for each prediction: the most probable, and a predicted one if there is any."""

    @abstractmethod
    def log_odds(self, logits: Floats, number: int) -> Floats:
        """`log(p / (1 − p))` of one class, from (..., classes). Unlike p, it does not saturate."""

    @abstractmethod
    def contrast(self, logits: Floats, number: int) -> Floats:
        """The gradient of `log_odds` by one text's logits; shape (classes,)."""

    @abstractmethod
    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", class_weights: "Tensor | None") -> "Tensor":
        """The mean cross-entropy against soft targets of shape (rows, classes). `weights` has shape (rows, 1)."""

    @abstractmethod
    def smoothed_loss(self, logits: Floats, labels: Labels, slip: float) -> float:
        """The summed cross-entropy, if each row's label is wrong with the chance `slip`."""

    @abstractmethod
    def likelihoods(self, probabilities: Floats, labels: Labels) -> Floats:
        """The probability of the right answer to each of a row's questions; shape (rows, questions)."""

    @property
    @abstractmethod
    def chance_loss(self) -> float:
        """The loss of guessing."""

    @abstractmethod
    def epoch_score(self, accuracy: float, loss: float) -> tuple[float, ...]:
        """What ranks an epoch by its validation scores; higher is better."""

    @abstractmethod
    def initial_bias(self, labels: Labels) -> Floats:
        """Where an untrained head starts."""

    @abstractmethod
    def balanced_weights(self, labels: Labels) -> Floats:
        """The class weights under which every class counts alike."""

    @abstractmethod
    def row_weights(self, class_weights: Floats, labels: Labels) -> Floats:
        """What these class weights make each row weigh."""

    @abstractmethod
    def fit_linear(self, labels: Labels, fit: Callable[[Numbers, int], Linear]) -> Linear:
        """A head, from a function that fits a multinomial one to class numbers and their count."""

    @abstractmethod
    def confusion(self, predicted: Labels, labels: Labels) -> Numbers:
        """scikit-learn's matrix: (classes, classes), or (classes, 2, 2)."""

    @abstractmethod
    def claims(self, probabilities: Floats, labels: Labels) -> tuple[Floats, Flags]:
        """What calibration compares: each probability that the model stands for, and whether it came true."""


class SingleLabel(Task):
    """Each row has exactly one class."""

    name, link_name, multi_label = "single-label", "softmax", False

    def counts(self, labels: Labels) -> Numbers:
        return np.bincount(labels, minlength=len(self.classes))

    def encode(self, labels: Sequence[Any]) -> Labels:
        if has_lists(labels):
            raise InputError(
                "These rows have several labels, and the model's training rows had one each. Give each row one label "
                f"(reading a file with {argument('label_separator', 'none')} keeps a cell whole), or train on rows "
                "with several."
            )
        return class_numbers(labels, self.classes)

    def decode(self, labels: Labels) -> list[Any]:
        return [self.classes[number] for number in labels.tolist()]

    def widen(self, labels: Labels) -> Labels:
        return labels

    def indicators(self, labels: Labels) -> Flags:
        return labels[:, None] == np.arange(len(self.classes))

    def is_known(self, labels: Labels) -> Flags:
        return labels >= 0

    def correct(self, predicted: Labels, labels: Labels) -> Flags:
        return predicted == labels

    def strata(self, labels: Labels) -> Numbers:
        return labels

    def link(self, logits: Floats) -> Floats:
        return softmax(logits)

    def decide(self, probabilities: Floats) -> tuple[Labels, Floats]:
        return probabilities.argmax(-1), probabilities.max(-1)

    def lead(self, probabilities: Floats) -> Floats:
        second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
        return first - second

    def margins(self, logits: Floats) -> Floats:
        ranked = np.sort(logits, axis=1)
        return ranked[:, -1:] - ranked[:, :-1]

    def says_something(self, probabilities: Floats) -> Flags:
        chance = 1 / len(self.classes)
        return probabilities.max(-1) >= chance + _CLEAR_LEAD * (1 - chance)

    def leading(self, probabilities: Floats) -> Numbers:
        return probabilities.argmax(-1)

    def log_odds(self, logits: Floats, number: int) -> Floats:
        return logits[..., number] - np.logaddexp.reduce(np.delete(logits, number, axis=-1), axis=-1)

    def contrast(self, logits: Floats, number: int) -> Floats:
        return np.insert(-softmax(np.delete(logits, number)), number, 1)

    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", class_weights: "Tensor | None") -> "Tensor":
        from torch.nn.functional import cross_entropy

        return cross_entropy(logits, targets * weights, weight=class_weights)

    def smoothed_loss(self, logits: Floats, labels: Labels, slip: float) -> float:
        truth = self.indicators(labels)
        rival = np.where(truth, -np.inf, logits).max(1)
        return float((np.logaddexp.reduce(logits, axis=1) - (1 - slip) * logits[truth] - slip * rival).sum())

    def likelihoods(self, probabilities: Floats, labels: Labels) -> Floats:
        return np.take_along_axis(probabilities, labels[:, None], 1)

    @property
    def chance_loss(self) -> float:
        return math.log(len(self.classes))

    def epoch_score(self, accuracy: float, loss: float) -> tuple[float, ...]:
        return accuracy, -loss

    def initial_bias(self, labels: Labels) -> Floats:
        return np.zeros(len(self.classes))

    def balanced_weights(self, labels: Labels) -> Floats:
        return 1 / np.maximum(1, self.counts(labels))

    def row_weights(self, class_weights: Floats, labels: Labels) -> Floats:
        return class_weights[labels]

    def fit_linear(self, labels: Labels, fit: Callable[[Numbers, int], Linear]) -> Linear:
        return fit(labels, len(self.classes))

    def confusion(self, predicted: Labels, labels: Labels) -> Numbers:
        count = len(self.classes)
        return np.bincount(labels * count + predicted, minlength=count**2).reshape(count, count)

    def claims(self, probabilities: Floats, labels: Labels) -> tuple[Floats, Flags]:
        predicted, confidence = self.decide(probabilities)
        return confidence, predicted == labels


@dataclass(frozen=True, eq=False)
class MultiLabel(Task):
    """Each class is its own yes or no. A class weight is the weight of its yes against its no."""

    name, link_name, multi_label = "multi-label", "sigmoid", True

    thresholds: Floats | float = 0.5
    """A label is predicted when its probability is at least this."""

    def named_thresholds(self) -> dict[str, float]:
        values = np.broadcast_to(self.thresholds, len(self.classes)).tolist()
        return dict(zip(map(str, self.classes), values, strict=True))

    def with_thresholds(self, fit: Callable[[], Floats]) -> Self:
        return replace(self, thresholds=fit())

    def encode(self, labels: Sequence[Any]) -> Labels:
        rows = np.repeat(np.arange(len(labels)), [len(flattened([row])) for row in labels])
        numbers = class_numbers(flattened(labels), self.classes)
        chosen = np.zeros((len(labels), len(self.classes)), dtype=bool)
        chosen[rows[numbers >= 0], numbers[numbers >= 0]] = True
        return chosen

    def decode(self, labels: Labels) -> list[Any]:
        return [[self.classes[number] for number in np.flatnonzero(row).tolist()] for row in labels]

    def widen(self, labels: Labels) -> Labels:
        return np.pad(labels, ((0, 0), (0, len(self.classes) - labels.shape[1])))

    def indicators(self, labels: Labels) -> Flags:
        return labels

    def is_known(self, labels: Labels) -> Flags:
        return np.ones(len(labels), dtype=bool)

    def correct(self, predicted: Labels, labels: Labels) -> Flags:
        return (predicted == labels).all(1)

    def strata(self, labels: Labels) -> Numbers:
        """A row's rarest label. Rows with none are a group of their own."""
        rarest = np.where(labels, labels.sum(0), np.inf).argmin(1)
        return np.where(labels.any(1), rarest, labels.shape[1])

    def link(self, logits: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -logits))

    def decide(self, probabilities: Floats) -> tuple[Labels, Floats]:
        """The confidence is that of the least sure yes or no."""
        chosen = probabilities >= self.thresholds
        return chosen, np.where(chosen, probabilities, 1 - probabilities).min(-1)

    def lead(self, probabilities: Floats) -> Floats:
        return np.abs(2 * self.decide(probabilities)[1] - 1)

    def margins(self, logits: Floats) -> Floats:
        thresholds = np.clip(self.thresholds, 1e-12, 1 - 1e-12)
        return np.abs(logits - np.log(thresholds / (1 - thresholds)))

    def says_something(self, probabilities: Floats) -> Flags:
        return np.any(probabilities >= self.thresholds, axis=-1)

    def leading(self, probabilities: Floats) -> Numbers:
        return (probabilities + (probabilities >= self.thresholds)).argmax(-1)

    def log_odds(self, logits: Floats, number: int) -> Floats:
        return logits[..., number]

    def contrast(self, logits: Floats, number: int) -> Floats:
        return (np.arange(len(logits)) == number).astype(float)

    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", class_weights: "Tensor | None") -> "Tensor":
        from torch.nn.functional import binary_cross_entropy_with_logits

        return binary_cross_entropy_with_logits(logits, targets, weights, pos_weight=class_weights) * len(self.classes)

    def smoothed_loss(self, logits: Floats, labels: Labels, slip: float) -> float:
        each = slip / len(self.classes)
        return float((np.logaddexp(0, logits) - np.where(labels, 1 - each, each) * logits).sum())

    def likelihoods(self, probabilities: Floats, labels: Labels) -> Floats:
        return np.where(labels, probabilities, 1 - probabilities)

    @property
    def chance_loss(self) -> float:
        return len(self.classes) * math.log(2)

    def epoch_score(self, accuracy: float, loss: float) -> tuple[float, ...]:
        """The loss alone, since accuracy says little until the thresholds are fitted."""
        return (-loss,)

    def initial_bias(self, labels: Labels) -> Floats:
        """Each label starts at its own frequency."""
        counts = labels.sum(0) + 0.5
        return np.log(counts / (len(labels) + 1 - counts))

    def balanced_weights(self, labels: Labels) -> Floats:
        return np.maximum(1, (~labels).sum(0)) / np.maximum(1, labels.sum(0))

    def row_weights(self, class_weights: Floats, labels: Labels) -> Floats:
        return np.ones(len(labels))

    def fit_linear(self, labels: Labels, fit: Callable[[Numbers, int], Linear]) -> Linear:
        heads = [fit(column.astype(np.int64), 2) for column in labels.T]
        return np.stack([w[1] - w[0] for w, _ in heads]), np.array([b[1] - b[0] for _, b in heads])

    def confusion(self, predicted: Labels, labels: Labels) -> Numbers:
        from sklearn.metrics import multilabel_confusion_matrix

        return multilabel_confusion_matrix(labels, predicted)

    def claims(self, probabilities: Floats, labels: Labels) -> tuple[Floats, Flags]:
        return probabilities.ravel(), labels[:, : probabilities.shape[1]].ravel()


def infer_task(labels: Sequence[Any], reporter: Reporter) -> Task:
    """The task that training labels pose. It is multi-label if any row's label is a list."""
    if not has_lists(labels):
        return SingleLabel(find_classes(labels, reporter))
    if len(only := set(flattened(labels))) == 1:
        raise InputError(
            f"The lists hold one label in all, {only.pop()!r}. Give each row one of two plain labels instead."
        )
    return MultiLabel(find_classes(flattened(labels), reporter))
