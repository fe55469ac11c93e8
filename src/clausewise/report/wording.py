"""Numbers and lists in words, alike on the terminal and on the pages."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from clausewise.core.messages import counted


def percent(share: float) -> str:
    """A confidence, which is never rounded up to certainty."""
    return f"{min(share, 0.999):.1%}"


def abstention(reason: str | None) -> str:
    """That a model abstains, and why."""
    return f"abstains: {reason}" if reason else "abstains"


def held_out_accuracy(training: dict[str, Any]) -> str:
    """A model's one accuracy, with its interval and the rows that it rests on."""
    rows, accuracy = training["held_out_rows"], training["held_out_accuracy"]
    low, high = training["held_out_interval"]
    kind = training.get("held_out_kind") or ("validation" if training["validation_rows"] else "out-of-fold")
    return f"{accuracy:.1%} accurate (95% interval {low:.1%} to {high:.1%}) on {rows:,} {kind} rows"


def from_names(training: dict[str, Any]) -> str:
    """What a model learned from, if some of its classes had only a name."""
    rows = f", {counted(training['rows'], 'labelled row')}" if training["rows"] else ""
    texts = counted(training["unlabelled_rows"], "unlabelled text")
    return f"learned from {counted(len(training['named_classes']), 'class name')}{rows} and {texts}"


def span_noun(unit: str) -> str:
    """What one span of an explanation is called."""
    return "piece" if unit == "punctuation" else unit


def label_names(prediction: Any) -> str:
    """One label, or a row's list of labels."""
    return (", ".join(map(str, prediction)) or "(no label)") if isinstance(prediction, list) else str(prediction)


def some_rows(rows: Sequence[int], most: int = 10) -> str:
    """`row 3`, or `rows 3, 4 and 20 more`."""
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return f"row{'s' if len(rows) > 1 else ''} {', '.join(map(str, rows[:most]))}{more}"


def rows_by_reason(skipped: Iterable[dict[str, Any]]) -> dict[str, list[int]]:
    """The numbers of the skipped rows."""
    reasons: dict[str, list[int]] = {}
    for item in skipped:
        reasons.setdefault(item["reason"], []).append(item["row"])
    return reasons


def suspects(rows: Sequence[dict[str, Any]]) -> str:
    """The sum of an audit."""
    return f"Suspect: {sum(row['suspect'] for row in rows):,} of {counted(len(rows), 'row')}."


def short_name(source: str) -> str:
    """Pages get passed on, so they name a file without the folders that lead to it. A hub name stays whole."""
    return Path(source).resolve().name if Path(source).exists() else source


def thresholds_line(thresholds: dict[str, float], most: int = 12) -> str:
    """From which probability a multi-label model predicts each label."""
    if len(thresholds) <= most:
        return ", ".join(f"{label} {value:.2f}" for label, value in thresholds.items())
    return f"{min(thresholds.values()):.2f} to {max(thresholds.values()):.2f}; `inspect MODEL --json` lists all"


def page_subtitle(model: str, data: str | None) -> str:
    """Which model read which file."""
    return f"Model {short_name(model)}" + (f", texts from {short_name(data)}" if data else "")
