"""The page of `summarize`. Its charts need no script, and every number on it opens its rows."""

from typing import NamedTuple

from clausewise.analysis.breakdown import Breakdown
from clausewise.analysis.groups import period_in_words
from clausewise.analysis.shifts import Change, Contrast, Shift
from clausewise.analysis.summarize import UNMEASURED
from clausewise.analysis.summary import ASSOCIATION, Finding, Summary
from clausewise.report.pages import render
from clausewise.report.summary_charts import (
    FEW_ROWS,
    Chart,
    axis_end,
    class_chart,
    counted_chart,
    opinion_lines,
    shift_chart,
)
from clausewise.report.summary_selection import Selection, group_name, page_data

_MOST_CELLS = 6000


class _Section(NamedTuple):
    """One column of `by`: what the search found in it, the series of all the texts, and those of each class."""

    anchor: str
    by: Breakdown
    shifts: list[tuple[Shift, Chart]]
    overall: list[Chart]
    classes: list[Chart]
    tabled: list[str]
    """The groups in its table."""


class _Lead(NamedTuple):
    """An opening sentence, with the anchor of its chart and the rows that it speaks of."""

    text: str
    anchor: str
    rows: Selection | None


def summary_page(summary: Summary, model: str = "", data: str = "") -> str:
    """`model` and `data` are what the page calls the model and the rows."""
    everything, rows = Selection(summary), summary.behind
    sections = [_section(f"by-{number}", everything, by) for number, by in enumerate(summary.breakdowns(), 1)]
    days = [day for day in rows.dates or () if day]
    return render(
        "summary.html",
        summary=summary,
        model=model,
        source=data,
        everything=everything,
        days=days and [period_in_words("day", str(end(days))) for end in (min, max)],
        leads=[_lead(finding, everything, sections) for finding in summary.findings()],
        warnings=[text for text in summary.warnings if text != UNMEASURED],
        corrected=summary.corrected and not summary.sentiment,
        labels=_labels(summary),
        costed=[label for label in summary.by_cost() if summary.classes[label].share_of("negative")],
        sections=sections,
        data=page_data(summary),
        association=ASSOCIATION,
        few_rows=FEW_ROWS,
        axis_end=axis_end,
        opinion_lines=opinion_lines,
        group_name=group_name,
    )


def _labels(summary: Summary) -> list[str]:
    """Those with the most complaints come first, and otherwise the largest."""
    return sorted(summary.labels(), key=lambda label: -(summary.classes[label].sentiment or {}).get("negative", 0))


def _section(anchor: str, everything: Selection, by: Breakdown) -> _Section:
    summary, overall = everything.summary, []
    if summary.rating:
        overall.append(counted_chart("Mean rating", everything.with_rating(), by))
    if summary.sentiment:
        overall.append(counted_chart("Any complaint", everything.about(None, "negative"), by))
    if (summary.unfamiliar_rows or 0) >= FEW_ROWS:
        overall.append(
            counted_chart("No topic" if summary.sentiment else "Fits no class", everything.of_no_class(), by)
        )
    shifts: list[Change | Contrast] = [*by.all_changes(), *by.contrasts]
    labels = _labels(summary)
    return _Section(
        anchor,
        by,
        [(shift, shift_chart(shift, everything, by)) for shift in shifts],
        overall,
        [class_chart(label, everything, by) for label in labels],
        by.largest(_MOST_CELLS // len(labels)),
    )


def _lead(finding: Finding, everything: Selection, sections: list[_Section]) -> _Lead:
    for section in (each for each in sections if each.by is finding.by):
        for number, (shift, chart) in enumerate(section.shifts, 1):
            if shift is finding.shift:
                return _Lead(finding.text, f"{section.anchor}-{number}", chart.evidence())
        return _Lead(finding.text, section.anchor, None)
    if finding.kind == "unfamiliar":
        return _Lead(finding.text, finding.kind, everything.of_no_class())
    if finding.label is None:
        return _Lead(finding.text, finding.kind, None)
    rows = everything.about(finding.label, finding.sentiment)
    return _Lead(finding.text, f"{finding.kind}-{rows.topic_choice()}", rows)
