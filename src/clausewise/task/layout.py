"""`Layout`: where each question lies among the rows of the head, and how a user's labels become answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Flags, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.task.labels import class_numbers, flattened, has_lists, label_array
from clausewise.task.levels import Level
from clausewise.task.question import BLANK, Question

Labels = NDArray[Any]
"""Each row's answers, of shape (rows, questions), or (rows,) in a single-label task. An unknown answer is -1.

A blank one is `BLANK`, or less where the row gives a parent without its child. Where every question is a yes or no,
they are booleans.
"""


class Block(NamedTuple):
    """Neighbouring questions that are computed at once: their rows of the head, and their places in the task."""

    question: Question
    rows: slice
    places: slice

    def of(self, values: NDArray[Any]) -> NDArray[Any]:
        """From (..., the task's classes) to (..., these questions, the classes of one)."""
        count = self.places.stop - self.places.start
        return values[..., self.rows].reshape(*values.shape[:-1], count, len(self.question.classes))


@dataclass(frozen=True, eq=False)
class Layout:
    """The part of a `Task` that needs no logits."""

    questions: list[Question]
    columns: list[str] = field(default_factory=list)
    """The label columns of a `ColumnTask`, in the user's order."""

    @cached_property
    def classes(self) -> list[Any]:
        """One for each row of the head."""
        return [label for question in self.questions for label in question.classes]

    @cached_property
    def levels(self) -> list[Level]:
        """What is answered and scored apart: each label column, or each depth of the paths. A flat task has none."""
        return [
            Level.of(name, place, depth, question.routes)
            for place, question in enumerate(self.questions)
            for depth, name in enumerate(question.levels, 1)
        ]

    @property
    def themes(self) -> dict[Any, Any]:
        """The parent of each class whose own name does not say it, as with discovered topics."""
        named = (
            (label, path) for each in self.questions for label, path in zip(each.classes, each.paths, strict=False)
        )
        return {label: path[0] for label, path in named if path[1:] == [label]}

    @cached_property
    def rows(self) -> list[slice]:
        """Each question's rows of the head."""
        return [slice(*edges) for edges in pairwise([0, *accumulate(len(each.classes) for each in self.questions)])]

    @cached_property
    def question_of(self) -> Numbers:
        """For each class, the number of its question."""
        return np.repeat(np.arange(len(self.questions)), [len(each.classes) for each in self.questions])

    @cached_property
    def multi_label(self) -> bool:
        """Whether a row's label is a list. Otherwise every row has exactly one class."""
        return [question.implicit for question in self.questions] != [0]

    @property
    def name(self) -> str:
        if not self.multi_label:
            return "single-label"
        return "multi-label" if self._implicit.all() else "multi-question"

    @property
    def tags(self) -> list[Any] | None:
        """The `tags` by which a file is read for this task: its classes, if a row's label is a list."""
        return self.classes if self.multi_label else None

    def numbers(self, labels: Sequence[Any]) -> Numbers:
        """The place of each class that the user names, or -1."""
        return class_numbers(labels, self.classes) if self.multi_label else self.questions[0].places(labels)

    def cells_of(self, labels: Sequence[Any], question: int) -> list[Any]:
        """What each of the user's rows says to one question."""
        return [*labels]

    def named(self, labels: Sequence[Any]) -> list[Any]:
        """The class of every answer in the user's labels, by the name that it has or would get."""
        return flattened(labels)

    def number(self, label: Any) -> int:
        """The place of a class that the user names."""
        if (number := int(self.numbers([label])[0])) < 0:
            raise InputError(f"The model has no class {label!r}. Its classes are {listed(self.classes, limit=20)}.")
        return number

    def unknown(self, labels: Sequence[Any]) -> list[Any]:
        """The user's labels that match no class, each once."""
        distinct = list(dict.fromkeys(flattened(labels)))
        return [label for label, at in zip(distinct, self.numbers(distinct), strict=True) if at < 0]

    def knows_any(self, labels: Sequence[Any]) -> bool:
        return bool((self.numbers(flattened(labels)) >= 0).any())

    def extended(self, labels: Sequence[Any]) -> Self:
        """This task with a further class for each unknown label. The new classes come last in their question."""
        if not (further := self.unknown(labels)):
            return self
        return replace(self, questions=[*self.questions[:-1], *self.questions[-1].with_classes(further)])

    def new_since(self, old: "Layout") -> Flags:
        """Which classes it has gained over a task that it extends."""
        sizes = [question.answer_count for question in old.questions] + [0] * len(self.questions)
        return self.answer_of >= np.array(sizes)[self.question_of]

    def encode(self, labels: Sequence[Any]) -> Labels:
        """From the user's labels. An unknown label is -1 or, in a list, left out."""
        if self.multi_label:
            return self.from_classes([flattened([row]) for row in labels])
        if has_lists(labels):
            raise InputError(
                "These rows have several labels, and the model's training rows had one each. Give each row one label "
                f"(reading a file with {argument('label_separator', 'none')} keeps a cell whole), or train on rows "
                "with several."
            )
        return self.numbers(labels)

    def from_classes(self, named: Sequence[Sequence[Any]]) -> Labels:
        """From a list of each row's classes, whatever the kind of task."""
        rows = np.repeat(np.arange(len(named)), [*map(len, named)])
        numbers = self.numbers([label for row in named for label in row])
        rows, numbers = rows[numbers >= 0], numbers[numbers >= 0]
        answers = np.tile((self._implicit - 1).astype(bool if self._implicit.all() else np.int64), (len(named), 1))
        answers[rows, self.question_of[numbers]] = self.answer_of[numbers]
        return self.from_answers(answers)

    def allows(self, numbers: Sequence[int]) -> bool:
        """Whether one row can have exactly the classes of these numbers: one for each choice, and any of the rest."""
        counts = np.bincount(self.question_of[list(numbers)], minlength=len(self.questions))
        return bool(((counts <= 1) & (counts + self._implicit >= 1)).all())

    def decode(self, labels: Labels, names: Sequence[Any] | None = None) -> list[Any]:
        """Each row's label, or its list of labels. `names` stand in for the classes."""
        names = self.classes if names is None else names
        if not self.multi_label:
            return [names[number] for number in labels.tolist()]
        return [[names[number] for number in np.flatnonzero(row).tolist()] for row in self.indicators(labels)]

    def decode_array(self, labels: Labels) -> NDArray[Any]:
        """`decode` as an array with one item for each row."""
        return np.fromiter(self.decode(labels), dtype=object) if self.multi_label else label_array(self.classes)[labels]

    def fingerprints(self, labels: Labels) -> list[Any]:
        """Each row's label in a form that stays the same when the task is extended."""
        return self.decode(labels, range(len(self.classes)))

    def answers(self, labels: Labels) -> Numbers:
        """The labels in the shape (..., questions), whatever the kind of task."""
        return labels if self.multi_label else labels[..., None]

    def from_answers(self, answers: Numbers) -> Labels:
        return answers if self.multi_label else answers[..., 0]

    def holds(self, labels: Labels) -> bool:
        """Whether an array can be labels of this task. Only a row with other answers may lack one."""
        if labels.shape[1:] != self.encode([]).shape[1:] or not labels.ndim:
            return False
        answers, counts = self.answers(labels), [question.answer_count for question in self.questions]
        least = [BLANK + 1 - len(question.stems) for question in self.questions]
        return bool(((answers >= least) & (answers < counts)).all() and (answers >= 0).any(1).all())

    def widen(self, labels: Labels, answer: int = 0) -> Labels:
        """From the labels of the task that this one extends. The further questions get that `answer`."""
        answers = self.answers(labels)
        further = ((0, 0), (0, len(self.questions) - answers.shape[1]))
        return self.from_answers(np.pad(answers, further, constant_values=answer))

    def indicators(self, labels: Labels) -> Flags:
        """Which classes each row has; shape (..., classes)."""
        return self.answers(labels)[..., self.question_of] == self.answer_of

    def answered(self, labels: Labels) -> Flags:
        """For each row and question, whether it is not left blank, not even in part."""
        return self.answers(labels) >= -1

    @cached_property
    def ruling_out(self) -> dict[int, Flags]:
        """For each question that does not always arise, the classes beside which it does not."""
        found: dict[int, Flags] = {}
        for place, question in enumerate(self.questions):
            for level in (level for level in self.levels if level.name in question.blank_if):
                nodes = np.array([value in question.blank_if[level.name] for value in level.values])
                found.setdefault(place, np.zeros(len(self.classes), dtype=bool))
                found[place][self.rows[level.question]] = nodes[level.node_of]
        return found

    def applied(self, labels: Labels) -> Labels:
        """The labels with a blank for each question that a row's other answers rule out."""
        if not self.ruling_out:
            return labels
        named, answers = self.indicators(labels), self.answers(labels).copy()
        for place, classes in self.ruling_out.items():
            answers[..., place] = np.where(named[..., classes].any(-1), BLANK, answers[..., place])
        return self.from_answers(answers)

    def targets(self, labels: Labels) -> Flags:
        """As `indicators`, but a row that gives only a parent has every path under it."""
        found = self.indicators(labels)
        for question, rows, answers in zip(self.questions, self.rows, self.answers(labels).T, strict=True):
            if question.paths:
                found[:, rows] = question.possible(np.where(answers == BLANK, -1, answers))
        return found

    def counts(self, labels: Labels) -> Numbers:
        """The rows of each class."""
        answers = self.answers(labels)
        rows, places = np.nonzero(answers >= self._implicit)
        starts = np.array([each.start for each in self.rows], dtype=np.int64) - self._implicit
        return np.bincount(starts[places] + answers[rows, places], minlength=len(self.classes))

    def is_known(self, labels: Labels) -> Flags:
        """Which rows answer some question in full and could be predicted rightly, as far as their encoding tells."""
        answers = self.answers(labels)
        return np.all(answers != -1, axis=1) & np.any(answers >= 0, axis=1)

    def correct(self, predicted: Labels, labels: Labels) -> Flags:
        """Which rows have every answer right, as far as their labels go."""
        said, true = self.answers(predicted), self.answers(labels)
        right = said == true
        for place in np.flatnonzero((true <= BLANK).any(0)):
            question = self.questions[place]
            right[:, place] |= (question.possible(true[:, place]) & question.one_hot(said[:, place])).any(1)
        return np.all(right, axis=1)

    def strata(self, labels: Labels) -> Numbers:
        """One group for each row, for stratified splits: its rarest class. Rows with none are a group of their own."""
        if not self.multi_label:
            return labels
        named = self.indicators(labels)
        return np.where(named.any(1), np.where(named, named.sum(0), np.inf).argmin(1), len(self.classes))

    def confusion(self, predicted: Labels, labels: Labels) -> list[Any]:
        """The rows by true and predicted answer: one matrix for a single-label task, or else one a question."""
        matrices = []
        for question, said, true in zip(self.questions, self.answers(predicted).T, self.answers(labels).T, strict=True):
            size, known = question.answer_count, (true >= 0) & (said >= 0)
            matrices.append(np.bincount((true * size + said)[known], minlength=size**2).reshape(size, size).tolist())
        return matrices if self.multi_label else matrices[0]

    @cached_property
    def answer_of(self) -> Numbers:
        """For each class, the number of the answer that it is."""
        return np.array([at for each in self.questions for at in range(each.implicit, each.answer_count)], np.int64)

    @cached_property
    def blocks(self) -> list[Block]:
        blocks, start = [], 0
        for kind, neighbours in groupby(self.questions, lambda question: type(question)):
            for question, count in kind.batched(list(neighbours)):
                rows = slice(self.rows[start].start, self.rows[start + count - 1].stop)
                blocks.append(Block(question, rows, slice(start, start + count)))
                start += count
        return blocks

    def by_question(self, compute: Callable[..., NDArray[Any]], values: NDArray[Any], *labels: Labels) -> NDArray[Any]:
        """`compute(question, its values, its answers)` for every question, joined to the shape (..., questions)."""
        answers = [*map(self.answers, labels)]
        found = [compute(b.question, b.of(values), *(each[..., b.places] for each in answers)) for b in self.blocks]
        return found[0] if len(found) == 1 else np.concatenate(found, axis=-1)

    def side_by_side(self, compute: Callable[..., NDArray[Any]], values: NDArray[Any], *labels: Labels) -> NDArray[Any]:
        """The same where a question gives several numbers, such as one for each of its classes."""

        def flat(*arguments: Any) -> NDArray[Any]:
            found = compute(*arguments)
            return found.reshape(*found.shape[:-2], found.shape[-2] * found.shape[-1])

        return self.by_question(flat, values, *labels)

    @cached_property
    def _implicit(self) -> Numbers:
        return np.array([question.implicit for question in self.questions], dtype=np.int64)
