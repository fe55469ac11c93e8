"""Keeping the rows that a model trained on out of whatever measures it."""

from typing import Any

import numpy as np

from clausewise.core.arrays import Flags
from clausewise.core.messages import counted
from clausewise.core.progress import Reporter
from clausewise.model.predictor import Predictor
from clausewise.task.examples import Examples


def trained_on(model: Predictor, texts: list[str], labels: list[Any]) -> Flags:
    """Which of the user's rows the model trained on. One that keeps no checksums knows of none."""
    if not model.trained_rows:
        return np.zeros(len(texts), dtype=bool)
    rows = Examples([*map(model.ignored.remove, texts)], model.task.encode(labels))
    return model.trained_rows.seen(model.task, rows)


def unseen_rows(
    model: Predictor, texts: list[str], labels: list[Any], reporter: Reporter
) -> tuple[list[str], list[Any]]:
    """The user's rows without those that the model trained on, which would flatter it."""
    kept = np.flatnonzero(~trained_on(model, texts, labels)).tolist()
    if seen := len(texts) - len(kept):
        reporter.note(f"The model trained on {seen:,} of the {counted(len(texts), 'row')}, so those are left out.")
    return [texts[row] for row in kept], [labels[row] for row in kept]
