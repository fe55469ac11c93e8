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
    cut = [[tokenizer.pieces(subject.ids[start:end]) for start, end in subject.parts] for subject in subjects]
    answers = reader.tallies([chain.from_iterable(parts) for parts in cut])
    scores = []
    for subject, parts, tallies in zip(subjects, cut, answers, strict=True):
        logits = reader.logits(np.add.reduceat(tallies, np.cumsum([0, *map(len, parts[:-1])])))
        scores.append(subject.log_odds(logits) - subject.log_odds(reader.empty))
    return scores
