"""Shapley values (Shapley, 1953): a part's mean effect on the probability, over all orders of writing the text.

They sum to the probability of the text less that of the empty text. Punctuation between words goes with the word
before it. Where a user's own clauses leave words out, those stay in place, and are the text that remains when every
clause is gone.

Up to EXACT parts, every subset is read. Above that, a value is the mean over context sizes of the part's mean effect
in a random context of that size (stratified sampling; Maleki et al., 2013). Small contexts are cheap to read and hold
most of the effect, so they get most of the draws. Contexts stop growing at 31 parts, which keeps the cost linear.
Last, the estimates are rescaled to the exact sum.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import comb

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.explain.subject import Ranges, Subject
from clausewise.explain.variants import Flips, LogitCache, Mask
from clausewise.model.tokens import Tokens

EXACT = 8
_STRATA = ((0, 1, 1), (1, 2, 6), (2, 4, 5), (4, 8, 3), (8, 16, 2), (16, 32, 1))
"""Context sizes `[from, to)`, and the number of draws."""


def score(cache: LogitCache, subjects: Sequence[Subject]) -> list[Floats]:
    """One value for each part of each subject."""
    games = [_game(cache, subject) for subject in subjects]
    answers = cache.weighted_logits([game.chunks() for game in games])
    return [game.values(weighted) for game, weighted in zip(games, answers, strict=True)]


def reads(cache: LogitCache, subject: Subject) -> Iterator[int]:
    """Each subset of the parts that is tried."""
    return cache.lengths(subject, _game(cache, subject).chunks())


def rescale(estimates: Floats, total: float) -> Floats:
    """Multiply the positive estimates and divide the negative ones by the factor that makes the sum `total`."""
    if total < 0:
        return -rescale(-estimates, -total)
    gains, losses = estimates[estimates > 0].sum(), -estimates[estimates < 0].sum()
    if gains > 0 and (total > 0 or losses > 0):
        factor = (total + np.sqrt(total**2 + 4 * gains * losses)) / (2 * gains)
        return np.where(estimates > 0, estimates * factor, estimates / factor)
    return estimates + (total - estimates.sum()) / len(estimates)


class _Game:
    def __init__(self, cache: LogitCache, subject: Subject) -> None:
        self.cache = cache
        self.subject = subject
        self.count = len(subject.parts)
        self.flips = Flips(cache.model, subject.ids, _with_punctuation(subject))

    def worth(self, weighted: Floats) -> Floats:
        return self.subject.outcome(self.cache.logits(weighted, self.subject))

    def chunks(self) -> Iterator[Tokens]:
        raise NotImplementedError

    def values(self, weighted: Floats) -> Floats:
        raise NotImplementedError


class _Exact(_Game):
    def subsets(self) -> Mask:
        """Row k holds the parts whose bits are set in k."""
        return (np.arange(2**self.count)[:, None] >> np.arange(self.count) & 1).astype(bool)

    def chunks(self) -> Iterator[Tokens]:
        return chain.from_iterable(map(self.flips.base, self.subsets()))

    def values(self, weighted: Floats) -> Floats:
        subsets = self.subsets()
        worth = self.worth(weighted.reshape(len(subsets), -1, weighted.shape[1]).sum(1))
        chance = np.array([1 / (self.count * comb(self.count - 1, size)) for size in range(self.count)])
        values = np.empty(self.count)
        for part in range(self.count):
            contexts = np.flatnonzero(~subsets[:, part])
            values[part] = (chance[subsets[contexts].sum(1)] * (worth[contexts + 2**part] - worth[contexts])).sum()
        return values


class _Sampled(_Game):
    """Each draw is one random subset, with every part flipped in turn.

    A part outside a subset of k parts meets a context of k, and one inside it a context of k − 1. With k uniform
    from 0 to n, every context size is equally likely, as the Shapley value asks.
    """

    def draws(self) -> Iterator[tuple[Mask, float]]:
        """Each subset, and the number of sizes that it stands for. They depend on the number of parts alone."""
        rng = np.random.default_rng(0)
        for low, high, times in _STRATA:
            sizes = min(high, self.count + 1) - low
            for step in np.arange(times if sizes > 0 else 0) + rng.random():
                yield rng.permutation(self.count) < low + int(step * sizes / times), sizes / times

    def chunks(self) -> Iterator[Tokens]:
        return chain.from_iterable(self.flips.chunks(present) for present, _ in self.draws())

    def values(self, weighted: Floats) -> Floats:
        draws = list(self.draws())
        estimates, starts = np.zeros(self.count), []
        for (present, sizes), answer in zip(draws, np.split(weighted, len(draws)), strict=True):
            base, flipped = map(self.worth, self.flips.combine(answer))
            estimates += np.where(present, base - flipped, flipped - base) * sizes / (self.count + 1)
            starts.append(base)
        return rescale(estimates, float(self.subject.outcome(self.subject.logits) - starts[0]))


def _game(cache: LogitCache, subject: Subject) -> _Game:
    return (_Exact if len(subject.parts) <= EXACT else _Sampled)(cache, subject)


def _with_punctuation(subject: Subject) -> Ranges:
    if not subject.covered:
        return subject.parts
    cuts = subject.parts[1:, 0]
    return np.stack([np.append(0, cuts), np.append(cuts, len(subject.ids))], axis=1)
