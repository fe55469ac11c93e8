"""The terminal view of `inspect MODEL`."""

from typing import Any

from rich.table import Table
from rich.text import Text

from clausewise.core.messages import counted, listed
from clausewise.model.fast_promise import MOST_LOSS
from clausewise.report.console import literal
from clausewise.report.widgets import facts, show
from clausewise.report.wording import from_names, held_out_accuracy, thresholds_line


def show_model(name: str, summary: dict[str, Any]) -> None:
    """`summary` is the result of `TextClassifier.describe`."""
    training, labels = summary["training"], summary["labels"]
    kind = f"{summary['export']} export" if summary["export"] else "model"
    rows = [
        ("Model", f"{name} ({summary['task']} {kind})"),
        ("Labels", f"{len(labels):,}: {listed(labels, limit=30)}"),
        ("Thresholds", summary["thresholds"] and thresholds_line(summary["thresholds"], 30)),
        ("Backbone", summary["backbone"]),
        ("Training", "epochs" in training and _training(training)),
        ("Updated", "update" in training and _update(training["update"])),
        ("Accuracy", held_out_accuracy(training) if training.get("held_out_rows") else "not measured"),
        ("Abstains", _abstention(summary)),
        ("Fast", summary["fast"] and _fast(summary["fast"])),
        ("Clauses", f"cut by the segmenter {summary['segmenter']}"),
        ("Ignores", listed(summary["ignore"], limit=30)),
        ("Long texts", _long_texts(summary)),
    ]
    parts: list[Table | Text] = [facts(row for row in rows if row[1])]
    if summary["notes"]:
        parts.append(literal("\n".join(f"Note: {note}" for note in summary["notes"]), "yellow"))
    show(*parts)


def _training(training: dict[str, Any]) -> str:
    if "named_classes" in training:
        return f"{from_names(training)}, seed {training['seed']}"
    epoch = f"epoch {training['best_epoch']} of {training['epochs']}"
    return (
        f"{counted(training['rows'], 'row')}, augment {training['augment']['kind']}, {epoch}, seed {training['seed']}"
    )


def _update(update: dict[str, Any]) -> str:
    added = f", adding {listed(update['added_classes'])}" if update["added_classes"] else ""
    last = f"the {update['trained']}, with {counted(update['rows'], 'row')}{added}"
    return f"{counted(update['number'], 'time')}; last {last}"


def _abstention(summary: dict[str, Any]) -> str:
    if not summary["abstention"]:
        return "on blank texts only"
    target = f", aiming at an accuracy of {summary['target_accuracy']:.1%}" if summary["target_accuracy"] else ""
    least = summary["abstention"]["least_confidence"]
    return f"on blank and unfamiliar texts, and below a confidence of {least:.1%}{target}"


def _fast(check: dict[str, Any]) -> str:
    loss = f"an expected loss of {100 * check['expected_loss']:.1f} points on {check['rows']:,} held-out rows"
    if check["expected_loss"] > MOST_LOSS:
        return f"not used, for {loss}"
    return f"runs {check['depth']:.0%} of the layers in 8 bits, with {loss}"


def _long_texts(summary: dict[str, Any]) -> str:
    if summary["max_length"]:
        return f"cut after {summary['max_length']:,} tokens"
    return f"read whole, in chunks of {summary['window']:,} tokens" if summary["window"] else "read whole"
