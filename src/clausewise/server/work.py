"""What a request can ask for. The fields are its options, and requests with equal options share a call."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from clausewise.explain import cost, run
from clausewise.explain.clause_labels import predict_clauses
from clausewise.explain.explanation import ExplainedText
from clausewise.model.predictor import Predictor


@dataclass(frozen=True)
class Predict:
    """`POST /predict`."""

    per_clause: bool = False

    def __call__(self, model: Predictor, texts: list[str]) -> list[dict[str, Any]]:
        return predict_clauses(model, texts) if self.per_clause else model.predict_rows(texts)

    def costs(self, model: Predictor, text: str) -> Iterator[int]:
        """Amounts of tokens that add up to the cost of one text."""
        return (cost.of_labelling_clauses if self.per_clause else cost.of_predicting)(model, text)

    def advice(self) -> str:
        """What a refusal adds about cheaper options."""
        return "Without per_clause it costs less than half." if self.per_clause else ""


@dataclass(frozen=True)
class Explain:
    """`POST /explain`, and the page."""

    method: str = "auto"
    unit: str = "clause"
    label: Any = None

    def __call__(self, model: Predictor, texts: list[str]) -> list[ExplainedText]:
        return run.explain(model, texts, **vars(self))

    def costs(self, model: Predictor, text: str) -> Iterator[int]:
        classes = max(1, len(self.label)) if isinstance(self.label, tuple) else 1
        return (classes * amount for amount in cost.of_explaining(model, text, self.method, self.unit))

    def advice(self) -> str:
        if self.method in ("shapley", "occlusion", "gradients"):
            return 'The method "auto" with the unit "clause" costs far less.'
        return 'The unit "clause" costs less.' if self.unit == "word" and self.method in ("auto", "combined") else ""
