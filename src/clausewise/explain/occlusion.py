"""Occlusion (Li, Monroe and Jurafsky, 2016): how far the log-odds fall when one part is deleted.

Evidence that the text repeats scores low, since the rest of the text makes up for each part.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.explain.subject import Subject
from clausewise.explain.variants import Flips, LogitCache
from clausewise.model.tokens import Tokens


def score(cache: LogitCache, subjects: Sequence[Subject]) -> list[Floats]:
    """One score for each part of each subject."""
    plans = [Flips(cache.model, subject.ids, subject.parts) for subject in subjects]
    answers = cache.weighted_logits([chunks(flips) for flips in plans])
    return [values(cache, *each) for each in zip(subjects, plans, answers, strict=True)]


def reads(cache: LogitCache, subject: Subject) -> Iterator[int]:
    """For each part, the rest of its chunk."""
    return cache.lengths(subject, chunks(Flips(cache.model, subject.ids, subject.parts)))


def chunks(flips: Flips) -> Iterator[Tokens]:
    """What has to be read to delete each part from the tokens that `flips` holds."""
    return flips.chunks(np.ones(len(flips.parts), dtype=bool))


def values(cache: LogitCache, subject: Subject, flips: Flips, weighted: Floats) -> Floats:
    """From the weighted logits of `chunks` to the scores."""
    whole, without = (subject.log_odds(cache.logits(each, subject)) for each in flips.combine(weighted))
    return whole - without
