"""Saying what a file's texts are about, what people think of each thing, what that costs and what is changing."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise import data
from clausewise.core.errors import InputError
from clausewise.core.files import write_text
from clausewise.core.messages import argument_name
from clausewise.core.progress import Reporter
from clausewise.core.values import is_blank
from clausewise.data.output import output_format
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.analysis.summary import Summary
    from clausewise.model.predictor import Predictor

FORMATS = (".html", ".xlsx", ".json")


def summarize(
    model: "Predictor | None",
    texts: Any,
    *,
    by: Any = None,
    rating: Any = None,
    classes: Any = None,
    sentiment: bool | None = None,
    labelled: Any = None,
    labels: Sequence[Any] | None = None,
    date_order: str | None = None,
    report: str | Path | None,
    verbose: bool = False,
    reporter: Reporter | None = None,
    model_name: str = "",
    device: str = "auto",
) -> "Summary":
    """The summary, which is also written if `report` names a file.

    `labels` are those of the texts themselves, with None wherever one is not known.
    """
    from clausewise.analysis.summarize import CheckedInput, summarize
    from clausewise.analysis.summary_input import SummaryInput

    if model and classes is not None:
        raise InputError(f"A model has its own classes, so {argument_name('classes')} cannot apply. Leave one out.")
    if report:
        data.check_output(report := Path(report).expanduser(), formats=FORMATS)
    reporter, given = reporter or make_reporter(verbose), SummaryInput.of(texts, by, rating)
    checked = CheckedInput.of(given, model.is_blank if model else is_blank, date_order, reporter)
    assert model
    summary = summarize(model, checked, reporter, labelled=labelled, labels=labels)
    summary.model_name, summary.data_name = model_name, given.name
    if report:
        with reporter.stage(f"Writing {report}", None):
            save(summary, report)
    return summary


def save(summary: "Summary", path: Path) -> None:
    """Write the page, the workbook or the JSON, as the extension says."""
    extension = output_format(path, FORMATS)
    if extension == ".html":
        from clausewise.report.summary_page import summary_page

        write_text(path, summary_page(summary, summary.model_name, summary.data_name))
    elif extension == ".xlsx":
        from clausewise.report.summary_workbook import write_workbook

        write_workbook(summary, path)
    else:
        write_text(path, json.dumps(summary.to_json(), indent=2, default=str) + "\n")
