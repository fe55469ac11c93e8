"""The part alone: the log-odds that the model gives when it reads nothing else, less those of the empty text.

It costs one more pass over the text. Repeated evidence counts each time, and context is ignored.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from clausewise.explain.subject import Subject
from clausewise.explain.variants import Reader
from clausewise.models.model import Floats
from clausewise.models.tokens import Tokens


def score(reader: Reader, subjects: Sequence[Subject]) -> list[Floats]:
    """One score for each part of each subject."""
    answers = reader.tallies([pieces(reader, subject) for subject in subjects])
    return [values(reader, subject, tallies) for subject, tallies in zip(subjects, answers, strict=True)]


def pieces(reader: Reader, subject: Subject) -> Iterator[Tokens]:
    """What has to be read: each part, in pieces where it exceeds the window."""
    for start, end in subject.parts.tolist():
        yield from reader.model.tokenizer.pieces(subject.ids[start:end])


def values(reader: Reader, subject: Subject, tallies: Floats) -> Floats:
    """From the tallies of `pieces` to the scores."""
    counts = [len(reader.model.tokenizer.bounds(end - start)) for start, end in subject.parts.tolist()]
    logits = reader.logits(np.add.reduceat(tallies, np.cumsum([0, *counts[:-1]])))
    return subject.log_odds(logits) - subject.log_odds(reader.empty)
