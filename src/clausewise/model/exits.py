"""Early exit: a linear map from each layer's mean state to an estimate of R, and the rule for stopping there.

The estimate has two parts. Along the head's directions it is a regression on R, so the head reads it as usual. Along
the others it carries how unusual the state is, so a strange text lies as far from the classes as its R would.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Floats
from clausewise.task import Task

_LOGISTIC = 3**0.5 / np.pi
"""The scale of a logistic distribution whose standard deviation is 1."""


@dataclass(frozen=True)
class Exits:
    """One for the embeddings and one for each layer but the last. The estimate is `map · (state − mean) + offset`."""

    means: Floats
    maps: Floats
    """Shape (exits, width, width)."""
    offsets: Floats
    spreads: Floats
    """The standard error of a margin between logits at each exit, before any temperature."""

    def estimate(self, layer: int, states: Floats) -> Floats:
        return np.einsum("nh,dh->nd", states - self.means[layer], self.maps[layer]) + self.offsets[layer]

    def risks(self, task: Task, layer: int, logits: Floats, temperature: float) -> Floats:
        """What stopping here may cost each row, for each layer that it saves.

        That cost is how far below zero its margins are expected to end, if the further layers add noise to them.
        """
        scale = _LOGISTIC * self.spreads[layer] / temperature + 1e-9
        return scale * np.logaddexp(0, -task.margins(logits) / scale).sum(1) / (len(self.spreads) - layer)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The maps are rounded to half precision when they are fitted, so this loses nothing."""
        return vars(self) | {"maps": self.maps.astype(np.float16)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> "Exits":
        return cls(**{name: np.ascontiguousarray(values, np.float32) for name, values in arrays.items()})
