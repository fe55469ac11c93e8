"""Early exit: a linear map from what is known of a text so far to an estimate of R, and the risk of stopping there.

The estimate has two parts. Along the head's directions it is a regression on R, so the head reads it as usual. Along
the others it carries how unusual the state is, so a strange text lies as far from the classes as its R would.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Flags, Floats, products, under
from clausewise.model.abstention import Abstention
from clausewise.model.bag import Bag
from clausewise.model.first_stage import Glance
from clausewise.task import Task

_LOGISTIC = 3**0.5 / np.pi
"""The scale of a logistic distribution whose standard deviation is 1."""


@dataclass(frozen=True)
class Exits:
    """One before each layer. The estimate is `map · (state − mean) + offset`, and a state is a layer's mean input.

    With a `bag`, its static vector is the first state, so that exit needs no encoder. Its logits follow every state.
    """

    means: Floats
    maps: Floats
    """Shape (exits, width of R, width of a state)."""
    offsets: Floats
    spreads: Floats
    """The standard error of a margin between logits at each exit, before any temperature."""
    negation: Floats | None = None
    """For each exit, what the square of a text's negation adds to the variance of its margins."""
    gates: Floats | None = None
    """For each exit, the weight of novelty in `strangeness`, and the most of that and fewest tokens that may leave."""
    bag: Bag | None = None

    def estimate(self, layer: int, states: Floats) -> Floats:
        return products(states - self.means[layer], self.maps[layer]) + self.offsets[layer]

    def risks(self, task: Task, layer: int, logits: Floats, temperature: float, negation: Floats) -> Floats:
        """What stopping here may cost each row, for each layer that it saves.

        That cost is how far below zero its margins are expected to end, if the further layers add noise to them.
        """
        added = (0 if self.negation is None else self.negation[layer]) * np.square(negation)
        scale = _LOGISTIC * np.sqrt(self.spreads[layer] ** 2 + added) / temperature + 1e-9
        return scale * np.logaddexp(0, -task.margins(logits) / scale[:, None]).sum(1) / (len(self.spreads) - layer)

    def answers(
        self, abstention: Abstention, layer: int, distances: Floats, confidence: Floats, glance: Glance
    ) -> Flags:
        """Which estimates may stand. The others go on, since later layers may know better.

        A foreign text has a chance at every exit, so each gate is stricter than the model's own limit.
        """
        weight, most, fewest = (0, np.inf, 0) if self.gates is None else self.gates[layer]
        familiar = (strangeness(distances, glance.novelty, weight) <= most) & (glance.tokens >= fewest)
        return familiar & (abstention.doubt_at(confidence, distances, None)[0] <= 0)

    def fits(self, layers: int, width: int, classes: int, words: Floats) -> bool:
        """Whether they are exits of an encoder with these sizes and static vectors."""
        read = width + classes * bool(self.bag)
        shapes = (layers, read), (layers, width, read), (layers, width), (layers,), (layers,), (layers, 3)
        own = self.means, self.maps, self.offsets, self.spreads, self.negation, self.gates
        fitting = (each is None or each.shape == shape for each, shape in zip(own, shapes, strict=True))
        return all(fitting) and (self.bag is None or self.bag.fits(words, classes))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The maps are rounded to half precision when they are fitted, so this loses nothing."""
        own = {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}
        bag = {f"bag.{name}": values for name, values in self.bag.arrays().items()} if self.bag else {}
        return own | {"maps": self.maps.astype(np.float16)} | bag

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        own = {name: np.ascontiguousarray(values, np.float32) for name, values in arrays.items() if "." not in name}
        return cls(**own, bag=Bag(**bag) if (bag := under("bag.", arrays)) else None)


def strangeness(distances: Floats, novelty: Floats, weight: Floats | float) -> Floats:
    """From an estimate's distance to the nearest class, and the share of the text's pairs that the bag lacks."""
    return np.log(distances) + weight * novelty
