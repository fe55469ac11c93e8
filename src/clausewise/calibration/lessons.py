"""What the cheap stages of `fast` learn from: texts that the model has read, with its state before each layer."""

from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple, Self

import numpy as np

from clausewise.calibration.numbers import FastPath
from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.core.progress import Reporter
from clausewise.model.encoder import Encoder
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.opinions import folds_of
from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens
from clausewise.text import swap_clause


class Lessons(NamedTuple):
    """Texts, their R, and their mean state before each layer: shape (texts, layers, width)."""

    texts: list[str]
    vectors: Floats
    states: Floats
    folds: Numbers
    """A mix is in the fold of its parts, so that a model which is fitted without a fold has seen none of it."""

    @classmethod
    def of(
        cls, encoder: Encoder, texts: Sequence[str], reporter: Reporter, title: str, folds: Numbers | None = None
    ) -> Self:
        assert isinstance(encoder, StackEncoder)
        with reporter.stage(title, len(texts)) as advance:
            found = _EveryLayer(encoder).represent(texts, advance)
        found = found.reshape(len(texts), len(encoder.stack.layers) + 1, encoder.width)
        return cls(list(texts), found[:, -1], found[:, :-1], folds_of(texts) if folds is None else folds)

    def distinct(self) -> Self:
        """Each text once. A copy would give away the answer of a row that is left out."""
        rows = sorted({text: row for row, text in enumerate(self.texts)}.values())
        return type(self)([self.texts[row] for row in rows], self.vectors[rows], self.states[rows], self.folds[rows])

    def followed_by(self, other: Self) -> Self:
        vectors, states = np.vstack([self.vectors, other.vectors]), np.vstack([self.states, other.states])
        return type(self)(self.texts + other.texts, vectors, states, np.r_[self.folds, other.folds])


class _EveryLayer(StackEncoder):
    """Its vector is a chunk's mean state before each layer, and then R."""

    def __init__(self, inner: StackEncoder) -> None:
        vars(self).update(vars(inner))
        self.width = (len(inner.stack.layers) + 1) * inner.width

    def run(self, chunks: Sequence[Tokens]) -> Floats:
        seen = []

        def stay(_layer: int, _rows: Numbers, states: Floats) -> tuple[Flags, Floats]:
            seen.append(states)
            return np.zeros(len(states), dtype=bool), states[:0]

        vectors = self.climb(chunks, stay)[0]
        return np.hstack([*seen, vectors])


def within(texts: Sequence[str], characters: float, most: int) -> list[str]:
    """The first texts, as many as have so many characters together."""
    totals = takewhile(lambda total: total <= characters, accumulate(map(len, texts[:most])))
    return list(texts[: len([*totals])])


def further_texts(
    model: Predictor, rows: Sequence[str], unlabelled: Sequence[str], characters: float, rng: np.random.Generator
) -> tuple[list[str], Numbers]:
    """Texts to read within so many characters, and their folds: unlabelled ones, other `rows`, and mixes of those.

    The model knows its training rows partly by heart. A mix shows what it says of a text that it has not seen.
    """
    unlabelled, rows = (
        [own[at] for at in rng.permutation(len(own))[: FastPath.most_lessons]] for own in (unlabelled, rows)
    )
    texts = within([*unlabelled, *rows], characters, FastPath.most_lessons)
    folds, plain = folds_of(texts), max(min(len(unlabelled), len(texts)), round(len(texts) * (1 - FastPath.mixes)))
    parts, own = texts[plain:], folds[plain:]
    cuts = [spans or [(0, len(text))] for text, spans in zip(parts, model.split(parts), strict=True)]
    for row, (text, spans) in enumerate(zip(parts, cuts, strict=True)):
        donor = rng.choice(np.flatnonzero(own == own[row]))
        clause = parts[donor][slice(*cuts[donor][rng.integers(len(cuts[donor]))])]
        texts[plain + row] = swap_clause(text, spans[rng.integers(len(spans))] if spans[1:] else None, clause)
    return texts, folds
