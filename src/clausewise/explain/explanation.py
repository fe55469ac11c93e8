"""What every method returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from clausewise.core.wording import percent
from clausewise.explain.methods import EXPLAINERS
from clausewise.task.labels import flattened


class ScoredSpan(NamedTuple):
    """`text[start:end]`, in code points. A higher score means more support for the explained class."""

    start: int
    end: int
    score: float


@dataclass(frozen=True)
class ExplainedText:
    """One text's prediction and the score of each of its spans. `api.explain.Explanation` describes the fields."""

    text: str
    prediction: Any
    confidence: float | None
    method: str
    unit: str
    explained: Any
    spans: list[ScoredSpan]
    abstain: bool = False
    abstain_reason: str | None = None
    baseline: float | None = None
    features: dict[str, float] | None = None

    @property
    def signed(self) -> bool:
        """Whether a negative score speaks against the explained class. Attention has only weights."""
        return self.method not in EXPLAINERS or EXPLAINERS[self.method].signed

    @property
    def is_predicted(self) -> bool:
        """Whether the explained class is the prediction, or one of its labels."""
        return self.explained in flattened([self.prediction])

    @property
    def baseline_note(self) -> str:
        """Where the scores together point the other way than the decision: where they start from. Otherwise empty."""
        total = sum(span.score for span in self.spans) + sum((self.features or {}).values())
        if self.baseline is None or not total or (total > 0) == self.is_predicted:
            return ""
        start, gets = EXPLAINERS[self.method].baseline.name, "already gets" if self.is_predicted else "gets only"
        return (
            f"Baseline: {start} {gets} {percent(self.baseline)} for {self.explained}. "
            "The scores show what this text adds to that, or takes away."
        )

    @property
    def evidence(self) -> str | None:
        """The text of the top span."""
        top = max(self.spans, key=lambda span: span.score, default=None)
        return top and self.text[top.start : top.end]

    def to_dict(self) -> dict[str, Any]:
        """The JSON that `clausewise explain` writes."""
        spans = [{**span._asdict(), "text": self.text[span.start : span.end]} for span in self.spans]
        values = {**vars(self), "text": str(self.text), "spans": spans, "evidence": self.evidence}
        return {name: value for name, value in values.items() if name != "features" or value is not None}

    def to_cells(self) -> dict[str, Any]:
        """The same for a spreadsheet, where the strongest span for and the strongest against have columns."""
        values = self.to_dict()
        spans = sorted(values["spans"], key=lambda span: span["score"])
        top, against = spans[-1] if spans else {}, spans[0] if len(spans) > 1 and spans[0]["score"] < 0 else {}
        cells = {
            "evidence_score": top.get("score"),
            "counter_evidence": against.get("text"),
            "counter_evidence_score": against.get("score"),
        }
        return {name: value for name, value in values.items() if name != "spans"} | cells | {"spans": values["spans"]}
