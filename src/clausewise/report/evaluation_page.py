"""The report of `evaluate`: one page with the scores, the mistakes, what drives each class, and every row."""

from pathlib import Path
from typing import Any

from clausewise.data import write_text
from clausewise.evaluate.findings import SHOWN_MISTAKES, Findings
from clausewise.report import score_tables
from clausewise.report.highlights import runs
from clausewise.report.pages import render
from clausewise.report.plots import calibration_figure, inline_svg

_LARGEST_MATRIX = 100
_MOST_CONFUSIONS = 6


def write_report(path: Path, scores: dict[str, Any], findings: Findings, notes: list[str]) -> None:
    """`scores` is the result of `evaluate`, and `notes` are its warnings."""
    labels, rows = [str(label) for label in scores["labels"]], findings.rows
    mistakes = rows.mistakes()
    page = render(
        "report.html",
        model=findings.origin.model,
        data=findings.origin.data,
        notes=notes,
        scores=scores,
        labels=labels,
        headline=score_tables.headline(scores),
        classes=score_tables.per_class(scores),
        compact=len(labels) <= 4 and sum(map(len, labels)) <= 26,  # The matrix fits a third of the page.
        matrix=scores["confusion"] if len(labels) <= _LARGEST_MATRIX else None,
        confusions=score_tables.confusions(scores, _MOST_CONFUSIONS),
        calibration=inline_svg(calibration_figure(rows.confidence, rows.labels == rows.predicted)),
        measures=score_tables.measures(scores),
        wrong=len(mistakes),
        mistakes=[
            (findings.origin.rows[place], labels[rows.labels[place]], findings.explanations[place])
            for place in mistakes[:SHOWN_MISTAKES]
        ],
        drivers=findings.drivers,
        strongest=max((group.pull for group in findings.drivers), default=1.0),
        example=next(iter(findings.explanations.values())),
        highlighted=len(findings.explanations),
        rows=_listed(findings),
    )
    write_text(path, page)


def _listed(findings: Findings) -> list[list[Any]]:
    """What `report.js` reads: each row's number, label, prediction, confidence, and its runs or its plain text."""
    rows, explanations = findings.rows, findings.explanations
    bodies = (runs(explanations[place]) if place in explanations else text for place, text in enumerate(rows.texts))
    columns = rows.labels.tolist(), rows.predicted.tolist(), rows.confidence.round(8).tolist()
    return [list(row) for row in zip(findings.origin.rows, *columns, bodies, strict=True)]
