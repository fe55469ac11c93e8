"""The part alone: the log-odds that the model gives when it reads nothing else, less those of the empty text.

It costs one more pass over the text. Repeated evidence counts each time, and context is ignored.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.explain.subject import Subject
from clausewise.explain.variants import LogitCache
from clausewise.model.tokens import Tokens


def score(cache: LogitCache, subjects: Sequence[Subject]) -> list[Floats]:
    """One score for each part of each subject."""
    answers = cache.weighted_logits([chunks(cache, subject) for subject in subjects])
    return [values(cache, subject, weighted) for subject, weighted in zip(subjects, answers, strict=True)]


def reads(cache: LogitCache, subject: Subject) -> Iterator[int]:
    """Each part."""
    return cache.lengths(subject, chunks(cache, subject))


def chunks(cache: LogitCache, subject: Subject) -> Iterator[Tokens]:
    """What has to be read: each part, in chunks where it exceeds the window."""
    for start, end in subject.parts.tolist():
        yield from cache.model.tokenizer.chunks(subject.ids[start:end])


def values(cache: LogitCache, subject: Subject, weighted: Floats) -> Floats:
    """From the weighted logits of `chunks` to the scores."""
    counts = [len(cache.model.tokenizer.bounds(end - start)) for start, end in subject.parts.tolist()]
    logits = cache.logits(np.add.reduceat(weighted, np.cumsum([0, *counts[:-1]])), subject)
    return subject.log_odds(logits) - subject.log_odds(cache.nothing(subject))
