"""Saying what a file's texts are about, what people think of each thing, what that costs and what is changing."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise import data
from clausewise.api.discover import find_classes
from clausewise.core.errors import InputError
from clausewise.core.files import write_text
from clausewise.core.messages import argument_name
from clausewise.core.progress import Reporter
from clausewise.core.values import is_blank
from clausewise.data.output import output_format
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.analysis.saved_predictions import SavedPredictions
    from clausewise.analysis.summarize import CheckedInput
    from clausewise.analysis.summary import Summary
    from clausewise.model.predictor import Predictor
    from clausewise.model.vectors import Vectors

FORMATS = (".html", ".xlsx", ".json")


@dataclass(frozen=True)
class TopicSource:
    """Where the topics come from without a model: the `classes`, or else discovery, perhaps of a `count`."""

    classes: Any = None
    count: int | None = None
    backbone: Any = "auto"
    device: str = "auto"


def summarize(
    model: "Predictor | None",
    texts: Any,
    *,
    by: Any = None,
    rating: Any = None,
    topics: TopicSource | None = None,
    sentiment: bool | None = None,
    labelled: Any = None,
    labels: Sequence[Any] | None = None,
    date_order: str | None = None,
    report: str | Path | None,
    verbose: bool = False,
    reporter: Reporter | None = None,
    model_name: str = "",
) -> "Summary":
    """The summary, which is also written if `report` names a file.

    `labels` are those of the texts themselves, with None wherever one is not known. By default, the sentiment is read
    unless the model has none and there is no rating.
    """
    from clausewise.analysis.summarize import CheckedInput, summarize
    from clausewise.analysis.summary_input import SummaryInput

    if report:
        data.check_output(report := Path(report).expanduser(), formats=FORMATS)
    source, reporter, vectors = topics or TopicSource(), reporter or make_reporter(verbose), None
    _check(source, model, sentiment)
    given = SummaryInput.of(texts, by, rating, model, reporter)
    checked = CheckedInput.of(given, model.is_blank if model else is_blank, date_order, reporter)
    origin = None if model else "discovered" if source.classes is None else "names"
    if sentiment is None:
        sentiment = not model or bool(model.sentiment) or rating is not None
    saved = _saved(model, checked, sentiment, reporter) if given.predicted else None
    if not model or (sentiment and not model.sentiment):
        model, vectors = _learned(model, source, checked, sentiment, reporter)
    summary = summarize(
        model, checked, reporter, labelled=labelled, labels=labels, sentiment=sentiment, vectors=vectors, saved=saved
    )
    summary.topics_from, summary.model_name, summary.data_name = origin, model_name, given.name
    if report:
        with reporter.stage(f"Writing {report}", None):
            save(summary, Path(report))
    return summary


def _check(source: TopicSource, model: "Predictor | None", sentiment: Any) -> None:
    if sentiment not in (None, True, False):
        raise InputError(f"sentiment must be True, False or None, not {sentiment!r}.")
    given = {"classes": source.classes is not None, "topics": source.count is not None}
    for name, is_given in (given | {"backbone": source.backbone != "auto"}).items():
        if model and is_given:
            raise InputError(f"A model has its own classes and encoder, so {argument_name(name)} cannot apply.")
    if all(given.values()):
        raise InputError(
            f"{argument_name('topics')} says how many topics to discover, and {argument_name('classes')} names them. "
            "Leave one out."
        )


def _saved(
    model: "Predictor | None", checked: "CheckedInput", sentiment: bool, reporter: Reporter
) -> "SavedPredictions | None":
    """The predictions that the rows hold, if they can stand for the model's reading. A note says which it is."""
    from clausewise.analysis.saved_predictions import SavedPredictions
    from clausewise.api.predict import settle

    if model is None:
        why = "To count them, give the model that made them."
    elif sentiment and not model.sentiment:
        why = "They have no sentiment, so the texts are read again."
    elif sentiment and checked.ratings is not None:
        why = "The effects on a rating need every clause's probabilities, so the texts are read again."
    else:
        settle(model, checked.given.texts)
        if saved := SavedPredictions.of(model, checked.given.predicted, checked.kept, checked.texts):
            reporter.note("The rows hold this model's predictions, so those are counted, and not made again.")
            return saved
        why = (
            "They are not all this model's answers, so the texts are read again. If it made them, give "
            f"{argument_name('fast')} and {argument_name('precision')} as you did then."
        )
    reporter.note(f"The predictions in these rows are not used. {why}")
    return None


def _learned(
    model: "Predictor | None", source: TopicSource, checked: "CheckedInput", sentiment: bool, reporter: Reporter
) -> tuple["Predictor", "Vectors"]:
    """An opinion model for these texts, of the model's classes or the source's; and the clauses that it has read."""
    from clausewise.api.opinions import opinion_model

    topics, texts, ratings = model or source.classes, checked.texts, checked.ratings if sentiment else None
    backbone, device = source.backbone, source.device
    if topics is None:
        topics = find_classes(
            texts, reporter, of_opinions=sentiment, topics=source.count, backbone=backbone, device=device
        )
    learned, vectors = opinion_model(texts, topics, reporter, ratings, backbone=backbone, device=device)
    return replace(learned, trained_rows=None), vectors  # What it learned from were guesses, and are no known labels.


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
