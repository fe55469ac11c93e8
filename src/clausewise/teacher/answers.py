"""`Answer`: what a teacher said of one text, and how answers become rows to train on."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import numpy as np
from msgspec import Struct

from clausewise.task import Task
from clausewise.task.examples import Examples


class Fault(StrEnum):
    """Why there is no answer, in words that follow a number."""

    BLANK = "left blank"
    REFUSED = "refused"
    REJECTED = "rejected by the server"
    FAILED = "failed on the server"
    CUT_OFF = "cut off"
    MALFORMED = "not in the form that was asked for"


class Answer(Struct, frozen=True, omit_defaults=True):
    """Numbers stand for classes and offsets for a quote, so a label's answer holds none of its text."""

    classes: list[int] = []
    probabilities: list[float] | None = None
    """In place of `classes`, one for each class."""
    is_several: bool = False
    """Whether it has the form of a multi-label answer: a list, or probabilities that add up to more than 1."""
    mark: tuple[int, int] | None = None
    name: str = ""
    """Of a topic."""
    fault: Fault | None = None
    detail: str = ""
    """What the teacher said instead. It is shown and never stored."""


def as_examples(task: Task, texts: Sequence[str], answers: Sequence[Answer]) -> Examples:
    """The texts that have an answer, with any probabilities as soft targets."""
    kept = [(text, answer) for text, answer in zip(texts, answers, strict=True) if not answer.fault]
    labels = task.from_classes([[task.classes[number] for number in answer.classes] for _, answer in kept])
    soft: list[Any] = [answer.probabilities and _normalised(task, answer.probabilities) for _, answer in kept]
    if rows := [row for row, own in enumerate(soft) if own is not None]:
        labels[rows] = task.decide(np.array([soft[row] for row in rows]))[0]
    labels = task.applied(labels)
    asked = task.answered(labels)[:, task.question_of]
    soft = [None if own is None else own * arises for own, arises in zip(soft, asked, strict=True)]
    spans: list[Any] = [answer.mark and [answer.mark] for _, answer in kept]
    return Examples([text for text, _ in kept], labels, soft=soft, spans=spans)


def _normalised(task: Task, probabilities: list[float]) -> Any:
    """Rounded probabilities of a choice seldom add up to exactly 1."""
    found = np.array(probabilities)
    for question, rows in zip(task.questions, task.rows, strict=True):
        if not question.implicit:
            found[rows] = (found[rows] + 1e-12) / (found[rows] + 1e-12).sum()
    return found
