"""Saying how many texts are about what, and why."""

from collections.abc import Sequence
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
    labels: Sequence[Any] | None = None,
    by_name: str | None = None,
    date_order: str | None = None,
    report: str | Path | None,
    verbose: bool = False,
    reporter: Reporter | None = None,
    names: tuple[str, str] = ("", ""),
) -> "Summary":
    """The summary, and its page if `report` names one. `names` are what the page calls the model and the rows.

    `labels` are those of the texts themselves, with None wherever one is not known.
    """
    from clausewise.analysis.summarize import summarize

    page = page_path(report)
    reporter = reporter or make_reporter(verbose)
    summary = summarize(
        model, texts, reporter, by=by, by_name=by_name, date_order=date_order, labelled=labelled, labels=labels
    )
    if page:
        from clausewise.report.summary_page import summary_page

        write_text(page, summary_page(summary, *names))
    return summary
