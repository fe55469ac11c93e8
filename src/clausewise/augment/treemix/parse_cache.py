"""Parsed sentences kept on disk, in one SQLite file that several processes can share.

An entry is a SHA-256 hash and a list of offsets: no text is stored. The cache only saves time, so one that cannot
be made, read or written is passed over in silence, and deleting it is always safe.
"""

import contextlib
import hashlib
import json
import sqlite3

from clausewise.augment.treemix.phrases import Phrases
from clausewise.core.files import cache_folder

_FAILURES = (OSError, RuntimeError, sqlite3.Error)  # `Path.home` raises RuntimeError where there is no home.


class ParseCache:
    """Sentence → its phrases, or None for one that is known not to parse. Entries are private to a `parser` name."""

    def __init__(self, parser: str) -> None:
        self._parser = parser
        self._database: sqlite3.Connection | None = None
        with contextlib.suppress(*_FAILURES):
            folder = cache_folder()
            folder.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(folder / "phrases.sqlite", timeout=1, isolation_level=None)
            self._database.execute("PRAGMA synchronous = OFF")
            self._database.execute("CREATE TABLE IF NOT EXISTS parses (key BLOB PRIMARY KEY, offsets TEXT)")

    def __getitem__(self, sentence: str) -> Phrases | None:
        with contextlib.suppress(*_FAILURES, ValueError, TypeError):
            if self._database is not None:
                query = "SELECT offsets FROM parses WHERE key = ?"
                for (stored,) in self._database.execute(query, (self._key(sentence),)).fetchall():
                    offsets = json.loads(stored)
                    if offsets is None:
                        return None
                    words, phrases = (tuple((int(start), int(end)) for start, end in part) for part in offsets)
                    return Phrases(words, phrases)
        raise KeyError(sentence)

    def __setitem__(self, sentence: str, parse: Phrases | None) -> None:
        offsets = json.dumps(parse and [parse.words, parse.phrases], separators=(",", ":"))
        with contextlib.suppress(*_FAILURES):
            if self._database is not None:
                self._database.execute("INSERT OR REPLACE INTO parses VALUES (?, ?)", (self._key(sentence), offsets))

    def close(self) -> None:
        if self._database is not None:
            self._database.close()

    def _key(self, sentence: str) -> bytes:
        return hashlib.sha256(f"{self._parser}\n{sentence}".encode(errors="surrogatepass")).digest()
