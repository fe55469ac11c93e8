"""What an explanation is about: a class or a parent that the user names, a column's answer, or a rating."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

from clausewise.core.arrays import Floats
from clausewise.core.values import label_key
from clausewise.explain.subject import Subject
from clausewise.task import Task
from clausewise.task.labels import class_numbers
from clausewise.task.levels import path_key, split_path
from clausewise.task.ordered import scales_of


class Aim(NamedTuple):
    """The `number` of a class, or the `place` of a question. With neither, each text's prediction decides.

    With a `depth`, it is about that class's parent at that level.
    """

    number: int | None = None
    place: int | None = None
    depth: int | None = None
    is_a_scale: bool = False

    @classmethod
    def of(cls, task: Task, label: Any) -> Self:
        """`label` is a class, a parent, a label column, or None. Of several columns, None stands for the first."""
        scales = scales_of(task)
        if label is None:
            place = task.levels[0].question if task.columns else 0 if scales and len(task.questions) == 1 else None
            return cls(place=place, is_a_scale=place in scales)
        if class_numbers([label], task.classes)[0] < 0:
            for level in task.levels:
                if label_key(level.name) == label_key(label):
                    return cls(None, level.question, level.depth, level.question in scales)
            wanted = path_key(split_path(label))
            for question, rows in zip(task.questions, task.rows, strict=True):
                for number, path in enumerate(question.paths, rows.start):
                    if path_key(path[: len(wanted)]) == wanted:
                        return cls(number, depth=len(wanted))
        return cls(task.number(label))

    def at(self, subject: Subject, probabilities: Floats) -> Subject:
        """The subject with what is explained of it, given what the model predicts."""
        task = subject.task
        if self.number is not None:
            return replace(subject, explained=self.number, depth=self.depth)
        rows = None if self.place is None else task.rows[self.place]
        number = int(task.leading(probabilities) if rows is None else rows.start + probabilities[rows].argmax())
        return replace(subject, explained=number, depth=self.depth, scale=scales_of(task).get(task.question_of[number]))
