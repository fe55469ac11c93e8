"""The terminal views of `train --from` and `calibrate`: a model before and after."""

from typing import Any

from rich.table import Table
from rich.text import Text

from clausewise.core.messages import counted
from clausewise.report.change_tables import points
from clausewise.report.console import literal
from clausewise.report.widgets import show, table


def show_update(name: str, old: str, update: dict[str, Any]) -> None:
    """`update` is that key of the new model's `training_`. The old classes come first, and never mixed with others."""
    added = f", which add {counted(len(update['added_classes']), 'class')}" if update["added_classes"] else ""
    trained = "the head" if update["trained"] == "head" else "the encoder and head"
    saved = f"Saved {name}: {trained} of {old}, updated with {counted(update['rows'], 'row')}{added}."
    parts: list[Table | Text] = [literal(saved)]
    kinds = {"old_classes": "Old classes", "new_rows": "New rows of old classes", "new_classes": "New classes"}
    if rows := [[title, *_cells(update[key])] for key, title in kinds.items() if update[key]]:
        parts.append(table(["Accuracy", "Before", "Now", "Change", "95% interval", "Held-out rows"], rows, "lrrrrr"))
    lines, olds = [], update["old_classes"] or update["new_rows"]
    if update["mistakes"]:
        lines.append(
            f"Now right: {update['corrected']:,} of the {counted(update['mistakes'], 'row')} that {old} got wrong."
        )
    if olds and olds["falls"]:
        falls = ", ".join(f"{label} {points(-fall)}" for label, fall in olds["falls"].items())
        lines.append(
            f"The old classes that {'seem to ' if olds['simulated'] else ''}lose most, in points of recall: {falls}."
        )
    if not olds:
        lines.append("No row of the old classes could be held out, so what the update did to them is not measured.")
    elif olds["simulated"]:
        lines.append("The old classes are simulated from the model's statistics, which cannot show every fall.")
    lines.append(f"To see what changed on your own test rows: clausewise evaluate {name} FILE --against {old}")
    show(*parts, literal("\n".join(lines)))


def show_calibration(result: dict[str, Any]) -> None:
    """`result` is the JSON of `calibrate`."""
    outside = f", {result['out_of_scope_rows']:,} of them out of scope" if result["out_of_scope_rows"] else ""
    line = f"Saved {result['model']}: calibrated on {counted(result['rows'], 'row')}{outside}."
    if result["target_accuracy"]:
        line += (
            f" They {'reach' if result['reached'] else 'do not reach'} the target of {result['target_accuracy']:.1%}."
        )
    columns = {"coverage": "Answered", "covered_accuracy": "Accuracy on those"}
    columns |= {"rejected": "Out of scope rejected"} if outside else {}
    stages = {"Before": result["before"], "Now": result, "Cross-validated": result["cross_validated"]}
    rows = [[stage, *(_share(scores, key) for key in columns)] for stage, scores in stages.items()]
    caption = (
        "In brackets are 95% intervals. These rows set the limits, so expect the cross-validated figures on new texts."
    )
    show(literal(line), table(["", *columns.values()], rows, "l" + "r" * len(columns)), Text(caption, "dim"))


def _cells(change: dict[str, Any]) -> list[str]:
    after, interval = f"{change['after']:.1%}", change["interval"]
    if "before" not in change:
        return ["", after, "", "{:.0%} to {:.0%}".format(*interval), f"{change['rows']:,}"]
    rows = "simulated" if change["simulated"] else f"{change['rows']:,}"
    difference = points(change["after"] - change["before"])
    return [f"{change['before']:.1%}", after, difference, " to ".join(map(points, interval or ())), rows]


def _share(scores: dict[str, Any], key: str) -> str:
    if scores[key] is None:
        return "n/a"
    low, high = scores[f"{key}_interval"]
    return f"{scores[key]:.1%} ({100 * low:.0f} to {100 * high:.0f})"
