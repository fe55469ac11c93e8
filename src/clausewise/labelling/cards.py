"""A row as the page shows it. Offsets are in code points."""

from typing import Any

from clausewise.core.arrays import ranking
from clausewise.core.values import is_blank
from clausewise.data.flat import as_string
from clausewise.labelling.classes import Ids
from clausewise.labelling.knowledge import Knowledge
from clausewise.labelling.project import NO_LABEL, Label, Project
from clausewise.text import DEFAULT_SEGMENTER, SEGMENTERS

SHOWN_CHARACTERS = 20_000
"""So much of a text is cut into clauses and explained. The rest can be read, and marked by dragging."""
_OPENING, _LONGEST_CELL, _MOST_CELLS, _LIKELY = 280, 200, 40, 10


def is_hidden(project: Project, row: int) -> bool:
    """Whether the row's guess must not be shown, since the row may yet be a check."""
    return bool(project.reserved[row] and not project.labelled[row])


def brief(project: Project, row: int, label: Label | None = None) -> dict[str, Any]:
    """For a list. It shows the row's own label, unless given another."""
    text, own = project.texts[row], project.labels.get(row, NO_LABEL)
    return {
        "id": row,
        "number": project.numbers[row],
        "text": text if len(text) <= _OPENING else text[:_OPENING] + "…",
        "classes": project.classes.resolve((label or own).classes),
        "origin": (label or own).origin,
        "seen": own.id,
        "hidden": is_hidden(project, row),
    }


def card(project: Project, known: Knowledge | None, row: int, why: str | None, better: Ids | None) -> dict[str, Any]:
    """For labelling. `better` is what an audit suggests, since the head itself has learned the suspect label."""
    text, classes = project.texts[row], project.classes
    guess = likely = None
    if known and not is_hidden(project, row) and known.vectors.known[row]:
        guess = known.guess(row) if better is None else better
        likely = [known.model.task.classes[place] for place in ranking(known.probabilities(row))[:_LIKELY]]
    split = known.model.split if known else SEGMENTERS[DEFAULT_SEGMENTER]
    (cells,) = project.columns([row])
    shown = [(name, value) for name, value in cells.items() if not is_blank(value) and value != []]
    apart = {*project.settings.text_columns, *project.settings.mark_columns}
    return brief(project, row) | {
        "why": why,
        "text": text,
        "clauses": split([text[:SHOWN_CHARACTERS]])[0],
        "marks": [
            [start, end, *([heir, *own[1:]] if own and (heir := classes.heir(own[0])) else ())]
            for start, end, *own in project.labels.get(row, NO_LABEL).marks
            if end
        ],
        "copied": _copied(project, row),
        "guess": guess,
        "likely": likely,
        "proposal": known and known.proposals.get(row),
        "evidence": known.evidence.get((row, guess)) if known and guess else None,
        "columns": [[name, as_string(value)[:_LONGEST_CELL]] for name, value in shown if name not in apart][
            :_MOST_CELLS
        ],
    }


def _copied(project: Project, row: int) -> Ids | None:
    """The label that the row is exported with because another row has the same text."""
    if not project.copies()[row]:
        return None
    first, *_ = project.in_file_order(project.labelled & (project.original == project.original[row]))
    return project.classes.resolve(project.labels[first].classes)
