"""What every method returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class ScoredSpan(NamedTuple):
    """`text[start:end]`, in code points. A higher score means more support for the explained class."""

    start: int
    end: int
    score: float


@dataclass(frozen=True)
class Explanation:
    """One text's prediction and the score of each of its clauses or words, in text order.

    `explained` is the class that the scores are about. A blank text has no prediction and no spans.
    """

    text: str
    prediction: Any
    confidence: float | None
    method: str
    unit: str
    explained: Any
    spans: list[ScoredSpan]

    def to_dict(self) -> dict[str, Any]:
        """The JSON that `clausewise explain` writes."""
        return {**vars(self), "spans": [span._asdict() for span in self.spans]}
