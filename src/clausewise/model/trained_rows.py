"""What a model keeps of its rows for later updates: how many each class had, and a short checksum of each row.

The checksums tell old rows from new ones, so that an update knows what is a correction, and never calibrates on rows
that the model knows by heart. They are too short to give a text away: about one wrong guess in 400 matches too.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Flags, Numbers
from clausewise.core.values import text_key
from clausewise.task import Task
from clausewise.task.examples import Examples

_SPARE_BITS, _MOST_BITS = 8, 31


@dataclass(frozen=True)
class TrainedRows:
    """A checksum's highest set bit marks its length, so those of several updates share one array."""

    counts: Numbers
    """The training rows of each class."""
    texts: NDArray[np.uint32]
    """Of each text that trained."""
    pairs: NDArray[np.uint32]
    """Of each text with its label, the held-out ones too."""
    complete: Flags
    """One flag: false if the model descends from one that kept no checksums."""

    @classmethod
    def none(cls, counts: Numbers, *, complete: bool) -> Self:
        return cls(counts, np.zeros(0, np.uint32), np.zeros(0, np.uint32), np.array([complete]))

    @classmethod
    def of(cls, task: Task, train: Examples, valid: Examples) -> Self:
        return cls.none(np.zeros(len(task.classes), np.int64), complete=True).adding(
            task, train, valid, np.ones(len(train), bool)
        )

    def adding(self, task: Task, train: Examples, valid: Examples, counted: Flags) -> Self:
        """With further rows. The `counted` ones of `train` are new."""
        texts, pairs = _digests(train.texts), _pairs(task, train.followed_by(valid))
        return replace(
            self,
            counts=self.counts + task.counts(train.labels[counted]),
            texts=_with(self.texts, texts[~_among(self.texts, texts)]),
            pairs=_with(self.pairs, pairs[~_among(self.pairs, pairs)]),
        )

    def trained_on(self, texts: Sequence[str]) -> Flags:
        return _among(self.texts, _digests(texts))

    def seen(self, task: Task, rows: Examples) -> Flags:
        """The rows that it trained on, without the chance matches that `trained_on` has.

        A text counts if its label matches too. Texts with another label count if they are more than chance explains.
        """
        matched = self.trained_on(rows.texts)
        sure = matched & self.has(task, rows)
        chance = (~sure).sum() * float(np.sum(2.0 ** -np.log2(self.texts).astype(int)))
        return matched if (matched & ~sure).sum() > chance + 3 * chance**0.5 + 0.5 else sure

    def has(self, task: Task, rows: Examples) -> Flags:
        """Which rows it was given before, with the same label."""
        return _among(self.pairs, _pairs(task, rows))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return dict(vars(self))


def _digests(texts: Sequence[str]) -> NDArray[np.uint32]:
    keys = (text_key(text).encode(errors="replace") for text in texts)
    return np.frombuffer(b"".join(hashlib.blake2s(key, digest_size=4).digest() for key in keys), dtype="<u4")


def _pairs(task: Task, rows: Examples) -> NDArray[np.uint32]:
    labels = task.fingerprints(rows.labels)
    return _digests([f"{label} {text}" for label, text in zip(labels, rows.texts, strict=True)])


def _cut(digests: NDArray[np.uint32], bits: int) -> NDArray[np.uint32]:
    return digests % np.uint32(1 << bits) | np.uint32(1 << bits)


def _with(checksums: NDArray[np.uint32], digests: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Later rows get longer checksums, so that chance matches hardly add up."""
    bits = min(_MOST_BITS, (len(checksums) + len(digests)).bit_length() + _SPARE_BITS)
    return np.union1d(checksums, _cut(digests, bits))


def _among(checksums: NDArray[np.uint32], digests: NDArray[np.uint32]) -> Flags:
    found = np.zeros(len(digests), dtype=bool)
    for bits in np.unique(np.log2(checksums).astype(int)).tolist():
        found |= np.isin(_cut(digests, bits), checksums)
    return found
