"""Numbers and lists in words, alike on the terminal and on the pages."""

from collections.abc import Iterable
from typing import Any

from clausewise.core.messages import counted
from clausewise.core.wording import abstention, label_names, percent, short_name, some_rows, span_noun  # noqa: F401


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


def rows_by_reason(skipped: Iterable[dict[str, Any]]) -> dict[str, list[int]]:
    """The numbers of the skipped rows."""
    reasons: dict[str, list[int]] = {}
    for item in skipped:
        reasons.setdefault(item["reason"], []).append(item["row"])
    return reasons


def thresholds_line(thresholds: dict[str, float], most: int = 12) -> str:
    """From which probability a multi-label model predicts each label."""
    if len(thresholds) <= most:
        return ", ".join(f"{label} {value:.2f}" for label, value in thresholds.items())
    return f"{min(thresholds.values()):.2f} to {max(thresholds.values()):.2f}; `inspect MODEL --json` lists all"


def page_subtitle(model: str, data: str | None) -> str:
    """Which model read which file."""
    return f"Model {short_name(model)}" + (f", texts from {short_name(data)}" if data else "")
