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
    return deletions(reader, [(subject, Flips(reader.model, subject.ids, subject.parts)) for subject in subjects])


def deletions(reader: Reader, plans: Sequence[tuple[Subject, Flips]]) -> list[Floats]:
    """The fall in the subject's log-odds when each part is deleted from the tokens that its `Flips` holds."""
    answers = reader.tallies([flips.pieces(np.ones(len(flips.parts), dtype=bool)) for _, flips in plans])
    scores: list[Floats] = []
    for (subject, flips), tallies in zip(plans, answers, strict=True):
        whole, without = (subject.log_odds(reader.logits(tally)) for tally in flips.combine(tallies))
        scores.append(whole - without)
    return scores
