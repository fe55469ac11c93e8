"""The report of `evaluate`: one page with the scores, the mistakes, what drives each class, and every row."""

from pathlib import Path
from typing import Any

import numpy as np

from clausewise.analysis.findings import SHOWN_MISTAKES, Findings
from clausewise.core.files import write_text
from clausewise.report import change_tables, score_tables
from clausewise.report.highlights import runs
from clausewise.report.pages import render
from clausewise.report.plots import inline_svg
from clausewise.report.trust_plots import calibration_figure, coverage_figure

_LARGEST_MATRIX = 100
_MOST_CONFUSIONS = 6


def write_report(path: Path, scores: dict[str, Any], findings: Findings, notes: list[str]) -> None:
    """`scores` is the result of `evaluate`, and `notes` are its warnings."""
    labels, rows = [str(label) for label in scores["labels"]], findings.rows
    mistakes, several, gold = (
        rows.mistakes(),
        scores["multi_label"],
        rows.task.decode(rows.labels, labels),
    )
    right_if_answered = rows.task.correct(rows.task.widen(rows.predictions.predicted), rows.labels)
    page = render(
        "report.html",
        model=findings.source.model,
        data=findings.source.data,
        notes=notes,
        scores=scores,
        labels=labels,
        headline=score_tables.headline(scores),
        classes=score_tables.per_class(scores),
        compact=len(labels) <= 6 and sum(map(len, labels)) <= 48 and not several,  # The matrix fits half the page.
        matrix=scores["confusion"] if len(labels) <= _LARGEST_MATRIX and not several else None,
        confusions=score_tables.confusions(scores, _MOST_CONFUSIONS),
        calibration=inline_svg(calibration_figure(*findings.claims, several)),
        coverage=inline_svg(coverage_figure(rows.predictions.doubt, right_if_answered)),
        measures=score_tables.measures(scores),
        slices="slices" in scores and change_tables.slices(scores["slices"], findings.source.by),
        against="against" in scores and _against(scores, findings),
        wrong=len(mistakes),
        mistakes=[
            (_row_name(findings, place), gold[place], findings.explanations[place])
            for place in mistakes[:SHOWN_MISTAKES]
        ],
        drivers=findings.drivers,
        strongest=max((group.pull for group in findings.drivers), default=1.0),
        example=next(iter(findings.explanations.values())),
        highlighted=len(findings.explanations),
        rows=_listed(findings),
    )
    write_text(path, page)


def _against(scores: dict[str, Any], findings: Findings) -> dict[str, Any]:
    return {
        "name": findings.source.against or "the other model",
        "summary": change_tables.summary(scores["against"]),
        "tables": [change_tables.overall(scores, findings.source.against), change_tables.per_class(scores["against"])],
        "changes": [
            (kind, len(changes), [(change_tables.identified(each.row["ids"]), each) for each in changes if each.now])
            for kind, changes in findings.changes.items()
        ],
    }


def _row_name(findings: Findings, place: int) -> str:
    ids = change_tables.identified(findings.source.ids[place])
    return f"Row {findings.source.rows[place]}" + (f", {ids}" if ids else "")


def _listed(findings: Findings) -> list[list[Any]]:
    """For `report.js`: each row's number, labels, predictions, confidence, abstention, runs or text, ids and change."""
    rows, explanations = findings.rows, findings.explanations
    bodies = (runs(explanations[place]) if place in explanations else text for place, text in enumerate(rows.texts))
    labels = [
        [np.flatnonzero(row).tolist() for row in rows.task.indicators(each)] for each in (rows.labels, rows.predicted)
    ]
    trust = rows.predictions.confidence.round(8).tolist(), rows.predictions.abstain.astype(int).tolist()
    numbers, ids = findings.source.rows, map(change_tables.identified, findings.source.ids)
    changed = {each.row["row"]: kind for kind, changes in findings.changes.items() for each in changes}
    changes = (changed.get(number, "") for number in numbers)
    return [list(row) for row in zip(numbers, *labels, *trust, bodies, ids, changes, strict=True)]
