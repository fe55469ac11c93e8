"""A label for each clause, from a model that was trained on whole texts: a clause is just another text.

Each clause is read alone. It keeps its label only if the model clearly prefers that label to the others, since a
greeting or an aside would otherwise get whichever class is least unlikely.
"""

from collections.abc import Sequence
from itertools import islice

from msgspec.structs import astuple

from clausewise.core.progress import Advance, ignore
from clausewise.model.prediction import ClausePrediction, LabelledClause
from clausewise.model.predictor import Predictor
from clausewise.task.labels import flattened

_TEXTS_AT_ONCE = 512


def label_clauses(model: Predictor, texts: Sequence[str], advance: Advance = ignore) -> list[ClausePrediction]:
    """What the model says of each text, and of each of its clauses."""
    rows = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        rows += _rows(model, batch := texts[start : start + _TEXTS_AT_ONCE])
        advance(len(batch))
    return rows


def _rows(model: Predictor, texts: Sequence[str]) -> list[ClausePrediction]:
    task, cuts = model.task, model.split(texts)
    clauses = [text[start:end] for text, spans in zip(texts, cuts, strict=True) for start, end in spans]
    vectors = model.encoder.represent([*texts, *clauses])  # In one call, a text of one clause is read once.
    probabilities = model.probabilities(vectors[len(texts) :])
    predicted, confidence = task.decide(probabilities)
    said = zip(clauses, task.decode(predicted), confidence.tolist(), task.says_something(probabilities), strict=True)
    rows = []
    for row, own in zip(model.rows(texts, vectors[: len(texts)]), cuts, strict=True):
        spans = [
            LabelledClause(start, end, clause, label if clear else None, sure)
            for (start, end), (clause, label, sure, clear) in zip(own, islice(said, len(own)), strict=True)
        ]
        found = list(dict.fromkeys(flattened([span.prediction for span in spans])))
        rows.append(ClausePrediction(*astuple(row), spans=spans, found=found))
    return rows
