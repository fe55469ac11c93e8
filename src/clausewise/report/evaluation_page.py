"""The report of `evaluate`: one page with the scores, the mistakes, what drives each class, and every row."""

from pathlib import Path
from typing import Any

import numpy as np

from clausewise.data import write_text
from clausewise.evaluate.findings import SHOWN_MISTAKES, Findings
from clausewise.evaluate.labels import stated_and_true
from clausewise.models.model import Labels, named
from clausewise.report import score_tables
from clausewise.report.highlights import runs
from clausewise.report.pages import render
from clausewise.report.plots import inline_svg
from clausewise.report.trust_plots import calibration_figure, coverage_figure

_LARGEST_MATRIX = 100
_MOST_CONFUSIONS = 6


def write_report(path: Path, scores: dict[str, Any], findings: Findings, notes: list[str]) -> None:
    """`scores` is the result of `evaluate`, and `notes` are its warnings."""
    labels, rows = [str(label) for label in scores["labels"]], findings.rows
    mistakes, several, gold = rows.mistakes(), scores["multi_label"], named(rows.labels, labels)
    page = render(
        "report.html",
        model=findings.origin.model,
        data=findings.origin.data,
        notes=notes,
        scores=scores,
        labels=labels,
        headline=score_tables.headline(scores),
        classes=score_tables.per_class(scores),
        compact=len(labels) <= 6 and sum(map(len, labels)) <= 48 and not several,  # The matrix fits half the page.
        matrix=scores["confusion"] if len(labels) <= _LARGEST_MATRIX and not several else None,
        confusions=score_tables.confusions(scores, _MOST_CONFUSIONS),
        calibration=inline_svg(calibration_figure(*stated_and_true(rows.labels, rows.verdicts), several)),
        coverage=inline_svg(coverage_figure(rows.verdicts.doubt, rows.right)),
        measures=score_tables.measures(scores),
        wrong=len(mistakes),
        mistakes=[
            (findings.origin.rows[place], gold[place], findings.explanations[place])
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
    """What `report.js` reads: each row's number, labels, predictions, confidence, abstention and runs or text."""
    rows, explanations = findings.rows, findings.explanations
    bodies = (runs(explanations[place]) if place in explanations else text for place, text in enumerate(rows.texts))
    labels = _lists(rows.labels), _lists(rows.predicted)
    trust = rows.verdicts.confidence.round(8).tolist(), rows.verdicts.abstain.astype(int).tolist()
    return [list(row) for row in zip(findings.origin.rows, *labels, *trust, bodies, strict=True)]


def _lists(labels: Labels) -> list[list[int]]:
    return labels[:, None].tolist() if labels.ndim == 1 else [np.flatnonzero(row).tolist() for row in labels]
