"""The terminal view of `evaluate`."""

from typing import Any

from rich.table import Table
from rich.text import Text

from clausewise.report import score_tables
from clausewise.report.console import console
from clausewise.report.widgets import facts, one_line, show, table

_MOST_CLASSES = 30
_MOST_CONFUSIONS = 10


def show_scores(scores: dict[str, Any]) -> None:
    """`scores` is the result of `TextClassifier.evaluate`."""
    headline = (
        (name, Text.assemble(f"{value:>6}  ", (meaning, "dim")))
        for name, value, meaning in score_tables.headline(scores)
    )
    parts: list[Table | Text] = [facts(headline), *_classes(scores), *_confusion(scores)]
    for measure in score_tables.measures(scores):
        parts += [Text(measure.title, "bold"), _table(measure.heads, measure.rows), Text(measure.caption, "dim")]
    show(*parts)


def _table(heads: list[str], rows: list[list[str]]) -> Table:
    return table(heads, ([one_line(name, 60), *rest] for name, *rest in rows), "l".ljust(len(heads), "r"))


def _classes(scores: dict[str, Any]) -> list[Table | Text]:
    classes = score_tables.per_class(scores)
    if len(classes.rows) <= _MOST_CLASSES:
        return [_table(classes.heads, classes.rows)]
    present = [pair for pair in zip(scores["per_class"].values(), classes.rows, strict=True) if pair[0]["support"]]
    weakest = [row for _, row in sorted(present, key=lambda pair: pair[0]["f1"])[:_MOST_CLASSES]]
    note = f"These are the weakest {len(weakest)} of {len(classes.rows):,} classes; --json and -o report.html have all."
    return [_table(classes.heads, weakest), Text(note, "dim")]


def _confusion(scores: dict[str, Any]) -> list[Table]:
    """The matrix where it fits the screen, and otherwise the commonest mistakes."""
    if scores["multi_label"]:  # The table of classes holds each label's errors.
        return []
    names = [one_line(label, 40) for label in scores["labels"]]
    corner, digits = "Label \\ Predicted", len(f"{scores['rows']:,}")
    widths = [max(name.cell_len, digits) + 2 for name in names]
    if max(len(corner), *widths) + sum(widths) <= console().width:
        rows = (
            [names[label], *(_count(count, label == predicted) for predicted, count in enumerate(row))]
            for label, row in enumerate(scores["confusion"])
        )
        return [table([corner, *(name.plain for name in names)], rows, "l" + "r" * len(names))]
    mistakes = [
        [names[label], names[predicted], f"{count:,}"]
        for label, predicted, count in score_tables.confusions(scores, _MOST_CONFUSIONS)
    ]
    return [table(["Label", "Most often mistaken for", "Rows"], mistakes, "llr")] if mistakes else []


def _count(count: int, right: bool) -> Text:
    return Text(f"{count:,}", "bold" if right else "" if count else "dim")
