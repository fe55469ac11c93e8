"""A bag of tokens and token pairs, with a static vector for each token: a classifier that costs only look-ups.

A token after a negation is another feature, and has no static vector. So nothing that "good" has taught is read into
"not good".
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Floats, Numbers
from clausewise.model.tokens import ChunkTokenizer, Tokens
from clausewise.text.negation import ENDS, NEGATORS

NEGATES, ENDS_NEGATION = 1, 2
UNKNOWN_PAIR, UNKNOWN_TOKEN, FIRST_FEATURE = range(3)
PAIR_KEYS = 1_048_573
"""A pair's key is a hash, below this prime."""
_MULTIPLIER = 30_529
_REACH = 6
"""The most tokens that one negation covers."""


def roles_of(tokenizer: ChunkTokenizer, size: int) -> NDArray[np.int8]:
    """For each of so many token ids, whether it negates or ends a negation."""
    roles = np.zeros(size, dtype=np.int8)
    for role, words in ((NEGATES, NEGATORS), (ENDS_NEGATION, ENDS)):
        # A tokenizer may spell a word otherwise at the start, in capitals, or after an apostrophe.
        forms = [before + form for word in words for form in (word, word.title(), word.upper()) for before in ("", " ")]
        found = [ids[0] for ids in tokenizer.tokenize(forms) if len(ids) == 1]
        found += [number for word in words if (number := tokenizer.tokenizer.token_to_id(word)) is not None]
        roles[found] = role
    if (clitic := tokenizer.tokenizer.token_to_id("'t")) is not None:
        roles[clitic] = NEGATES
    roles[tokenizer.unknown_id] = 0
    return roles


def keys_of(ids: Any, firsts: Any, roles: Any, xp: Any = np) -> tuple[Any, Any]:
    """The key of each token, and that of its pair with the one before. `xp` is NumPy or torch.

    Texts lie along the last axis, and `firsts` says where each begins. A negated token's key is not its id.
    """

    def before(values: Any) -> Any:
        return xp.concatenate([values[..., :1], values[..., :-1]], -1)

    own = roles[ids]
    negates, reachable = own == NEGATES, (own != ENDS_NEGATION) & ~firsts
    negated = before(negates) & reachable
    for _ in range(_REACH - 1):
        negated = before(negates | negated) & reachable
    pairs = (before(ids) * ~firsts * _MULTIPLIER + ids) % PAIR_KEYS
    return ids + len(roles) * negated, 2 * len(roles) + pairs


class Keyed(NamedTuple):
    """Some texts' tokens, end to end."""

    ids: Numbers
    keys: Numbers
    """Shape (tokens, 2)."""
    bounds: Numbers
    """Where each text begins, and where the last one ends."""

    @classmethod
    def of(cls, texts: Sequence[Tokens], roles: NDArray[np.int8]) -> Self:
        bounds = np.r_[0, np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)))]
        ids, firsts = np.concatenate([np.zeros(0, np.int64), *texts]), np.zeros(bounds[-1] + 1, dtype=bool)
        firsts[bounds] = True
        return cls(ids, np.stack(keys_of(ids, firsts[:-1], roles), axis=1), bounds)


@dataclass(frozen=True, eq=False)
class Bag:
    """Its logits are `features · table + static · reading + bias`. The static vectors are an encoder's own."""

    roles: NDArray[np.int8]
    keys: NDArray[np.int32]
    """Of the features, which follow the two unknown ones in `weights` and `table`."""
    weights: Floats
    centre: Floats
    """The mean of the static vectors."""
    table: Floats
    reading: Floats
    bias: Floats

    @cached_property
    def slots(self) -> NDArray[np.int32]:
        """The feature of every key."""
        slots = np.full(2 * len(self.roles) + PAIR_KEYS, UNKNOWN_PAIR, dtype=np.int32)
        slots[: 2 * len(self.roles)] = UNKNOWN_TOKEN
        slots[self.keys] = FIRST_FEATURE + np.arange(len(self.keys))
        return slots

    def features(self, texts: Keyed, vectors: Floats) -> tuple[Any, Floats]:
        """A sparse matrix of each text's weighted features, and its weighted sum of static `vectors`.

        Both are divided by the length of the features' weights. So unknown tokens leave a text less sure.
        """
        from scipy.sparse import csr_array

        slots, count = self.slots[texts.keys], len(texts.bounds) - 1
        weights, rows = self.weights[slots], np.repeat(np.arange(count), np.diff(texts.bounds))
        lengths = np.sqrt(np.bincount(rows, np.einsum("tk,tk->t", weights, weights), count) + 1e-9)
        weights /= lengths.astype(np.float32)[rows, None]
        plain = weights[:, 0] * (texts.keys[:, 0] == texts.ids)
        static = csr_array((plain, texts.ids, texts.bounds), (count, len(vectors))) @ vectors
        static -= np.bincount(rows, plain, count).astype(np.float32)[:, None] * self.centre
        weights *= slots >= FIRST_FEATURE
        return csr_array((weights.ravel(), slots.ravel(), 2 * texts.bounds), (count, len(self.weights))), static

    def read(self, texts: Sequence[Tokens], vectors: Floats) -> tuple[Floats, Floats]:
        """Each text's static vector, and its logits."""
        return self.weigh(Keyed.of(texts, self.roles), vectors)

    def weigh(self, texts: Keyed, vectors: Floats) -> tuple[Floats, Floats]:
        """The same from their keys."""
        features, static = self.features(texts, vectors)
        return static, features @ self.table + np.einsum("nd,cd->nc", static, self.reading) + self.bias

    def fits(self, vectors: Floats, classes: int) -> bool:
        """Whether its arrays belong together, and to these static vectors and so many classes."""
        features, (tokens, width) = FIRST_FEATURE + len(self.keys), vectors.shape
        shapes = (
            (tokens,),
            self.keys.shape[:1],
            (features,),
            (width,),
            (features, classes),
            (classes, width),
            (classes,),
        )
        known = (self.keys >= 0) & (self.keys < 2 * tokens + PAIR_KEYS)
        return shapes == tuple(each.shape for each in self.arrays().values()) and bool(known.all())

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What is saved; the constructor takes them back."""
        return {each.name: np.ascontiguousarray(getattr(self, each.name)) for each in fields(self)}
