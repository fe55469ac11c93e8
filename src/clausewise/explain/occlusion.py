"""Occlusion (Li, Monroe and Jurafsky, 2016): how far the log-odds fall when one part is deleted.

Evidence that the text repeats scores low, since the rest of the text makes up for each part.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from clausewise.explain.subject import Subject
from clausewise.explain.variants import Flips, Reader
from clausewise.models.model import Floats
from clausewise.models.tokens import Tokens


def score(reader: Reader, subjects: Sequence[Subject]) -> list[Floats]:
    """One score for each part of each subject."""
    plans = [Flips(reader.model, subject.ids, subject.parts) for subject in subjects]
    answers = reader.tallies([pieces(flips) for flips in plans])
    return [values(reader, *each) for each in zip(subjects, plans, answers, strict=True)]


def pieces(flips: Flips) -> Iterator[Tokens]:
    """What has to be read to delete each part from the tokens that `flips` holds."""
    return flips.pieces(np.ones(len(flips.parts), dtype=bool))


def values(reader: Reader, subject: Subject, flips: Flips, tallies: Floats) -> Floats:
    """From the tallies of `pieces` to the scores."""
    whole, without = (subject.log_odds(reader.logits(tally)) for tally in flips.combine(tallies))
    return whole - without
