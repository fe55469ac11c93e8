"""Undoing and redoing steps. What would cost other labels, or would change nothing, is refused with the reason."""

from functools import partial

from clausewise.core.errors import InputError
from clausewise.core.messages import counted
from clausewise.labelling.classes import CHANGES, Action, Classes, Conflict
from clausewise.labelling.project import BULK, NO_LABEL, Label, Project
from clausewise.labelling.schemas import Undo


def undo(project: Project, tab: str, wanted: Undo) -> Action:
    """Hold the project's lock."""
    action = _find(project, tab, wanted)._replace(undone=wanted.undone)
    if not action.undone and is_replaced(project, action):
        raise Conflict("That has been replaced by a newer label. Undo the newer one first, or open the text.")
    project.set_undone(action, partial(_check_classes, project, action))
    return action


def is_replaced(project: Project, action: Action) -> bool:
    """Whether it is about texts, each of which has a newer label."""
    return action.kind not in CHANGES and all(has_newer(project, *entry) for entry in project.entries(action))


def has_newer(project: Project, row: int, label: Label) -> bool:
    """Whether the row's own label came after this one."""
    return project.labels.get(row, NO_LABEL).id > label.id


def _find(project: Project, tab: str, wanted: Undo) -> Action:
    store = project.store
    if wanted.action is not None:
        found = store.actions("id = ? AND tab IS NOT NULL", wanted.action)
    elif wanted.row is None:
        found = store.actions("tab = ? AND NOT undone ORDER BY id DESC LIMIT 1", tab)
    else:
        project.check_seen(wanted.row, wanted.seen)
        found = store.actions("id = (SELECT action FROM labels WHERE id = ?)", wanted.seen)
        if not found:
            raise InputError("This text has not been labelled in the page, so there is nothing to undo.")
        if found[0].kind == BULK and len(project.entries(found[0])) > 1:
            raise InputError("This label was accepted with others. Remove it here, or undo them all in the history.")
    if not found:
        raise InputError("There is nothing to undo in this tab. The history has what was done before.")
    return found[0]


def _check_classes(project: Project, action: Action, after: Classes) -> None:
    before = project.classes
    if not action.undone and after == before:
        raise Conflict("That would change nothing, since a later step has replaced it.")
    if action.undone and action.kind in ("add", "multi_label"):
        pairs = ((before.resolve(label.classes), after.resolve(label.classes)) for label in project.labels.values())
        if lost := sum(old is not None and old != new for old, new in pairs):
            raise Conflict(
                f"That was not undone, because {counted(lost, 'label')} would be lost. "
                "If you mean it, make the change under Classes."
            )
