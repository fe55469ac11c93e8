"""Everything that `evaluate` measures, in one result."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clausewise.classifier import TextClassifier
from clausewise.errors import InputError
from clausewise.evaluate.attention import attention_scores
from clausewise.evaluate.labels import label_scores
from clausewise.models.attention_maps import layer_count
from clausewise.text import Span
from clausewise.training.examples import is_blank, pair_up, some, usable

SpanColumn = Sequence[Sequence[Span] | None]


@dataclass(frozen=True)
class Origin:
    """What a report calls the model and the data, and each text's row in its file."""

    model: str = ""
    data: str = ""
    rows: Sequence[int] = ()


def evaluate(
    classifier: TextClassifier,
    texts: Any,
    labels: Any,
    *,
    attention: bool = False,
    explanations: bool = False,
    method: str = "auto",
    unit: str = "clause",
    rationales: SpanColumn | None = None,
    clauses: SpanColumn | None = None,
    report: str | Path | None = None,
    origin: Origin | None = None,
) -> dict[str, Any]:
    """Score the rows that have a text and a label."""
    model, reporter = classifier._model, classifier._reporter()
    texts, labels = pair_up(texts, labels)
    kept = [not any(map(is_blank, pair)) for pair in zip(texts, labels, strict=True)]
    rationales, clauses = _keep("rationales", rationales, kept), _keep("clauses", clauses, kept)
    texts, labels = usable(texts, labels, reporter)
    if not texts:
        raise InputError("There is no row with a text and a label to evaluate.")
    if attention:
        layer_count(model)
    scores = label_scores(labels, classifier.predict_proba(texts), classifier._labels)
    if scores["unseen_labels"]:
        reporter.warn(
            f"These labels were not in training, so their rows count as errors: {some(scores['unseen_labels'])}. "
            f"The model's labels are {some(classifier._labels)}."
        )
    if cut := model.tokenizer.count_cut(texts):
        reporter.note(f"The model's max_length cuts {cut:,} of {len(texts):,} texts.")
    if attention:
        scores["attention"] = attention_scores(model, texts, reporter)
    if explanations:
        from clausewise.evaluate.explanations import explanation_scores

        options: dict[str, Any] = {"method": method, "unit": unit, "rationales": rationales, "clauses": clauses}
        scores["explanations"] = explanation_scores(model, classifier._labels, texts, reporter=reporter, **options)
    return scores


def _keep(name: str, column: SpanColumn | None, kept: list[bool]) -> SpanColumn | None:
    if column is None:
        return None
    if len(column) != len(kept):
        raise InputError(f"There are {len(kept):,} texts but {name} for {len(column):,}. Give a list or None for each.")
    return [spans for spans, keep in zip(column, kept, strict=True) if keep]
