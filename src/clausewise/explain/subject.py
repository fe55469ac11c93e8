"""A text made ready to explain: its tokens, and which of them each clause or word owns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Flags, Floats, softmax
from clausewise.core.progress import Advance, ignore
from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens
from clausewise.task import Task
from clausewise.task.levels import Path, path_key, path_name
from clausewise.task.ordered import Ordered
from clausewise.text import Span

Ranges = NDArray[np.int64]
"""Ordered, disjoint `[start, end)` token ranges, shape (parts, 2)."""


@dataclass(frozen=True)
class Subject:
    """Methods score *parts*. A part is one span, or several that the tokenizer cannot tell apart."""

    text: str
    spans: Sequence[Span]
    covered: bool
    """Whether every word of the text is in a span."""
    ids: Tokens
    parts: Ranges
    part_of_span: NDArray[np.int64]
    """-1 for a span without tokens: one beyond `max_length`, or one that the tokenizer drops."""
    vector: Floats
    logits: Floats
    explained: int
    """The number of the class to explain."""
    task: Task
    are_clauses: bool = False
    """Whether the spans are the model's own clauses, which then need not be found again."""
    are_words: bool = False
    scale: Ordered | None = None
    """The explained class's question, if scores are changes of its expected rating."""
    start: Floats | None = None
    """The logits that its scores start from, once the method is known."""
    depth: int | None = None
    """If scores are about a parent of the explained class, its level."""

    @property
    def rows(self) -> slice:
        """Those of the explained class's question."""
        return self.task.rows[self.task.question_of[self.explained]]

    @cached_property
    def parent(self) -> Path | None:
        """The path of that parent. None where the class's own path ends at that level or above."""
        paths = self.task.questions[self.task.question_of[self.explained]].paths
        path = paths[self.explained - self.rows.start] if paths and self.depth else []
        return path[: self.depth] if len(path) > (self.depth or 0) else None

    @cached_property
    def classes(self) -> Flags:
        """Those that the scores are about: the explained one, or all under its parent."""
        found = np.arange(len(self.logits)) == self.explained
        if self.parent:
            question = self.task.questions[self.task.question_of[self.explained]]
            found[self.rows] = question.under[[*map(path_key, question.stems)].index(path_key(self.parent))]
        return found

    @property
    def name(self) -> Any:
        """Of the explained class or parent."""
        return path_name(self.parent) if self.parent else self.task.classes[self.explained]

    def outcome(self, logits: Floats) -> Floats:
        """The probability of the explained class, or else the expected rating, from (..., classes)."""
        probabilities = self.task.link(logits)
        if self.scale:
            return self.scale.expected(probabilities[..., self.rows])
        return probabilities[..., self.classes].sum(-1)

    def log_odds(self, logits: Floats) -> Floats:
        """What most methods take differences of: the log-odds of `outcome` or, on a scale, the rating itself."""
        if self.parent:
            inside, outside = (np.logaddexp.reduce(each, axis=-1) for each in self._sides(logits))
            return inside - outside
        return self.outcome(logits) if self.scale else self.task.log_odds(logits, self.explained)

    def direction(self, model: Predictor) -> Floats:
        """The gradient of `log_odds` by R: at this text or, for a rating, on the way to it; shape (width,)."""
        contrast = self.task.contrast(self.logits, self.explained)
        if self.parent:
            contrast[self.rows] = np.subtract(*map(softmax, self._sides(self.logits)))
        if self.scale and self.start is not None:
            contrast[self.rows] = self.scale.expected_gradient(self.start[self.rows], self.logits[self.rows])
        return np.einsum("c,cd->d", contrast, model.head.weight) / model.calibration.temperature

    def _sides(self, logits: Floats) -> list[Floats]:
        """The question's logits with only the classes under the parent, and with only the others."""
        under = self.classes[self.rows]
        return [np.where(side, logits[..., self.rows], -np.inf) for side in (under, ~under)]

    def sum_tokens(self, scores: Floats) -> Floats:
        """From a score for each token to one for each part."""
        running = np.concatenate([[0], np.cumsum(scores, dtype=np.float64)])
        return running[self.parts[:, 1]] - running[self.parts[:, 0]]

    def spread(self, scores: Floats, *, divide: bool) -> Floats:
        """From a score for each part to one for each span. With `divide`, the spans of a part share its score."""
        if divide:
            scores = scores / np.bincount(self.part_of_span[self.part_of_span >= 0], minlength=len(scores))
        return np.append(scores, 0.0)[self.part_of_span]


def prepare(
    model: Predictor,
    texts: Sequence[str],
    spans: Sequence[Sequence[Span]],
    covered: Sequence[bool],
    advance: Advance = ignore,
) -> list[Subject]:
    """Tokenise and classify the texts. Each is about its predicted class."""
    encoded = [model.tokenizer.tokenize_with_offsets(text) for text in texts]
    vectors = model.encoder.represent_tokens([ids for ids, _ in encoded], advance)
    subjects = []
    for text, cuts, whole, (ids, offsets), vector in zip(texts, spans, covered, encoded, vectors, strict=True):
        logits = model.logits(vector)
        explained = int(model.task.leading(model.task.link(logits)))
        subjects.append(Subject(text, cuts, whole, ids, *align(offsets, cuts), vector, logits, explained, model.task))
    return subjects


def unread(model: Predictor, text: str, spans: Sequence[Span]) -> Subject:
    """A subject that the model has not classified, so that its vector and its logits are zeros."""
    ids, offsets = model.tokenizer.tokenize_with_offsets(text)
    zeros = np.zeros(model.encoder.width), np.zeros(len(model.task.classes))
    return Subject(text, spans, True, ids, *align(offsets, spans), *zeros, 0, model.task)


def align(offsets: NDArray[np.int64], spans: Sequence[Span]) -> tuple[Ranges, NDArray[np.int64]]:
    """The parts' token ranges and each span's part, from the tokens' character offsets, shape (tokens, 2).

    A token that straddles two spans goes to the later one, unless that leaves either with none: then they are one part.
    """
    edges = np.array(spans, dtype=np.int64).reshape(-1, 2)
    starts, ends = np.maximum.accumulate(offsets, axis=0).T
    firsts, lasts = np.searchsorted(ends, edges[:, 0], "right"), np.searchsorted(starts, edges[:, 1], "left")
    parts: list[list[int]] = []
    owners = []
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        if first >= last:
            owners.append(-1)
            continue
        if parts and (first <= parts[-1][0] or last <= parts[-1][1]):
            parts[-1][1] = last
        else:
            if parts:
                parts[-1][1] = min(parts[-1][1], first)
            parts.append([first, last])
        owners.append(len(parts) - 1)
    return np.array(parts, dtype=np.int64).reshape(-1, 2), np.array(owners, dtype=np.int64)
