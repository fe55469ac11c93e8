"""How well predictions agree with labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clausewise.models.model import Floats, Labels, Verdicts, agree, indicators
from clausewise.training.examples import number_labels, unknown_labels

_BINS = 10


def label_scores(labels: Sequence[Any], verdicts: Verdicts, classes: Sequence[Any]) -> dict[str, Any]:
    """The JSON of `evaluate`. Labels that the model does not know become classes that it never predicts."""
    unseen = unknown_labels(labels, classes)
    names = [*classes, *unseen]
    gold, predicted = gold_and_predicted(labels, verdicts, names)
    truth, said = indicators(gold, len(names)), indicators(predicted, len(names))
    hits, support, claims = (truth & said).sum(0), truth.sum(0), said.sum(0)
    precision, recall = hits / np.maximum(claims, 1), hits / np.maximum(support, 1)
    f1, present = 2 * hits / np.maximum(support + claims, 1), support + claims > 0
    right, answered = agree(gold, predicted), ~verdicts.abstain
    confusion: NDArray[np.int64]
    if gold.ndim == 1:
        confusion = np.zeros((len(names), len(names)), dtype=np.int64)
        np.add.at(confusion, (gold, predicted), 1)
    else:
        cells = [len(gold) - support - claims + hits, claims - hits, support - hits, hits]
        confusion = np.stack(cells, axis=1).reshape(-1, 2, 2)
    return {
        "rows": len(gold),
        "accuracy": float(right.mean()),
        "macro_f1": float(f1[present].mean()) if present.any() else 1.0,
        "ece": calibration_error(*stated_and_true(gold, verdicts)),
        "coverage": float(answered.mean()),
        "covered_accuracy": float(right[answered].mean()) if answered.any() else None,
        "multi_label": gold.ndim == 2,
        "labels": names,
        "per_class": {
            str(name): {"precision": float(p), "recall": float(r), "f1": float(f), "support": int(rows)}
            for name, p, r, f, rows in zip(names, precision, recall, f1, support, strict=True)
        },
        "confusion": confusion.tolist(),
        "unseen_labels": unseen,
    }


def gold_and_predicted(labels: Sequence[Any], verdicts: Verdicts, names: Sequence[Any]) -> tuple[Labels, Labels]:
    """Both over `names`, which start with the model's classes."""
    predicted = verdicts.predicted
    if several := predicted.ndim == 2:
        predicted = np.pad(predicted, ((0, 0), (0, len(names) - predicted.shape[1])))
    return number_labels(labels, names, several), predicted


def stated_and_true(gold: Labels, verdicts: Verdicts) -> tuple[Floats, NDArray[np.bool_]]:
    """What calibration compares: each row's confidence or, with several labels a row, each label's probability."""
    if gold.ndim == 1:
        return verdicts.confidence, gold == verdicts.predicted
    return verdicts.probabilities.ravel(), gold[:, : verdicts.probabilities.shape[1]].ravel()


def confidence_bins(confidence: Floats) -> NDArray[np.int64]:
    """From 0 to 9."""
    return np.clip(np.ceil(confidence * _BINS).astype(np.int64) - 1, 0, _BINS - 1)


def calibration_error(confidence: Floats, right: NDArray[np.bool_]) -> float:
    """The gap between confidence and accuracy, over ten equal-width bins weighted by their rows."""
    return float(np.abs(np.bincount(confidence_bins(confidence), weights=confidence - right)).sum() / len(confidence))
