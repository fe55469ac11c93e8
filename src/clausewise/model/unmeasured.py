"""Abstention without labels: its limits come from how sure, and how far out, a model's own unlabelled texts are."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.arrays import Floats
from clausewise.model.calibration import Abstention, Familiarity


@dataclass
class UnmeasuredAbstention(Abstention):
    """No row is known to be right, so it cannot aim for an accuracy."""

    @classmethod
    def of(cls, familiarity: Familiarity, confidence: Floats, distance: Floats) -> Self:
        return cls(familiarity, confidence, distance, np.zeros(len(confidence), dtype=bool))

    @property
    def measured(self) -> bool:
        return False

    def limits(self, target_accuracy: float | None) -> tuple[float, float]:
        return super().limits(None)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return super().arrays() | {"unmeasured": np.ones(1, dtype=bool)}
