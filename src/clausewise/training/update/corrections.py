"""Making sure that a corrected row comes out right, which the plain loss does not promise."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from clausewise.core.arrays import Flags, Floats
from clausewise.heads.refit import insist
from clausewise.model.abstention import SURE_ENOUGH, Familiarity
from clausewise.model.predictor import Predictor
from clausewise.task import Labels
from clausewise.task.examples import Examples
from clausewise.training.update.numbers import Correcting


class Tally(NamedTuple):
    """The rows that the old model got wrong, those of them that are now right, and every text that is now wrong."""

    mistakes: int
    corrected: int
    wrong: list[str]


@dataclass(frozen=True)
class Corrections:
    """Some given rows, by their R under the updated encoder, and which of them the old model got wrong."""

    vectors: Floats
    labels: Labels
    were_wrong: Flags
    offsets: Floats

    @classmethod
    def of(cls, model: Predictor, vectors: Floats, rows: Examples, were_wrong: Flags) -> Self:
        return cls(vectors, rows.labels, were_wrong, model.offsets(rows.texts))

    def take(self, rows: Flags) -> Self:
        return type(self)(self.vectors[rows], self.labels[rows], self.were_wrong[rows], self.offsets[rows])

    def wrong(self, model: Predictor) -> Flags:
        return ~model.task.correct(model.task.decide(model.probabilities(self.vectors, self.offsets))[0], self.labels)

    def tally(self, model: Predictor, texts: list[str]) -> Tally:
        wrong = self.wrong(model)
        return Tally(int(self.were_wrong.sum()), int((self.were_wrong & ~wrong).sum()), list(compress(texts, wrong)))

    def enforced(self, model: Predictor, usual: Floats, familiarity: Familiarity) -> Predictor:
        """The model with each mistake put right, surely enough not to abstain, and no other row lost."""
        task, abstention = model.task, model.calibration.abstention
        least = abstention.limits(model.calibration.target_accuracy)[0] if abstention else 0.0
        confidence = max(Correcting.least_confidence, min(least, SURE_ENOUGH) + 0.02)
        wanted = np.maximum(np.log(confidence / (1 - confidence)), task.least_odds(self.labels))
        mistaken = (self.were_wrong | self.wrong(model))[:, None]
        leads = np.where(
            mistaken, wanted, np.minimum(wanted, task.odds(model.logits(self.vectors, self.offsets), self.labels))
        )
        return insist(model, usual, familiarity, self.vectors, self.labels, leads, self.offsets)


def are_corrections(were_wrong: Flags, old: Predictor) -> bool:
    """Whether these rows were picked for being wrong: far more of them are than of the old model's held-out rows."""
    held = old.record.training.held_out
    accuracy = (held and held.accuracy) or Correcting.usual_accuracy
    return bool(were_wrong.any() and were_wrong.mean() >= 1 - accuracy / 2)


def correct(model: Predictor, rows: Corrections, sure: Flags, usual: Floats, familiarity: Familiarity) -> Predictor:
    """Enforce the `sure` rows, and the others too if few are wrong or it costs little.

    Among many ordinary rows some labels are wrong or arbitrary, and a head that follows them all gets worse.
    """

    def answers(each: Predictor) -> Labels:
        return each.task.decide(each.probabilities(usual))[0]

    mistakes = int((rows.were_wrong | rows.wrong(model))[~sure].sum())
    firm = rows.take(sure).enforced(model, usual, familiarity)
    if sure.all() or mistakes > Correcting.most_mistakes:
        return firm
    whole = rows.enforced(model, usual, familiarity)
    if (
        mistakes <= Correcting.few_mistakes
        or 1 - model.task.correct(answers(whole), answers(firm)).mean() <= Correcting.tolerated_flips
    ):
        return whole
    return firm
