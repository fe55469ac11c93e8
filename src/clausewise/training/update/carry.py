"""Carrying a model's measured errors over to a changed head, without the held-out texts.

A row's logits fix its vector R along the old head. The rest of R is drawn from its class's Gaussian, and the new head
reads the result. So a head that hardly changed keeps the errors as they were measured.
"""

import numpy as np

from clausewise.model.calibration import Familiarity
from clausewise.model.measured import UNKNOWN, MeasuredErrors
from clausewise.model.predictor import Predictor
from clausewise.training.update.replay import Replay


def carried(old: Predictor, new: Predictor, familiarity: Familiarity) -> MeasuredErrors | None:
    """The errors of `old` as `new` would make them. Both have one encoder, whose classes `familiarity` describes."""
    errors = old.calibration.errors
    same = old.calibration.temperature == new.calibration.temperature and all(map(np.array_equal, old.head, new.head))
    if errors is None or same:
        return errors
    colouring = np.linalg.inv(familiarity.whitening.astype(np.float64))
    centres = familiarity.centres @ colouring.T
    reading = old.head.weight @ colouring / old.calibration.temperature
    if old.task.multi_label or len(centres) < len(old.task.classes):  # The centres are not numbered as the classes are.
        said = old.logits(centres)
        own = (np.square(said).sum(1) - 2 * errors.logits @ said.T).argmin(1)
    else:
        own = errors.labels
    drawn = Replay.of(familiarity, None, np.ones(len(centres))).around(centres[own], np.random.default_rng(0))
    vectors = drawn + (errors.logits - old.logits(drawn)) @ np.linalg.pinv(reading, rtol=1e-6).T @ colouring.T
    labels = errors.labels
    if old.task.multi_label:
        labels = np.pad(labels, ((0, 0), (0, len(new.task.classes) - labels.shape[1])), constant_values=UNKNOWN)
    return MeasuredErrors.of(new.logits(vectors), labels, simulated=True)
