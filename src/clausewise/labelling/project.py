"""A project's rows, classes and labels, and every change to them.

Nothing is overwritten: a row's label is its newest one that has not been undone, or else the file's. A change goes to
the disk first, and only then into memory.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from clausewise.core.arrays import Flags, Numbers
from clausewise.core.errors import InputError
from clausewise.core.values import is_blank, text_key
from clausewise.labelling.classes import CHANGES, Action, Classes, Conflict, Ids
from clausewise.labelling.store import Store
from clausewise.task import Labels
from clausewise.task.spans import checked_row

FILE, ONE, BULK, SKIP = "file", "label", "accept", "skip"
"""How a label came. All but the first are kinds of action."""
ORIGINS = {FILE: "in the file", ONE: "one by one", BULK: "in bulk"}
MarkedSpans = tuple[tuple[int, ...], ...]
"""Each is a start and an end in code points, and perhaps the id of the class that it speaks for.

That of an opinion also has its sentiment, as a place in `SENTIMENTS`. It ends at 0 if the file did not say where it is.
"""
_ROWS_AT_ONCE = 500
_ENTRIES = """
    SELECT row, classes, marks, kind, labels.id FROM labels JOIN actions ON action = actions.id WHERE NOT undone
"""


class Label(NamedTuple):
    """As it was given. `classes` is None where a label was taken away, and `id` is 0 for the file's."""

    classes: Ids | None
    marks: MarkedSpans = ()
    origin: str = FILE
    id: int = 0

    @classmethod
    def stored(cls, classes: str, marks: str, origin: str = FILE, number: int = 0) -> "Label":
        ids = json.loads(classes)
        return cls(None if ids is None else tuple(ids), tuple(map(tuple, json.loads(marks))), origin, number)


NO_LABEL = Label(None)


class Check(NamedTuple):
    """What the head said of a random row before its label was given, and how many labels there were."""

    row: int
    guess: Ids
    labels_before: int


@dataclass(frozen=True)
class Snapshot:
    """The project at one moment, for work that takes a while."""

    version: int
    classes: Classes
    labels: dict[int, Label]
    labelled: Flags
    skipped: Flags
    open: Flags
    """The rows that are still to be offered: one for each text that has no label and was not skipped."""
    copies: Flags
    """The rows that have no label of their own, and are exported with that of a row with the same text."""
    checks: list[Check]

    def label_of(self, row: int) -> Ids | None:
        return self.classes.resolve(self.labels.get(row, NO_LABEL).classes)

    def encoded(self, rows: Numbers) -> Labels:
        """The labels of these labelled rows, as the task encodes them."""
        return self.classes.task.from_classes([self.label_of(row) or () for row in rows.tolist()])


def read_classes(store: Store) -> Classes:
    """The classes as the stored actions leave them."""
    classes = Classes.replay(store.actions(f"kind IN {CHANGES} ORDER BY id"))
    if store.settings().sentiment and not classes.multi_label:
        raise Conflict("A text can have opinions of several topics, so this project cannot keep to one class a text.")
    return classes


class Project:
    """A row is its place in the lists, which is its id in the store. Hold `lock` to read what can change."""

    def __init__(self, store: Store) -> None:
        self.store, self.lock = store, store.lock
        rows = store.read("SELECT number, text, draw, reserved FROM rows ORDER BY id")
        self.numbers: list[int | None] = [row[0] for row in rows]
        """In the user's file, from 1. None for a row that has left it."""
        self.texts: list[str] = [row[1] for row in rows]
        self.keys = [*map(text_key, self.texts)]
        self.present = np.array([number is not None and not is_blank(text) for number, text, *_ in rows])
        first: dict[str, int] = {}
        for row in np.argsort(~self.present, kind="stable").tolist():
            first.setdefault(self.keys[row], row)
        self.original = np.array([first[key] for key in self.keys])
        """The first row with the same text."""
        self.draws = np.array([row[2] for row in rows])
        self.reserved = np.array([row[3] for row in rows], dtype=bool)[self.original] & (not store.settings().sentiment)
        """For random checks. Their guesses are never shown before their labels are given."""
        checks = store.read("SELECT row, guess, labels_before FROM checks ORDER BY id")
        self.checks = {row: Check(row, tuple(json.loads(guess)), before) for row, guess, before in checks}
        self.version = 0
        self.read_labels()

    def read_labels(self) -> None:
        """And the settings and classes, from the store."""
        store = self.store
        self.settings, self.classes = store.settings(), read_classes(store)
        given = store.read("SELECT id, classes, marks FROM rows WHERE classes != 'null' ORDER BY id")
        self.given = {row: Label.stored(*stored) for row, *stored in given}
        """The file's own labels."""
        self.unguessed = dict(self.settings.unguessed_checks)
        self.labels: dict[int, Label] = {}
        self.labelled, self.skipped, self._removed = np.zeros((3, len(self.texts)), dtype=bool)
        self._tally: Counter[tuple[Ids | None, str]] = Counter()
        self._load(self.given, store.read(f"{_ENTRIES} ORDER BY labels.id"))

    def _load(self, rows: Iterable[int], entries: list[Any]) -> None:
        """Set these rows to what the file gave, and then lay the entries over that."""
        for row in rows:
            self._put(row, self.given.get(row, NO_LABEL))
            self.skipped[row] = False
        for row, *stored in entries:
            label = Label.stored(*stored)
            self.skipped[row] = label.origin == SKIP
            if label.origin != SKIP:
                self._put(row, label)
        self.version += 1

    def _reload(self, rows: Sequence[int]) -> None:
        query = f"{_ENTRIES} AND row IN (SELECT value FROM json_each(?)) ORDER BY labels.id"
        self._load(rows, self.store.read(query, json.dumps(rows)))

    def _put(self, row: int, label: Label) -> None:
        if old := self.labels.get(row):
            self._tally[old.classes, old.origin] -= 1
        self._tally[label.classes, label.origin] += 1
        self.labels[row] = label
        self.labelled[row] = self.classes.resolve(label.classes) is not None
        self._removed[row] = label.classes is None and label.origin != FILE

    def _adopt(self, classes: Classes) -> None:
        self.classes = classes
        counts = {ids: classes.resolve(ids) is not None for ids, _ in self._tally}
        self.labelled[[*self.labels]] = [counts[label.classes] for label in self.labels.values()]
        self.version += 1

    def open_rows(self) -> Flags:
        """See `Snapshot.open`."""
        done = np.zeros(len(self.texts), dtype=bool)
        done[self.original[self.labelled | self.skipped]] = True
        return self.present & (self.original == np.arange(len(done))) & ~done

    def copies(self) -> Flags:
        """See `Snapshot.copies`. A row whose label was removed stays without one."""
        has_label = np.zeros(len(self.texts), dtype=bool)
        has_label[self.original[self.labelled]] = True
        return self.present & has_label[self.original] & ~self.labelled & ~self._removed

    def in_file_order(self, among: Flags) -> list[int]:
        """These rows as the file has them, and then those that have left it."""
        return sorted(np.flatnonzero(among).tolist(), key=lambda row: self.numbers[row] or len(self.numbers) + 1)

    def snapshot(self) -> Snapshot:
        with self.lock:
            flags = self.labelled.copy(), self.skipped.copy(), self.open_rows(), self.copies()
            return Snapshot(self.version, self.classes, dict(self.labels), *flags, [*self.checks.values()])

    def counts(self) -> tuple[Counter[int], Counter[str]]:
        """The labelled rows of each class, and of each origin."""
        by_class: Counter[int] = Counter()
        by_origin: Counter[str] = Counter()
        with self.lock:
            for (ids, origin), count in self._tally.items():
                if (now := self.classes.resolve(ids)) is not None:
                    by_class.update(dict.fromkeys(now, count))
                    by_origin[origin] += count
        return by_class, by_origin

    def was_ever_labelled(self, row: int) -> bool:
        """Even if that was undone, or its class deleted: a head may have seen the label."""
        given = "SELECT 1 FROM labels WHERE row = ? AND classes != 'null'"
        return row in self.given or bool(self.store.read(given, row))

    def check_row(self, row: int) -> None:
        if not 0 <= row < len(self.texts) or is_blank(self.texts[row]):
            raise InputError(f"The project has no text with the id {row}. Reload the page.")

    def columns(self, rows: Sequence[int]) -> Iterator[dict[str, Any]]:
        """The file's own cells of each of these rows."""
        query = "SELECT columns FROM json_each(?) AS wanted JOIN rows ON rows.id = wanted.value ORDER BY wanted.key"
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            for (cells,) in self.store.read(query, json.dumps(rows[start : start + _ROWS_AT_ONCE])):
                yield json.loads(cells)

    def give(
        self,
        tab: str,
        kind: str,
        labels: dict[int, Label],
        *,
        is_check: bool = False,
        guess: Ids | None = None,
        detail: dict[str, Any] | None = None,
    ) -> int:
        """Label or skip rows, all or none, and give the action's id.

        The `id` of each label is that of the one which the person saw. A check without a `guess` waits for `guessed`.
        """
        with self.lock:
            for row, label in labels.items():
                self._check_label(row, label, kind)
            checks = dict.fromkeys(labels if is_check else (), int(self.labelled.sum()))
            with self._saving_checks(self.unguessed | checks, {} if guess is None else dict.fromkeys(checks, guess)):
                action = self.store.act(kind, detail or {}, tab)
                values = (
                    (action, row, json.dumps(each.classes), json.dumps(each.marks)) for row, each in labels.items()
                )
                self.store.write("INSERT INTO labels VALUES (NULL, ?, ?, ?, ?)", values)
            self._reload([*labels])
            return action

    def before_label(self, row: int) -> Snapshot:
        """The project with only those of its labels that are older than any of this row."""
        with self.lock:
            now, ((first,),) = self.snapshot(), self.store.read("SELECT min(id) FROM labels WHERE row = ?", row)
        now.labelled[[each for each, label in now.labels.items() if label.id >= first]] = False
        return now

    def guessed(self, row: int, guess: Ids | None) -> None:
        """Complete a check that had no guess. With None, nothing could have been guessed, and it does not count."""
        with self.lock, self._saving_checks(self.unguessed, {row: guess}):
            self.version += 1

    @contextmanager
    def _saving_checks(self, waiting: dict[int, int], guesses: dict[int, Ids | None]) -> Iterator[None]:
        """A transaction that also stores these `guesses`, and which checks are still `waiting` for theirs."""
        checks = [Check(row, guess, waiting[row]) for row, guess in guesses.items() if guess is not None]
        left = {row: before for row, before in waiting.items() if row not in guesses}
        with self.store.writing():
            yield
            self.store.write("INSERT INTO checks VALUES (NULL, ?, ?, ?)", ((r, json.dumps(g), n) for r, g, n in checks))
            if left != self.unguessed:
                self.store.set(unguessed_checks=[*left.items()])
        self.checks, self.unguessed = self.checks | {check.row: check for check in checks}, left

    def check_seen(self, row: int, seen: int) -> None:
        """Refuse a change to a label that the person has not seen."""
        if seen != self.labels.get(row, NO_LABEL).id:
            raise Conflict("That text has just been given another label, perhaps in another tab. Look at it again.")

    def _check_label(self, row: int, label: Label, kind: str) -> None:
        self.check_row(row)
        if kind == SKIP:
            return
        self.check_seen(row, label.id)
        self.classes.check([*(label.classes or ()), *(number for mark in label.marks for number in mark[2:3])])
        if label.classes is not None and self.classes.resolve(label.classes) is None:
            raise Conflict("In this project a text has exactly one class. Choose one.")
        checked_row("The marks", [mark[:2] for mark in label.marks], self.texts[row], disjoint=False)
        if kind == BULK and (self.reserved[row] or self.labelled[row]):
            raise Conflict("One of these texts has a label already, or is kept for a random check. Search again.")

    def change_classes(self, tab: str, kind: str, detail: dict[str, Any]) -> int:
        """Make one of `CHANGES`, and give the action's id."""
        with self.lock:
            self.classes.check(detail[key] for key in ("id", "into") if key in detail)
            with self.store.writing():
                action = self.store.act(kind, detail, tab)
                classes = read_classes(self.store)
            self._adopt(classes)
            return action

    def set_undone(self, action: Action, check: Callable[[Classes], None]) -> None:
        """Store whether the action is undone, unless `check` refuses the classes that this would leave."""
        with self.lock:
            with self.store.writing():
                self.store.write("UPDATE actions SET undone = ? WHERE id = ?", [(action.undone, action.id)])
                if classes := read_classes(self.store) if action.kind in CHANGES else None:
                    check(classes)
            if classes:
                self._adopt(classes)
            else:
                self._reload([row for row, _ in self.entries(action)])

    def entries(self, action: Action) -> list[tuple[int, Label]]:
        """The rows that an action labelled or skipped."""
        found = self.store.read("SELECT row, classes, marks, id FROM labels WHERE action = ? ORDER BY id", action.id)
        return [(row, Label.stored(ids, marks, action.kind, number)) for row, ids, marks, number in found]
