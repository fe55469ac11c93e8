"""Opinions in a project. A text's classes are its topics, and each opinion is a mark with a topic and a sentiment."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from clausewise.core.errors import InputError
from clausewise.labelling.classes import Classes
from clausewise.labelling.project import ONE, Label, MarkedSpans, Project
from clausewise.task.opinions import SENTIMENTS, Opinion

_RECENT_TEXTS = 50
_LATEST_PROPOSALS = f"""
    SELECT detail, marks FROM labels JOIN actions ON action = actions.id
    WHERE NOT undone AND kind = '{ONE}' AND detail != '{{}}' ORDER BY labels.id DESC LIMIT {_RECENT_TEXTS}
"""


class Agreement(Struct):
    """In the latest `texts`, the `share` of the proposed or saved opinions that were both."""

    texts: int
    share: float


def opinions_of(label: Label, classes: Classes, name_of: Callable[[int], Any]) -> list[Opinion] | None:
    """A topic that has no marked opinion has no sentiment, and one from the file may have no place."""
    if (topics := classes.resolve(label.classes)) is None:
        return None
    marks = [(mark[0], mark[1], classes.heir(mark[2]), mark[3]) for mark in label.marks if len(mark) > 3]
    found = [
        Opinion(name_of(topic), SENTIMENTS[felt], *((start, end) if end else ()))
        for start, end, topic, felt in dict.fromkeys(marks)
        if topic is not None
    ]
    return found + [Opinion(name_of(topic)) for topic in topics if all(topic != mark[2] for mark in marks)]


def as_cell(opinions: Sequence[Opinion] | None) -> list[dict[str, Any]] | None:
    """For the column `opinions`."""
    return None if opinions is None else [each._asdict() for each in opinions]


def check_opinions(project: Project, label: Label) -> None:
    """Refuse opinions that the project cannot hold."""
    opinions = [mark for mark in label.marks if len(mark) > 3]
    if opinions and not project.settings.sentiment:
        raise InputError("This project has no opinions. Reload the page.")
    if any(topic not in (label.classes or ()) or felt >= len(SENTIMENTS) for _, _, topic, felt in opinions):
        raise InputError("An opinion needs one of its text's topics, and a sentiment. Reload the page.")


def agreement(project: Project) -> Agreement | None:
    """Each proposal was made before its text was labelled, but the person saw it."""
    rows = project.store.read(_LATEST_PROPOSALS)
    pairs = [(_distinct(json.loads(detail)["proposed"]), _distinct(json.loads(marks))) for detail, marks in rows]
    either = sum(len(proposed | saved) for proposed, saved in pairs)
    return Agreement(len(pairs), sum(len(proposed & saved) for proposed, saved in pairs) / either) if either else None


def _distinct(marks: MarkedSpans) -> set[tuple[int, ...]]:
    return {*map(tuple, marks)}
