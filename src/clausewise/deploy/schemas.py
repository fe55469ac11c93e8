"""The server's requests and answers, as OpenAPI shows them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Label = str | bool | int | float


class PredictRequest(BaseModel):
    """The texts to classify."""

    model_config = ConfigDict(extra="forbid")
    texts: list[str]


class ExplainRequest(PredictRequest):
    """`label` is the class to explain; by default, the predicted one."""

    method: str = "auto"
    unit: Literal["clause", "word"] = "clause"
    label: Label | None = None


class _Result(BaseModel):
    text: str
    prediction: Label | list[Label] | None
    confidence: float | None
    abstain: bool


class Prediction(_Result):
    """A blank text has no prediction."""

    probabilities: dict[str, float] | None


class Span(BaseModel):
    """`[start, end)` in code points. A higher score means more support for the explained class."""

    start: int
    end: int
    score: float


class Explanation(_Result):
    """The spans are in text order."""

    method: str
    unit: str
    explained: Label | None
    spans: list[Span]


class Predictions(BaseModel):
    """One result for each text, in order."""

    results: list[Prediction]


class Explanations(BaseModel):
    """One result for each text, in order."""

    results: list[Explanation]
