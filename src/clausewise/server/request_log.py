"""The optional log of what `/predict` was asked and what it answered: JSON Lines, with the model's own columns."""

import json
import logging
import os
import stat
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from clausewise.api.records import cells_of, ids_in, text_columns
from clausewise.core.errors import InputError
from clausewise.core.files import cannot_write
from clausewise.core.messages import argument_name
from clausewise.core.progress import Reporter
from clausewise.core.result import as_json
from clausewise.model.prediction import Prediction
from clausewise.model.predictor import Predictor

MOST_WAITING_BYTES = 64_000_000
_START = b'{"time": '
_logger = logging.getLogger("clausewise.server")


class RequestLog:
    """A thread of its own writes, so that a slow or full disk costs lines of the log and never an answer.

    The file is opened for each write, so it may be moved away at any time, and several servers may share it.
    """

    def __init__(self, path: str | Path, reporter: Reporter) -> None:
        self._path = Path(path).expanduser().absolute()
        self.lost = 0
        """The texts that could not be written."""
        self._waiting, self._failing, self._lock = 0, False, threading.Lock()
        self._thread = ThreadPoolExecutor(1, "clausewise-request-log")
        if self._path.suffix.lower() != ".jsonl":
            raise InputError(f"{argument_name('log_requests')} writes JSON Lines, so end the name {path} with .jsonl.")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with open(self._path, "a+b", opener=_private) as file:
                file.seek(0)
                start, mode = file.read(len(_START)), os.fstat(file.fileno()).st_mode
        except OSError as error:
            raise cannot_write(Path(path), error) from error
        if start not in (b"", _START):
            raise InputError(f"{path} holds something other than a log of requests. Choose another name.")
        if os.name == "posix" and mode & stat.S_IROTH:
            reporter.warn(f"Other users may read the texts in {path}. To prevent that, run: chmod 600 {path}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()

    def add(
        self, model: Predictor, fingerprint: str, rows: Sequence[Prediction], records: Sequence[dict[str, Any]] | None
    ) -> None:
        """One line for each text. Of a record, only its ids and the columns that the model reads are kept."""
        if records is None:
            first, *others = text_columns(model)
            asked = [{first: str(row.text), **dict.fromkeys(others)} for row in rows]
        else:
            asked = [ids_in(record) | cells_of(model, record) for record in records]
        time, lines = datetime.now(UTC).isoformat(timespec="seconds"), []
        for own, row in zip(asked, rows, strict=True):
            said = {"prediction": row.prediction, "confidence": row.confidence, "abstain_reason": row.abstain_reason}
            # Where the model has a column of one of our names, that column's value stands.
            lines.append(json.dumps(as_json({"time": time, **own, **said, "model": fingerprint} | own)) + "\n")
        data = "".join(lines).encode()
        with self._lock:
            if self._waiting > MOST_WAITING_BYTES:
                self._lose(len(lines), "the disk is too slow")
                return
            self._waiting += len(data)
        self._thread.submit(self._write, data)

    def _write(self, data: bytes) -> None:
        try:
            with open(self._path, "ab", buffering=0, opener=_private) as file:
                if (written := file.write(data)) < len(data):  # Half a line would make the whole file unreadable.
                    file.truncate(file.tell() - written)
                    raise OSError("there is no room")
            self._failing = False
        except OSError as error:
            with self._lock:
                self._lose(data.count(b"\n"), error.strerror or str(error))
        with self._lock:
            self._waiting -= len(data)

    def _lose(self, texts: int, cause: str) -> None:
        if not self._failing:
            _logger.error("Requests are answered, but cannot be logged in %s: %s.", self._path, cause)
        self.lost, self._failing = self.lost + texts, True


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
