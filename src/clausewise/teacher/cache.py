"""Teachers' answers on disk, so that a stopped run goes on without paying twice.

An entry is a SHA-256 hash of the question and its `Answer`. No text, address or key is stored.
"""

import hashlib
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from clausewise.core.files import cache_folder
from clausewise.core.progress import Reporter
from clausewise.model.record import PrivateNote
from clausewise.teacher.answers import Answer


class AnswerCache:
    """The answers of the teacher with this `identity`. With none, or if the file fails, nothing is stored."""

    def __init__(self, identity: str | None, reporter: Reporter) -> None:
        self._teacher, self._reporter = _hashed(identity or ""), reporter
        self._database: sqlite3.Connection | None = None
        self.path: Path | None = None
        if identity is None:
            return
        try:
            self.path = cache_folder() / "answers.sqlite"
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)
            self._database = sqlite3.connect(self.path, timeout=30, isolation_level=None)
        except (OSError, RuntimeError, sqlite3.Error) as error:
            self._give_up(error)
        self._run("CREATE TABLE IF NOT EXISTS answers (teacher, question, answer, PRIMARY KEY (teacher, question))")

    def get(self, question: str) -> Answer | None:
        query = "SELECT answer FROM answers WHERE teacher = ? AND question = ?"
        for (stored,) in self._run(query, self._teacher, _hashed(question)):
            with suppress(msgspec.DecodeError, TypeError):
                return msgspec.json.decode(stored, type=Answer)
        return None

    def put(self, question: str, answer: Answer) -> None:
        stored = msgspec.json.encode(structs.replace(answer, detail=""))
        self._run("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", self._teacher, _hashed(question), stored)

    def clear(self) -> None:
        self._run("DELETE FROM answers WHERE teacher = ?", self._teacher)

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _run(self, statement: str, *values: bytes) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall() if self._database else []
        except sqlite3.Error as error:
            self._give_up(error)
            return []

    def _give_up(self, error: Exception) -> None:
        self.close()
        place, self.path = self.path or "the cache folder", None
        self._reporter.warn(
            PrivateNote(
                f"The teacher's answers cannot be kept in {place} ({error}), so a stopped run would ask again. "
                "Set XDG_CACHE_HOME to another folder."
            )
        )


def _hashed(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()
