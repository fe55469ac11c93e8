"""What an opinion model asks of each clause: which topics it is about, and what it thinks of them.

The model's own head has a row for each topic. `Sentiment` has four more: one for each sentiment, and one that says
whether a clause leans on the one before it for its subject, as "It smelled." does. The encoder reads each clause once.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Flags, Floats, Numbers, softmax
from clausewise.core.values import text_key
from clausewise.model.prediction import PredictedOpinion
from clausewise.task import Task
from clausewise.task.opinions import NEGATIVE, NEUTRAL, POSITIVE, SENTIMENTS
from clausewise.text import Span

ROWS = len(SENTIMENTS) + 1
FOLDS = 3
_LEANING_STEPS = 2
"""A subject carries over so many clauses."""
_FURTHER_OPINION = 0.4
"""Beside a text's clearest opinion of a topic, another counts from this probability on."""
_EDGE = 1e-9


@dataclass(frozen=True, eq=False)
class Sentiment:
    """The rows of W beyond the topics, and how a text's clauses inform each other."""

    weight: Floats
    bias: Floats
    context: Floats
    """From the mean answers of a text's other clauses to this one's logits; shape (topics + 3, topics + 3)."""
    ratings: Floats
    """What ratings add to the odds of praise, as weights and a bias; shape (1 + FOLDS, width + 1).

    The first row learned from all the rated texts, and each other row from all but one fold.
    """

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: np.ascontiguousarray(values, np.float32) for name, values in vars(self).items()}

    def fits(self, topics: int, width: int) -> bool:
        shapes = (ROWS, width), (ROWS,), (topics + len(SENTIMENTS),) * 2, (1 + FOLDS, width + 1)
        return shapes == tuple(values.shape for values in vars(self).values())

    def unrated(self) -> Self:
        """Without what ratings taught."""
        return replace(self, ratings=np.zeros_like(self.ratings))

    def rows(self, fold: int = 0) -> tuple[Floats, Floats]:
        """The four rows and their biases, with what that row of `ratings` adds."""
        sides = np.zeros(ROWS, dtype=np.float32)
        sides[[NEGATIVE, POSITIVE]] = -0.5, 0.5
        return self.weight + np.outer(sides, self.ratings[fold, :-1]), self.bias + sides * self.ratings[fold, -1]


def folds_of(texts: Sequence[str]) -> Numbers:
    """Each text's fold, from 1. It follows from the text alone, so a model need not keep its rated texts."""
    return np.array([1 + zlib.crc32(text_key(text).encode(errors="replace")) % FOLDS for text in texts], dtype=np.int64)


def in_context(logits: Any, context: Any, rows: Numbers, xp: Any = np) -> tuple[Any, Any]:
    """From the logits of clauses read alone to their topics' probabilities and their sentiments' logits.

    `rows` has each clause's text, in order. `xp` is NumPy, or torch for training.
    """

    def sigmoid(values: Any) -> Any:
        return (1 + xp.tanh(values / 2)) / 2

    def column(values: NDArray[Any]) -> Any:
        return xp.asarray(values[:, None], dtype=logits.dtype, device=logits.device)

    count, (first, last) = logits.shape[1] - ROWS, (np.searchsorted(rows, rows, side) for side in ("left", "right"))
    felt = xp.exp(logits[:, count:-1] - xp.amax(logits[:, count:-1], 1)[:, None])
    answers = xp.concatenate([sigmoid(logits[:, :count]), felt / felt.sum(1)[:, None]], 1)
    running = xp.cumsum(answers, 0)
    others = (running[last - 1] - running[first] + answers[first] - answers) / column(np.maximum(1, last - first - 1))
    informed = logits[:, :-1] + others @ context

    topics = own = sigmoid(informed[:, :count])
    leaning = sigmoid(logits[:, -1:]) * (1 - xp.amax(own, 1)[:, None]) * column(np.arange(len(rows)) > first)
    for _ in range(_LEANING_STEPS):
        topics = own + (1 - own) * leaning * xp.roll(topics, 1, 0)
    return topics, informed[:, count:]


@dataclass(frozen=True, eq=False)
class Clauses:
    """What an opinion model says of some texts. Each array has an entry for each of their clauses, in order."""

    texts: Sequence[str]
    rows: Numbers
    starts: Numbers
    ends: Numbers
    vectors: Floats
    logits: Floats
    """Of the topics, in context and after the temperature."""
    topics: Floats
    sentiments: Floats
    """Probabilities, of the shapes (clauses, topics) and (clauses, 3)."""
    named: Flags
    """The topics of which the clause gives an opinion. Its sentiment is the most probable one."""

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        cuts: Sequence[Sequence[Span]],
        vectors: Floats,
        alone: Floats,
        context: Floats,
        task: Task,
        temperature: float,
    ) -> Self:
        """From the logits of the clauses read `alone`."""
        rows = np.repeat(np.arange(len(texts)), [*map(len, cuts)])
        starts, ends = np.array([span for spans in cuts for span in spans], dtype=np.int64).reshape(-1, 2).T
        topics, felt = in_context(alone, context, rows)
        topics = np.clip(topics, _EDGE, 1 - _EDGE)
        shares = task.link(logits := np.log(topics / (1 - topics)) / temperature)
        named = _opinions_among(task.decide(shares)[0], topics, softmax(felt), rows)
        return cls(texts, rows, starts, ends, vectors, logits, shares, softmax(felt / temperature), named)

    def text_logits(self) -> Floats:
        """A text has a topic as surely as its surest clause; shape (texts, topics). One without a clause has none."""
        logits = np.full((len(self.texts), self.logits.shape[1]), np.log(_EDGE))
        logits[self.rows] = _largest_in_text(self.logits, self.rows)
        return logits

    def text_vectors(self) -> Floats:
        """For each text, R of the clause that is surest of a topic. That tells how familiar the text is."""
        vectors = np.zeros((len(self.texts), self.vectors.shape[1]), dtype=np.float32)
        order = np.lexsort((-self.logits.max(1), self.rows))
        rows, firsts = np.unique(self.rows, return_index=True)
        vectors[rows] = self.vectors[order[firsts]]
        return vectors

    @cached_property
    def pairs(self) -> Flags:
        """Which topics each text has with which sentiment; shape (texts, topics, 3)."""
        found, (clauses, topics) = np.zeros((len(self.texts), self.named.shape[1], 3), bool), np.nonzero(self.named)
        found[self.rows[clauses], topics, self.sentiments.argmax(1)[clauses]] = True
        return found

    def chances(self) -> Floats:
        """The probability of each of `pairs`, which is that of the text's surest clause."""
        chances = np.zeros(self.pairs.shape, dtype=np.float32)
        rows, firsts = np.unique(self.rows, return_index=True)
        chances[rows] = np.maximum.reduceat(self.topics[:, :, None] * self.sentiments[:, None, :], firsts)
        return chances

    def opinions(self, names: Sequence[Any]) -> list[list[PredictedOpinion]]:
        """Each text's, in its order. `names` are the topics."""
        found: list[list[PredictedOpinion]] = [[] for _ in self.texts]
        clauses, topics = np.nonzero(self.named)
        felt = self.sentiments[clauses]
        confidence = self.topics[clauses, topics] * felt.max(1)
        columns = self.rows[clauses], topics, felt.argmax(1), confidence, self.starts[clauses], self.ends[clauses]
        for row, topic, sentiment, sure, start, end in zip(*(column.tolist() for column in columns), strict=True):
            clause = self.texts[row][start:end]
            found[row].append(PredictedOpinion(names[topic], SENTIMENTS[sentiment], sure, start, end, clause))
        return found


def _opinions_among(mentions: Flags, topics: Floats, sentiments: Floats, rows: Numbers) -> Flags:
    """A neutral mention is an opinion only where the text takes no side on that topic. A weak one needs to be alone."""
    takes_a_side = mentions & (sentiments.argmax(1) != NEUTRAL)[:, None]
    strength = np.where(_largest_in_text(takes_a_side, rows), takes_a_side, mentions) * topics
    strength *= sentiments.max(1, keepdims=True)
    return (strength > 0) & (strength >= np.minimum(_FURTHER_OPINION, _largest_in_text(strength, rows)))


def _largest_in_text(values: NDArray[Any], rows: Numbers) -> NDArray[Any]:
    """For each clause, the largest values among the clauses of its text."""
    _, firsts, places = np.unique(rows, return_index=True, return_inverse=True)
    return np.maximum.reduceat(values, firsts)[places]
