"""What an opinion model learns from, and the loss: answers for single clauses, and opinions of whole texts.

Nobody need say which clause holds a text's opinion. The text has it if any clause does, so the loss finds the clause.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits, cross_entropy

from clausewise.core.arrays import Floats, Numbers
from clausewise.model.opinions import ROWS, in_context
from clausewise.task import Task
from clausewise.task.opinions import NEUTRAL, SENTIMENTS, Opinion, pairs_of
from clausewise.text import Span
from clausewise.text.content import content
from clausewise.training.opinions.numbers import Fitting

_EDGE = 1e-6


@dataclass(frozen=True, eq=False)
class ClauseTargets:
    """Each clause's target for every row of the head, and what that weighs; both of shape (clauses, topics + 4).

    The three sentiments are one question, which takes the weight of the first.
    """

    clauses: list[str]
    targets: Floats
    weights: Floats

    @classmethod
    def blank(cls, clauses: Sequence[str], topics: int) -> Self:
        """Teaching nothing until it is filled in."""
        return cls([*clauses], *np.zeros((2, len(clauses), topics + ROWS), dtype=np.float32))

    def __len__(self) -> int:
        return len(self.clauses)

    def __add__(self, other: Self) -> Self:
        arrays = (np.vstack([getattr(each, name) for each in (self, other)]) for name in ("targets", "weights"))
        return type(self)(self.clauses + other.clauses, *arrays)

    def take(self, places: Sequence[int]) -> Self:
        return type(self)([self.clauses[at] for at in places], self.targets[[*places]], self.weights[[*places]])

    def faded(self, topics: Floats, sentiment: float) -> Self:
        """With the weights of each topic, and those of the sentiment, multiplied by these shares."""
        return replace(self, weights=self.weights * np.r_[topics, [sentiment] * len(SENTIMENTS), 1])

    def loss(self, logits: Tensor) -> Tensor:
        targets, weights = (_like(logits, each) for each in (self.targets, self.weights))
        felt = slice(-ROWS, -1)
        each = binary_cross_entropy_with_logits(logits, targets, weights, reduction="none")
        sentiment = cross_entropy(logits[:, felt], targets[:, felt] * weights[:, -ROWS, None], reduction="sum")
        return each[:, :-ROWS].sum() + each[:, -1].sum() + sentiment


@dataclass(frozen=True, eq=False)
class TextTargets:
    """Each text's clauses, its topics, and its pairs of a topic and a sentiment. What is not known is NaN."""

    texts: list[list[str]]
    topics: Floats
    pairs: Floats
    """Shape (texts, topics, 3)."""
    weights: Floats

    @classmethod
    def of(cls, task: Task, texts: list[list[str]], opinions: Sequence[Sequence[Opinion]], weights: Any) -> Self:
        pairs, vague = pairs_of(task, opinions)
        topics, known = pairs.any(2) | vague, pairs.astype(np.float32)
        known[vague[..., None] & ~pairs] = np.nan
        known[..., NEUTRAL][topics & ~pairs[..., NEUTRAL]] = np.nan  # A mention may stand beside an opinion.
        return cls(texts, topics.astype(np.float32), known, np.broadcast_to(weights, len(texts)))

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Self) -> Self:
        names = "topics", "pairs", "weights"
        arrays = (np.concatenate([getattr(each, name) for each in (self, other)]) for name in names)
        return type(self)(self.texts + other.texts, *arrays)

    def take(self, places: Sequence[int]) -> Self:
        places = [*places]
        return type(self)(
            [self.texts[at] for at in places], self.topics[places], self.pairs[places], self.weights[places]
        )

    @property
    def clauses(self) -> list[str]:
        return [*chain(*self.texts)]

    @property
    def rows(self) -> Numbers:
        return np.repeat(np.arange(len(self)), [*map(len, self.texts)])

    def loss(self, logits: Tensor, context: Tensor) -> Tensor:
        rows = self.rows
        topics, felt = in_context(logits, context, rows, torch)
        said = torch.cat([topics[..., None] * felt.softmax(1)[:, None], topics[..., None]], 2)
        surest, places = said**Fitting.sharpness, torch.as_tensor(rows, device=logits.device)
        above, below = (
            said.new_zeros(len(self), *said.shape[1:]).index_add(0, places, x) for x in (said * surest, surest)
        )
        truth = np.concatenate([self.pairs, self.topics[..., None]], 2)
        weights = ~np.isnan(truth) * self.weights[:, None, None] * np.array([1, 1, 1, Fitting.weight_of_topics])
        pooled = _EDGE + (1 - 2 * _EDGE) * (above / (below + _EDGE**2)).nan_to_num().clamp(0, 1)
        return binary_cross_entropy(
            pooled, _like(logits, np.nan_to_num(truth)), _like(logits, weights), reduction="sum"
        )


def marked_clauses(
    task: Task, texts: Sequence[str], cuts: Sequence[Sequence[Span]], opinions: Sequence[Sequence[Opinion]]
) -> ClauseTargets:
    """The clauses of the texts whose opinions have offsets. Where all have, the other clauses have no topic."""
    clauses, held = [], []
    for text, spans, own in zip(texts, cuts, opinions, strict=True):
        marked = [(each.start, each.end, each) for each in own if each.start is not None and each.end is not None]
        for start, end in spans if marked else ():
            within = [each for first, last, each in marked if first < end and start < last]
            if within or len(marked) == len(own):
                clauses.append(content(text[start:end]))
                held.append(within)
    found, (pairs, vague) = ClauseTargets.blank(clauses, len(task.classes)), pairs_of(task, held)
    felt = pairs.any(1)
    found.targets[:, :-1] = np.c_[pairs.any(2) | vague, felt / np.maximum(1, felt.sum(1, keepdims=True))]
    found.weights[:, :-1] = Fitting.weight_of_a_marked_clause
    return found


def _like(logits: Tensor, values: Any) -> Tensor:
    return torch.as_tensor(np.asarray(values, dtype=np.float32), device=logits.device)
