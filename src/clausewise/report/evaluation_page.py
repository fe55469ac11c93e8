"""The report of `evaluate`: one page with the scores, the mistakes, what drives each class, and every row."""

from pathlib import Path
from typing import Any

import numpy as np

from clausewise.analysis.changes import KINDS
from clausewise.analysis.evaluate import LARGEST_MATRIX, Evaluation
from clausewise.analysis.findings import SHOWN_MISTAKES, Findings
from clausewise.analysis.slices import slices_table
from clausewise.analysis.trained import Unscored
from clausewise.core.files import write_text
from clausewise.core.wording import abstention, label_names, on_scale
from clausewise.data.provenance import identified
from clausewise.explain.explanation import ExplainedText
from clausewise.report.highlights import Highlight, column_runs, runs
from clausewise.report.pages import render
from clausewise.report.plots import inline_svg
from clausewise.report.trust_plots import calibration_figure, coverage_figure


def write_unscored(path: Path, result: Unscored) -> None:
    """A page that says why there is no report, so that no older one stays in its place."""
    write_text(path, render("unscored.html", source=result.source, parts=result.parts()))


def write_report(path: Path, scores: Evaluation, findings: Findings, notes: list[str]) -> None:
    """`notes` are the warnings of the evaluation."""
    labels, rows = [*map(str, scores.labels)], findings.rows
    mistakes, gold = rows.mistakes(), rows.given if scores.ordered else rows.task.decode(rows.labels)
    page = render(
        "report.html",
        notes=notes,
        scores=scores,
        labels=labels,
        identified=identified,
        compact=0 < len(scores.matrix) <= 6 and sum(map(len, labels)) <= 48,  # The matrix fits half the page.
        matrix=scores.matrix if len(labels) <= LARGEST_MATRIX else [],
        calibration=inline_svg(calibration_figure(*rows.claims(), each_label=not scores.matrix)),
        coverage=inline_svg(coverage_figure(rows.predictions.doubt, rows.right_if_answered)),
        slices=scores.slices and slices_table(scores.slices, scores.source.by),
        kinds=KINDS,
        wrong=len(mistakes),
        mistakes=[(place, gold[place], findings.explanations[place]) for place in mistakes[:SHOWN_MISTAKES]],
        drivers=findings.drivers,
        strongest=max((group.pull for group in findings.drivers), default=1.0),
        example=next(iter(findings.explanations.values())),
        highlighted=len(findings.explanations),
        rows=_listed(scores, findings),
    )
    write_text(path, page)


def _runs(explanation: ExplainedText) -> list[Highlight]:
    """The text's and, on a further line, those of any other columns."""
    columns = enumerate(column_runs(explanation))
    return [*runs(explanation), *(each for at, run in columns for each in (Highlight(" " if at else "\n"), run))]


def _listed(scores: Evaluation, findings: Findings) -> list[list[Any]]:
    """For `report.js`: each row's number, labels, predictions, confidence, abstention, runs or text, ids, changes.

    Last comes, on a scale, its label as given, its expected rating and how far off that is.
    """
    rows, explanations = findings.rows, findings.explanations
    bodies = (_runs(explanations[place]) if place in explanations else text for place, text in enumerate(rows.texts))
    labels = [
        [np.flatnonzero(row).tolist() for row in rows.task.indicators(each)] for each in (rows.labels, rows.predicted)
    ]
    doubts = [abstention(reason) if reason else "" for reason in rows.predictions.abstain_reasons]
    trust = rows.predictions.confidence.round(8).tolist(), doubts
    numbers, ids = scores.source.rows, map(identified, scores.source.ids)
    kinds = scores.against.changed_rows if scores.against else {}
    changed = {kind: {each.row for each in changes} for kind, changes in kinds.items()}
    changes = ([kind for kind in changed if number in changed[kind]] for number in numbers)
    ratings: list[Any] = [None] * len(numbers)
    if scores.ordered:
        given = map(label_names, rows.given)
        ratings = [*zip(given, map(on_scale, rows.expected[0]), rows.distances.round(6).tolist(), strict=True)]
    return [list(row) for row in zip(numbers, *labels, *trust, bodies, ids, changes, ratings, strict=True)]
