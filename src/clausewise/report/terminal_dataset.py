"""The terminal view of `inspect`: how a file was read."""

from typing import Any

from rich.table import Table
from rich.text import Text

from clausewise.core.messages import counted
from clausewise.data import UNLABELLED
from clausewise.report.console import literal
from clausewise.report.widgets import bar, facts, one_line, show, table
from clausewise.report.wording import label_names, rows_by_reason, some_rows

_MOST_LABELS = 30
_MOST_CONFLICTS = 5


def show_dataset(name: str, summary: dict[str, Any]) -> None:
    """`summary` is the result of `Dataset.describe`."""
    parts: list[Table | Text] = [_overview(name, summary)]
    if summary["notes"]:
        parts.append(literal("\n".join(f"Note: {note}" for note in summary["notes"]), "yellow"))
    if summary["rows"]:
        parts += [_labels(summary), _lengths(summary["lengths"]["histogram"])]
        sample = ([_label(row["label"]), one_line(row["text"])] for row in summary["sample"])
        parts.append(table(["Label", "First texts"], sample, "ll"))
    if conflicts := summary["duplicates"]["conflicting"][:_MOST_CONFLICTS]:
        rows = (
            [some_rows(group["rows"]), _label(list(dict.fromkeys(map(str, group["labels"])))), one_line(group["text"])]
            for group in conflicts
        )
        parts.append(table(["Conflict in", "Labels", "Text"], rows, "lll"))
    show(*parts)


def _overview(name: str, summary: dict[str, Any]) -> Table:
    lengths, copies = summary["lengths"], summary["duplicates"]
    kind = ", ".join(filter(None, [summary["format"], summary["encoding"]]))
    several = ", multi-label" if summary["multi_label"] else ""
    repeated = "none"
    if copies["rows"]:
        repeated = f"{counted(copies['rows'], 'extra row')} of {counted(copies['texts'], 'text')}"
        repeated += f", {len(copies['conflicting']):,} with conflicting labels" if copies["conflicting"] else ""
    words = f"{lengths['min']:,} to {lengths['max']:,}; median {lengths['median']:,}, 90% within {lengths['p90']:,}"
    skipped = rows_by_reason(summary["skipped"])
    unlabelled = skipped.pop(UNLABELLED, [])
    return facts(
        [
            ("File", f"{name} ({kind})" if kind else name),
            ("Text column", one_line(" + ".join(summary["text_columns"]))),
            (
                "Label column",
                one_line(f"{summary['label_column']} ({counted(len(summary['labels']), 'label')}{several})"),
            ),
            ("Rows", f"{summary['rows']:,}"),
            (
                "Unlabelled",
                literal(f"{len(unlabelled):,}: {some_rows(unlabelled)}", "yellow") if unlabelled else "none",
            ),
            *([("Marked", counted(summary["marked_rows"], "row"))] if summary["marked_rows"] else []),
            ("Skipped", _skipped(skipped)),
            ("Duplicates", repeated),
            ("Words a text", words),
        ]
    )


def _skipped(skipped: dict[str, list[int]]) -> Text:
    lines = [f"{len(rows):,} ({reason}): {some_rows(rows)}" for reason, rows in skipped.items()]
    return literal("\n".join(lines), "yellow") if lines else Text("none")


def _labels(summary: dict[str, Any]) -> Table:
    counts = list(summary["labels"].items())
    most = max(summary["labels"].values(), default=1)
    rows = [
        [one_line(label, 40), f"{count:,}", f"{count / summary['rows']:.1%}", bar(count / most)]
        for label, count in counts[:_MOST_LABELS]
    ]
    if rest := counts[_MOST_LABELS:]:
        rows.append([f"{len(rest):,} more", f"{rest[-1][1]:,} to {rest[0][1]:,}", "", Text("--json lists all", "dim")])
    return table(["Label", "Rows", "Share", ""], rows, "lrrl")


def _lengths(histogram: list[dict[str, int]]) -> Table:
    most = max(item["rows"] for item in histogram)
    rows = (
        [
            f"{item['from']:,}" + (f" to {item['to']:,}" if item["to"] > item["from"] else ""),
            f"{item['rows']:,}",
            bar(item["rows"] / most, 36),
        ]
        for item in histogram
    )
    return table(["Words", "Rows", ""], rows, "rrl")


def _label(label: Any) -> Text:
    return one_line(label_names(label), 40)
