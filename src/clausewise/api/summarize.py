"""Saying how many texts are about what, and why."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise.api.pages import page_path
from clausewise.core.files import write_text
from clausewise.core.progress import Reporter
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.analysis.summary import Summary
    from clausewise.model.predictor import Predictor


def summarize(
    model: "Predictor",
    texts: Any,
    *,
    by: Any = None,
    labelled: Any = None,
    by_name: str | None = None,
    date_order: str | None = None,
    report: str | Path | None,
    verbose: bool = False,
    reporter: Reporter | None = None,
    names: tuple[str, str] = ("", ""),
) -> "Summary":
    """The summary, and its page if `report` names one. `names` are what the page calls the model and the rows."""
    from clausewise.analysis.summarize import summarize

    page = page_path(report)
    summary = summarize(model, texts, by, by_name, date_order, labelled, reporter or make_reporter(verbose))
    if page:
        from clausewise.report.summary_page import summary_page

        write_text(page, summary_page(summary, *names))
    return summary
