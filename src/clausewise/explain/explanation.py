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

    `explained` is the class that the scores are about. With several labels a row, `prediction` is a list.
    A blank text has no prediction and no spans.
    """

    text: str
    prediction: Any
    confidence: float | None
    method: str
    unit: str
    explained: Any
    spans: list[ScoredSpan]
    abstain: bool = False

    @property
    def signed(self) -> bool:
        """Whether a negative score speaks against the explained class. Attention has only weights."""
        return self.method != "attention"

    def to_dict(self) -> dict[str, Any]:
        """The JSON that `clausewise explain` writes."""
        return {**vars(self), "spans": [span._asdict() for span in self.spans]}

    def _repr_html_(self) -> str:
        return Explanations([self])._repr_html_()


class Explanations(list[Explanation]):
    """A list that a notebook shows as highlighted text."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Explanations(found) if isinstance(index, slice) else found

    def _repr_html_(self) -> str:
        from clausewise.report.pages import explanations_fragment

        return explanations_fragment(self)
