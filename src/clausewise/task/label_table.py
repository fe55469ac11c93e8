"""Several label columns as a user gives them: the rows that they hold, and the questions that they pose."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from clausewise.core import indicators
from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.label_columns import are_one_list, check_cells, note_on_one_list, only_label
from clausewise.core.messages import counted, listed
from clausewise.core.progress import Reporter
from clausewise.core.values import Cells, LabelLists, as_labels, is_blank, label_key, native
from clausewise.task.choice import Choice
from clausewise.task.column_task import ColumnTask, longest
from clausewise.task.labels import MOST_CLASSES, find_classes, flattened
from clausewise.task.levels import Path, path_key, path_name
from clausewise.task.nesting import blank_beside, chains, strays
from clausewise.task.question import Question
from clausewise.task.scales import Scales
from clausewise.task.task import Task

_AS_RECORDS = "give each row's labels as a dict from column to label"


def from_table(labels: Any, task: Task | None, reporter: Reporter | None, *, apart: bool = False) -> list[Any] | None:
    """If the labels are a table of several columns, or a dict for each row: each row's `Cells`, or its list of labels.

    A model's `task` settles which. A row with no label at all is None.
    """
    asked = task.columns if task else []
    shape: Sequence[int] = getattr(labels, "shape", ())
    if isinstance(labels, list | tuple) and any(isinstance(row, dict) for row in labels):
        if not all(isinstance(row, dict) or row is None for row in labels):
            return None
        names = list(dict.fromkeys(name for row in labels for name in row or ()))
        rows, apart = [[native((row or {}).get(name)) for name in names] for row in labels], True
    elif len(shape) == 2 and shape[1] > 1:
        names = list(getattr(labels, "column_names", getattr(labels, "columns", ())))
        if len(set(names)) < len(names):
            raise InputError(f"The label columns must differ, and these are {listed(names)}.")
        rows = [*map(list, zip(*(as_labels(labels[name]) for name in names), strict=True))] if names else native(labels)
        names, apart = names or (asked if len(asked) == shape[1] else [*range(1, shape[1] + 1)]), apart or bool(asked)
    else:
        return None
    columns = [*map(str, names)]
    if not apart and all(map(_says_yes_or_no, zip(*rows, strict=True))):
        return LabelLists(indicators.from_columns(rows, names))
    if not apart and ((task and task.tags) or are_one_list(rows, columns, "labels")):
        for note in note_on_one_list(rows, columns, _AS_RECORDS) if reporter and not task else ():
            reporter.note(note)  # type: ignore[union-attr]
        return LabelLists(list(dict.fromkeys(flattened(row))) or None for row in rows)
    check_cells(rows, columns, "labels")
    cells = [Cells(map(only_label, row), columns) for row in rows]
    return [None if all(map(is_blank, row)) else row if len(row) > 1 or asked else row[0] for row in cells]


def label_columns(labels: Sequence[Any]) -> list[str]:
    """The label columns of rows that are `Cells`, and otherwise none."""
    return next((row.columns for row in labels if isinstance(row, Cells)), [])


def column_task(labels: Sequence[Any], reporter: Reporter, scales: Scales, *, with_strays: bool = False) -> ColumnTask:
    """The task that these `Cells` pose. A path that is probably a mistake is no class, unless `with_strays`.

    The columns that are `scales` are questions of their own.
    """
    names = label_columns(labels)
    if not all(isinstance(row, Cells) and row.columns == names for row in labels):
        raise InputError(f"Some rows have the label columns {listed(names)}, and some do not. Give all the same.")
    others = {name: cells for name, cells in zip(names, zip(*labels, strict=True), strict=True) if name not in scales}
    columns = [_spelled(name, cells, reporter) for name, cells in others.items()]
    numeric = [all(isinstance(cell, int | float | None) for cell in column) for column in columns]
    questions: list[Question] = [*scales.values()]
    for chain in chains(columns, numeric):
        levels = [[*others][at] for at in chain]
        if len(chain) == 1:
            questions.append(Choice(find_classes(flattened(columns[chain[0]]), Reporter().nested()), levels=levels))
            continue
        given = [*map(_path, zip(*(columns[at] for at in chain), strict=True))]
        stray = set() if with_strays else strays([*map(path_key, given)])
        paths = sorted(longest([path for path in given if path_key(path) not in stray]), key=path_name)
        if len(paths) > MOST_CLASSES:
            raise InputError(f"The columns {listed(levels)} make {len(paths):,} paths; the limit is {MOST_CLASSES:,}.")
        questions.append(Choice([*map(path_name, paths)], levels=levels, paths=paths))
    questions.sort(key=lambda question: min(map(names.index, question.levels)))
    for question in questions:
        if question.paths:
            count = counted(len(question.paths), "path")
            reporter.note(f"The columns {path_name(question.levels)} nest, so each prediction is one of their {count}.")
    if len(questions) > 1:
        reporter.note(f"These are separate questions: {listed([path_name(each.levels) for each in questions])}.")
    task = ColumnTask(questions, names)
    cells = dict(zip(names, zip(*task.decode(task.encode(labels)), strict=True), strict=True))
    return replace(task, questions=[_with_condition(each, cells, reporter) for each in questions])


def _with_condition(question: Question, cells: Mapping[str, Sequence[Any]], reporter: Reporter) -> Question:
    """Of the fuller columns, the one that best explains where this question is left blank."""
    own = cells[name := question.levels[0]]
    fuller = (other for other in cells if other not in question.levels and cells[other].count(None) < own.count(None))
    found = {other: blank_beside(own, cells[other]) for other in fuller}
    other = max(found, key=lambda other: sum(map(cells[other].count, found[other])), default=None)
    if other is None or not found[other]:
        return question
    reporter.note(f"{name!r} is blank where {other!r} is {listed(found[other])}, so it abstains for such a text.")
    return replace(question, blank_if={other: found[other]})


def what_they_pose(labels: Sequence[Any]) -> list[str]:
    """What training would say of several label columns, or why it would refuse them."""
    reporter = Reporter().nested()
    try:
        if label_columns(labels):
            not_stray(column_task(labels, reporter, {}), labels, reporter)
    except InputError as error:
        return [str(error)]
    return reporter.notes


def not_stray(task: Task, labels: Sequence[Any], reporter: Reporter) -> Flags:
    """Which rows to keep: all but those whose path the task lacks, and the other rows show to be a mistake."""
    kept = np.ones(len(labels), dtype=bool)
    found: list[str] = []
    for place, question in enumerate(task.questions):
        if task.columns and question.paths:
            paths = [*map(_path, task.cells_of(labels, place))]
            stray = strays([*map(path_key, paths)]) - {*map(path_key, (*question.paths, *question.stems))}
            own = np.array([path_key(path) in stray for path in paths], dtype=bool)
            kept, found = kept & ~own, found + [path_name(paths[row]) for row in np.flatnonzero(own)]
    if found:
        reporter.warn(
            f"Rows whose child nearly always has another parent are left out as mislabelled ({(~kept).sum():,} in "
            f"all): {listed(list(dict.fromkeys(found)))}. If such a path is real, add rows of it."
        )
    return kept


def _path(cells: Sequence[Any]) -> Path:
    return [*takewhile(lambda cell: not is_blank(cell), cells)]


def _says_yes_or_no(cells: Sequence[Any]) -> bool:
    keys = {label_key(cell) for cell in cells if not is_blank(cell)}
    return indicators.is_indicator(keys, has_blanks=any(map(is_blank, cells)))


def _spelled(name: str, cells: Sequence[Any], reporter: Reporter) -> list[Any]:
    """A column with one spelling for each class, refused by its name if nothing can be learned from it."""
    try:
        classes = {label_key(label): label for label in find_classes(flattened(cells), reporter)}
    except InputError as error:
        raise InputError(f"In the label column {name!r}: {error}") from None
    return [None if is_blank(cell) else classes[label_key(cell)] for cell in cells]
