"""What every method returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from clausewise.core.values import Cells
from clausewise.core.wording import on_scale, percent
from clausewise.explain.methods import EXPLAINERS
from clausewise.task.labels import flattened
from clausewise.task.levels import path_name


class ScoredSpan(NamedTuple):
    """`text[start:end]`, in code points. A higher score means more support for the explained class."""

    start: int
    end: int
    score: float


@dataclass(frozen=True)
class ExplainedText:
    """One text's prediction and the score of each of its spans. `api.explain.Explanation` describes the fields."""

    not_in_json = ("in_answers", "on_scale", "direction")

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
    in_answers: bool = False
    """Whether it is about a predicted parent, or a predicted class under another name than its cell's."""
    on_scale: bool = False
    expected: float | None = None
    direction: int = 1
    opinions: list[dict[str, Any]] | None = None

    @property
    def signed(self) -> bool:
        """Whether a negative score speaks against the explained class. Attention has only weights."""
        return self.method not in EXPLAINERS or EXPLAINERS[self.method].signed

    @property
    def is_predicted(self) -> bool:
        """Whether the explained class is the prediction, or one of its labels."""
        return self.in_answers or self.explained in flattened([self.prediction])

    @property
    def is_about_the_whole(self) -> bool:
        """Whether the explained class is the whole prediction, and so needs no mention."""
        if isinstance(self.prediction, Cells):
            return bool(self.explained == path_name(flattened([self.prediction])))
        return self.prediction in (self.explained, [self.explained])

    @property
    def baseline_note(self) -> str:
        """Where the scores start from, if they are of a rating or together point the other way than the decision."""
        if self.on_scale and self.baseline is not None:
            baseline = EXPLAINERS[self.method].baseline
            start = baseline.name_on_scale or baseline.name
            return f"Expected rating: {on_scale(self.expected or 0)}, against {on_scale(self.baseline)} for {start}."
        total = sum(span.score for span in self.spans) + sum((self.features or {}).values())
        if self.baseline is None or not total or (total > 0) == self.is_predicted:
            return ""
        start, gets = EXPLAINERS[self.method].baseline.name, "already gets" if self.is_predicted else "gets only"
        return (
            f"Baseline: {start} {gets} {percent(self.baseline)} for {self.explained}. "
            "The scores show what this text adds to that, or takes away."
        )

    @property
    def about(self) -> str:
        """What a view puts before the explained class, where that is not the whole prediction."""
        return "scores move this rating up or down:" if self.on_scale else "evidence is about"

    @property
    def top(self) -> ScoredSpan | None:
        """The span that supports the explained class, or the rating, most."""
        return max(self.spans, key=lambda span: self.direction * span.score, default=None)

    @property
    def evidence(self) -> str | None:
        """The text of the top span."""
        return (top := self.top) and self.text[top.start : top.end]

    def to_dict(self) -> dict[str, Any]:
        """The JSON that `clausewise explain` writes."""
        spans = [{**span._asdict(), "text": self.text[span.start : span.end]} for span in self.spans]
        values = {**vars(self), "text": str(self.text), "spans": spans, "evidence": self.evidence}
        applies = {
            "features": self.features is not None,
            "expected": self.on_scale,
            "opinions": self.opinions is not None,
        }
        applies |= dict.fromkeys(self.not_in_json, False)
        return {name: value for name, value in values.items() if applies.get(name, True)}

    def to_cells(self) -> dict[str, Any]:
        """The same for a spreadsheet, where the strongest span for and the strongest against have columns."""
        values = self.to_dict()
        spans = sorted(values["spans"], key=lambda span: self.direction * span["score"])
        top = spans[-1] if spans else {}
        against = spans[0] if len(spans) > 1 and self.direction * spans[0]["score"] < 0 else {}
        cells = {
            "evidence_score": top.get("score"),
            "counter_evidence": against.get("text"),
            "counter_evidence_score": against.get("score"),
        }
        return {name: value for name, value in values.items() if name != "spans"} | cells | {"spans": values["spans"]}
