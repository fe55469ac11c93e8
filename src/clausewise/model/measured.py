"""What a model said of rows that it did not train on, and their labels: its measured errors. No text is kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.arrays import Flags, Floats
from clausewise.task import Labels, Task

UNKNOWN = -1
"""In a multi-label row: nobody has said whether this label applies, since the row is older than the label."""


@dataclass(frozen=True)
class MeasuredErrors:
    """By these, `summarize` corrects a count of predictions."""

    logits: Floats
    """As `Predictor.logits` gives them, so after the temperature; shape (rows, classes)."""
    labels: NDArray[np.int32]
    """Class numbers; or, of a multi-label model, 1, 0 or `UNKNOWN` for each label."""
    simulated: Flags
    """The rows whose logits were worked out for a head that changed after they were read."""

    @classmethod
    def of(cls, logits: Floats, labels: Labels, *, simulated: bool = False) -> Self:
        flags = np.full(len(labels), simulated)
        return cls(logits.astype(np.float32, order="C"), labels.astype(np.int32, order="C"), flags)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.labels)

    def fits(self, task: Task) -> bool:
        """Whether these can be rows of that task."""
        classes = len(task.classes)
        shape, values = ((len(self), classes), (UNKNOWN, 0, 1)) if task.multi_label else ((len(self),), range(classes))
        shapes = (self.logits.shape, self.labels.shape, self.simulated.shape)
        return shapes == ((len(self), classes), shape, (len(self),)) and bool(np.isin(self.labels, values).all())

    def arrays(self) -> dict[str, NDArray[Any]]:
        return dict(vars(self))
