"""What a model answers in each label column, or at each level.

Every level of a question reads the same predicted path, so the answers always fit together. The lowest level abstains
as a whole text does. Where it does for being unsure, a level above still answers if it is sure enough.
"""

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
    """By the level's name.

    With a target accuracy, a parent's limit is the lowest at which it is that accurate on the held-out rows that the
    levels below it leave unanswered. Where those rows are too few to show it, the confidence must reach the target.
    """
    least, target, held = calibration.least_confidence, calibration.target_accuracy, calibration.errors
    rejects = isinstance(calibration.abstention, ScopedAbstention)  # The user has shown which texts to turn away.
    limits: dict[str, Limits] = {}
    left: dict[int, Flags] = {}
    for level in sorted(task.levels, key=lambda level: -level.depth):
        is_lowest = level.depth == len(task.questions[level.question].levels)
        limit = least if is_lowest else target or max(least, _LEAST_FOR_A_PARENT)
        if target and held:
            probabilities = task.link(held.logits.astype(np.float64))
            _, nodes, confidence = read_level(task, level, probabilities, task.decide(probabilities)[0])
            given = task.answers(held.labels)[:, level.question]
            rows = left.get(level.question, given >= 0)
            if not is_lowest:
                limit = _lowest_limit(confidence[rows], nodes[rows] == level.node_of[given[rows]], target) or target
            left[level.question] = rows & (confidence < limit)
        limits[level.name] = Limits(limit, np.inf if is_lowest or rejects else max(limit, SURE_ENOUGH))
    return limits


def answers_of(
    task: Task, limits: dict[str, Limits], probabilities: Floats, predicted: Labels, abstain: Flags, unfamiliar: Flags
) -> list[LevelAnswers]:
    """In the order of the task's levels.

    A text that lies between siblings is far from each. So one that is unfamiliar and unsure at the lowest level may
    still get a parent, at a higher confidence. Any other unfamiliar text gets no answer.
    """
    found, below = {}, {level.question: abstain for level in task.levels}
    between: dict[int, Flags] = {}
    for level in sorted(task.levels, key=lambda level: -level.depth):
        summed, nodes, confidence = read_level(task, level, probabilities, predicted)
        usual, if_unfamiliar = limits[level.name]
        may_answer = between.setdefault(level.question, confidence < usual) & (confidence >= if_unfamiliar)
        below[level.question] = below[level.question] & np.where(unfamiliar, ~may_answer, confidence < usual)
        found[level.name] = LevelAnswers(level, summed, nodes, confidence, below[level.question])
    return [found[level.name] for level in task.levels]


def sure_of(answers: dict[str, Answer]) -> list[Any]:
    """The prediction, with None in each column that abstains."""
    return [None if answer.abstain else answer.prediction for answer in answers.values()]


def _lowest_limit(confidence: Floats, right: Flags, target: float) -> float | None:
    """With one more mistake for safety, as for the lowest level."""
    order = np.argsort(-confidence, kind="stable")
    enough = np.flatnonzero(np.cumsum(right[order]) / np.arange(2, len(order) + 2) >= target)
    return float(confidence[order[enough[-1]]]) - 1e-9 if len(enough) else None
