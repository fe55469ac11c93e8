"""Which text each tab gets next: a suspect label, a random check, or what `suggest` chose."""

import time
from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Flags, Numbers
from clausewise.labelling.classes import Ids
from clausewise.labelling.learner import Learner
from clausewise.labelling.project import FILE, Project
from clausewise.labelling.source import CHECK_EVERY

CHECK, SUSPECT, SUGGESTED, RANDOM = "check", "suspect", "suggested", "random"
_LATEST_ROWS = """
    SELECT row FROM labels JOIN actions ON action = actions.id WHERE NOT undone ORDER BY labels.id DESC LIMIT ?
"""
_SECONDS_HELD = 120
"""After so long without a word from a tab, its text may go to another."""


class Assignment(NamedTuple):
    """A row, and why it is offered."""

    row: int
    why: str


class TabAssignments:
    """Hold the project's lock to use it."""

    def __init__(self, project: Project, learner: Learner) -> None:
        self._project, self._learner = project, learner
        self._order: Numbers = np.argsort(project.draws)
        self._held: dict[str, Assignment] = {}
        self._heard: dict[str, float] = {}

    def hear(self, tab: str) -> None:
        """The tab is still open."""
        self._heard[tab] = time.monotonic()

    def suspects(self) -> dict[int, Ids]:
        """Those that nobody has looked at."""
        project, found = self._project, self._learner.suspects
        left = (row for row in found if project.labelled[row] and not project.skipped[row])
        suggested = {row: project.classes.resolve(found[row]) for row in left if project.labels[row].origin == FILE}
        own = {row: project.classes.resolve(project.labels[row].classes) for row in suggested}
        return {row: ids for row, ids in suggested.items() if ids is not None and ids != own[row]}

    def is_check(self, tab: str, row: int) -> bool:
        """Whether the row is the tab's check, or the next to be drawn. One that the person looked for is not random."""
        project = self._project
        if not project.reserved[row] or project.was_ever_labelled(row):
            return False
        if self._held.get(tab) == Assignment(row, CHECK):
            return True
        free = project.open_rows() & project.reserved  # A restart or an undo has taken it from the tab.
        free[[turn.row for turn in self._held.values() if turn.row != row]] = False
        return self._first(free) == row

    def next(self, tab: str, review: bool) -> Assignment | None:
        """A tab keeps its text until that is done. With `review`, suspect labels come first."""
        self.hear(tab)
        self._heard = {key: when for key, when in self._heard.items() if when > time.monotonic() - _SECONDS_HELD}
        own = self._held.pop(tab, None)
        self._held = {key: turn for key, turn in self._held.items() if key in self._heard}
        taken, free = [turn.row for turn in self._held.values()], self._project.open_rows()
        free[taken] = False
        if review and (suspects := [row for row in self.suspects() if row not in taken]):
            turn: Assignment | None = own if own and own.row in suspects else Assignment(suspects[0], SUSPECT)
        else:
            turn = own if own and free[own.row] else self._new(free)
        if turn:
            self._held[tab] = turn
        return turn

    def _new(self, free: Flags) -> Assignment | None:
        known, reserved = self._learner.knowledge, self._project.reserved
        check, other = self._first(free & reserved), self._first(free & ~reserved)
        if check is not None and (other is None or self._check_is_due()):
            return Assignment(check, CHECK)
        if other is None:
            return None
        suggested = next((row for row in known.suggested if free[row]), None) if known else None
        return Assignment(other, RANDOM) if suggested is None else Assignment(suggested, SUGGESTED)

    def _check_is_due(self) -> bool:
        """It goes by the stored answers, so that neither a restart nor an undo shifts the turns."""
        latest = [row for (row,) in self._project.store.read(_LATEST_ROWS, CHECK_EVERY - 1)]
        return len(latest) == CHECK_EVERY - 1 and not self._project.reserved[latest].any()

    def _first(self, among: Flags) -> int | None:
        row = int(self._order[among[self._order].argmax()])
        return row if among[row] else None
