"""The one way in to every explanation method."""

from collections.abc import Sequence
from typing import Any

from clausewise.explain.attention import attention, represent_spans
from clausewise.explain.explanation import Explanation, ScoredSpan
from clausewise.models.model import Model
from clausewise.reporter import Advance, ignore
from clausewise.settings import check_choice
from clausewise.text import Span, split_clauses, split_words

METHODS = ("auto", "attention")
UNITS = ("clause", "word")


def explain(
    model: Model,
    classes: Sequence[Any],
    texts: Sequence[str],
    *,
    method: str = "auto",
    unit: str = "clause",
    label: int | None = None,
    clauses: Sequence[Sequence[Span] | None] | None = None,
    advance: Advance = ignore,
) -> list[Explanation]:
    """Explain each text. `label` is the number of the class to explain; None means the predicted one."""
    check_choice("method", method, METHODS)
    check_choice("unit", unit, UNITS)
    split = split_clauses if unit == "clause" else split_words
    given = clauses if clauses is not None and unit == "clause" else [None] * len(texts)
    spans = [split(text) if cuts is None else cuts for text, cuts in zip(texts, given, strict=True)]
    vectors = model.represent(texts, advance)
    results = []
    for text, cuts, parts, vector in zip(texts, spans, represent_spans(model, texts, spans), vectors, strict=True):
        if not text.strip():
            results.append(Explanation(text, None, None, "attention", unit, None, []))
            continue
        probabilities = model.probabilities(vector)
        predicted = int(probabilities.argmax())
        scored = [ScoredSpan(*span, float(score)) for span, score in zip(cuts, attention(parts, vector), strict=True)]
        explained = classes[predicted if label is None else label]
        confidence = float(probabilities[predicted])
        results.append(Explanation(text, classes[predicted], confidence, "attention", unit, explained, scored))
    return results
