"""`Vectors`: R of texts under one encoder. Each text is read once, with progress, and may be kept on disk."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from copy import copy
from pathlib import Path

import numpy as np

from clausewise.core.arrays import Flags, Floats, unit
from clausewise.core.progress import Reporter
from clausewise.model.encoder import Encoder

_PROBE, _PROBE_KEY = "The vector of this sentence tells 1 encoder from another, in any language: é, ß, 中.", b""
_SAME_ENCODER = 0.999
"""The least cosine between the stored probe and a fresh one. Another precision passes, and other weights do not."""


class Vectors:
    """One thread may add to it while others read texts that it has.

    `store` is an SQLite file that may be deleted at any time. It holds a digest of each text, not the text.
    """

    def __init__(self, encoder: Encoder, reporter: Reporter | None = None, store: Path | None = None) -> None:
        self.encoder, self.reporter, self._store = encoder, reporter or Reporter(), store
        self._known: dict[str, Floats] = {}
        self._stored: dict[bytes, Floats] = self._load() if store else {}

    def of(self, texts: Sequence[str], stage: str = "Reading texts", *, store: bool = True) -> Floats:
        """Shape (texts, width). With `store=False`, what is newly read stays off the disk."""
        if missing := [text for text in dict.fromkeys(texts) if not self._has(text)]:
            with self.reporter.stage(stage, len(missing)) as advance:
                vectors = self.encoder.represent(missing, advance)
            self._known |= zip(missing, vectors, strict=True)
            if store:
                self._save(map(_key, missing), vectors)
            if len(missing) == len(texts):
                return vectors.copy()
        return np.array([self._known[text] for text in texts], np.float32).reshape(len(texts), self.encoder.width)

    def knowing(self, texts: Sequence[str], vectors: Floats) -> "Vectors":
        """These same vectors, once they have taken in those that were read elsewhere."""
        self._known |= zip(texts, vectors, strict=True)
        return self

    def silent(self) -> "Vectors":
        """The same vectors, for a caller that shows the progress itself."""
        twin = copy(self)
        twin.reporter = Reporter()
        return twin

    def has(self, texts: Sequence[str]) -> Flags:
        """Which texts need no reading."""
        return np.fromiter(map(self._has, texts), bool, len(texts))

    def forget(self, texts: Iterable[str]) -> None:
        """Free the memory of texts that will not be asked for again."""
        for text in texts:
            self._known.pop(text, None)

    def _has(self, text: str) -> bool:
        if text not in self._known and self._stored and (vector := self._stored.get(_key(text))) is not None:
            self._known[text] = vector
        return text in self._known

    def _load(self) -> dict[bytes, Floats]:
        """A file that is damaged, or of another encoder, is started afresh."""
        assert self._store
        probe = self.encoder.represent([_PROBE])
        with suppress(sqlite3.Error, ValueError, TypeError, KeyError), closing(sqlite3.connect(self._store)) as file:
            rows = file.execute("SELECT digest, vector FROM texts")
            stored = {key: np.frombuffer(vector, dtype="<f4").reshape(self.encoder.width) for key, vector in rows}
            if (unit(probe) @ unit(stored[_PROBE_KEY][None]).T).item() >= _SAME_ENCODER:
                return stored
        with suppress(OSError):
            self._store.unlink()
        self._save([_PROBE_KEY], probe)
        return {}

    def _save(self, keys: Iterable[bytes], vectors: Floats) -> None:
        """What a full disk refuses is only computed again the next time."""
        if self._store is None:
            return
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._store)) as file, file:
            file.execute("CREATE TABLE IF NOT EXISTS texts (digest BLOB PRIMARY KEY, vector BLOB)")
            blobs = (vector.astype("<f4").tobytes() for vector in vectors)
            file.executemany("REPLACE INTO texts VALUES (?, ?)", zip(keys, blobs, strict=True))


def _key(text: str) -> bytes:
    return hashlib.blake2s(text.encode(errors="surrogatepass"), digest_size=16).digest()
