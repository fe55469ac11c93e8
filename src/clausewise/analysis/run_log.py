"""The finished runs of a comparison, one JSON line each, so that a stopped comparison continues."""

import json
import os
from pathlib import Path
from typing import Any

from clausewise.core.errors import InputError

_START = b'{"run": '


class RunLog:
    """A run is found again by a digest of its code, data, settings and seed, so one file can serve many comparisons."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._runs: dict[str, dict[str, Any]] = {}
        content = path.read_bytes() if path and path.exists() else b""
        if not _START.startswith(content[: len(_START)]):
            raise InputError(f"{path} is not a file of runs that compare wrote. Name another file for the runs.")
        self._ends_in_a_line = not content or content.endswith(b"\n")
        for line in content.splitlines():
            try:
                record = json.loads(line)
                self._runs[record["run"]] = record
            except (ValueError, KeyError, TypeError):
                continue  # Cut short by a kill or a full disk; that run is done again.

    def get(self, key: str) -> dict[str, Any] | None:
        return self._runs.get(key)

    def add(self, key: str, values: dict[str, Any]) -> dict[str, Any]:
        record = self._runs[key] = {"run": key, **values}
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as stream:
                stream.write(("" if self._ends_in_a_line else "\n") + json.dumps(record) + "\n")
                stream.flush()
                os.fsync(stream.fileno())
            self._ends_in_a_line = True
        return record
