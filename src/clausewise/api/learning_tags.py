"""Guesses for yes-or-no questions from the class names and a few labels.

Most answers to such a question are "no", so a regression on a few rows says "no" to every text, although it already
ranks the texts well. Here it gives only a ranking, which is blended with that of the class's name. The answer is "yes"
for as large a share of the texts as the labels have.
"""

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.model.predictor import Head
from clausewise.task import Labels, Task

_ROWS_WORTH_A_NAME, _ROWS_OF_EVEN_SHARES, _SPREAD_OF_LOGITS = 2, 10, 3


def ranked_by_names(task: Task, probe: Head | None, labels: Labels, texts: Floats, names: Floats | None) -> Head:
    """From the `probe` of these labels, if there are any, and R of some `texts` and of the class `names`."""
    points, classes, counts = texts - texts.mean(0), len(task.classes), task.counts(labels)

    def standard(directions: Floats) -> Floats:
        return directions / np.maximum((points @ directions.T).std(0), 1e-9)[:, None]

    weight: Floats = np.zeros((classes, texts.shape[1]))
    if names is not None:  # A name is no typical text, so the texts that are nearest to it join it.
        named = standard(names - names.mean(0))
        scores = points @ named.T
        nearest = scores >= np.quantile(scores, 1 - 1 / (2 * classes), axis=0)
        weight += _ROWS_WORTH_A_NAME * standard(named + standard(nearest.T @ points))
    if probe is not None:
        weight += np.minimum(counts, len(labels) - counts)[:, None] * standard(probe.weight)
    weight = _SPREAD_OF_LOGITS * standard(weight)
    shares = (counts + _ROWS_OF_EVEN_SHARES / classes) / (len(labels) + _ROWS_OF_EVEN_SHARES)
    cuts = np.array([np.quantile(texts @ own, 1 - share) for own, share in zip(weight, shares, strict=True)])
    return Head.of(weight, np.where(weight.any(1), -cuts, np.log(shares / (1 - shares))))
