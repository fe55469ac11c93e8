"""Finding texts by words, class, doubt and likeness."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers, ranking, unit
from clausewise.core.errors import InputError
from clausewise.core.values import text_key
from clausewise.labelling import cards
from clausewise.labelling.classes import Ids
from clausewise.labelling.knowledge import Knowledge
from clausewise.labelling.learner import Learner
from clausewise.labelling.project import BULK, Project, Snapshot

PAGE = 20
_ROWS_AT_ONCE = 8192


@dataclass
class Query:
    """`of_class` is a row's label or, if it has none, its guess. `like` is a row, by which the others are ordered."""

    words: str = ""
    of_class: int | None = None
    show: Literal["all", "unlabelled", "labelled", "bulk", "skipped", "suspect"] = "all"
    order: Literal["file", "sure", "doubtful"] = "file"
    like: int | None = None
    start: int = 0


def search(project: Project, learner: Learner, query: Query, suspects: dict[int, Ids]) -> dict[str, Any]:
    """One page of the rows that match, and how many there are."""
    now, known = project.snapshot(), learner.knowledge
    rows = np.array(project.in_file_order(_shown(project, now, query.show, [*suspects])), dtype=np.int64)
    for word in text_key(query.words).split():
        rows = rows[[word in project.keys[row] for row in rows.tolist()]] if len(rows) else rows
    guessed = np.zeros(len(rows), dtype=bool)
    if known:
        guessed = (known.vectors.known & (now.labelled | ~project.reserved))[rows]
    sureness, matches = _ask_the_head(known, rows, guessed, query)
    kept = np.ones(len(rows), dtype=bool) if query.order == "file" or not known else guessed
    if query.of_class is not None:
        own = [query.of_class in (now.label_of(row) or ()) for row in rows[now.labelled[rows]].tolist()]
        matches[now.labelled[rows]] = own
        kept = kept & matches
    rows, sureness = rows[kept], sureness[kept]
    if query.like is not None:
        rows = _nearest(project, learner, rows, query.like)
    elif query.order != "file":
        rows = rows[ranking(sureness if query.order == "sure" else -sureness)]
    with project.lock:
        page = {row: cards.brief(project, row) for row in rows[max(0, query.start) :][:PAGE].tolist()}
    found = [
        each | {"guess": known.guess(row) if known and not each["hidden"] else None, "suggested": suspects.get(row)}
        for row, each in page.items()
    ]
    return {"total": len(rows), "size": PAGE, "rows": found}


def _shown(project: Project, now: Snapshot, show: str, suspects: list[int]) -> Flags:
    if show in ("bulk", "suspect"):
        rows = suspects if show == "suspect" else [row for row, label in now.labels.items() if label.origin == BULK]
        return np.isin(np.arange(len(now.labelled)), rows) & now.labelled
    kinds = {"unlabelled": project.present & ~now.labelled, "labelled": now.labelled, "skipped": now.skipped}
    return kinds.get(show, project.present | now.labelled)


def _ask_the_head(known: Knowledge | None, rows: Numbers, guessed: Flags, query: Query) -> tuple[Floats, Flags]:
    """How sure the head is of each `guessed` row, and whether it guesses the class. Only if the query needs that."""
    sureness, matches = np.zeros(len(rows)), np.zeros(len(rows), dtype=bool)
    if known and (query.order != "file" or query.of_class is not None):
        task, wanted = known.model.task, np.equal(known.model.task.classes, query.of_class or 0)
        for part in np.array_split(np.flatnonzero(guessed), len(rows) // _ROWS_AT_ONCE + 1):
            probabilities = task.link(known.model.head.scores(known.vectors[rows[part]]))
            sureness[part] = task.lead(probabilities)
            matches[part] = task.indicators(task.decide(probabilities)[0])[:, wanted].any(1)
    return sureness, matches


def _nearest(project: Project, learner: Learner, rows: Numbers, like: int) -> Numbers:
    project.check_row(like)
    if not learner.learning:
        raise InputError("Similar texts can be found once the encoder has loaded. Try again in a moment.")
    vectors = learner.learning.vectors
    if not vectors.known[like]:
        learner.ask(lambda _: vectors.read([like])).result()
    rows = rows[vectors.known[rows] & (project.original[rows] != project.original[like])]
    origin = vectors[np.flatnonzero(vectors.known)[:_ROWS_AT_ONCE]].mean(0)
    direction = unit(vectors[[like]] - origin)[0]
    parts = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
    return rows[ranking(np.concatenate([unit(vectors[part] - origin) @ direction for part in parts]))]
