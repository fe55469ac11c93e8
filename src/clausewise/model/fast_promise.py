"""What `fast` promises, and the record of checking that. The manifest holds it, so this imports no NumPy."""

from dataclasses import dataclass

MOST_LOSS = 0.005
"""The accuracy that `fast` may cost."""


@dataclass(frozen=True)
class FastCheck:
    """What held-out rows said of `fast`. Losses are shares of the rows, and `depth` is the share of the layers run."""

    rows: int
    expected_loss: float
    """By the exact model's own probabilities, which vary far less than the labels do."""
    measured_loss: float
    depth: float
    most_risk: float | None
    """Up to which a text stops early. None: no text does."""
    first_stage: float = 0.0
    """The share of the rows that ran no layer."""

    @property
    def passed(self) -> bool:
        return self.expected_loss <= MOST_LOSS
