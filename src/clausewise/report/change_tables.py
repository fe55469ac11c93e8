"""What `evaluate` finds against another model and in slices, as tables that the terminal and the report both show."""

from typing import Any

from clausewise.core.messages import counted
from clausewise.core.wording import points
from clausewise.report.score_tables import ScoreTable


def identified(ids: dict[str, Any]) -> str:
    """The cells by which a user knows a row."""
    return ", ".join(f"{column} {value}" for column, value in ids.items())


def summary(against: dict[str, Any]) -> str:
    """The overall change in words, and a fall of the old classes that it would hide."""
    fixed, broken = (counted(len(against[kind]), "row") for kind in ("fixed", "broken"))
    line = f"Accuracy changed by {_change(against)}, with {fixed} fixed and {broken} broken."
    if shared := against["shared_classes"]:
        line += f" On the classes that both models know, it changed by {_change(shared)}."
    return line


def overall(scores: dict[str, Any], name: str) -> ScoreTable:
    """The paired difference on all rows and, if the models' classes differ, on those that they share."""
    against = scores["against"]
    lines = [("All rows", scores["rows"], against)]
    if shared := against["shared_classes"]:
        lines.append(("Classes that both know", shared["rows"], shared))
    return ScoreTable(
        f"Accuracy against {name or 'the other model'}",
        ["", "Rows", "Before", "Now", "Change", "95% interval", "Verdict"],
        [[title, f"{rows:,}", *_cells(each), _interval(each), each["verdict"]] for title, rows, each in lines],
        "Changes are in points. Both models read the same rows, so only the rows on which they differ count.",
    )


def per_class(against: dict[str, Any], most: int | None = None) -> ScoreTable:
    """The greatest fall first. With `most`, no more than that many of those that changed most."""
    present = {label: each for label, each in against["per_class"].items() if each["support"]}
    shown = sorted(present, key=lambda label: -abs(present[label]["difference"]))
    falls = [label for label in shown if present[label]["difference"] < 0]
    # Many new classes, each of which rose from nothing, must not push the falls out.
    shown = list(dict.fromkeys([*falls[: (most or 0) // 2], *shown]))[:most]
    rows = [
        [
            f"{label} (new)" if each["new"] else label,
            f"{each['support']:,}",
            *_cells(each, "recall"),
            points(each["f1_difference"]),
            f"{each['fixed']:,}",
            f"{each['broken']:,}",
        ]
        for label, each in sorted(((label, present[label]) for label in shown), key=lambda pair: pair[1]["difference"])
    ]
    caption = "Before, now and change are recall. F1 also falls when a class takes other classes' rows."
    if len(rows) < len(present):
        caption += f" These {len(rows)} of {len(present):,} classes changed most; --json and -o report.html have all."
    heads = ["Class", "Rows", "Before", "Now", "Change", "F1 change", "Fixed", "Broken"]
    return ScoreTable("Each class", heads, rows, caption)


def slices(scores: dict[str, Any], column: str, most: int | None = None) -> ScoreTable:
    """With `most`, no more than that many of the largest."""
    largest = set(sorted(scores, key=lambda value: -scores[value]["rows"])[:most])
    paired = any("against" in each for each in scores.values())
    rows = [
        [
            value or "(blank)",
            f"{each['rows']:,}",
            f"{each['accuracy']:.1%}",
            "{:.0%} to {:.0%}".format(*each["interval"]),
            f"{1 - each['coverage']:.1%}",
            *([points(each["against"]["difference"]), each["against"]["verdict"]] if paired else ()),
        ]
        for value, each in scores.items()
        if value in largest
    ]
    heads = [column or "Slice", "Rows", "Accuracy", "95% interval", "Abstains"]
    caption = "Among many slices, a few stand out by chance."
    if len(rows) < len(scores):
        caption += f" These are the largest {len(rows)} of {len(scores):,}; --json and -o report.html have all."
    title = f"Slices by {column}" if column else "Slices"
    return ScoreTable(title, [*heads, "Change", "Verdict"] if paired else heads, rows, caption)


def _cells(paired: dict[str, Any], score: str = "accuracy") -> list[str]:
    before, difference = paired[score], paired["difference"]
    return [f"{before:.1%}", f"{before + difference:z.1%}", points(difference)]


def _interval(paired: dict[str, Any]) -> str:
    return " to ".join(map(points, paired["interval"]))


def _change(paired: dict[str, Any]) -> str:
    return f"{points(paired['difference'])} points (95% interval {_interval(paired)}: {paired['verdict']})"
