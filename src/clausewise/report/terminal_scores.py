"""The terminal view of `evaluate`."""

from typing import Any

from rich.table import Table
from rich.text import Text

from clausewise.core.messages import counted
from clausewise.report import change_tables, score_tables
from clausewise.report.console import console, literal
from clausewise.report.widgets import facts, one_line, show, table
from clausewise.report.wording import label_names

_MOST_CLASSES = 30
_MOST_CONFUSIONS = 10
_MOST_CHANGES = 15
_MOST_ROWS = 5


def show_scores(scores: dict[str, Any], against: str = "", by: str = "") -> None:
    """`scores` is the result of `TextClassifier.evaluate`. `against` names the other model, and `by` the slices."""
    headline = (
        (name, Text.assemble(f"{value:>6}  ", (meaning, "dim")))
        for name, value, meaning in score_tables.headline(scores)
    )
    parts: list[Table | Text] = [facts(headline), *_classes(scores), *_confusion(scores)]
    tables = score_tables.measures(scores)
    if "slices" in scores:
        tables.append(change_tables.slices(scores["slices"], by, _MOST_CLASSES))
    for measure in tables:
        parts += _titled(measure)
    if "against" in scores:  # Last, since it is what the user came for.
        parts += _against(scores, against)
    show(*parts)


def _titled(measure: score_tables.ScoreTable) -> list[Table | Text]:
    return [one_line(measure.title, style="bold"), _table(measure.heads, measure.rows), literal(measure.caption, "dim")]


def _against(scores: dict[str, Any], name: str) -> list[Table | Text]:
    against = scores["against"]
    parts = [*_titled(change_tables.overall(scores, name)), *_titled(change_tables.per_class(against, _MOST_CHANGES))]
    for kind in ("broken", "fixed"):
        if rows := against[kind]:
            more = f"; the first {_MOST_ROWS} follow, and --json has all" if len(rows) > _MOST_ROWS else ""
            parts.append(Text(f"{kind.capitalize()}: {counted(len(rows), 'row')}{more}", "bold"))
            parts += map(_changed_row, rows[:_MOST_ROWS])
    return parts


def _changed_row(row: dict[str, Any]) -> Table:
    def answer(side: dict[str, Any]) -> Text:
        label = one_line(label_names(side["prediction"]), 60, "bold")
        whole = not side["evidence"] or side["evidence"] == row["text"].strip()
        return (
            label if whole else Text.assemble(label, ("  because ", "dim"), one_line(side["evidence"], 160, "italic"))
        )

    place = ", ".join(filter(None, [f"Row {row['row']}", change_tables.identified(row["ids"])]))
    head = Text.assemble(one_line(place, 80, "dim"), ("  labelled ", "dim"), one_line(label_names(row["label"]), 60))
    return facts([("", head), ("Text", one_line(row["text"])), ("Before", answer(row["before"])), ("Now", answer(row))])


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
