"""`augment="auto"`: mixing where it was measured to help, and plain training elsewhere."""

from dataclasses import dataclass

from clausewise.augment.atmix import ATMix
from clausewise.training.hooks import Augmenter, Situation
from clausewise.training.recipe import FEW_ROWS_A_CLASS, MIXES_OF_A_RARE_ROW


@dataclass
class Auto(Augmenter):
    """The default: ATMIX for the rare classes of a backbone that learns from scratch, and otherwise nothing."""

    key = "auto"
    adds_steps = True

    def resolve(self, situation: Situation) -> Augmenter:
        few = bool(situation.small_classes) and max(situation.small_classes) < FEW_ROWS_A_CLASS
        helped = situation.pretrained or situation.distilling or situation.weighted
        if not few or helped or situation.epochs == 1 or not ATMix.suits(situation.task):
            return Augmenter()
        situation.reporter.note("ATMIX makes more rows for the rare classes, from their own clauses.")
        return ATMix(targets="rare", mixnum=MIXES_OF_A_RARE_ROW)
