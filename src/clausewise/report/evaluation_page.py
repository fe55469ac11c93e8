"""The report of `evaluate`: one page with the scores, the mistakes, what drives each class, and every row."""

from pathlib import Path
from typing import Any

import numpy as np

from clausewise.analysis.evaluate import LARGEST_MATRIX, Evaluation
from clausewise.analysis.findings import SHOWN_MISTAKES, Findings
from clausewise.analysis.slices import slices_table
from clausewise.core.files import write_text
from clausewise.data.provenance import identified
from clausewise.report.highlights import runs
from clausewise.report.pages import render
from clausewise.report.plots import inline_svg
from clausewise.report.trust_plots import calibration_figure, coverage_figure

_MOST_CONFUSIONS = 6


def write_report(path: Path, scores: Evaluation, findings: Findings, notes: list[str]) -> None:
    """`notes` are the warnings of the evaluation."""
    labels, rows = [*map(str, scores.labels)], findings.rows
    mistakes, gold = rows.mistakes(), rows.task.decode(rows.labels, labels)
    page = render(
        "report.html",
        model=scores.source.model,
        data=scores.source.data,
        notes=notes,
        scores=scores,
        labels=labels,
        identified=identified,
        compact=0 < len(scores.matrix) <= 6 and sum(map(len, labels)) <= 48,  # The matrix fits half the page.
        matrix=scores.matrix if len(labels) <= LARGEST_MATRIX else [],
        confusions=scores.confusions(_MOST_CONFUSIONS),
        calibration=inline_svg(calibration_figure(*rows.claims(), each_label=not scores.matrix)),
        coverage=inline_svg(coverage_figure(rows.predictions.doubt, rows.right_if_answered)),
        measures=scores.measures(),
        slices=scores.slices and slices_table(scores.slices, scores.source.by),
        against=scores.against,
        wrong=len(mistakes),
        mistakes=[(place, gold[place], findings.explanations[place]) for place in mistakes[:SHOWN_MISTAKES]],
        drivers=findings.drivers,
        strongest=max((group.pull for group in findings.drivers), default=1.0),
        example=next(iter(findings.explanations.values())),
        highlighted=len(findings.explanations),
        rows=_listed(scores, findings),
    )
    write_text(path, page)


def _listed(scores: Evaluation, findings: Findings) -> list[list[Any]]:
    """For `report.js`: each row's number, labels, predictions, confidence, abstention, runs or text, ids and change."""
    rows, explanations = findings.rows, findings.explanations
    bodies = (runs(explanations[place]) if place in explanations else text for place, text in enumerate(rows.texts))
    labels = [
        [np.flatnonzero(row).tolist() for row in rows.task.indicators(each)] for each in (rows.labels, rows.predicted)
    ]
    trust = rows.predictions.confidence.round(8).tolist(), rows.predictions.abstain.astype(int).tolist()
    numbers, ids = scores.source.rows, map(identified, scores.source.ids)
    kinds = scores.against.changed_rows if scores.against else {}
    changed = {each.row: kind for kind, changes in kinds.items() for each in changes}
    changes = (changed.get(number, "") for number in numbers)
    return [list(row) for row in zip(numbers, *labels, *trust, bodies, ids, changes, strict=True)]
