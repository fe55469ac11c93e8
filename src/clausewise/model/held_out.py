"""`HeldOut`: what a model said of rows that it did not train on, and their labels. No text is kept.

Confidence, abstention, error rates and a model's own accuracy come from one of these.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Flags, Floats
from clausewise.task import Labels, Task

UNKNOWN = -1
"""The answer to a question that is newer than the row."""


@dataclass(frozen=True)
class HeldOut:
    """Every field has one entry for each row."""

    logits: Floats
    """As `Predictor.logits` gives them, so after the temperature; shape (rows, classes)."""
    labels: Labels
    distances: Floats
    """From the nearest class of the training rows; NaN where that was not measured."""
    simulated: Flags
    """The rows whose logits were worked out for a head that changed after they were read."""
    outside: Flags
    """The rows that belong to none of the model's classes."""
    rejectable: Flags
    """The rows for which it is right to name no class."""

    @classmethod
    def of(cls, logits: Floats, labels: Labels, distances: Any = np.nan, **flags: Any) -> "HeldOut":
        """A flag that is not given is false, and a single value holds for all rows."""
        columns = {"distances": distances, "simulated": False, "outside": False, "rejectable": False} | flags
        return HeldOut(logits, labels, **{name: np.full(len(labels), value) for name, value in columns.items()})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Any) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def scaled(self, factor: float) -> Self:
        """As a model sees them whose temperature is divided by `factor`."""
        return replace(self, logits=self.logits * factor)

    def decide(self, task: Task) -> tuple[Labels, Floats]:
        """The predictions and their confidence."""
        return task.decide(task.link(self.logits))

    def right(self, task: Task) -> Flags:
        predicted = self.decide(task)[0]
        rejected = self.rejectable & ~task.indicators(predicted).any(1)
        return (task.correct(predicted, self.labels) & ~self.outside) | rejected

    def as_errors(self) -> "HeldOut":
        """What a model keeps, so that `summarize` can correct a count: the rows in scope, as they are saved."""
        return HeldOut.of(**self.take(~self.outside).arrays())

    def fits(self, task: Task) -> bool:
        """Whether these can be rows of that task."""
        return self.logits.shape == (len(self), len(task.classes)) and task.holds(self.labels)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What is saved; `of` takes them back."""
        logits, labels = self.logits.astype(np.float32, order="C"), self.labels.astype(np.int32, order="C")
        return {"logits": logits, "labels": labels, "simulated": self.simulated}
