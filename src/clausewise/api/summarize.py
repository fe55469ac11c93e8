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
    rating: Any = None,
    labelled: Any = None,
    labels: Sequence[Any] | None = None,
    date_order: str | None = None,
    report: str | Path | None,
    verbose: bool = False,
    reporter: Reporter | None = None,
    model_name: str = "",
) -> "Summary":
    """The summary, and its page if `report` names one.

    `labels` are those of the texts themselves, with None wherever one is not known.
    """
    from clausewise.analysis.summarize import CheckedInput, summarize
    from clausewise.analysis.summary_input import SummaryInput

    page = page_path(report)
    reporter = reporter or make_reporter(verbose)
    given = SummaryInput.of(texts, by, rating)
    checked = CheckedInput.of(given, model.is_blank, date_order, reporter)
    summary = summarize(model, checked, reporter, labelled=labelled, labels=labels)
    if page:
        from clausewise.report.summary_page import summary_page

        write_text(page, summary_page(summary, model_name, given.name))
    return summary
