"""The server's requests and answers, as OpenAPI shows them."""

from typing import Any, Literal, get_args, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from clausewise.api import explain
from clausewise.model import prediction

Label = str | bool | int | float
_IN_JSON: dict[str, Any] = {
    "prediction": Label | list[Label | None] | None,
    "sure_of": list[Label | None] | None,
    "explained": Label | None,
    "expected": float | None,
    "found": list[Label],
    "abstain_reason": Literal["blank", "unsure", "unfamiliar"] | None,
}
"""Fields whose values are narrower in JSON than in Python, where a label can be any object."""
_OF_SOME_MODELS = ("answers", "sure_of", "features", "expected", "opinions")


def _schema(name: str, result: type, description: str, **changed: Any) -> Any:
    """With the fields of a typed result. An answer has them all, but for those that only some models give."""
    kinds = {field: _IN_JSON.get(field, kind) for field, kind in get_type_hints(result).items()} | changed
    kinds = {field: kind for field, kind in kinds.items() if field not in getattr(result, "not_in_json", ())}
    kinds |= {field: (kinds[field], None) for field in _OF_SOME_MODELS if field in kinds}
    return create_model(name, __doc__=description, **kinds)


class Rows(BaseModel):
    """What every request holds."""

    model_config = ConfigDict(extra="forbid")
    texts: list[str] | None = None
    records: list[dict[str, Any]] | None = Field(
        None,
        description="In place of `texts`: rows with the columns that /info lists. Each result repeats its row's `id`.",
    )


class PredictRequest(Rows):
    """The texts to classify. With `per_clause`, each of their clauses gets a label too."""

    per_clause: bool = False


class ExplainRequest(Rows):
    """`label` is the class to explain; by default, the predicted one. With a list, each text gets a result for each."""

    method: str = "auto"
    unit: Literal[*explain.UNITS] = "clause"  # type: ignore[valid-type]
    label: Label | tuple[Label, ...] | None = None


_OFFSETS = "`[start, end)` in code points."
_Answer = _schema("Answer", prediction.Answer, "In one label column, or at one level.", prediction=Label | None)
_IN_JSON["answers"] = dict[str, _Answer]  # type: ignore[valid-type]
_Opinion = _schema("Opinion", prediction.PredictedOpinion, f"What a clause says of a topic. {_OFFSETS}", topic=Label)
_IN_JSON["opinions"] = list[_Opinion]  # type: ignore[valid-type]
_Prediction = _schema("Prediction", prediction.Prediction, "A blank text has no prediction.")
_Clause = _schema(
    "LabelledClause", prediction.LabelledClause, f"{_OFFSETS} A clause that says nothing has no prediction."
)
_ClausePrediction = _schema(
    "ClausePrediction",
    prediction.ClausePrediction,
    "With `per_clause`. `found` holds the clauses' distinct labels.",
    spans=list[_Clause],  # type: ignore[valid-type]
)
(_ScoredSpan,) = get_args(get_type_hints(explain.Explanation)["spans"])
_Span = _schema("Span", _ScoredSpan, f"{_OFFSETS} A higher score means more support for the explained class.", text=str)
_Explanation = _schema(
    "Explanation",
    explain.Explanation,
    "The spans are in text order, and `evidence` is the text of the top one.",
    spans=list[_Span],  # type: ignore[valid-type]
    evidence=str | None,
)


class Predictions(BaseModel):
    """One result for each text, in order."""

    results: list[_ClausePrediction | _Prediction]  # type: ignore[valid-type]


class Explanations(BaseModel):
    """One result for each text and each class asked for, in order."""

    results: list[_Explanation]  # type: ignore[valid-type]


class Info(BaseModel):
    """Which model answers. `model` is its fingerprint, as in the metrics, and `version` is that of clausewise."""

    name: str
    model: str
    labels: list[Label]
    scale: list[float | None] | None = None
    questions: list[list[str]] | None = None
    label_columns: list[str] | None = None
    task: str
    sentiment: bool
    backbone: str
    text_columns: list[str]
    features: list[str]
    feature_kinds: dict[str, Literal["number", "category", "date"]]
    version: str
    limits: dict[str, int]


class Refusal(BaseModel):
    """The cause, and what to do."""

    detail: str
