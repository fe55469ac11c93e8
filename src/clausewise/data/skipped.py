"""The rows of a file that are left out of training."""

from collections.abc import Sequence
from dataclasses import dataclass

UNLABELLED = "blank label"  # the reason with which such a row is in `skipped`


@dataclass(frozen=True)
class Skipped:
    """A row that is left out of training, and why."""

    row: int
    reason: str


def rows_by_reason(skipped: Sequence[Skipped]) -> dict[str, list[int]]:
    """The numbers of the skipped rows."""
    reasons: dict[str, list[int]] = {}
    for each in skipped:
        reasons.setdefault(each.reason, []).append(each.row)
    return reasons
