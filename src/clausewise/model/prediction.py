"""What a model says of one text, and of each of its clauses."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict


class Answer(Struct):
    """What a model says in one label column, or at one level. The `prediction` is None below the end of a path."""

    prediction: Any = None
    confidence: float | None = None
    probabilities: dict[str, float] | None = None
    abstain: bool = True
    expected: float | UnsetType | None = UNSET


class PredictedOpinion(Struct):
    """What `text[start:end]` says of a topic. `confidence` is the probability that both topic and sentiment hold."""

    topic: Any
    sentiment: str
    confidence: float
    start: int
    end: int
    text: str


class Prediction(Struct):
    """A blank text abstains, and has None for what was not computed."""

    text: str
    prediction: Any = None
    confidence: float | None = None
    probabilities: dict[str, float] | None = None
    abstain: bool = True
    abstain_reason: str | None = "blank"
    doubt: float | None = None
    answers: dict[str, Answer] | None = None
    """By label column or level, if the model has several."""
    sure_of: list[Any] | None = None
    """Each of those answers, or None where it abstains. With levels, that is the path as far as the model is sure."""
    expected: float | UnsetType | None = UNSET
    """The mean rating under the probabilities, if the labels are ordered."""
    opinions: list[PredictedOpinion] | UnsetType = UNSET
    """From an opinion model."""

    def to_json(self) -> dict[str, Any]:
        """The JSON of `predict`. The text is not in it, since the caller's own columns hold that."""
        values = _set_fields(self)
        del values["text"]
        if self.opinions:
            values["opinions"] = [*map(asdict, self.opinions)]
        if self.answers is None:
            del values["answers"], values["sure_of"]
            return values
        return values | {"answers": {name: _set_fields(answer) for name, answer in self.answers.items()}}


class LabelledClause(Struct):
    """`text[start:end]`, read alone. A clause that says nothing has the prediction None."""

    start: int
    end: int
    text: str
    prediction: Any
    confidence: float
    abstain: bool = False
    abstain_reason: str | None = None
    expected: float | UnsetType = UNSET


class ClausePrediction(Prediction, kw_only=True):
    """With each clause of the text, and the distinct labels `found` in them."""

    spans: list[LabelledClause]
    found: list[Any]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"spans": [*map(_set_fields, self.spans)]}


def _set_fields(record: Struct) -> dict[str, Any]:
    return {name: value for name, value in asdict(record).items() if value is not UNSET}
