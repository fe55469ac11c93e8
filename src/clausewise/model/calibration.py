"""How far to trust a model's predictions: what its held-out rows decided."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Flags, Floats, under
from clausewise.model.abstention import Abstention, Familiarity
from clausewise.model.exits import Exits
from clausewise.model.fast_promise import FastCheck
from clausewise.model.held_out import HeldOut


@dataclass(frozen=True)
class Calibration:
    """What held-out rows decided. A model that has none to go by never abstains."""

    temperature: float = 1.0
    abstention: Abstention | None = None
    target_accuracy: float | None = None
    errors: HeldOut | None = None
    """They belong to one head and temperature. Models of earlier releases, and of other people, have none."""
    fast: "FastSettings | None" = None

    def doubt(self, confidence: Floats, vectors: Floats) -> tuple[Floats, Flags]:
        if self.abstention is None:
            return -confidence, np.zeros(len(confidence), dtype=bool)
        return self.abstention.doubt(confidence, vectors, self.target_accuracy)

    @property
    def least_confidence(self) -> float:
        """Below it, the model is unsure."""
        return self.abstention.limits(self.target_accuracy)[0] if self.abstention else 0.0

    def shortfall(self) -> str | None:
        """What to tell a user whose target the held-out rows cannot vouch for, or that makes the model answer more."""
        target, abstention = self.target_accuracy, self.abstention
        if target is None:
            return None
        if abstention is None or not abstention.measured:
            effect = "only blank texts abstain" if abstention is None else "it abstains as without a target"
            return (
                f"This model has no held-out rows by which to aim for an accuracy, so {effect}. "
                "Calibrate it on labelled rows first."
            )
        rows = f"{len(abstention.right):,} held-out rows"
        if not abstention.reaches(target):
            best = np.floor(100 * abstention.best_accuracy())
            cure = f"Ask for {best:.0f}% or less, or" if best else "To reach it,"
            return (
                f"No part of the {rows} shows an accuracy of {target:.1%}, so nearly every text abstains. "
                f"{cure} train or calibrate on more rows."
            )
        (least, _), (usual, _) = abstention.limits(target), abstention.limits(None)
        if least < usual:
            return (
                f"With a target of {target:.1%}, the model abstains less than it does without one: its {rows} are that "
                f"accurate from a confidence of {least:.0%} on, and the usual limit is {usual:.0%}. If real texts are "
                "harder than those, calibrate on some."
            )
        return None


@dataclass(frozen=True)
class FastSettings:
    """Those of one encoder, head and calibration. `fast` abstains and counts by its own record on the held-out rows."""

    check: FastCheck
    exits: Exits | None
    abstention: Abstention
    errors: HeldOut | None
    ranges: dict[str, Floats]
    """How large the values in each layer get, by which 8 bits scale them. Format 3 has none."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Without the familiarity, which is the exact model's."""
        parts = {"exits": self.exits, "abstention": self.abstention, "errors": self.errors}
        found = {f"{part}.{name}": each for part, own in parts.items() if own for name, each in own.arrays().items()}
        found |= {f"ranges.{name}": each for name, each in self.ranges.items()}
        return {name: each for name, each in found.items() if not name.endswith((".whitening", ".centres"))}

    @classmethod
    def from_arrays(cls, check: FastCheck, arrays: dict[str, NDArray[Any]], familiarity: Familiarity) -> Self:
        exits, rows, errors = (under(part, arrays) for part in ("exits.", "abstention.", "errors."))
        abstention = Abstention.from_arrays(rows | vars(familiarity))
        stages, measured = Exits.from_arrays(exits) if exits else None, HeldOut.of(**errors) if errors else None
        return cls(check, stages, abstention, measured, under("ranges.", arrays))
