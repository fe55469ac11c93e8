"""What a bag of tokens tells every exit of `fast` about a text, before any layer has run."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from clausewise.core.arrays import Floats, Numbers
from clausewise.model.bag import UNKNOWN_PAIR, Bag, Keyed, totals
from clausewise.model.tokens import Tokens


class Glance(NamedTuple):
    """Each field has one entry for each text."""

    tokens: Numbers
    static: Floats
    logits: Floats
    novelty: Floats
    """The share of its token pairs that the bag lacks."""
    negation: Floats
    """How far its margins would move if the words after a negation were read as they stand."""

    @classmethod
    def of(cls, bag: Bag | None, texts: Sequence[Tokens], vectors: Floats) -> Self:
        """Without a bag, it only counts the tokens."""
        tokens = np.fromiter(map(len, texts), np.int64, len(texts))
        if bag is None:
            return cls(tokens, *np.zeros((2, len(texts), 0), np.float32), *np.zeros((2, len(texts))))
        keyed = Keyed.of(texts, bag.roles)
        static, logits = bag.weigh(keyed, vectors)
        plain = keyed._replace(keys=np.stack([keyed.ids, keyed.keys[:, 1]], axis=1))
        moves = np.c_[bag.weigh(plain, vectors)[1] - logits, np.zeros(len(texts))]
        novelty = totals(bag.slots[keyed.keys[:, 1]] == UNKNOWN_PAIR, keyed.bounds) / np.maximum(1, tokens)
        return cls(tokens, static, logits, novelty, np.ptp(moves, axis=1))

    def take(self, rows: Any) -> Self:
        return type(self)(*(column[rows] for column in self))

    def beside(self, states: Floats, width: int) -> Floats:
        """An exit's input. An encoder's static vectors may be narrower than its layers."""
        return np.hstack([states, np.zeros((len(states), width - states.shape[1])), self.logits], dtype=np.float32)
