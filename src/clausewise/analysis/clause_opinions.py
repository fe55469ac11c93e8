"""The mentions of an opinion model: one for each opinion of a clause. Each distinct clause is encoded once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import IO, Self

import numpy as np

from clausewise.analysis.reasons import Further, Passages
from clausewise.analysis.summary_numbers import Sampling
from clausewise.analysis.summary_rows import NONE, Mentions
from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.core.progress import Advance, Reporter
from clausewise.model.opinions import Clauses
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task import Labels
from clausewise.text.content import content


@dataclass(frozen=True)
class ClauseOpinions:
    """What an opinion model said of each text, and of each mention."""

    logits: Floats
    decided: Labels
    unfamiliar: Flags
    """The texts whose clearest clause is unlike those that the model knows."""
    chances: Floats
    """That a text has each topic with each sentiment; shape (texts, topics, sentiments)."""
    mentions: Mentions
    strengths: Floats
    clauses: Numbers
    """Each mention's place in `vectors`."""
    vectors: Floats

    @classmethod
    def read(
        cls,
        model: Predictor,
        texts: Sequence[str],
        known: Vectors,
        scratch: IO[bytes],
        reporter: Reporter,
        *,
        out_of_fold: bool,
    ) -> Self:
        """The vectors wait in the file `scratch`, to save memory. `known` keeps only the clauses that may recur."""
        parts, mentions, known, count = [], [], known.silent(), 0
        with reporter.stage("Reading opinions", len(texts)) as advance:
            for start in range(0, len(texts), Sampling.opinions_at_once):
                said = model.read_clauses(texts[start : start + Sampling.opinions_at_once], known, out_of_fold)
                vectors, offsets = model.text_vectors(said)
                whole = model.predict(vectors, offsets=offsets)
                clauses, own, strengths = _mentions(said)
                far, logits = whole.abstain & whole.unfamiliar, whole.logits.astype(np.float32)
                parts.append((logits, whole.predicted, far, said.chances(), strengths, count + clauses))
                mentions.append(replace(own, rows=start + own.rows))
                scratch.write(said.vectors.astype(np.float16).tobytes())
                count += len(said.rows)
                long = said.ends - said.starts > Sampling.longest_repeat
                places = np.c_[said.rows, said.starts, said.ends][long]
                known.forget(content(said.texts[row][first:last]) for row, first, last in places)
                advance(len(said.texts))
        scratch.flush()
        logits, decided, unfamiliar, chances, strengths, clauses = map(np.concatenate, zip(*parts, strict=True))
        kept = np.memmap(scratch, np.float16, "r", shape=(count, model.encoder.width))
        return cls(logits, decided, unfamiliar, chances, Mentions.join(mentions), strengths, clauses, kept)

    def without(self, aside: Flags) -> Self:
        """The opinions of these rows have no topic."""
        mentions = replace(self.mentions, topics=np.where(aside[self.mentions.rows], NONE, self.mentions.topics))
        kept = (mentions.topics != NONE) | (np.diff(self.clauses, prepend=-1) > 0)
        chances, strengths, clauses = self.chances * ~aside[:, None, None], self.strengths[kept], self.clauses[kept]
        return replace(self, chances=chances, mentions=mentions.take(kept), strengths=strengths, clauses=clauses)

    def without_sentiment(self) -> Self:
        return replace(self, mentions=replace(self.mentions, sentiments=np.full(len(self.mentions), NONE)))

    def pairs(self) -> Flags:
        """Which of `chances` the mentions have."""
        found, own = np.zeros(self.chances.shape, dtype=bool), self.mentions.take(self.mentions.topics != NONE)
        found[own.rows, own.topics, own.sentiments] = True
        return found

    def sample(self) -> Numbers:
        rng = np.random.default_rng(0)
        drawn = (rng.permutation(places)[: Sampling.most_of_a_class] for places in self.mentions.groups())
        return np.sort(np.concatenate([np.zeros(0, np.int64), *drawn]))

    def passages(self, places: Numbers, advance: Advance) -> Passages:
        advance(len(places))
        return self._at(places)

    def likest(self, places: Numbers, likeness: Callable[[list[str]], Floats]) -> Further:
        return places, *self._at(places)

    def _at(self, places: Numbers) -> Passages:
        spans = np.c_[self.mentions.starts[places], self.mentions.ends[places]]
        return spans, self.vectors[self.clauses[places]].astype(np.float32)


def _mentions(said: Clauses) -> tuple[Numbers, Mentions, Floats]:
    """Each mention's clause, the mentions, and how sure each is. A text with no topic gives all its clauses."""
    silent = ~np.isin(said.rows, said.rows[said.named.any(1)])
    clauses, columns = np.nonzero(np.c_[silent, said.named])
    felt, unknown = said.sentiments[clauses], np.full(len(clauses), NONE)
    own = Mentions(said.rows[clauses], said.starts[clauses], said.ends[clauses], columns - 1, felt.argmax(1), unknown)
    return clauses, own, np.c_[silent, said.topics][clauses, columns] * felt.max(1)
