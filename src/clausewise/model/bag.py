"""A bag of tokens and token pairs, with a static vector for each token: a classifier that costs only look-ups.

A token after a negation is another feature, and has no static vector. So nothing that "good" has taught is read into
"not good".
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Floats, Numbers
from clausewise.model.tokens import ChunkTokenizer, Tokens
from clausewise.text.negation import ENDS, NEGATORS

TITLE = "Static"
"""Of the backbone that is a bag alone."""
NEGATES, ENDS_NEGATION = 1, 2
UNKNOWN_PAIR, UNKNOWN_TOKEN, FIRST_FEATURE = range(3)
PAIR_KEYS = 1_048_573
"""A pair's key is a hash, below this prime."""
LEAST_SQUARE, LEAST_SIZE = 1e-9, 0.01
"""Added to the sum of a text's squared weights, and to the mean square of its static vector."""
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
    pairs = before(ids) * ~firsts * _MULTIPLIER + ids
    pairs -= pairs // PAIR_KEYS * PAIR_KEYS  # NumPy's remainder takes several times as long.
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
        ids = np.concatenate([np.zeros(0, np.int32), *texts]).astype(np.int64)
        firsts = np.zeros(len(ids) + 1, dtype=bool)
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
        features, static, lengths = self._sums(texts, vectors)
        features.data *= (features.indices >= FIRST_FEATURE) / np.repeat(lengths, np.diff(features.indptr))
        return features, static

    def read(self, texts: Sequence[Tokens], vectors: Floats) -> tuple[Floats, Floats]:
        """Each text's static vector, and its logits."""
        return self.weigh(Keyed.of(texts, self.roles), vectors)

    def weigh(self, texts: Keyed, vectors: Floats) -> tuple[Floats, Floats]:
        """The same from their keys."""
        return self._read(texts, vectors)[1:]

    def represent(self, texts: Sequence[Tokens], vectors: Floats) -> Floats:
        """R of a bag that is a model of its own: the logits, and then the static vector's direction.

        That is lengthened by the share of unknown tokens and pairs, so that a text of those lies far from all others.
        """
        features, static, logits = self._read(Keyed.of(texts, self.roles), vectors)
        unknown = totals(features.indices < FIRST_FEATURE, features.indptr) / np.maximum(1, np.diff(features.indptr))
        size = np.sqrt(np.einsum("nd,nd->n", static, static) / static.shape[1] + LEAST_SIZE)
        return np.concatenate([logits, static * ((1 + unknown) / size).astype(np.float32)[:, None]], axis=1)

    def narrowed(self, vectors: Floats) -> tuple[Self, Floats]:
        """A bag and vectors with the same logits. Each vector is only what its token adds to those."""
        identity, projected = np.eye(len(self.bias), dtype=np.float32), np.einsum("td,cd->tc", vectors, self.reading)
        return replace(self, centre=self.reading @ self.centre, reading=identity), projected

    def _read(self, texts: Keyed, vectors: Floats) -> tuple[Any, Floats, Floats]:
        features, static, lengths = self._sums(texts, vectors)
        logits = features @ self.table / lengths[:, None] + np.einsum("nd,cd->nc", static, self.reading) + self.bias
        return features, static, logits

    def _sums(self, texts: Keyed, vectors: Floats) -> tuple[Any, Floats, Floats]:
        """The features with the unknown ones, whose rows of `table` are 0; the static vectors; and the lengths."""
        from scipy.sparse import csr_array

        slots, count, bounds = self.slots.take(texts.keys).ravel(), len(texts.bounds) - 1, texts.bounds.astype(np.int32)
        weights = self.weights.take(slots)
        lengths = np.sqrt(totals(weights * weights, 2 * bounds) + LEAST_SQUARE)
        plain = weights[::2] * (texts.keys[:, 0] == texts.ids)
        static = csr_array((plain, texts.ids.astype(np.int32), bounds), (count, len(vectors))) @ vectors
        static -= totals(plain, bounds)[:, None] * self.centre
        static /= lengths[:, None]
        return csr_array((weights, slots, 2 * bounds), (count, len(self.weights))), static, lengths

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

    @classmethod
    def among(cls, tensors: Mapping[str, Any], prefix: str) -> Self:
        """From its `arrays`, saved under longer names beside others."""
        return cls(*(tensors[prefix + each.name] for each in fields(cls)))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What is saved; the constructor takes them back."""
        return {each.name: np.ascontiguousarray(getattr(self, each.name)) for each in fields(self)}


def totals(values: NDArray[Any], bounds: NDArray[Any]) -> Floats:
    """The sum of the values between each two bounds."""
    sums, some = np.zeros(len(bounds) - 1, np.float32), bounds[1:] > bounds[:-1]
    sums[some] = np.add.reduceat(values, bounds[:-1][some], dtype=np.float32)
    return sums
