"""The mentions of a model that reads whole texts: one for each class of a row, at the clause that decided it.

Explaining a row costs several times as much as predicting it, so only a sample of a large file is explained. Of any
other row, only the clause that is nearest in words to one of its class's reasons is read.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO, Self

import numpy as np

from clausewise.analysis.reasons import Further, Passages, affordable_sample
from clausewise.analysis.saved_predictions import SavedPredictions
from clausewise.analysis.summary_numbers import Sampling, Showing
from clausewise.analysis.summary_rows import NONE, Mentions
from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.core.progress import Advance, Reporter
from clausewise.explain.deciding import deciding_clauses
from clausewise.model.new_values import NewValues
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task import Labels
from clausewise.text import Span, split_words


@dataclass(frozen=True)
class WholeTexts:
    """What a model said of each text. Until its clause is known, a mention spans the whole text."""

    model: Predictor
    texts: Sequence[str]
    logits: Floats
    decided: Labels
    unfamiliar: Flags
    vectors: Floats | None
    """Saved predictions have none."""
    mentions: Mentions

    @classmethod
    def read(cls, model: Predictor, texts: Sequence[str], scratch: IO[bytes], reporter: Reporter) -> Self:
        """The vectors wait in the file `scratch`, to save memory."""
        parts = []
        with reporter.stage("Reading texts", len(texts)) as advance:
            for start in range(0, len(texts), Sampling.rows_at_once):
                some = texts[start : start + Sampling.rows_at_once]
                offsets, tokens = model.offsets(some), model.tokenizer.tokenize(some)
                said = model.predict(vectors := model.encoder.represent_tokens(tokens, advance), tokens, offsets)
                scratch.write(vectors.astype(np.float16).tobytes())
                parts.append((said.logits.astype(np.float32), said.predicted, said.abstain & said.unfamiliar))
        scratch.flush()
        NewValues(model.features).count(texts).warn(reporter)
        if cut := model.tokenizer.count_cut(texts):
            reporter.note(f"The model's max_length cuts {cut:,} of {len(texts):,} texts.")
        logits, decided, unfamiliar = map(np.concatenate, zip(*parts, strict=True))
        kept = np.memmap(scratch, np.float16, "r", shape=(len(texts), model.encoder.width))
        return cls._of(model, texts, logits, decided, unfamiliar, kept)

    @classmethod
    def of_saved(cls, model: Predictor, texts: Sequence[str], saved: SavedPredictions) -> Self:
        logits, decided = model.task.logits_of(saved.probabilities), model.task.decide(saved.probabilities)[0]
        return cls._of(model, texts, logits.astype(np.float32), decided, saved.unfamiliar, None)

    @classmethod
    def _of(
        cls,
        model: Predictor,
        texts: Sequence[str],
        logits: Floats,
        decided: Labels,
        unfamiliar: Flags,
        vectors: Floats | None,
    ) -> Self:
        decided = model.task.applied(decided)
        rows, columns = np.nonzero(np.c_[unfamiliar, model.task.indicators(decided)])
        starts, ends = np.array([_trimmed(model, text) for text in texts])[rows].T
        mentions = Mentions(rows, starts, ends, columns - 1, np.full(len(rows), NONE), np.full(len(rows), NONE))
        return cls(model, texts, logits, decided, unfamiliar, vectors, mentions)

    @property
    def strengths(self) -> Floats:
        return np.ones(len(self.mentions))

    def without(self, aside: Flags) -> Self:
        """These rows mention no class."""
        return replace(self, mentions=self.mentions.take((self.mentions.topics == NONE) | ~aside[self.mentions.rows]))

    def sample(self) -> Numbers:
        columns = len(self.model.task.classes) + 1
        return affordable_sample(self.texts, self.mentions.topics % columns, columns)

    def passages(self, places: Numbers, advance: Advance) -> Passages:
        """A text that fits no class has no deciding clause, so it is taken from its start."""
        model, own = self.model.at_full_depth(), self.mentions.take(places)
        spans = np.c_[own.starts, own.ends]
        for topic in np.unique(own.topics).tolist():
            texts = [self.texts[row] for row in own.rows[own.topics == topic]]
            if topic == NONE:
                spans[own.topics == topic] = [_opening(model, text) for text in texts]
                advance(len(texts))
            else:
                found = deciding_clauses(model, texts, model.task.classes[topic], advance)
                spans[own.topics == topic] = [span or (0, len(text)) for text, span in zip(texts, found, strict=True)]
        return spans, self._vectors_at(own, spans)

    def likest(self, places: Numbers, likeness: Callable[[list[str]], Floats]) -> Further:
        own = self.mentions.take(places)
        texts = [self.texts[row] for row in own.rows]
        cuts = [[_opening(self.model, text)] for text in texts] if own.topics[0] == NONE else self.model.split(texts)
        owners, spans = np.repeat(np.arange(len(own)), [*map(len, cuts)]), np.array([*chain.from_iterable(cuts)])
        scores = likeness([texts[owner][start:end] for owner, (start, end) in zip(owners, spans, strict=True)])
        order = np.lexsort((-scores, owners))
        best = order[np.diff(owners[order], prepend=-1) > 0]
        best = best[scores[best] > 0]
        vectors = None if self.vectors is None else self._vectors_at(own.take(owners[best]), spans[best])
        return places[owners[best]], spans[best], vectors

    def _vectors_at(self, mentions: Mentions, spans: Numbers) -> Floats:
        """A span that is the whole text has been read already, unless the predictions were saved ones."""
        vectors, parts = np.empty((len(spans), self.model.encoder.width), np.float32), np.arange(len(spans))
        if self.vectors is not None:
            vectors[:] = self.vectors[mentions.rows]
            parts = np.flatnonzero((spans[:, 0] > mentions.starts) | (spans[:, 1] < mentions.ends))
        clauses = [self.texts[mentions.rows[place]][slice(*spans[place])] for place in parts]
        vectors[parts] = Vectors(self.model.encoder).of(clauses)
        return vectors


def _trimmed(model: Predictor, text: str) -> Span:
    """The text without outer spaces and ignored phrases."""
    shown = model.ignored.blank_out(text)
    return len(shown) - len(shown.lstrip()), len(shown.rstrip())


def _opening(model: Predictor, text: str) -> Span:
    """The same or, of a long text, the first words."""
    start, end = _trimmed(model, text)
    if end - start <= Showing.longest_quote:
        return start, end
    words = split_words(model.ignored.blank_out(text)[start : start + Showing.longest_quote])
    return start, start + (words[-2][1] if len(words) > 1 else Showing.longest_quote)
