"""How well predictions agree with labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_fscore_support

from clausewise.models.model import Floats
from clausewise.training.examples import class_numbers

_BINS = 10


def label_scores(labels: Sequence[Any], probabilities: Floats, classes: Sequence[Any]) -> dict[str, Any]:
    """The JSON of `evaluate`. Labels that the model does not know become classes that it never predicts."""
    known = class_numbers(labels, classes)
    unseen = list(dict.fromkeys(label for label, number in zip(labels, known, strict=True) if number < 0))
    names = [*classes, *unseen]
    gold, predicted = class_numbers(labels, names), probabilities.argmax(1)
    precision, recall, f1, support = precision_recall_fscore_support(
        gold, predicted, labels=range(len(names)), zero_division=0
    )
    confusion = np.zeros((len(names), len(names)), dtype=np.int64)
    np.add.at(confusion, (gold, predicted), 1)
    return {
        "rows": len(gold),
        "accuracy": float(np.mean(gold == predicted)),
        "macro_f1": float(f1[np.union1d(gold, predicted)].mean()),
        "ece": calibration_error(probabilities.max(1), gold == predicted),
        "labels": names,
        "per_class": {
            str(name): {"precision": float(p), "recall": float(r), "f1": float(f), "support": int(rows)}
            for name, p, r, f, rows in zip(names, precision, recall, f1, support, strict=True)
        },
        "confusion": confusion.tolist(),
        "unseen_labels": unseen,
    }


def calibration_error(confidence: Floats, right: NDArray[np.bool_]) -> float:
    """The gap between confidence and accuracy, over ten equal-width bins weighted by their rows."""
    bins = np.clip(np.ceil(confidence * _BINS).astype(int) - 1, 0, _BINS - 1)
    return float(np.abs(np.bincount(bins, weights=confidence - right)).sum() / len(confidence))
