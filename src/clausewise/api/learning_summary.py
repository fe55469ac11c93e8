"""The summary of a labelling project's file, in which a labelled text counts under its label."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from clausewise.analysis.summary import Summary
from clausewise.api.summarize import summarize
from clausewise.core.files import write_text
from clausewise.core.messages import argument_name, counted
from clausewise.core.progress import Reporter
from clausewise.core.result import Table
from clausewise.model.predictor import Predictor
from clausewise.report.summary_page import summary_page
from clausewise.task.labels import flattened


class CorrectedShares(NamedTuple):
    """Each class's share and the ends of its interval, by name, and the number of random `rows` that corrected them."""

    classes: dict[str, list[float]]
    rows: int


class _ProjectSummary(Summary, kw_only=True):
    basis: str

    def share_table(self) -> Table:
        return replace(super().share_table(), caption=self.basis)


def summarize_project(
    model: Predictor,
    texts: list[str],
    labels: list[Any],
    corrected: CorrectedShares | None,
    name: str,
    page: Path,
    reporter: Reporter,
) -> None:
    """Write the page. `labels` has None for an unlabelled text.

    The model learned from texts that were picked for being hard, so its own measured errors say nothing of the file.
    The shares are `corrected` by random rows, or not at all.
    """
    summary = summarize(model, texts, report=None, reporter=reporter.nested())
    labelled = [text for text, label in zip(texts, labels, strict=True) if label is not None]
    given, left = f"{counted(len(labelled), 'text')} with a label", len(texts) - len(labelled)
    if corrected and left:
        shares = corrected.classes
        basis = (
            f"These shares count the {given}, and estimate the other {left:,}. The estimate is corrected for the "
            f"mistakes that {counted(corrected.rows, 'random check')} show."
        )
    else:
        shares = _counted(model, summary, labelled, labels)
        basis = "Every text has a label, so the shares are counted."
        if left:
            basis = (
                f"These shares count the {given} and the model's guesses for the other {left:,}, mistakes included. "
                "Go on labelling: the random checks will correct them."
            )
    has_intervals = bool(corrected) or not left
    classes = {
        label: replace(own, share=shares[label][0], interval=shares[label][1:] if has_intervals else None)
        for label, own in summary.classes.items()
    }
    # What is said of the model's own errors does not apply to these shares.
    remarks = {
        field: [text for text in getattr(summary, field) if argument_name("labelled") not in text]
        for field in ("warnings", "notes")
    }
    fields = asdict(summary) | remarks | {"classes": classes, "corrected": has_intervals, "errors": None}
    write_text(page, summary_page(_ProjectSummary(**fields, basis=basis), data=name))


def _counted(model: Predictor, summary: Summary, labelled: list[str], labels: list[Any]) -> dict[str, list[float]]:
    """The model's counts, with the labels in place of its guesses for the labelled texts."""
    guesses = model.task.decode(model.predict(model.encoder.represent(labelled)).predicted) if labelled else []
    given = Counter(map(str, flattened([label for label in labels if label is not None])))
    guessed, left = Counter(map(str, flattened(guesses))), len(labels) - len(labelled)
    return {
        label: [(given[label] + min(left, max(0, own.predicted - guessed[label]))) / len(labels)] * 3
        for label, own in summary.classes.items()
    }
