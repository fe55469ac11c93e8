"""Everything that `evaluate` measures, in one result."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from clausewise.analysis.changes import Pair, check_comparable
from clausewise.analysis.findings import EvaluatedRows, Findings, Source, investigate
from clausewise.analysis.slices import slice_scores, slices_of
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.progress import Reporter
from clausewise.core.values import as_texts, native
from clausewise.explain.run import check, explain
from clausewise.explain.self_attention import layer_count
from clausewise.metrics.attention import attention_scores
from clausewise.metrics.explanations import explanation_scores
from clausewise.metrics.labels import label_scores, with_rejections
from clausewise.model.predictor import Predictor
from clausewise.task.examples import Examples, usable
from clausewise.task.scope import check_scope, rows_of
from clausewise.task.spans import SpanColumn, checked_spans


@dataclass(frozen=True)
class Measures:
    """What to measure beside the labels. The fields are arguments of `TextClassifier.evaluate`."""

    attention: bool = False
    explanations: bool = False
    method: str = "auto"
    unit: str = "clause"
    rationales: SpanColumn | None = None
    clauses: SpanColumn | None = None
    against: Predictor | None = None
    out_of_scope: Any = None
    by: Any = None


def evaluate(
    model: Predictor,
    texts: Any,
    labels: Any,
    measures: Measures,
    reporter: Reporter,
    source: Source | None = None,
    *,
    for_page: bool = False,
) -> tuple[dict[str, Any], Findings | None]:
    """Score the rows that have a text and a label. `for_page`, also find what a report shows.

    Whatever can be refused is refused before the long work.
    """
    method, unit, out_of_scope = measures.method, measures.unit, native(measures.out_of_scope)
    check(model, method, unit)
    if measures.against:
        check_comparable(model, measures.against)
    texts = as_texts(texts)
    marked = checked_spans("rationales", measures.rationales, texts, disjoint=False)
    clauses = checked_spans("clauses", measures.clauses, texts, disjoint=True)
    texts, labels, kept, _ = usable(texts, labels, reporter, model.task)
    if not texts:
        raise InputError("There is no row with a text and a label to evaluate.")
    check_scope(model.task, labels, out_of_scope, reporter)
    groups = None if measures.by is None else slices_of(measures.by, kept)
    task, clauses = model.task.extended(labels).extended([out_of_scope]), list(compress(clauses, kept))
    examples = Examples(texts, task.encode(labels), spans=list(compress(marked, kept)))
    source = (source or Source()).of_rows(kept)
    if measures.attention:
        layer_count(model)

    with reporter.stage("Reading texts", len(texts)) as advance:
        predictions = model.predict(model.encoder.represent(texts, advance))
    scores = label_scores(model.task, labels, predictions, out_of_scope)
    _tell_limits(model, texts, scores["unseen_labels"], out_of_scope, reporter)
    gold = examples.labels
    answers = with_rejections(task, task.widen(predictions.predicted), gold, predictions.abstain, out_of_scope)
    outside = rows_of(task, gold, out_of_scope) & bool(model.task.unknown([out_of_scope]))
    rows = EvaluatedRows(task, texts, gold, answers, predictions, outside)
    pair = measures.against and Pair.of(model, measures.against, rows, out_of_scope, reporter)
    changes = pair.changes(source, clauses, method, reporter) if pair else {}
    if pair:
        scores["against"] = pair.scores() | {kind: [each.row for each in found] for kind, found in changes.items()}
    if groups is not None:
        scores["slices"] = slice_scores(groups, rows.right, ~predictions.abstain, pair.was_right if pair else None)
    if measures.attention:
        scores["attention"] = attention_scores(model, texts, reporter)
    if not (measures.explanations or for_page):
        return scores, None

    places = range(len(texts)) if measures.explanations else rows.sample(unit)
    with reporter.stage("Explaining", len(places)) as advance:
        cuts = [clauses[place] for place in places]
        found = explain(model, examples.take(places).texts, method=method, unit=unit, clauses=cuts, advance=advance)
    if measures.explanations:
        scores["explanations"] = explanation_scores(model, found, examples.spans, reporter)
    if not for_page:
        return scores, None
    findings = investigate(model, source, rows, dict(zip(places, found, strict=True)), reporter)
    return scores, replace(findings, changes=changes)


def _tell_limits(model: Predictor, texts: list[str], unseen: list[Any], out_of_scope: Any, reporter: Reporter) -> None:
    if unseen:
        hint = f" If one marks texts to reject, give it as {argument('out_of_scope')}." if out_of_scope is None else ""
        reporter.warn(
            f"These labels were not in training, so their rows count as errors: {listed(unseen)}. "
            f"The model's labels are {listed(model.task.classes)}.{hint}"
        )
    if cut := model.tokenizer.count_cut(texts):
        reporter.note(f"The model's max_length cuts {cut:,} of {len(texts):,} texts.")
