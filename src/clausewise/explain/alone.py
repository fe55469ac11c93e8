"""The part alone: the log-odds that the model gives when it reads nothing else, less those of the empty text.

It costs one more pass over the text. Repeated evidence counts each time, and context is ignored.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from clausewise.explain.subject import Subject
from clausewise.explain.variants import Reader
from clausewise.models.model import Floats


def score(reader: Reader, subjects: Sequence[Subject]) -> list[Floats]:
    """One score for each part of each subject."""
    tokenizer = reader.model.tokenizer
    cut = [[tokenizer.pieces(subject.ids[start:end]) for start, end in _unread(subject)] for subject in subjects]
    answers = reader.tallies([chain.from_iterable(parts) for parts in cut])
    scores: list[Floats] = []
    for subject, parts, tallies in zip(subjects, cut, answers, strict=True):
        starts = np.cumsum([0, *map(len, parts[:-1])])
        logits = reader.logits(np.add.reduceat(tallies, starts)) if parts else subject.logits[None]
        scores.append(subject.log_odds(logits) - subject.log_odds(reader.empty))
    return scores


def _unread(subject: Subject) -> list[list[int]]:
    """The parts, or none where the only part is the whole text, which has been read already."""
    parts = subject.parts.tolist()
    return [] if parts == [[0, len(subject.ids)]] else parts
