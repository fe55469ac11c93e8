"""A project's SQLite file. `docs/reference/project.md` describes it, and it is a released format."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from clausewise.core.errors import InputError
from clausewise.labelling.classes import Action
from clausewise.web.errors import Refused

VERSION = 2
"""Schema 2 is schema 1 with opinions among its marks. A project stays at 1 until it has sentiment."""
_APPLICATION = int.from_bytes(b"clws")
_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE rows (
    id INTEGER PRIMARY KEY, number INTEGER, text TEXT NOT NULL, draw REAL NOT NULL, reserved INTEGER NOT NULL,
    classes TEXT NOT NULL, marks TEXT NOT NULL, columns TEXT NOT NULL
);
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, detail TEXT NOT NULL, undone INTEGER NOT NULL, tab TEXT,
    time TEXT NOT NULL
);
CREATE TABLE labels (
    id INTEGER PRIMARY KEY, action INTEGER NOT NULL REFERENCES actions, row INTEGER NOT NULL REFERENCES rows,
    classes TEXT NOT NULL, marks TEXT NOT NULL
);
CREATE INDEX labels_by_row ON labels (row);
CREATE INDEX labels_by_action ON labels (action);
CREATE TABLE checks (
    id INTEGER PRIMARY KEY, row INTEGER NOT NULL UNIQUE REFERENCES rows, guess TEXT NOT NULL,
    labels_before INTEGER NOT NULL
);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = 1;
COMMIT;
"""


class ProjectSettings(msgspec.Struct, frozen=True):
    """The table `settings`. A new project has none yet, and so no `digest`."""

    name: str = ""
    digest: str = ""
    identity: str = ""
    """Random, to tell the project from an earlier one in the same folder."""
    file: tuple[str, list[int] | None] | None = None
    """The path of the user's file, and its size and time when it was read."""
    text_columns: list[str] = []
    label_columns: list[str] = []
    mark_columns: list[str] = []
    file_classes: dict[str, int] = {}
    labels_unconfirmed: bool = False
    """Whether the page has yet to ask if the `label_columns`, which were guessed, hold labels."""
    unguessed_checks: list[tuple[int, int]] = []
    """The checks that were answered while there was no head: each one's row, and how many labels there were."""
    reserved_share: float | None = None
    reading: dict[str, Any] | None = None
    """The user's keywords of `read`."""
    reading_classes: list[Any] | None = None
    reading_tags: bool | None = None
    examples: list[tuple[int, list[str]]] = []
    """Groups of example texts, each after the id of its class."""
    themes: list[tuple[int, str]] = []
    """The broader group of a discovered topic, after the id of its class."""
    sentiment: bool = False
    backbone: str | None = None
    model: str | None = None
    model_classes: list[Any] = []
    model_task: str | None = None
    """The name of the starting model's task, if that model can be updated."""


class NotSaved(Refused):
    """The disk did not take a change, and the project is as it was before."""

    status = 507


class Store:
    """Threads share its one connection under `lock`."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.RLock()
        try:
            self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise InputError(f"{path} cannot be opened: {error}. Check its rights.") from None
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        try:
            # With a rollback journal, the one file holds every label, and so does a copy of it.
            self._connection.execute("PRAGMA synchronous = EXTRA")
            self._connection.execute("PRAGMA fullfsync = ON")  # macOS would leave the change in the drive's cache.
            self._connection.execute("PRAGMA foreign_keys = ON")
            if not self.read("SELECT name FROM sqlite_master"):
                self._connection.executescript(_SCHEMA)
            damage = self.read("PRAGMA quick_check(1)")[0][0]
        except sqlite3.OperationalError as error:
            raise self._not_saved(error) from None
        except sqlite3.DatabaseError as error:
            damage = str(error)
        if damage != "ok":
            raise InputError(f"{self.path} is damaged ({damage}). Restore it from a copy.")
        if self.read("PRAGMA application_id") != [(_APPLICATION,)]:
            raise InputError(f"{self.path} is another program's database. Choose another folder for the project.")
        if (version := self.read("PRAGMA user_version")[0][0]) > VERSION:
            raise InputError(f"{self.path} has schema {version}, and this clausewise knows {VERSION}. Upgrade it.")

    def close(self) -> None:
        with self.lock:
            self._connection.close()

    def read(self, query: str, *values: Any) -> list[Any]:
        with self.lock:
            return self._connection.execute(query, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction, which is on the disk when the block ends."""
        with self.lock:
            try:
                self._connection.execute("BEGIN IMMEDIATE")
                with self._connection:
                    yield
            except sqlite3.OperationalError as error:
                raise self._not_saved(error) from None

    def _not_saved(self, error: sqlite3.Error) -> NotSaved:
        cure = "Close the program that has it open" if "locked" in str(error) else "Free space, or allow writing to it"
        return NotSaved(f"This was not saved to {self.path}: {error}. Earlier labels are safe. {cure}, and try again.")

    def write(self, query: str, rows: Iterable[Sequence[Any]]) -> None:
        """Inside `writing`."""
        self._connection.executemany(query, rows)

    def settings(self) -> ProjectSettings:
        rows = self.read("SELECT name, value FROM settings")
        return msgspec.convert({name: json.loads(value) for name, value in rows}, ProjectSettings)

    def set(self, **settings: Any) -> None:
        """Inside `writing`."""
        self.write(
            "REPLACE INTO settings VALUES (?, ?)", zip(settings, map(json.dumps, settings.values()), strict=True)
        )

    def allow_opinions(self) -> None:
        """Inside `writing`. A release that would misread them then refuses the project."""
        self.set(sentiment=True)
        self._connection.execute(f"PRAGMA user_version = {VERSION}")

    def act(self, kind: str, detail: dict[str, Any], tab: str | None) -> int:
        """Inside `writing`. Gives the action's id."""
        values = kind, json.dumps(detail), tab, datetime.now(UTC).isoformat(timespec="seconds")
        return self._connection.execute("INSERT INTO actions VALUES (NULL, ?, ?, 0, ?, ?)", values).lastrowid or 0

    def actions(self, condition: str, *values: Any) -> list[Action]:
        rows = self.read(f"SELECT id, kind, detail, undone, tab, time FROM actions WHERE {condition}", *values)
        return [
            Action(number, kind, json.loads(what), bool(undone), *rest) for number, kind, what, undone, *rest in rows
        ]
