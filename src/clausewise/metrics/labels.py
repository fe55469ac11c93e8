"""How well predictions agree with labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_fscore_support

from clausewise.core.arrays import Flags, Floats
from clausewise.model.predictor import Predictions
from clausewise.task import Labels, Task
from clausewise.task.scope import rows_of

_BINS = 10


def label_scores(
    task: Task, labels: Sequence[Any], predictions: Predictions, out_of_scope: Any = None
) -> dict[str, Any]:
    """The JSON of `evaluate`. Labels that the model does not know become classes that it never predicts.

    With a label for `out_of_scope` rows, abstaining predicts that label.
    """
    scored = task.extended(labels).extended([out_of_scope])
    gold, predicted = scored.encode(labels), scored.widen(predictions.predicted)
    outside = rows_of(scored, gold, out_of_scope)
    in_scope_right = scored.correct(predicted, gold)[~outside]
    predicted = with_rejections(scored, predicted, gold, predictions.abstain, out_of_scope)
    right, answered = scored.correct(predicted, gold), ~predictions.abstain
    # Confidence is about the model's own classes. Telling what is none of them is left to abstention.
    claimed = ~outside if task.unknown([out_of_scope]) and not outside.all() else slice(None)
    by_class = zip(scored.classes, *(scores.tolist() for scores in per_class(scored, predicted, gold)), strict=True)
    scores: dict[str, Any] = {
        "rows": len(gold),
        "accuracy": float(right.mean()),
        "macro_f1": macro_f1(scored, predicted, gold),
        "ece": calibration_error(*task.claims(predictions.probabilities[claimed], gold[claimed])),
        "coverage": float(answered.mean()),
        "covered_accuracy": _mean(right[answered]),
        "multi_label": task.multi_label,
        "labels": scored.classes,
        "per_class": {
            str(name): {"precision": precision, "recall": recall, "f1": f1, "support": int(support)}
            for name, precision, recall, f1, support in by_class
        },
        "confusion": scored.confusion(predicted, gold),
        "thresholds": task.thresholds or None,
        "unseen_labels": task.extended([out_of_scope]).unknown(labels),
    }
    if out_of_scope is not None:
        scores["out_of_scope"] = {
            "label": scored.classes[scored.number(out_of_scope)],
            "rows": int(outside.sum()),
            "rejected": _mean(right[outside]),
            "in_scope_accuracy": _mean(in_scope_right),
            "in_scope_coverage": _mean(answered[~outside]),
        }
    return scores


def with_rejections(task: Task, predicted: Labels, gold: Labels, abstain: Flags, out_of_scope: Any) -> Labels:
    """The predictions with the label `out_of_scope`, if there is one, wherever the model rejects a text.

    A multi-label model also rejects an out-of-scope text by giving it no label.
    """
    if out_of_scope is None:
        return predicted
    silent = rows_of(task, gold, out_of_scope) & ~task.indicators(predicted).any(1)
    answers = predicted.copy()
    answers[abstain | silent] = task.encode([out_of_scope])[0]
    return answers


def _mean(flags: Flags) -> float | None:
    return float(flags.mean()) if len(flags) else None


def per_class(task: Task, predicted: Labels, gold: Labels) -> tuple[Floats, ...]:
    """Each class's precision, recall, F1 and rows."""
    return precision_recall_fscore_support(task.indicators(gold), task.indicators(predicted), zero_division=0)


def macro_f1(task: Task, predicted: Labels, gold: Labels) -> float:
    """The mean over the classes that occur or are predicted."""
    present = task.counts(gold) + task.counts(predicted) > 0
    return float(per_class(task, predicted, gold)[2][present].mean()) if present.any() else 1.0


def correct_rows(task: Task, labels: Sequence[Any], predicted: Labels) -> NDArray[np.bool_]:
    """Which predictions match the user's labels. One that the model does not know is an error."""
    scored = task.extended(labels)
    return scored.correct(scored.widen(predicted), scored.encode(labels))


def confidence_bins(confidence: Floats) -> NDArray[np.int64]:
    """From 0 to 9."""
    return np.clip(np.ceil(confidence * _BINS).astype(np.int64) - 1, 0, _BINS - 1)


def calibration_error(confidence: Floats, right: NDArray[np.bool_]) -> float:
    """The gap between confidence and accuracy, over ten equal-width bins weighted by their rows."""
    return float(np.abs(np.bincount(confidence_bins(confidence), weights=confidence - right)).sum() / len(confidence))
