"""Occlusion (Li, Monroe and Jurafsky, 2016): how far the log-odds fall when one part is deleted.

Evidence that the text repeats scores low, since the rest of the text makes up for each part.
"""

from collections.abc import Sequence

import numpy as np

from clausewise.explain.subject import Subject
from clausewise.explain.variants import Flips, Reader
from clausewise.models.model import Floats


def score(reader: Reader, subjects: Sequence[Subject]) -> list[Floats]:
    """One score for each part of each subject."""
    plans = [Flips(reader.model, subject.ids, subject.parts) for subject in subjects]
    answers = reader.tallies([plan.pieces(np.ones(len(plan.parts), dtype=bool)) for plan in plans])
    scores = []
    for subject, plan, tallies in zip(subjects, plans, answers, strict=True):
        whole, without = (subject.log_odds(reader.logits(tally)) for tally in plan.combine(tallies))
        scores.append(whole - without)
    return scores
