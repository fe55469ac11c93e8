"""Two controls for `compare`. Each adds rows as ATMIX does, but mixes nothing."""

from dataclasses import dataclass, field

import numpy as np

from clausewise.augment.base import Augmenter, Lesson, Mix, Mixer, Selection
from clausewise.errors import InputError


@dataclass(kw_only=True)
class Repeat(Augmenter):
    """After each epoch, repeat every misclassified row `times` times: is it the mixing, or the attention to errors?"""

    key = "repeat"

    times: int = 2

    def _validate(self) -> None:
        self._whole("times", 1)

    def _plain_epochs(self, total: int) -> int:
        if total < 2:
            raise InputError("Repeating errors needs two epochs: the first finds them. Use --epochs 2 or more.")
        return 1

    def _start(self, lesson: Lesson) -> Mixer:
        return _Repeater(lesson, self.times)


class _Repeater(Mixer):
    def __init__(self, lesson: Lesson, times: int) -> None:
        super().__init__(lesson)
        self.times = times

    def select(self, epoch: int, rng: np.random.Generator) -> Selection:
        model, texts = self.lesson.network, self.lesson.texts
        wrong = np.flatnonzero(model.logits(model.represent_tokens(self.lesson.tokens)).argmax(1) != self.lesson.labels)
        return Selection([Mix(texts[row], row) for row in wrong.tolist()] * self.times, len(wrong))


@dataclass(kw_only=True)
class SameSteps(Augmenter):
    """Add `rows[epoch]` random original rows to each epoch: is it the mixing, or the longer training?"""

    key = "steps"

    rows: list[int] = field(default_factory=list)

    def _start(self, lesson: Lesson) -> Mixer:
        return _Resampler(lesson, self.rows)


class _Resampler(Mixer):
    def __init__(self, lesson: Lesson, rows: list[int]) -> None:
        super().__init__(lesson)
        self.rows = rows

    def select(self, epoch: int, rng: np.random.Generator) -> Selection:
        texts = self.lesson.texts
        drawn = np.resize(rng.permutation(len(texts)), self.rows[epoch] if epoch < len(self.rows) else 0)
        return Selection([Mix(texts[row], row) for row in drawn.tolist()])
