"""What a request can ask for. The fields are its options, and requests with equal options share a call."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from clausewise.api.explain import Explanation, explain, explain_costs
from clausewise.api.predict import predict, predict_costs
from clausewise.model.prediction import Prediction
from clausewise.model.predictor import Predictor


@dataclass(frozen=True)
class Predict:
    """`POST /predict`."""

    per_clause: bool = False

    def __call__(self, model: Predictor, texts: list[str]) -> list[Prediction]:
        return [*predict(model, texts, per_clause=self.per_clause)]

    def costs(self, model: Predictor, text: str) -> Iterator[int]:
        """Amounts of tokens that add up to the cost of one text."""
        return predict_costs(model, text, per_clause=self.per_clause)

    def advice(self) -> str:
        """What a refusal adds about cheaper options."""
        return "Without per_clause it costs less than half." if self.per_clause else ""


@dataclass(frozen=True)
class Explain:
    """`POST /explain`, and the page."""

    method: str = "auto"
    unit: str = "clause"
    label: Any = None

    def __call__(self, model: Predictor, texts: list[str]) -> list[Explanation]:
        return explain(model, texts, **vars(self))

    def costs(self, model: Predictor, text: str) -> Iterator[int]:
        classes = max(1, len(self.label)) if isinstance(self.label, tuple) else 1
        return (classes * amount for amount in explain_costs(model, text, method=self.method, unit=self.unit))

    def advice(self) -> str:
        if self.method in ("shapley", "occlusion", "gradients"):
            return 'The method "auto" with the unit "clause" costs far less.'
        return 'The unit "clause" costs less.' if self.unit == "word" and self.method in ("auto", "combined") else ""
