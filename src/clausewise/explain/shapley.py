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

from clausewise.explain.subject import Ranges, Subject
from clausewise.explain.variants import Flips, Mask, Reader
from clausewise.models.model import Floats
from clausewise.models.tokens import Tokens

EXACT = 8
_STRATA = ((0, 1, 1), (1, 2, 6), (2, 4, 5), (4, 8, 3), (8, 16, 2), (16, 32, 1))
"""Context sizes `[from, to)`, and the number of draws."""


def score(reader: Reader, subjects: Sequence[Subject]) -> list[Floats]:
    """One value for each part of each subject."""
    games = [(_Exact if len(subject.parts) <= EXACT else _Sampled)(reader, subject) for subject in subjects]
    answers = reader.tallies([game.pieces() for game in games])
    return [game.values(tallies) for game, tallies in zip(games, answers, strict=True)]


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
    def __init__(self, reader: Reader, subject: Subject) -> None:
        self.reader = reader
        self.subject = subject
        self.count = len(subject.parts)
        self.flips = Flips(reader.model, subject.ids, _with_punctuation(subject))

    def worth(self, tallies: Floats) -> Floats:
        return self.reader.model.from_logits(self.reader.logits(tallies))[..., self.subject.target]

    def pieces(self) -> Iterator[Tokens]:
        raise NotImplementedError

    def values(self, tallies: Floats) -> Floats:
        raise NotImplementedError


class _Exact(_Game):
    def subsets(self) -> Mask:
        """Row k holds the parts whose bits are set in k."""
        return (np.arange(2**self.count)[:, None] >> np.arange(self.count) & 1).astype(bool)

    def pieces(self) -> Iterator[Tokens]:
        return chain.from_iterable(map(self.flips.base, self.subsets()))

    def values(self, tallies: Floats) -> Floats:
        subsets = self.subsets()
        worth = self.worth(tallies.reshape(len(subsets), -1, tallies.shape[1]).sum(1))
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

    def pieces(self) -> Iterator[Tokens]:
        return chain.from_iterable(self.flips.pieces(present) for present, _ in self.draws())

    def values(self, tallies: Floats) -> Floats:
        draws = list(self.draws())
        estimates, starts = np.zeros(self.count), []
        for (present, sizes), answer in zip(draws, np.split(tallies, len(draws)), strict=True):
            base, flipped = map(self.worth, self.flips.combine(answer))
            estimates += np.where(present, base - flipped, flipped - base) * sizes / (self.count + 1)
            starts.append(base)
        return rescale(
            estimates, float(self.reader.model.from_logits(self.subject.logits)[self.subject.target] - starts[0])
        )


def _with_punctuation(subject: Subject) -> Ranges:
    if not subject.covered:
        return subject.parts
    cuts = subject.parts[1:, 0]
    return np.stack([np.append(0, cuts), np.append(cuts, len(subject.ids))], axis=1)
