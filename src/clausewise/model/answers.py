"""What a model answers in each label column, or at each level.

Every level of a question reads the same predicted path, so the answers always fit together. The lowest level abstains
as a whole text does. Where it does for being unsure, a level above still answers if it is sure enough.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.model.abstention import SURE_ENOUGH, ScopedAbstention
from clausewise.model.calibration import Calibration
from clausewise.model.prediction import Answer
from clausewise.task import Labels, Task
from clausewise.task.levels import Level

_LEAST_FOR_A_PARENT = 0.5


class Limits(NamedTuple):
    """The least confidence at which a level answers."""

    usual: float
    if_unfamiliar: float


@dataclass(frozen=True)
class LevelAnswers:
    """One level's answers for some texts."""

    level: Level
    probabilities: Floats
    """Shape (texts, nodes)."""
    nodes: Numbers
    confidence: Floats
    abstain: Flags

    def rows(self) -> list[Answer]:
        """A name that several parents have gets their summed probability. The confidence is that of the one path."""
        values = self.level.values
        names = [None if value is None else str(value) for value in values]
        by_name = Level.of(self.level.name, self.level.question, 1, [[name] for name in names if name is not None])
        shares = by_name.summed(self.probabilities[:, [name is not None for name in names]]).tolist()
        columns = self.nodes.tolist(), self.confidence.tolist(), shares, self.abstain.tolist()
        keys = by_name.values
        return [
            Answer(values[node], confidence, dict(zip(keys, own, strict=True)), abstain)
            for node, confidence, own, abstain in zip(*columns, strict=True)
        ]


def read_level(task: Task, level: Level, probabilities: Floats, predicted: Labels) -> tuple[Floats, Numbers, Floats]:
    """The probability of each node, the predicted node, and its probability."""
    summed = np.minimum(1, level.summed(probabilities[:, task.rows[level.question]]))
    nodes = level.node_of[task.answers(predicted)[:, level.question]]
    return summed, nodes, summed[np.arange(len(nodes)), nodes]


def level_limits(task: Task, calibration: Calibration) -> dict[str, Limits]:
    """By the level's name."""
    rejects = isinstance(calibration.abstention, ScopedAbstention)  # The user has shown which texts to turn away.
    limits = {}
    for place, question in enumerate(task.questions):
        if question.levels:
            upwards = sorted((each for each in task.levels if each.question == place), key=lambda each: -each.depth)
            limits[upwards[0].name] = Limits(calibration.least_confidence, np.inf)
            for level, limit in zip(upwards[1:], _parents_limits(task, upwards, calibration), strict=True):
                limits[level.name] = Limits(limit, np.inf if rejects else max(limit, SURE_ENOUGH))
    return limits


def _parents_limits(task: Task, upwards: list[Level], calibration: Calibration) -> Iterator[float]:
    """With a target, each is the lowest at which the held-out rows' deepest answers are still that accurate.

    Where those rows cannot show it, the confidence must reach the target.
    """
    limit, target, held = calibration.least_confidence, calibration.target_accuracy, calibration.errors
    if not (target and held):
        yield from [target or max(limit, _LEAST_FOR_A_PARENT)] * len(upwards[1:])
        return
    probabilities = task.link(held.logits.astype(np.float64))
    predicted, given = task.decide(probabilities)[0], task.answers(held.labels)[:, upwards[0].question]
    left, spare = given >= 0, 0.0
    for level in upwards:
        _, nodes, confidence = read_level(task, level, probabilities, predicted)
        gains = (nodes == level.node_of[np.maximum(given, 0)]) - target
        if level is not upwards[0]:
            # As at the lowest level, there must be room for one more mistake.
            yield (limit := _lowest_limit(confidence[left], gains[left], spare - target) or target)
        answered = left & (confidence >= limit)
        left, spare = left & ~answered, max(0.0, spare + gains[answered].sum())


def answers_of(
    task: Task, limits: dict[str, Limits], probabilities: Floats, predicted: Labels, abstain: Flags, unfamiliar: Flags
) -> list[LevelAnswers]:
    """In the order of the task's levels.

    A text that lies between siblings is far from each. So one that is unfamiliar and unsure at the lowest level may
    still get a parent, at a higher confidence. Any other unfamiliar text gets no answer.
    """
    found, below = {}, {level.question: abstain for level in task.levels}
    between: dict[int, Flags] = {}
    arises = task.answered(task.applied(predicted))
    for level in sorted(task.levels, key=lambda level: -level.depth):
        summed, nodes, confidence = read_level(task, level, probabilities, predicted)
        usual, if_unfamiliar = limits[level.name]
        may_answer = between.setdefault(level.question, confidence < SURE_ENOUGH) & (confidence >= if_unfamiliar)
        below[level.question] = below[level.question] & np.where(unfamiliar, ~may_answer, confidence < usual)
        found[level.name] = LevelAnswers(
            level, summed, nodes, confidence, below[level.question] | ~arises[:, level.question]
        )
    return [found[level.name] for level in task.levels]


def sure_of(answers: dict[str, Answer]) -> list[Any]:
    """The prediction, with None in each column that abstains."""
    return [None if answer.abstain else answer.prediction for answer in answers.values()]


def _lowest_limit(confidence: Floats, gains: Floats, spare: float) -> float | None:
    """At which the `gains` of the surer rows leave something to `spare`. If all of them do, any likely parent will."""
    order = np.argsort(-confidence, kind="stable")
    enough = np.flatnonzero(spare + np.r_[0, np.cumsum(gains[order])] >= 0)
    if len(enough) and enough[-1] == len(order):
        return float(confidence.min(initial=_LEAST_FOR_A_PARENT)) - 1e-9
    return float(confidence[order[enough[-1] - 1]]) - 1e-9 if len(enough) and enough[-1] else None
