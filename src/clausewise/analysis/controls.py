"""Two controls for `compare`. Each adds rows as ATMIX does, on its learning-rate schedule, but mixes nothing."""

from dataclasses import dataclass, field

import numpy as np

from clausewise.augment.balance import balanced
from clausewise.augment.clause_mixer import ClauseMixer
from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.training.hooks import Augmentation, Augmenter, Selection, TrainingData


@dataclass(kw_only=True)
class Repeat(Augmenter):
    """After each epoch, repeat every misclassified row `times` times: is it the mixing, or the attention to errors?"""

    key = "repeat"

    times: int = 2

    def validate(self) -> None:
        self.check_whole("times", 1)

    def plain_epochs(self, total: int) -> int:
        if total < 2:
            raise InputError(
                f"Repeating errors needs two epochs: the first finds them. Use {argument('epochs', 2)} or more."
            )
        return 1

    def start(self, data: TrainingData) -> Augmentation:
        return _Repeater(data, self.times)


class _Repeater(Augmentation):
    restart_rate = ClauseMixer.restart_rate

    def __init__(self, data: TrainingData, times: int) -> None:
        super().__init__(data)
        self.times = times

    def select(self, epoch: int, rng: np.random.Generator) -> Selection:
        model, rows = self.data.network.predictor(), self.data.examples
        predicted = model.predict(model.encoder.represent_tokens(self.data.tokens)).predicted
        wrong = np.flatnonzero(~model.task.correct(predicted, rows.labels)).tolist()
        return Selection(balanced(model.task, rows.take(wrong * self.times), rows, self.times), len(wrong))


@dataclass(kw_only=True)
class SameSteps(Augmenter):
    """Add `rows[epoch]` random original rows to each epoch: is it the mixing, or the longer training?"""

    key = "steps"

    rows: list[int] = field(default_factory=list)

    def plain_epochs(self, total: int) -> int:
        return 1

    def start(self, data: TrainingData) -> Augmentation:
        return _Resampler(data, self.rows)


class _Resampler(Augmentation):
    restart_rate = ClauseMixer.restart_rate

    def __init__(self, data: TrainingData, rows: list[int]) -> None:
        super().__init__(data)
        self.rows = rows

    def select(self, epoch: int, rng: np.random.Generator) -> Selection:
        drawn = np.resize(rng.permutation(len(self.data.examples)), self.rows[epoch] if epoch < len(self.rows) else 0)
        return Selection(self.data.examples.take(drawn.tolist()))
