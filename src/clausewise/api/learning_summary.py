"""The summary of a labelling project's file, in which a labelled text counts under its label."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from clausewise.analysis.summary import Summary
from clausewise.api.learning_advice import FEWEST_RANDOM_ROWS
from clausewise.api.summarize import summarize
from clausewise.core.files import write_text
from clausewise.core.messages import counted
from clausewise.core.progress import Reporter
from clausewise.core.result import Table
from clausewise.model.predictor import Predictor
from clausewise.report.summary_page import summary_page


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
    unmeasured = dataclasses.replace(model, calibration=dataclasses.replace(model.calibration, errors=None))
    summary = summarize(unmeasured, texts, labels=labels, report=None, reporter=reporter.nested())
    left = labels.count(None)
    given = f"These shares count the {counted(len(texts) - left, 'text')} with a label"
    if not left:
        exact = {label: [own.share] * 3 for label, own in summary.classes.items()}
        summary, basis = _with_shares(summary, exact), "Every text has a label, so the shares are counted."
    elif corrected:
        summary = _with_shares(summary, corrected.classes)
        basis = (
            f"{given}, and estimate the other {left:,}. The estimate is corrected for the mistakes that "
            f"{counted(corrected.rows, 'random check')} show."
        )
    else:
        basis = f"{given} and the model's guesses for the other {left:,}, mistakes included."
        if not model.sentiment:  # A project with opinions has no checks.
            basis += f" They are corrected once you have answered {FEWEST_RANDOM_ROWS} random checks."
    # The basis takes the place of the general warning about uncorrected shares.
    summary = replace(summary, warnings=[text for text in summary.warnings if "uncorrected" not in text])
    write_text(page, summary_page(_ProjectSummary(**asdict(summary), basis=basis), data=name))


def _with_shares(summary: Summary, shares: dict[str, list[float]]) -> Summary:
    classes = {
        label: replace(own, share=shares[label][0], interval=shares[label][1:])
        for label, own in summary.classes.items()
    }
    sums = not summary.multi_label  # Classes that overlap do not add up to their parent.
    levels = summary.levels and {
        level: {
            name: replace(own, share=sum(classes[label].share for label in own.classes), interval=None) if sums else own
            for name, own in nodes.items()
        }
        for level, nodes in summary.levels.items()
    }
    return replace(summary, classes=classes, levels=levels, corrected=True)
