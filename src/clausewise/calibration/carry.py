"""Carrying a model's measured errors over to a changed head, without the held-out texts.

A row's logits fix its vector R along the old head. The rest of R is drawn from its class's Gaussian, and the new head
reads the result. So a head that hardly changed keeps the errors as they were measured.
"""

from dataclasses import replace

import numpy as np

from clausewise.heads.replay import Replay
from clausewise.model.abstention import Familiarity
from clausewise.model.held_out import UNKNOWN, HeldOut
from clausewise.model.predictor import Predictor


def carried(old: Predictor, new: Predictor, familiarity: Familiarity) -> HeldOut | None:
    """The errors of `old` as `new` would make them. Both have one encoder, whose classes `familiarity` describes."""
    errors = old.calibration.errors
    same = old.calibration.temperature == new.calibration.temperature and all(map(np.array_equal, old.head, new.head))
    if errors is None or same:
        return errors
    colouring = np.linalg.inv(familiarity.whitening.astype(np.float64))
    centres = familiarity.centres @ colouring.T
    reading = old.head.weight @ colouring / old.calibration.temperature
    if familiarity.is_by_class(old.task):
        own = errors.labels
    else:
        said = old.logits(centres)
        own = (np.square(said).sum(1) - 2 * errors.logits @ said.T).argmin(1)
    drawn = Replay.of(familiarity, None, np.ones(len(centres))).around(centres[own], np.random.default_rng(0))
    vectors = drawn + (errors.logits - old.logits(drawn)) @ np.linalg.pinv(reading, rtol=1e-6).T @ colouring.T
    return HeldOut.of(new.logits(vectors), new.task.widen(errors.labels, UNKNOWN), simulated=True).as_errors()


def with_carried_errors(old: Predictor, new: Predictor, familiarity: Familiarity) -> Predictor:
    """`new`, which differs from `old` in its head alone, with the errors that `carried` gives."""
    return replace(new, calibration=replace(new.calibration, errors=carried(old, new, familiarity)))
