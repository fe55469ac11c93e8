"""A label for each clause, from a model that was trained on whole texts: a clause is just another text.

Each clause is read alone. It keeps its label only if the model clearly prefers that label to the others, since a
greeting or an aside would otherwise get whichever class is least unlikely.

The model abstains on a clause as on a text, with one exception. A clause may lie far from the training texts only
because it is shorter than they were, so it is unfamiliar only if its whole text is too.
"""

from collections.abc import Sequence
from itertools import islice

from msgspec import UNSET
from msgspec.structs import astuple

from clausewise.core.progress import Advance, ignore
from clausewise.model.prediction import ClausePrediction, LabelledClause
from clausewise.model.predictor import Predictor

_TEXTS_AT_ONCE = 512


def label_clauses(model: Predictor, texts: Sequence[str], advance: Advance = ignore) -> list[ClausePrediction]:
    """What the model says of each text, and of each of its clauses."""
    rows = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        rows += (_opinion_rows if model.sentiment else _rows)(model, batch := texts[start : start + _TEXTS_AT_ONCE])
        advance(len(batch))
    return rows


def _rows(model: Predictor, texts: Sequence[str]) -> list[ClausePrediction]:
    task, cuts = model.task, model.split(texts)
    clauses = [text[start:end] for text, spans in zip(texts, cuts, strict=True) for start, end in spans]
    tokens = model.tokenizer.tokenize([*texts, *clauses])
    vectors = model.encoder.represent_tokens(tokens)  # In one call, a text of one clause is read once.
    said = model.predict(vectors[len(texts) :], tokens[len(texts) :])
    labels = zip(task.decode(said.predicted), task.says_something(said.probabilities), strict=True)
    results = zip(
        [label if clear else None for label, clear in labels],
        said.confidence.tolist(),
        said.abstain_reasons,
        [own[0] if own and not task.columns else UNSET for own in model.expected(said.probabilities).tolist()],
        strict=True,
    )
    rows, wholes = [], model.predict(vectors[: len(texts)], tokens[: len(texts)], model.offsets(texts))
    for row, own in zip(model.rows(texts, wholes), cuts, strict=True):
        spans = []
        for (start, end), (label, confidence, reason, expected) in zip(own, islice(results, len(own)), strict=True):
            why = reason
            if reason == "unfamiliar" and row.abstain_reason != reason:
                why = "unsure" if confidence < model.calibration.least_confidence else None
            spans.append(
                LabelledClause(start, end, row.text[start:end], label, confidence, why is not None, why, expected)
            )
        found = list(dict.fromkeys(task.named([span.prediction for span in spans])))
        rows.append(ClausePrediction(*astuple(row), spans=spans, found=found))
    return rows


def _opinion_rows(model: Predictor, texts: Sequence[str]) -> list[ClausePrediction]:
    """An opinion model has labelled the clauses already, in their context."""
    clauses = (said := model.read(texts)).clauses
    assert clauses
    spans: list[list[LabelledClause]] = [[] for _ in texts]
    columns = clauses.rows, clauses.starts, clauses.ends, model.task.decide(clauses.topics)[1]
    for topics, row, start, end, confidence in zip(
        model.task.decode(clauses.named), *(each.tolist() for each in columns), strict=True
    ):
        spans[row].append(LabelledClause(start, end, texts[row][start:end], topics or None, confidence))
    rows = zip(model.rows(texts, said), spans, strict=True)
    return [ClausePrediction(*astuple(row), spans=own, found=row.prediction or []) for row, own in rows]
