"""The finished runs of a comparison, one JSON line each, so that a stopped comparison continues."""

import json
import os
from pathlib import Path

import msgspec

from clausewise.core.errors import InputError
from clausewise.core.result import as_json
from clausewise.model.record import Epoch, Training

_START = b'{"run": '


class Trial(msgspec.Struct, omit_defaults=True):
    """One finished run, whose digest is `run`. That of TF-IDF has no record of training."""

    run: str
    title: str
    seed: int
    accuracy: float
    macro_f1: float
    seconds: float
    training: Training | None = None
    history: list[Epoch] | None = None
    notes: list[str] | None = None
    mean_error: float | None = None
    """Of ordered labels."""


class RunLog:
    """A run is found again by a digest of its code, data, settings and seed, so one file can serve many comparisons."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._runs: dict[str, Trial] = {}
        content = path.read_bytes() if path and path.exists() else b""
        if not _START.startswith(content[: len(_START)]):
            raise InputError(f"{path} is not a file of runs that compare wrote. Name another file for the runs.")
        self._ends_in_a_line = not content or content.endswith(b"\n")
        for line in content.splitlines():
            try:
                record = json.loads(line)
                training = Training.from_json(record["training"]) if "training" in record else None
                self._runs[record["run"]] = msgspec.convert(record | {"training": training}, Trial)
            except (ValueError, KeyError, TypeError, msgspec.ValidationError):
                continue  # Cut short by a kill or a full disk; that run is done again.

    def get(self, key: str) -> Trial | None:
        return self._runs.get(key)

    def add(self, trial: Trial) -> None:
        self._runs[trial.run] = trial
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as stream:
                stream.write(("" if self._ends_in_a_line else "\n") + json.dumps(as_json(trial)) + "\n")
                stream.flush()
                os.fsync(stream.fileno())
            self._ends_in_a_line = True
