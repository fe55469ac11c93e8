"""What was done in the page, newest first."""

from typing import Any

from clausewise.core.messages import counted
from clausewise.labelling import cards
from clausewise.labelling.classes import Action, Classes
from clausewise.labelling.project import BULK, ONE, SKIP, Project
from clausewise.labelling.undo import has_newer, is_replaced
from clausewise.task.opinions import SENTIMENTS

_PAGE, _LONGEST_MARK = 30, 200


def page(project: Project, start: int) -> dict[str, Any]:
    """Undone actions are in it too, so that they can be done again."""
    with project.lock:
        actions = project.store.actions("tab IS NOT NULL ORDER BY id DESC LIMIT ? OFFSET ?", _PAGE, start)
        ((total,),) = project.store.read("SELECT count(*) FROM actions WHERE tab IS NOT NULL")
        return {"total": total, "size": _PAGE, "actions": [told(project, action) for action in actions]}


def told(project: Project, action: Action) -> dict[str, Any]:
    """An action in a sentence, with its rows."""
    entries = project.entries(action)
    if action.kind == ONE:
        ids = entries[0][1].classes
        opinions = [mark[2:] for mark in entries[0][1].marks if len(mark) > 3]
        felt = dict.fromkeys(f"{_names(project.classes, topic)} as {SENTIMENTS[own]}" for topic, own in opinions)
        given = ", ".join(felt) or _names(project.classes, *ids or ()) or "with no class"
        sentence = "Removed a label" if ids is None else f"Labelled {given}"
    elif action.kind in (BULK, SKIP):
        sentence = "Skipped" if action.kind == SKIP else f"Accepted {counted(len(entries), 'guess')}"
    else:
        sentence = _of_classes(project.classes, action)
    rows = [
        cards.brief(project, row, label)
        | {
            "replaced": has_newer(project, row, label),
            "marks": [project.texts[row][start:end][:_LONGEST_MARK] for start, end, *_ in label.marks],
        }
        for row, label in entries
    ]
    return {key: getattr(action, key) for key in ("id", "kind", "undone", "time")} | {
        "sentence": sentence,
        "replaced": is_replaced(project, action),
        "rows": rows,
    }


def _of_classes(classes: Classes, action: Action) -> str:
    kind, detail = action.kind, action.detail
    if kind == "add":
        return "Added " + ", ".join(_quoted(name) for _, name, _ in detail["classes"])
    if kind == "multi_label":
        return "Allowed several classes a text" if detail["on"] else "Allowed one class a text"
    if kind == "edit" and "name" in detail:
        return f"Renamed a class to {_quoted(detail['name'])}"
    own = _names(classes, detail["id"])
    if kind == "merge":
        return f"Merged {own} into {_names(classes, detail['into'])}"
    return f"Deleted {own}" if kind == "delete" else f"Described {own}"


def _names(classes: Classes, *ids: int) -> str:
    return ", ".join(_quoted(classes.all[number].name) for number in ids)


def _quoted(name: Any) -> str:
    """Isolated, so that a right-to-left name does not turn the sentence round."""
    return f"“\u2068{name}\u2069”"
