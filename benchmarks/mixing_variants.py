"""Four changes to ATMIX, as `benchmarks.mixing` measures them. They plug into `compare` as any method does."""

import re
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import cross_val_predict

from clausewise import ATMix
from clausewise.augment.atmix import ATMixer
from clausewise.evaluate.floor import tfidf_classifier

_CONJUNCTION = re.compile(r" (?=(?:and|but|or|yet|because|although|though|while|that|which|when|if|as) )")


class HeldOutTargets(ATMixer):
    """Targets are the errors of out-of-fold predictions, which do not vanish as the model learns its rows by heart."""

    def __init__(self, lesson, settings):
        super().__init__(lesson, settings)
        self.wrong = cross_val_predict(tfidf_classifier(), lesson.texts, lesson.labels, cv=3) != lesson.labels

    def _wanted(self, rows, correct, vectors):
        return rows[self.wrong[rows]]


class Conjunctions(ATMixer):
    """A text with one clause is cut before its conjunctions."""

    def _clauses(self, row):
        spans = super()._clauses(row)
        if len(spans) != 1:
            return spans
        start, end = spans[0]
        cuts = [found.start() for found in _CONJUNCTION.finditer(self.lesson.texts[row], start + 1, end)]
        return list(zip([start, *(cut + 1 for cut in cuts)], [*cuts, end], strict=True))


class NoSuspects(ATMixer):
    """The half of the errors whose labels the model finds least probable may be mislabelled, and is skipped."""

    def _wanted(self, rows, correct, vectors):
        own = self.model.probabilities(vectors)[np.arange(len(rows)), self.lesson.labels[rows]]
        return rows[~correct & (own >= np.median(own[~correct]))] if (~correct).any() else rows[:0]


class AveragedLabels(ATMixer):
    """A mix's label is half its target's and half the model's prediction, averaged over the epochs so far."""

    def __init__(self, lesson, settings):
        super().__init__(lesson, settings)
        self.earlier = []

    def select(self, epoch, rng):
        selection, labels = super().select(epoch, rng), self.lesson.labels
        self.earlier.append({name: value.clone() for name, value in self.model.state_dict().items()})
        texts, said = [mix.text for mix in selection.mixes], []
        for weights in self.earlier:  # The last puts the present weights back.
            self.model.load_state_dict(weights)
            said.append(self.model.probabilities(self.model.represent(texts)))
        for place, (mix, shares) in enumerate(zip(selection.mixes, np.mean(said, axis=0), strict=True)):
            shares[labels[mix.target]] = 0
            rival = int(np.argmax(labels == shares.argmax()))  # A row of the likeliest other class lends its label.
            selection.mixes[place] = replace(mix, donor=rival, donor_share=float(shares.max() / 2))
        return selection


CHANGES = {
    "targets from held-out predictions": HeldOutTargets,
    "cuts at conjunctions": Conjunctions,
    "no mislabelled-looking targets": NoSuspects,
    "labels from an averaged model": AveragedLabels,
}


@dataclass(kw_only=True)
class Changed(ATMix):
    """ATMIX with one of CHANGES."""

    change: str = ""

    def _start(self, lesson):
        return CHANGES[self.change](lesson, self)
