"""The result of `evaluate` as tables of strings, which the terminal and the report both show."""

from dataclasses import dataclass
from typing import Any

from clausewise.core.messages import counted
from clausewise.report.wording import span_noun

_METRICS = {
    "comprehensiveness": "Comprehensiveness ↑",
    "sufficiency": "Sufficiency ↓",
    "token_f1": "Token F1 ↑",
    "auprc": "AUPRC ↑",
    "average_precision": "Average precision ↑",
}


@dataclass(frozen=True)
class ScoreTable:
    """The first column names the rows and the others hold numbers. `caption` says how to read them."""

    title: str
    heads: list[str]
    rows: list[list[str]]
    caption: str = ""


def headline(scores: dict[str, Any]) -> list[tuple[str, str, str]]:
    """The name, value and meaning of each overall score."""
    commonest = max(item["support"] for item in scores["per_class"].values()) / scores["rows"]
    wrong = round((1 - scores["accuracy"]) * scores["rows"])
    scale = "all of a row's labels right" if scores["multi_label"] else f"commonest label: {commonest:.1%}"
    if "out_of_scope" in scores:
        scale = "rejecting is right only out of scope"
    rest = "every row" if scores["covered_accuracy"] is None else f"the rest: {scores['covered_accuracy']:.1%} accurate"
    return [
        ("Accuracy", f"{scores['accuracy']:.1%}", scale),
        ("Macro F1", f"{scores['macro_f1']:.1%}", "every class counts equally"),
        ("Calibration error", f"{scores['ece']:.1%}", "confidence against accuracy"),
        ("Abstains", f"{1 - scores['coverage']:.1%}", rest),
        ("Mistakes", f"{wrong:,}", f"in {counted(scores['rows'], 'row')}"),
    ]


def per_class(scores: dict[str, Any]) -> ScoreTable:
    """Precision, recall and F1. A label that the model never learned is marked."""
    unseen = set(map(str, scores["unseen_labels"]))
    rows = [
        [
            f"{label} (not in training)" if label in unseen else label,
            *(f"{item[name]:.1%}" for name in ("precision", "recall", "f1")),
            f"{item['support']:,}",
        ]
        for label, item in scores["per_class"].items()
    ]
    heads = ["Class", "Precision", "Recall", "F1", "Rows"]
    if scores["multi_label"]:
        heads += ["Missed", "Wrongly added", "Threshold"]
        for row, label, ((_, added), (missed, _)) in zip(rows, scores["per_class"], scores["confusion"], strict=True):
            threshold = scores["thresholds"].get(label)
            row += [f"{missed:,}", f"{added:,}", "" if threshold is None else f"{threshold:.2f}"]
    return ScoreTable("Classes", heads, rows)


def confusions(scores: dict[str, Any], most: int) -> list[tuple[int, int, int]]:
    """The commonest mistakes: the label's number, the prediction's number and the count."""
    if scores["multi_label"]:
        return []
    cells = [
        (label, predicted, count)
        for label, row in enumerate(scores["confusion"])
        for predicted, count in enumerate(row)
        if count and label != predicted
    ]
    return sorted(cells, key=lambda cell: -cell[2])[:most]


def measures(scores: dict[str, Any]) -> list[ScoreTable]:
    """The tables of whichever further measures were asked for."""
    makers = {"out_of_scope": _out_of_scope, "explanations": _explanations, "attention": _attention}
    return [make(scores[key]) for key, make in makers.items() if key in scores]


def _out_of_scope(scores: dict[str, Any]) -> ScoreTable:
    shares = {
        f"Out of scope ({counted(scores['rows'], 'row')}): rejected": scores["rejected"],
        "In scope: answered": scores["in_scope_coverage"],
        "In scope: predicted rightly, answered or not": scores["in_scope_accuracy"],
    }
    return ScoreTable(
        "Out of scope",
        ["Rows", "Share"],
        [[name, "n/a" if share is None else f"{share:.1%}"] for name, share in shares.items()],
        f"Abstaining counts as predicting {scores['label']!r}: right on those rows, and a mistake on the others.",
    )


def _attention(scores: dict[str, Any]) -> ScoreTable:
    layers = scores["layers"] if len(scores["layers"]) > 1 else []
    named = [(f"Layer {number}", layer) for number, layer in enumerate(layers, start=1)]
    named += [("All layers" if layers else "Model", scores), ("Uniform", scores["uniform"])]
    return ScoreTable(
        f"Self-attention, on {counted(scores['rows'], 'text')}",
        ["Attention", "Gini", *(f"Within {bandwidth}" for bandwidth in scores["diagonality"])],
        [[name, *(f"{value:.3f}" for value in (item["gini"], *item["diagonality"].values()))] for name, item in named],
        "Gini is 0 when attention is spread evenly and nears 1 when it is concentrated. “Within b” is diagonality: the "
        "share of attention at most b tokens away. Uniform is what even attention gives on texts of these lengths.",
    )


def _explanations(scores: dict[str, Any]) -> ScoreTable:
    methods, unit = scores["scores"], span_noun(scores["unit"])
    baselines = {"random": f"random {unit}", "longest": f"longest {unit}"}
    metrics = dict.fromkeys(metric for values in methods.values() for metric in values)
    rows = [
        [_METRICS.get(metric, f"{metric.upper()} ↑"), *(_number(values.get(metric)) for values in methods.values())]
        for metric in metrics
    ]
    caption = (
        f"Comprehensiveness is the probability lost when the top {unit}s are removed; sufficiency, when only they are "
        "kept. The arrow points to better."
    )
    if marked := scores["rows_with_rationales"]:
        caption += f" The other measures are agreement with the rationales of {counted(marked, 'row')}."
    return ScoreTable(
        f"Explanations by {scores['unit']}, on {counted(scores['rows'], 'text')}",
        ["Measure", *(baselines.get(name, name) for name in methods)],
        rows,
        caption,
    )


def _number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:z.3f}"
