"""The server's requests and answers, as OpenAPI shows them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from clausewise.explain.run import UNITS

Label = str | bool | int | float


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")
    texts: list[str]


class PredictRequest(_Request):
    """The texts to classify. With `per_clause`, each of their clauses gets a label too."""

    per_clause: bool = False


class ExplainRequest(_Request):
    """`label` is the class to explain; by default, the predicted one. With a list, each text gets a result for each."""

    method: str = "auto"
    unit: Literal[*UNITS] = "clause"  # type: ignore[valid-type]
    label: Label | tuple[Label, ...] | None = None


class _Result(BaseModel):
    text: str
    prediction: Label | list[Label] | None
    confidence: float | None
    abstain: bool
    abstain_reason: Literal["blank", "unsure", "unfamiliar"] | None


class Prediction(_Result):
    """A blank text has no prediction."""

    probabilities: dict[str, float] | None
    doubt: float | None


class LabelledClause(BaseModel):
    """`[start, end)` in code points. A clause that says nothing has no prediction."""

    start: int
    end: int
    text: str
    prediction: Label | list[Label] | None
    confidence: float


class ClausePrediction(Prediction):
    """With `per_clause`. `found` holds the clauses' distinct labels."""

    spans: list[LabelledClause]
    found: list[Label]


class Span(BaseModel):
    """`[start, end)` in code points. A higher score means more support for the explained class."""

    start: int
    end: int
    score: float
    text: str


class Explanation(_Result):
    """The spans are in text order, and `evidence` is the text of the top one."""

    method: str
    unit: str
    explained: Label | None
    spans: list[Span]
    evidence: str | None


class Predictions(BaseModel):
    """One result for each text, in order."""

    results: list[ClausePrediction | Prediction]


class Explanations(BaseModel):
    """One result for each text and each class asked for, in order."""

    results: list[Explanation]


class Info(BaseModel):
    """Which model answers. `version` is that of clausewise."""

    name: str
    labels: list[Label]
    task: str
    backbone: str
    version: str
    limits: dict[str, int]


class Refusal(BaseModel):
    """The cause, and what to do."""

    detail: str
