"""Training the full model and summarizing with it: our own commands, in a process of their own."""

import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.files import write_text
from clausewise.data import write_rows
from clausewise.labelling.classes import Conflict
from clausewise.labelling.export import training_row
from clausewise.labelling.project import Project, Snapshot
from clausewise.persistence.manifest import MANIFEST
from clausewise.report.progress import INTERVAL_VARIABLE
from clausewise.task import Task

MODEL, SUMMARY, _WORK = "model", "summary.html", "training"
_PROGRESS = re.compile(r"(?P<stage>.+): (?P<percent>\d+)%, (?P<left>[\w:, ]+) left")
_LINES_KEPT, _NICENESS = 12, 10


class Jobs:
    """One at a time. `running` is told when one begins and ends."""

    def __init__(self, project: Project, folder: Path, device: str, running: Callable[[bool], None]) -> None:
        self._project, self._folder, self._device = project, folder.resolve(), device
        self._lock, self._running = threading.Lock(), running
        self._child: subprocess.Popen[str] | None = None
        self._job: dict[str, Any] | None = None
        self._thread: threading.Thread | None = None

    def status(self) -> dict[str, Any]:
        """The latest `job`, and which results there are."""
        model = self._folder / MODEL
        with self._lock:
            job = self._job and dict(self._job)
        return {
            "job": job,
            "model": str(model) if (model / MANIFEST).exists() else None,
            "summary": (self._folder / SUMMARY).exists(),
        }

    def start(self, kind: str) -> None:
        """Train; or summarize, after training if there is no model yet."""
        with self._lock:
            if self._thread and self._thread.is_alive():
                raise Conflict("Training or summarizing is under way. Wait for it, or cancel it.")
            now, rows = self._project.snapshot(), self._folder / _WORK / "rows.jsonl"
            commands = []
            if kind == "train" or not (self._folder / MODEL / MANIFEST).exists():
                commands.append(["train", rows, "-o", MODEL, *self._training_flags(now)])
            if kind == "summary":
                commands.append(["summarize", MODEL, rows, "-o", SUMMARY])
            self._job = {"kind": kind, "state": "running", "lines": []}
            self._thread = threading.Thread(target=self._run, args=[now, rows, commands], name="job", daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        """A model is saved whole or not at all, so the last one stays."""
        with self._lock:
            if self._job and self._job["state"] == "running":
                self._job["state"] = "cancelled"
            if self._child:
                self._child.kill()
        if self._thread:
            self._thread.join()

    def _training_flags(self, now: Snapshot) -> list[Any]:
        settings, classes = self._project.settings, now.classes
        counts, _ = self._project.counts()
        if len(classes.live) < 2 or (classes.multi_label and len(counts) < 2):
            raise InputError("Training needs two classes" + (" with labelled texts." if classes.multi_label else "."))
        flags = ["--missing-label", "none", *([] if classes.multi_label else ["--label-separator", "none"])]
        names = {each.name for each in classes.live}
        task = Task.of([], multi_label=classes.multi_label).name
        if counts and settings.model_task == task and names.issuperset(settings.model_classes):
            return [*flags, "--from", settings.model]
        flags += ["--backbone", settings.backbone or "auto"]
        if classes.multi_label:
            return flags
        described = [{"name": each.name, "description": each.description} for each in classes.live]
        write_text(path := self._folder / _WORK / "classes.json", json.dumps(described))
        return [*flags, "--classes", path]

    def _run(self, now: Snapshot, path: Path, commands: list[list[Any]]) -> None:
        state = "failed"
        self._running(True)
        try:
            rows = self._project.in_file_order(self._project.present | now.labelled)
            write_rows((training_row(self._project, now, row) for row in rows), path)
            state = "done" if all(map(self._command, commands)) else "failed"
        except (InputError, OSError) as error:
            self._hear(f"Error: {error}")
        finally:
            self._running(False)
            with suppress(OSError):
                (self._folder / f"{MODEL}.checkpoint").unlink()
            with self._lock:
                if self._job and self._job["state"] == "running":
                    self._job["state"] = state

    def _command(self, arguments: list[Any]) -> bool:
        command = [sys.executable, "-P", "-m", "clausewise", *map(str, arguments), "--device", self._device]
        with self._lock:
            if not self._job or self._job["state"] != "running":
                return False
            self._child = child = subprocess.Popen(
                command,
                cwd=self._folder,
                env=os.environ | {INTERVAL_VARIABLE: "1", "PYTHONIOENCODING": "utf-8", "TTY_COMPATIBLE": "0"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if arguments[0] == "train" else subprocess.DEVNULL,
                stderr=subprocess.STDOUT if arguments[0] == "train" else subprocess.PIPE,
                encoding="utf-8",
            )
        with suppress(AttributeError, OSError):  # So that labelling stays quick.
            os.setpriority(os.PRIO_PROCESS, child.pid, _NICENESS)
        with child:
            for line in child.stdout or child.stderr or ():
                self._hear(line.strip())
        if arguments[0] == "train" and not child.returncode:
            (self._folder / SUMMARY).unlink(missing_ok=True)  # It was of the model before.
        return not child.returncode

    def _hear(self, line: str) -> None:
        with self._lock:
            if self._job and (found := _PROGRESS.fullmatch(line)):
                self._job["progress"] = found.groupdict()
            elif self._job and line:
                self._job |= {"lines": [*self._job["lines"], line][-_LINES_KEPT:], "progress": None}
