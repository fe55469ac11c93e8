"""A summary as an Excel workbook: its tables with numbers as numbers, and a row for each opinion."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from clausewise.analysis.breakdown import Breakdown
from clausewise.analysis.summary import Summary
from clausewise.analysis.summary_parts import NO_CLASS, ClassSummary, Reason
from clausewise.analysis.summary_rows import NONE, Mentions
from clausewise.core.files import replacing
from clausewise.data.flat import EXCEL_CELL_CHARS, EXCEL_ROWS, Sheet, apart, write_excel
from clausewise.data.table import Saved, unique_names
from clausewise.task.opinions import SENTIMENTS

Cells = dict[str, Any]
_NARROWEST, _WIDEST, _WIDEST_ALONE, _ROWS_MEASURED = 8, 60, 160, 200


def write_workbook(summary: Summary, path: Path) -> None:
    """A table without rows gets no sheet."""
    tables: dict[str, Iterable[Cells]] = {
        "Summary": _sentences(summary),
        "Topics" if summary.sentiment else "Classes": _classes(summary),
        "Levels": _levels(summary),
        "Reasons": _reasons(summary),
        "Changes": _shifts(summary),
        "Groups": chain.from_iterable(_groups(by, summary) for by in summary.breakdowns()),
        "Opinions" if summary.sentiment else "Rows": _mentions(summary),
    }
    with replacing(path) as temporary:
        write_excel((sheet for name, rows in tables.items() for sheet in _sheets(name, iter(rows))), temporary)


def _sheets(name: str, rows: Iterator[Cells]) -> Iterator[Sheet]:
    """Rows beyond what one sheet holds go on in another. The first row has every column."""
    number = 0
    while first := [*islice(rows, min(_ROWS_MEASURED, EXCEL_ROWS))]:
        number, heads = number + 1, [*first[0]]
        widest = _WIDEST if len(heads) > 1 else _WIDEST_ALONE
        lengths = ([len(head) + 2, *(_length(row.get(head)) for row in first)] for head in heads)
        widths = [min(widest, max(_NARROWEST, *own) + 2) for own in lengths]
        body = ([_fitted(row.get(head)) for head in heads] for row in islice(chain(first, rows), EXCEL_ROWS))
        yield Sheet(name if number == 1 else f"{name} {number}", chain([heads], body), widths)


def _length(cell: Any) -> int:
    return 0 if isinstance(cell, Saved) else len(str(cell))


def _fitted(cell: Any) -> Any:
    """A text that no cell holds is cut. Excel counts an emoji as two characters."""
    if not isinstance(cell, str) or len(units := cell.encode("utf-16-le", "surrogatepass")) <= 2 * EXCEL_CELL_CHARS:
        return cell
    return units[: 2 * (EXCEL_CELL_CHARS - 1)].decode("utf-16-le", "ignore") + "…"


def _share(value: float | None) -> Saved | None:
    return None if value is None else Saved(value, "0.0%")


def _decimal(value: float | None) -> Saved | None:
    return None if value is None else Saved(value, "0.00")


def _sentences(summary: Summary) -> Iterator[Cells]:
    captions = [table.caption for table in (summary.share_table(), summary.cost_table()) if table]
    counting = (
        "The tables count texts, and a text may have several rows in the last sheet. To get the same numbers in a "
        "pivot table, sum its column “count”."
    )
    findings = [finding.text for finding in summary.findings()]
    for text in [*findings, None, *summary.warnings, *captions, counting, *summary.notes]:
        yield {"Summary": text}


def _classes(summary: Summary) -> Iterator[Cells]:
    head = "topic" if summary.sentiment else "class"
    for label in summary.by_cost() or summary.labels():
        own = summary.classes[label]
        cells = {head: label, "texts": own.rows, "share": _share(own.share)}
        if own.interval:
            cells |= {"share from": _share(own.interval[0]), "share to": _share(own.interval[1])}
        if own.sentiment:
            cells |= own.sentiment | {"share negative": _share(own.share_of("negative"))}
        yield cells | (_rating(own, summary.rating.unit()) if summary.rating else {})
    if summary.unfamiliar_apart and (count := summary.unfamiliar_rows):
        yield {head: NO_CLASS, "texts": count, "share": _share(count / summary.rows)}


def _levels(summary: Summary) -> Iterator[Cells]:
    for level, nodes in (summary.levels or {}).items():
        for name, own in nodes.items():
            bounds = dict(zip(["share from", "share to"], map(_share, own.interval or (None, None)), strict=True))
            yield {"level": level, "name": name, "texts": own.predicted, "share": _share(own.share), **bounds}


def _rating(own: ClassSummary, unit: str) -> Cells:
    numbers = {"mean rating": own.mean_rating}
    if not (effect := own.rating):
        return {head: _decimal(number) for head, number in numbers.items()}
    numbers |= zip(["effect", "effect from", "effect to"], [effect.effect, *effect.interval], strict=True)
    numbers |= zip([f"{unit} lost", "lost from", "lost to"], [effect.lost, *effect.lost_interval], strict=True)
    return {head: _decimal(number) for head, number in numbers.items()} | {
        "verdict": effect.verdict,
        "against": effect.against,
    }


def _reasons(summary: Summary) -> Iterator[Cells]:
    found = [(label, summary.classes[label].reasons) for label in summary.labels()]
    for label, reasons in [*found, (NO_CLASS, summary.unfamiliar)]:
        for reason in reasons:
            yield {
                **_about(summary, label, reason.sentiment),
                "reason": reason.title,
                "texts": reason.rows,
                "words": ", ".join(reason.words),
                "example": reason.example().text,
            }


def _about(summary: Summary, label: str | None, sentiment: str | None) -> Cells:
    return {"topic": label, "sentiment": sentiment} if summary.sentiment else {"class": label}


def _shifts(summary: Summary) -> Iterator[Cells]:
    """The changes over time, and the groups that differ from the others."""
    for by in summary.breakdowns():
        changes = [(each, each.sentence(), each.start, each.before, each.after) for each in by.all_changes()]
        contrasts = [(each, each.sentence(by.column), each.group, each.others, each.value) for each in by.contrasts]
        for shift, sentence, group, before, after in chain(changes, contrasts):
            number = _decimal if shift.measure == "rating" else _share
            yield {
                "finding": sentence,
                "column": by.column,
                "start or group": group,
                **_about(summary, NO_CLASS if shift.measure == "unfamiliar" else shift.label, shift.sentiment),
                "reason": shift.reason,
                "before or elsewhere": number(before),
                "after or here": number(after),
                "example": shift.quotes[0].text if shift.quotes else None,
            }


def _groups(by: Breakdown, summary: Summary) -> Iterator[Cells]:
    """A row for each group, with each class's share of it."""
    for name, group in by.groups.items():
        cells: Cells = {"column": by.column, "group": by.name_of(name), "texts": group.rows}
        if summary.rating:
            cells["mean rating"] = _decimal(group.rating)
        shares = {label: group.classes[label].share for label in summary.labels()}
        if group.unfamiliar is not None:
            shares[NO_CLASS] = group.unfamiliar / group.rows
        heads = unique_names([*cells, *shares])[len(cells) :]
        yield cells | dict(zip(heads, map(_share, shares.values()), strict=True))


def _mentions(summary: Summary) -> Iterator[Cells]:
    """Every text has a row, even if it mentions nothing. `count` is 1 for its first of each topic and sentiment."""
    rows, labels = summary.behind, [*summary.classes, NO_CLASS]
    reasons: list[list[Reason]] = [*(own.reasons for own in summary.classes.values()), summary.unfamiliar]
    silent = np.setdiff1d(np.arange(len(rows)), rows.mentions.rows)
    nothing = np.full(len(silent), NONE)
    mentions = Mentions.join([rows.mentions, Mentions(silent, 0 * silent, 0 * silent, nothing, nothing, nothing)])
    mentions = mentions.take(np.argsort(mentions.rows, kind="stable"))
    ours = ["row", *_about(summary, None, None), "reason", "clause", "text", "count"]
    columns = _own_columns(summary)
    heads, seen = apart(columns, ours), set()
    for row, start, end, topic, sentiment, reason in zip(*(c.tolist() for c in vars(mentions).values()), strict=True):
        yield {
            "row": int(rows.lines[row]),
            **{head: cells[row] for head, cells in zip(heads, columns.values(), strict=True)},
            **_about(summary, labels[topic] if end else None, None if sentiment == NONE else SENTIMENTS[sentiment]),
            "reason": None if reason == NONE else reasons[topic][reason].title,
            "clause": rows.texts[row][start:end] or None,
            "text": rows.texts[row][:],
            "count": int((row, topic, sentiment) not in seen),
        }
        seen.add((row, topic, sentiment))


def _own_columns(summary: Summary) -> dict[str, list[Any]]:
    """The user's cells for each row. Dates and ratings are as they were read, so that they sort and add up."""
    rows = summary.behind
    columns = {str(name): cells for name, cells in rows.ids}
    unnamed = (by.column or ("date" if by.period else "group") for by in summary.breakdowns())
    for place, (name, by, column) in enumerate(zip(unique_names(unnamed), summary.breakdowns(), rows.by, strict=True)):
        columns[name] = column.cells
        if not place and rows.dates:
            columns[name] = [day or cell for day, cell in zip(rows.dates, column.cells, strict=True)]
            periods = {number: period or None for period, group in by.groups.items() for number in group.row_numbers}
            columns[unique_names([*columns, str(by.period)])[-1]] = [*map(periods.get, rows.numbers.tolist())]
    if summary.rating and rows.ratings is not None:
        columns[summary.rating.column or "rating"] = [
            None if math.isnan(each) else each for each in rows.ratings.tolist()
        ]
    return columns
