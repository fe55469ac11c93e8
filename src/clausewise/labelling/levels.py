"""Levels in a project. A class is a whole path, so a text still gets one class, and the page groups them by parent."""

from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, counted, listed
from clausewise.core.progress import Reporter
from clausewise.labelling.classes import Classes
from clausewise.labelling.store import ProjectSettings
from clausewise.model.predictor import Predictor
from clausewise.task import Task
from clausewise.task.label_table import column_task, label_columns

_ONE_QUESTION = "The labelling page asks one question at a time"


def as_paths(labels: list[Any], notes: list[str]) -> list[Any]:
    """The labels of nested columns as one class each, or None where a person must choose it. Other labels stay."""
    if not (columns := label_columns(labels)):
        return labels
    task = column_task(labels, Reporter().nested(), {})
    if len(task.questions) > 1:
        raise InputError(
            f"{_ONE_QUESTION}, and the columns {listed(columns)} do not nest. Name one of them with "
            f"{argument('label')}, or give {argument('multi_label', True)} to read them as one list."
        )
    found = [task.classes[answer] if answer >= 0 else None for answer in task.encode(labels).tolist()]
    if left := found.count(None):
        notes.append(f"Left to label, as the path is incomplete or has an unusual parent: {counted(left, 'row')}.")
    return found


def themes_of(start: Predictor) -> dict[Any, Any]:
    """Those of a starting model's discovered topics. A model of several questions is refused."""
    if (task := start.task).columns and task.multi_label:
        raise InputError(f"{_ONE_QUESTION}, and the model answers {listed(task.columns)}. Start from another model.")
    return task.themes | (start.record.training.themes or {})


def themes_by_name(classes: Classes, settings: ProjectSettings) -> dict[Any, str]:
    """Of the live classes."""
    themes = dict(settings.themes)
    return {each.name: themes[each.id] for each in classes.live if each.id in themes}


def paths(classes: Classes, settings: ProjectSettings) -> dict[int, list[str]]:
    """By the id of each live class, as the trained model will have them. Without levels there are none."""
    names = [each.name for each in classes.live]
    (question,) = Task.with_levels(names, themes_by_name(classes, settings)).questions
    return {each.id: [*map(str, path)] for each, path in zip(classes.live, question.paths, strict=False)}
