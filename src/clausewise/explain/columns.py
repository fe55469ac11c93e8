"""The score of each column that a model reads beside the text.

Clauses are scored on the text alone, and the columns are then added one by one. A column's score is the change that it
makes, as a mean over their order and its reverse. So the scores sum to what the columns change together.
"""

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.explain.subject import Subject


def score_columns(subject: Subject, offsets: dict[str, Floats], in_probability: bool) -> dict[str, float] | None:
    """From each column's offsets to its score, in the unit of the subject's clauses. None if there is no column."""
    if not offsets:
        return None

    def changes(steps: Floats) -> Floats:
        logits = np.cumsum([subject.logits, *steps], axis=0)
        return np.diff(subject.outcome(logits) if in_probability else subject.log_odds(logits))

    steps = np.array([*offsets.values()])
    return dict(zip(offsets, ((changes(steps) + changes(steps[::-1])[::-1]) / 2).tolist(), strict=True))
