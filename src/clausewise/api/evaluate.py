"""Scoring a model on labelled texts."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise.api.pages import page_path
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.analysis.findings import Source
    from clausewise.model.predictor import Predictor


def evaluate(
    model: "Predictor",
    texts: Any,
    labels: Any,
    *,
    report: str | Path | None,
    verbose: bool,
    source: "Source | None" = None,
    **asked: Any,
) -> dict[str, Any]:
    """The scores, and their page if `report` names one. `source` is what the page calls the model and the rows."""
    from clausewise.analysis.evaluate import Measures, evaluate

    page, reporter = page_path(report), make_reporter(verbose)
    scores, findings = evaluate(model, texts, labels, Measures(**asked), reporter, source, for_page=page is not None)
    if page and findings:
        from clausewise.report.evaluation_page import write_report

        write_report(page, scores, findings, reporter.notes)
    return scores
