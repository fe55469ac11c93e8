"""How well predictions agree with labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.task import Labels, Task
from clausewise.task.scope import rows_of

_BINS = 10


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


def share(flags: Flags) -> float | None:
    """The share that is true, or None of no rows."""
    return float(flags.mean()) if len(flags) else None


def predicted_classes(task: Task, predicted: Labels, gold: Labels) -> Flags:
    """The predicted classes, but for those of a question that the row leaves blank."""
    return task.indicators(predicted) & task.answered(gold)[:, task.question_of]


def per_class(task: Task, predicted: Labels, gold: Labels) -> tuple[Floats, ...]:
    """Each class's precision, recall, F1 and rows."""
    *scores, rows = precision_recall_fscore_support(
        task.indicators(gold), predicted_classes(task, predicted, gold), zero_division=0
    )
    return *scores, rows.astype(np.int64)


def macro_f1(task: Task, predicted: Labels, gold: Labels) -> float:
    """The mean over the classes that occur or are predicted."""
    present = task.counts(gold) + predicted_classes(task, predicted, gold).sum(0) > 0
    return float(per_class(task, predicted, gold)[2][present].mean()) if present.any() else 1.0


def correct_rows(task: Task, labels: Sequence[Any], predicted: Labels) -> Flags:
    """Which predictions match the user's labels. One that the model does not know is an error."""
    scored = task.extended(labels)
    return scored.correct(scored.widen(predicted), scored.encode(labels))


def confidence_bins(confidence: Floats) -> Numbers:
    """From 0 to 9."""
    return np.clip(np.ceil(confidence * _BINS).astype(np.int64) - 1, 0, _BINS - 1)


def calibration_error(confidence: Floats, right: Flags) -> float:
    """The gap between confidence and accuracy, over ten equal-width bins weighted by their rows."""
    gaps = np.abs(np.bincount(confidence_bins(confidence), weights=confidence - right))
    return float(gaps.sum() / max(1, len(confidence)))
