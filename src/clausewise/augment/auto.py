"""`augment="auto"`: mixing where it was measured to help, and plain training elsewhere."""

from dataclasses import dataclass

from clausewise.augment.atmix import ATMix
from clausewise.training.hooks import Augmenter, Situation
from clausewise.training.recipe import atmix_bounds


@dataclass
class Auto(Augmenter):
    """The default: ATMIX within the recipe's bounds, wherever it applies."""

    key = "auto"
    adds_steps = True

    def resolve(self, situation: Situation) -> Augmenter:
        if situation.distilling:
            skip_reason = "The teacher's mixes take the place of ATMIX."
        elif situation.epochs == 1:
            skip_reason = "ATMIX needs two epochs, so this one epoch trains plainly, without mixing."
        elif situation.task.multi_label:
            skip_reason = "ATMIX needs one label a row, so these rows train plainly, without mixing."
        else:
            return ATMix.from_values(atmix_bounds(situation.rows, len(situation.task.classes)))
        situation.reporter.note(skip_reason)
        return Augmenter()
