"""What an explanation is about: a class that the user names, the predicted one, or a rating."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

from clausewise.core.arrays import Floats
from clausewise.core.values import label_key
from clausewise.explain.subject import Subject
from clausewise.task import Task
from clausewise.task.ordered import scales_of


class Aim(NamedTuple):
    """The `number` of a class, or the `place` of an ordered question. With neither, each text's prediction decides."""

    number: int | None = None
    place: int | None = None

    @classmethod
    def of(cls, task: Task, label: Any) -> Self:
        """`label` is a class, the column of an ordered question, or None."""
        scales = scales_of(task)
        if label is None:
            return cls(place=0 if scales and len(task.questions) == 1 else None)
        columns = {label_key(name): place for place, scale in scales.items() for name in scale.levels}
        return cls(place=columns[label_key(label)]) if label_key(label) in columns else cls(task.number(label))

    @property
    def is_a_scale(self) -> bool:
        return self.place is not None

    def at(self, subject: Subject, probabilities: Floats) -> Subject:
        """The subject with what is explained of it, given what the model predicts."""
        task = subject.task
        if self.number is not None:
            return replace(subject, explained=self.number)
        rows = None if self.place is None else task.rows[self.place]
        number = int(task.leading(probabilities) if rows is None else rows.start + probabilities[rows].argmax())
        return replace(subject, explained=number, scale=scales_of(task).get(task.question_of[number]))
