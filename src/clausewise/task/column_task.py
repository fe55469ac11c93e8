"""`ColumnTask`: the task of several label columns. A row's label is a list of cells, in the columns' order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Floats, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import counted, listed
from clausewise.core.values import Cells, is_blank, label_key
from clausewise.task.labels import class_numbers, typed_like
from clausewise.task.layout import Labels
from clausewise.task.levels import Level, Path, path_key, path_name, split_path
from clausewise.task.question import BLANK, Question
from clausewise.task.task import Task


@dataclass(frozen=True, eq=False)
class ColumnTask(Task):
    """Each question answers one column, or several that nest. A class's name also does as a row's label."""

    @cached_property
    def classes(self) -> list[Any]:
        """With several questions each starts with its column, since two may have a class of the same name."""
        return [self._name(question, label) for question in self.questions for label in question.classes]

    @cached_property
    def levels(self) -> list[Level]:
        return sorted(super().levels, key=lambda level: self.columns.index(level.name))

    @property
    def tags(self) -> None:
        return None

    def numbers(self, labels: Sequence[Any]) -> Numbers:
        """A class may also go by its own cell, where no other class has the same."""
        by_cell = [self._by_cell.get(label_key(label), -1) for label in labels]
        return np.where((found := class_numbers(labels, self.classes)) >= 0, found, by_cell).astype(np.int64)

    def cells_of(self, labels: Sequence[Any], question: int) -> list[Any]:
        own = [self.columns.index(name) for name in self.questions[question].levels]
        rows = ([row[at] for at in own] for row in map(self._cells, labels))
        return [row[0] for row in rows] if len(own) == 1 else [*rows]

    def named(self, labels: Sequence[Any]) -> list[Any]:
        return [name for name, _ in self._given(labels)]

    def unknown(self, labels: Sequence[Any]) -> list[Any]:
        return list(dict.fromkeys(name for name, answer in self._given(labels) if answer == -1))

    def knows_any(self, labels: Sequence[Any]) -> bool:
        return any(answer != -1 for _, answer in self._given(labels))

    def extended(self, labels: Sequence[Any]) -> Self:
        """A new class comes last among those of its own question."""
        answers, questions = self.answers(self.encode(labels)), []
        for place, question in enumerate(self.questions):
            cells = self.cells_of([labels[row] for row in np.flatnonzero(answers[:, place] == -1).tolist()], place)
            if not cells:
                questions.append(question)
            elif question.paths:
                questions.append(_with_paths(question, [*map(filled, cells)]))
            else:
                further = {label_key(cell): typed_like(question.classes, cell) for cell in reversed(cells)}
                questions += question.with_classes([*reversed(further.values())])
        return replace(self, questions=questions) if (answers == -1).any() else self

    def encode(self, labels: Sequence[Any]) -> Labels:
        rows = [*map(self._cells, labels)]
        columns = [_answers(question, self.cells_of(rows, place)) for place, question in enumerate(self.questions)]
        return self.from_answers(np.stack(columns, axis=1))

    def from_classes(self, named: Sequence[Sequence[Any]]) -> Labels:
        answers = self.answers(super().from_classes(named))
        return self.from_answers(np.where(answers < 0, BLANK, answers))

    def allows(self, numbers: Sequence[int]) -> bool:
        return len(set(self.question_of[list(numbers)])) == len(numbers) > 0

    def decode(self, labels: Labels, names: Sequence[Any] | None = None) -> list[Any]:
        if names is not None:
            return super().decode(labels, names)
        answers, columns = self.answers(labels), []
        for level in self.levels:
            question, depth = self.questions[level.question], level.depth
            paths = dict(enumerate(question.routes)) | {BLANK - at: stem for at, stem in enumerate(question.stems)}
            values = {answer: path[depth - 1] for answer, path in paths.items() if len(path) >= depth}
            columns.append([*map(values.get, answers[:, level.question].tolist())])
        return [Cells(row, self.columns) for row in zip(*columns, strict=True)]

    def decode_array(self, labels: Labels) -> NDArray[Any]:
        """Shape (rows, columns), as scikit-learn gives several outputs."""
        return np.array(self.decode(labels), dtype=object).reshape(len(labels), len(self.columns))

    def leading(self, probabilities: Floats) -> Numbers:
        """That of the first column, so that explanations of different texts are about the same question."""
        rows = self.rows[self.levels[0].question]
        return rows.start + probabilities[..., rows].argmax(-1)

    def fingerprints(self, labels: Labels) -> list[Any]:
        return [*labels.tolist()]

    def _name(self, question: Question, label: Any) -> Any:
        return label if len(self.questions) == 1 else f"{question.levels[-1]}: {label}"

    def _given(self, labels: Sequence[Any]) -> list[tuple[Any, int]]:
        """Each answer that is not blank: the name of its class, and its number."""
        answers, found = self.answers(self.encode(labels)), []
        for place, question in enumerate(self.questions):
            for cell, answer in zip(self.cells_of(labels, place), answers[:, place].tolist(), strict=True):
                if answer != BLANK:
                    name = path_name(filled(cell)) if question.paths else cell
                    found.append((self._name(question, name), answer))
        return found

    def _cells(self, label: Any) -> list[Any]:
        """A row's label in the order of the columns, with None for a blank."""
        if not isinstance(label, list):
            return self._cells_of_class(label)
        if isinstance(label, Cells) and label.columns != self.columns:
            given, own = dict(zip(map(label_key, label.columns), label, strict=True)), [*map(label_key, self.columns)]
            if given.keys() <= set(own) or given.keys() >= set(own):
                return [*map(given.get, own)]
            if len(label) != len(own) or any(name in own and own[at] != name for at, name in enumerate(given)):
                raise InputError(
                    f"The model's label columns are {listed(self.columns)}, and these are {listed(label.columns)}. "
                    "Name them as the model does."
                )
        if len(label) != len(self.columns):
            raise InputError(
                f"The model's label columns are {listed(self.columns)}, and a row has {counted(len(label), 'label')}: "
                f"{listed(label)}. Give one for each column, or None."
            )
        return label

    def _cells_of_class(self, label: Any) -> list[Any]:
        if is_blank(label):
            return [None] * len(self.columns)
        flat = not any(question.paths for question in self.questions)
        if (number := self._by_name.get(key := label_key(label), self._by_cell.get(key) if flat else None)) is not None:
            question = self.questions[self.question_of[number]]
            path = question.routes[self.answer_of[number]]
        else:
            starts = (each for each in self.questions if str(label).startswith(self._name(each, "")))
            question = next(starts, self.questions[0])
            own = label.removeprefix(self._name(question, "")) if isinstance(label, str) else label
            path = split_path(own, len(question.levels)) if question.paths else [own]
        return [*map(dict(zip(question.levels, path, strict=False)).get, self.columns)]

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {label_key(label): number for number, label in enumerate(self.classes)}

    @cached_property
    def _by_cell(self) -> dict[str, int]:
        cells = [label_key(path[-1]) for question in self.questions for path in question.routes]
        times = Counter(cells)
        return {cell: number for number, cell in enumerate(cells) if times[cell] == 1}


def filled(cells: Sequence[Any]) -> Path:
    """Nested cells as a path. A blank above a filled cell is left out.

    >>> filled(["billing", "refund", None])
    ['billing', 'refund']
    """
    return [cell for cell in cells if not is_blank(cell)]


def _answers(question: Question, cells: list[Any]) -> Numbers:
    if not question.paths:
        return np.where([*map(is_blank, cells)], BLANK, question.places(cells)).astype(np.int64)
    keys = [tuple(None if is_blank(cell) else label_key(cell) for cell in row) for row in cells]
    known = {path_key(stem): BLANK - at for at, stem in enumerate(question.stems)}
    known |= {path_key(path): at for at, path in enumerate(question.paths)}

    def answer(key: tuple[str | None, ...]) -> int:
        given = tuple(cell for cell in key if cell is not None)
        if key[: len(given)] == given:
            return known.get(given, -1)
        # A parent is blank, so the row says what all the paths with its other cells agree on.
        fitting = [path for path in known if all(cell in (None, *path[at : at + 1]) for at, cell in enumerate(key))]
        shared = tuple(each[0] for each in zip(*fitting, strict=False) if len(set(each)) == 1)
        return known.get(shared, BLANK) if all(path[: len(shared)] == shared for path in fitting) else BLANK

    found = {key: answer(key) for key in set(keys)}
    return np.array([found[key] for key in keys], dtype=np.int64)


def longest(paths: Sequence[Path]) -> list[Path]:
    """Each path once, without those that another one continues: there, the child was left blank."""
    distinct = {path_key(path): path for path in reversed(paths)}
    stems = {key[:depth] for key in distinct for depth in range(len(key))}
    return [path for key, path in reversed(distinct.items()) if key and key not in stems]


def _with_paths(question: Question, paths: list[Path]) -> Question:
    """Each new path takes the spelling and the type that the old ones have at each level."""
    old = [[path[at] for path in question.paths if len(path) > at] for at in range(len(question.levels))]
    spelled = [{label_key(cell): cell for cell in cells} for cells in old]
    further = [
        [spelled[at].get(label_key(cell), typed_like(old[at], cell)) for at, cell in enumerate(path)]
        for path in longest(paths)
    ]
    return replace(question, classes=[*question.classes, *map(path_name, further)], paths=[*question.paths, *further])
