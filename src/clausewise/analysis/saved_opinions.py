"""The mentions in an opinion model's saved predictions. Only a sample of their clauses is encoded, for the reasons."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from clausewise.analysis.clause_opinions import ClauseOpinions
from clausewise.analysis.reasons import Further, Passages, affordable_sample
from clausewise.analysis.saved_predictions import SavedOpinion, SavedPredictions
from clausewise.analysis.summary_numbers import Sampling
from clausewise.analysis.summary_rows import NONE, Mentions
from clausewise.core.arrays import Floats, Numbers
from clausewise.core.progress import Advance, Reporter
from clausewise.model.predictor import Predictor
from clausewise.task.opinions import SENTIMENTS
from clausewise.text.content import content


@dataclass(frozen=True)
class SavedOpinions(ClauseOpinions):
    """It has no `vectors`."""

    model: Predictor
    texts: Sequence[str]

    @classmethod
    def of(cls, model: Predictor, texts: Sequence[str], saved: SavedPredictions, reporter: Reporter) -> Self:
        silent = sorted(set(range(len(texts))) - {each.row for each in saved.opinions})
        with reporter.stage("Reading texts without a topic", len(silent)) as advance:
            others = [*_of_no_topic(model, texts, silent, advance)]
        table = np.reshape(sorted([*saved.opinions, *others]), (-1, len(SavedOpinion._fields)))
        rows, starts, ends, topics, sentiments = table[:, :-1].astype(np.int64).T
        mentions = Mentions(rows, starts, ends, topics, sentiments, np.full(len(rows), NONE))
        clauses = np.unique(np.c_[rows, starts], axis=0, return_inverse=True)[1].ravel()
        shares, strengths, named = saved.probabilities, table[:, -1], topics != NONE
        chances = _chances(shares, mentions.take(named), strengths[named])
        logits, decided = model.task.logits_of(shares).astype(np.float32), model.task.decide(shares)[0]
        return cls(logits, decided, saved.unfamiliar, chances, mentions, strengths, clauses, np.zeros(0), model, texts)

    def sample(self) -> Numbers:
        kinds = np.unique(np.c_[self.mentions.topics, self.mentions.sentiments], axis=0, return_inverse=True)[1].ravel()
        return affordable_sample(self.texts, kinds, int(kinds.max(initial=0)) + 1)

    def passages(self, places: Numbers, advance: Advance) -> Passages:
        own = self.mentions.take(places)
        spans = np.c_[own.starts, own.ends]
        clauses = [content(self.texts[row][start:end]) for row, (start, end) in zip(own.rows, spans, strict=True)]
        return spans, self.model.encoder.represent(clauses, advance)

    def likest(self, places: Numbers, likeness: Callable[[list[str]], Floats]) -> Further:
        return places, np.c_[self.mentions.starts[places], self.mentions.ends[places]], None


def _of_no_topic(model: Predictor, texts: Sequence[str], rows: list[int], advance: Advance) -> Iterator[SavedOpinion]:
    """A text such as "Great!" has a sentiment that no opinion holds, so its clauses are read again."""
    for start in range(0, len(rows), Sampling.opinions_at_once):
        some = rows[start : start + Sampling.opinions_at_once]
        said = model.read_clauses([texts[row] for row in some], advance=advance)
        columns = said.rows, said.starts, said.ends, said.sentiments.argmax(1), said.sentiments.max(1)
        for row, first, last, sentiment, sure in zip(*(column.tolist() for column in columns), strict=True):
            yield SavedOpinion(some[row], first, last, NONE, sentiment, sure)


def _chances(topics: Floats, named: Mentions, confidence: Floats) -> Floats:
    """An opinion has its confidence. The rest of a topic's probability goes to its other sentiments.

    It is shared out as the text's own opinions are, together with one more that is like those of the whole file.
    """
    chances = np.zeros((*topics.shape, len(SENTIMENTS)), dtype=np.float32)
    np.maximum.at(chances, (named.rows, named.topics, named.sentiments), confidence)
    usual = chances.sum((0, 1)) + 1
    weights = (chances.sum(1, keepdims=True) + usual / usual.sum()) * (chances == 0)
    rest = np.maximum(0, topics - chances.sum(2))[:, :, None]
    return (chances + rest * weights / np.maximum(weights.sum(2, keepdims=True), 1e-9)).astype(np.float32)
