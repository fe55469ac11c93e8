"""How an augmenter plugs into training: it adds examples, a loss, or both. Any number of augmenters combine.

An `Augmenter` is a method's settings, and takes part in planning. Its `Augmentation` takes part in one run.
Loading a model makes its augmenters again, so importing one must not import torch.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from clausewise.core.progress import Reporter
from clausewise.core.settings import Settings
from clausewise.model.tokens import Tokens
from clausewise.task import Task
from clausewise.task.examples import Examples

if TYPE_CHECKING:
    from torch import Tensor

    from clausewise.backbones.base import Backbone
    from clausewise.training.network import Network

Rows = list[int] | slice
OWN = slice(None)
"""Each row of a batch in its own place."""


@dataclass(frozen=True)
class Situation:
    """What an augmenter may know of a run that is being planned."""

    task: Task
    epochs: int | None
    """As the user gave it."""
    distilling: bool
    pretrained: bool
    small_classes: list[int]
    """The rows of each class that the largest would swamp."""
    weighted: bool
    """Whether the user has said how much each class counts."""
    reporter: Reporter


@dataclass(frozen=True)
class TrainingData:
    """The network, and the user's rows that it trains on."""

    network: Network
    examples: Examples
    tokens: list[Tokens]
    seed: int
    reporter: Reporter


@dataclass(frozen=True)
class Selection:
    """The examples that an augmenter adds to one epoch."""

    examples: Examples
    targets: int = 0
    """The rows that it set out to mix."""
    skipped: dict[str, int] = field(default_factory=dict)
    """Those of them that gave no example, by reason."""
    paired_weight: float | None = None
    """If set, the examples are not shuffled among the others: each step adds a batch of them, at this weight."""


@dataclass(frozen=True)
class Batch:
    """Some rows of a training step."""

    network: Network
    examples: Examples
    texts: list[list[Tokens]]
    """Each row's chunks."""
    targets: Tensor
    """Shape (rows, classes)."""
    weights: Tensor
    """Shape (rows, 1); 0 for a row without a target."""
    class_weights: Tensor | None
    rng: np.random.Generator

    @property
    def chunks(self) -> list[Tokens]:
        return [chunk for text in self.texts for chunk in text]

    def vectors(self) -> Tensor:
        """R of each row, shape (rows, width)."""
        encoder = self.network.encoder
        return encoder.pool_chunks(encoder.forward(self.chunks), self.texts)

    def loss(self, vectors: Tensor | None = None) -> Tensor:
        """The task's loss of the head on these vectors, by default the rows' own."""
        logits = self.network.logits(self.vectors() if vectors is None else vectors)
        return self.network.task.loss(logits, self.targets, self.weights, self.class_weights)

    def blended(self, first: Rows, second: Rows, share: float | Tensor) -> Batch:
        """This batch with `share` of the targets and weights of the rows `first`, and the rest of those `second`."""
        targets = blend(self.targets[first], self.targets[second], share)
        return replace(self, targets=targets, weights=self.weights[second].lerp(self.weights[first], share))


class Augmentation:
    """An augmenter's part in one run. Creating it refuses a backbone that it cannot work with.

    Given the same weights and generator, `select` and `loss` must give the same result: a resumed run depends on it.
    """

    restart_rate: float | None = None
    """If set, it starts from the best plain epoch, on a new schedule at this multiple of the learning rate."""

    def __init__(self, data: TrainingData) -> None:
        self.data = data

    def label(self, proposed: Examples) -> Examples:
        """What its augmenter proposed, with targets. Every epoch reads these as it reads the user's rows."""
        return proposed

    def select(self, epoch: int, rng: np.random.Generator) -> Selection | None:
        """The examples to add to one epoch, counted from 0."""
        return None

    def loss(self, batch: Batch) -> Tensor:
        """A step's loss is the mean over the augmentations that override this, or else the plain one."""
        return batch.loss()

    def identity(self) -> list[Any]:
        """What else it read, as JSON. A run is not resumed if that has changed."""
        return []

    @property
    def has_loss(self) -> bool:
        return type(self).loss is not Augmentation.loss


@dataclass
class Augmenter(Settings):
    """A method's settings. This base class is no augmentation."""

    key = "none"
    adds_steps: ClassVar[bool] = False
    """Whether its examples lengthen an epoch, so that `compare` can offer plain training of the same length."""

    @property
    def shifts_classes(self) -> bool:
        """Whether it favours some classes, so that the folds that calibrate the model must train with it too."""
        return False

    def resolve(self, situation: Situation) -> Augmenter:
        """The settings to run with. Raises InputError if the method does not suit the run."""
        return self

    def plain_epochs(self, total: int) -> int:
        """How many of the epochs come before it takes part. Raises InputError if there are too few."""
        return 0

    def propose(
        self, situation: Situation, train: Examples, valid: Examples, rng: np.random.Generator, *, new_words: bool
    ) -> Examples | None:
        """Examples for every epoch. They count in the recipe, and with `new_words` in the backbone's vocabulary."""
        return None

    def initialise(self, backbone: Backbone, reporter: Reporter) -> None:
        """Change the untrained backbone. It may draw from torch's generator."""

    def start(self, data: TrainingData) -> Augmentation:
        return Augmentation(data)


def blend(first: Tensor, second: Tensor, share: float | Tensor) -> Tensor:
    """`λ·first + (1 − λ)·second`."""
    return share * first + (1 - share) * second


def describe_all(augmenters: Sequence[Augmenter]) -> dict[str, Any]:
    """One augmenter's JSON, or for several their joint `kind` and each one's JSON in `parts`."""
    parts = [augmenter.describe() for augmenter in augmenters or [Augmenter()]]
    return parts[0] if len(parts) == 1 else {"kind": "+".join(part["kind"] for part in parts), "parts": parts}
