"""Scoring a model on labelled texts."""

from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise.api.pages import page_path
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.progress import Reporter
from clausewise.core.values import as_labels, as_texts, native
from clausewise.data.provenance import Provenance
from clausewise.model.new_values import NewValues
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.analysis.evaluate import Evaluation
    from clausewise.analysis.findings import EvaluatedRows
    from clausewise.analysis.trained import Unscored
    from clausewise.core.arrays import Flags
    from clausewise.model.predictor import Predictor
    from clausewise.task.opinion_scores import OpinionScores
    from clausewise.task.spans import SpanColumn


def evaluate(
    model: "Predictor",
    texts: Any,
    labels: Any,
    *,
    attention: bool = False,
    explanations: bool = False,
    method: str = "auto",
    unit: str = "clause",
    rationales: "SpanColumn | None" = None,
    clauses: "SpanColumn | None" = None,
    against: "Predictor | None" = None,
    out_of_scope: Any = None,
    by: Any = None,
    report: str | Path | None = None,
    verbose: bool = False,
    source: Provenance | None = None,
) -> "Evaluation | Unscored":
    """Score the rows that have a text and a label, and that no model trained on.

    `TextClassifier.evaluate` describes the arguments.
    `source` is what the result calls the models and the rows. Whatever can be refused is refused before the long work.
    """
    from clausewise.analysis.changes import ModelPair, check_comparable
    from clausewise.analysis.evaluate import Evaluation
    from clausewise.analysis.findings import SHOWN_MISTAKES, investigate
    from clausewise.analysis.question_scores import first_wrong
    from clausewise.analysis.slices import SliceScores, slices_of
    from clausewise.analysis.trained import TrainedScores, Unscored, too_few_left
    from clausewise.calibration.unseen import trained_on
    from clausewise.explain.run import check, explain
    from clausewise.explain.self_attention import layer_count
    from clausewise.metrics.attention import attention_scores
    from clausewise.metrics.explanations import explanation_scores
    from clausewise.task.examples import usable
    from clausewise.task.opinions import as_opinions, has_opinions
    from clausewise.task.scope import check_scope
    from clausewise.task.spans import checked_spans

    page, reporter, out_of_scope = page_path(report), make_reporter(verbose), native(out_of_scope)
    check(model, method, unit)
    if against:
        check_comparable(model, against)
    if attention:
        layer_count(model)
    texts = as_texts(texts)
    rationales = checked_spans("rationales", rationales, texts, disjoint=False)
    clauses = checked_spans("clauses", clauses, texts, disjoint=True)
    opinions = as_opinions(as_labels(labels), texts) if model.sentiment and has_opinions(labels) else []
    texts, labels, kept, *_ = usable(texts, labels, reporter, model.task)
    if not texts:
        raise InputError("There is no row with a text and a label to evaluate.")
    check_scope(model.task, labels, out_of_scope, reporter)
    model.task.encode(labels)  # Refuses several labels a row where the model has one.
    source, trained = source or Provenance(), trained_on(model, texts, labels)
    if against:
        source = replace(source, against=source.against or "the other model")
        trained |= trained_on(against, texts, labels)
    scored = kept.copy()
    scored[kept] = ~trained
    slices = {} if by is None else slices_of(by, scored)

    apart = TrainedScores.of(_read(model, texts, labels, trained, out_of_scope, reporter)) if trained.any() else None
    if apart and too_few_left(trained):
        wanted = {"against": against, "attention": attention, "explanations": explanations}
        wanted |= {"out_of_scope": out_of_scope is not None, "slices": by is not None}
        asked = [key for key in wanted if wanted[key]]
        return _told(Unscored(source, model.task, len(texts), apart, asked), page, reporter)

    rows = _read(model, texts, labels, ~trained, out_of_scope, reporter)
    texts, rationales, clauses = list(rows.texts), list(compress(rationales, scored)), list(compress(clauses, scored))
    result = Evaluation.of(rows, source.of_rows(scored))
    result.trained_rows = apart
    result.opinions = _opinion_scores(model, rows, [*compress(opinions, scored)], reporter)
    _tell_limits(model, texts, result, reporter)
    earlier = None
    if against:
        pair = ModelPair.of(model, against, rows, reporter)
        result.against, earlier = pair.changes(result.source, clauses, method, reporter), pair.earlier
    if slices:
        outcomes = rows.outcomes, ~rows.predictions.abstain, earlier
        result.slices = {value: SliceScores.of(places, *outcomes) for value, places in slices.items()}
    if attention:
        result.attention = attention_scores(model, texts, reporter)
    if not (explanations or page):
        return result

    places = range(len(texts)) if explanations else rows.sample(unit)
    with reporter.stage("Explaining", len(places)) as advance:
        chosen, cuts = [texts[place] for place in places], [clauses[place] for place in places]
        found = explain(model, chosen, method=method, unit=unit, clauses=cuts, advance=advance)
    if explanations:
        result.explanations = explanation_scores(model, found, rationales, reporter)
    if page:
        from clausewise.report.evaluation_page import write_report

        shown = dict(zip(places, found, strict=True)) | {
            at: explain(model, [texts[at]], method=method, unit=unit, label=column, clauses=[clauses[at]])[0]
            for at in rows.mistakes()[:SHOWN_MISTAKES]
            if (column := first_wrong(rows, at))
        }
        findings = investigate(model, rows, shown, reporter)
        write_report(page, result, findings, reporter.notes)
    return result


def _read(
    model: "Predictor", texts: list[str], labels: list[Any], chosen: "Flags", out_of_scope: Any, reporter: Reporter
) -> "EvaluatedRows":
    from clausewise.analysis.findings import EvaluatedRows

    texts, labels = list(compress(texts, chosen)), list(compress(labels, chosen))
    with reporter.stage("Reading texts", len(texts)) as advance:
        predictions = model.read(texts, advance)
    rows = EvaluatedRows.of(model.task, texts, labels, predictions, out_of_scope)
    return replace(rows, levels=model.answers(predictions))


def _opinion_scores(
    model: "Predictor", rows: "EvaluatedRows", opinions: list[Any], reporter: Reporter
) -> "OpinionScores | None":
    from clausewise.task.opinion_scores import OpinionScores

    if not (said := rows.predictions.clauses):
        return None
    if not (scores := OpinionScores.of(model.task, said.pairs, opinions) if opinions else None):
        reporter.note("The labels have no sentiments, so only the topics are scored. Add an opinions column for both.")
    return scores


def _told(result: "Unscored", page: Path | None, reporter: Reporter) -> "Unscored":
    """Whoever reads only the JSON learns from a warning why it has no score."""
    reporter.warn(result.cause())
    if page:
        from clausewise.report.evaluation_page import write_unscored

        write_unscored(page, result)
    return result


def _tell_limits(model: "Predictor", texts: list[str], result: "Evaluation", reporter: Reporter) -> None:
    if unseen := result.unseen_labels:
        hint = "" if result.out_of_scope else f" If one marks texts to reject, give it as {argument('out_of_scope')}."
        reporter.warn(
            f"These labels were not in training, so their rows count as errors: {listed(unseen)}. "
            f"The model's labels are {listed(model.task.classes)}.{hint}"
        )
    NewValues(model.features).count(texts).warn(reporter)
    if cut := model.tokenizer.count_cut(texts):
        reporter.note(f"The model's max_length cuts {cut:,} of {len(texts):,} texts.")
