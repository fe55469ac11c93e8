"""The default: a weighted mean of what a part says alone and what deleting it takes from its passage, in log-odds.

Reading a part alone finds evidence that the text repeats, but misses a "not" before it. Deleting it is the reverse.
A short text of few parts is one passage. In any other each clause is a passage, so by clause the two scores are the
same and cost one pass. By word, passages shrink as the text grows, which bounds the cost of the deletions.

By word a text is read about once for each of its words, so that is done in 8 bits where those prove close enough.

Scores in stars are read as parts of a sum, so those of a rating are rescaled to add up to it.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, compress, pairwise

import numpy as np

from clausewise.core.arrays import Flags, Floats
from clausewise.explain import alone, occlusion, shapley
from clausewise.explain.subject import Subject
from clausewise.explain.variants import Flips, LogitCache
from clausewise.model.predictor import Predictor

DELETION_WEIGHT = 0.75
PASSAGE_TOKENS, PASSAGE_PARTS = 64, 20
_TOKENS_A_TEXT = 8192
FEW_WORDS, MOST_ROUNDING = 8, 0.25
"""A text of more words is read in 8 bits, unless that moves the log-odds of the whole text by more than this."""


def score(cache: LogitCache, subjects: Sequence[Subject]) -> list[Floats]:
    """One score for each part of each subject."""
    rounds = _can_round(cache, subjects)
    exact = iter(terms(cache, [*compress(subjects, ~rounds)]) if not rounds.all() else [])
    rounded = iter(terms(cache.rounded, [*compress(subjects, rounds)]) if rounds.any() else [])
    both = (next(rounded if own else exact) for own in rounds)
    scores = [single + DELETION_WEIGHT * (deleted - single) for single, deleted in both]
    return [_as_shares(cache, each, own) if each.scale else own for each, own in zip(subjects, scores, strict=True)]


def reads(cache: LogitCache, subject: Subject) -> Iterator[int]:
    """Each part, and for each part the rest of its passage."""
    plans = (_flips(cache, subject, start, end) for start, end in passages(cache.model, subject) if end - start > 1)
    deletions = chain.from_iterable(map(occlusion.chunks, plans))
    return cache.lengths(subject, chain(alone.chunks(cache, subject), deletions))


def terms(cache: LogitCache, subjects: Sequence[Subject]) -> list[tuple[Floats, Floats]]:
    """For each subject: its parts' scores alone, and when deleted from their passages."""
    runs = [
        (row, *run)
        for row, subject in enumerate(subjects)
        for run in passages(cache.model, subject)
        if run[1] - run[0] > 1
    ]
    plans = [_flips(cache, subjects[row], start, end) for row, start, end in runs]
    # One request, since the two overlap: deleting one of two clauses leaves the other alone.
    answers = cache.weighted_logits(
        [*(alone.chunks(cache, subject) for subject in subjects), *map(occlusion.chunks, plans)]
    )
    singles = [alone.values(cache, subject, answers[row]) for row, subject in enumerate(subjects)]
    deleted = [scores.copy() for scores in singles]  # Deleting a passage's only part leaves the empty text.
    for (row, start, end), flips, weighted in zip(runs, plans, answers[len(subjects) :], strict=True):
        deleted[row][start:end] = occlusion.values(cache, subjects[row], flips, weighted)
    return list(zip(singles, deleted, strict=True))


def passages(model: Predictor, subject: Subject) -> list[tuple[int, int]]:
    """`[start, end)` runs of parts. A clause that is too long is cut into runs of equally many parts."""
    parts = subject.parts
    if len(subject.ids) <= PASSAGE_TOKENS and len(parts) <= PASSAGE_PARTS:
        return [(0, len(parts))]
    most = max(1, min(PASSAGE_TOKENS, _TOKENS_A_TEXT // len(parts)))
    owners, first_spans = np.unique(subject.part_of_span, return_index=True)
    starts = [subject.spans[index][0] for index in first_spans[owners >= 0]]
    clauses = subject.spans if subject.are_clauses else model.split([subject.text])[0]
    breaks = np.searchsorted(starts, [end for _, end in clauses])
    cuts = [0]
    for start, end in pairwise(sorted({0, *breaks.tolist(), len(parts)})):
        count = min(end - start, -(-int(parts[end - 1, 1] - parts[start, 0]) // most))
        cuts.extend(start + (end - start) * (index + 1) // count for index in range(count))
    return list(pairwise(cuts))


def _can_round(cache: LogitCache, subjects: Sequence[Subject]) -> Flags:
    """Each text is judged by itself, so that no other text changes its scores."""
    found = np.array([each.are_words and len(each.parts) > FEW_WORDS for each in subjects])
    if not found.any() or cache.rounded is cache:
        return np.zeros_like(found)
    pairs = zip(tried := [*compress(subjects, found)], cache.rounded.read_again(tried), strict=True)
    found[found] = [abs(each.log_odds(own) - each.log_odds(each.logits)) <= MOST_ROUNDING for each, own in pairs]
    return found


def _as_shares(cache: LogitCache, subject: Subject, scores: Floats) -> Floats:
    """Each passage was read as if it were the whole text, and is only one of several."""
    total = float(subject.outcome(subject.logits) - subject.outcome(cache.nothing(subject)))
    return shapley.rescale(scores / len(passages(cache.model, subject)), total)


def _flips(cache: LogitCache, subject: Subject, start: int, end: int) -> Flips:
    """A passage runs up to the next one, so it keeps its closing punctuation."""
    first = subject.parts[start, 0] if start else 0
    last = subject.parts[end, 0] if end < len(subject.parts) else len(subject.ids)
    return Flips(cache.model, subject.ids[first:last], subject.parts[start:end] - first)
