"""Training the full model and summarizing with it, in a process of their own that can be cancelled."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from clausewise.api.models import is_saved
from clausewise.core.errors import InputError
from clausewise.core.files import write_text
from clausewise.core.messages import counted
from clausewise.core.result import as_json
from clausewise.data import write_rows
from clausewise.labelling import job
from clausewise.labelling.classes import Classes, Conflict
from clausewise.labelling.export import training_row
from clausewise.labelling.project import Project, Snapshot

_LINES_KEPT, _NICENESS = 12, 10
_ENVIRONMENT = {"TTY_COMPATIBLE": "0", "MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**29)}
"""No colours. And glibc keeps a step's freed tensors for the next, as it does in the `clausewise` program."""


class JobStatus(msgspec.Struct):
    """`lines` are its latest messages."""

    kind: str
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    lines: list[str] = []
    progress: job.Progress | None = None


class Jobs:
    """One at a time. `running` is told when one begins and ends."""

    def __init__(self, project: Project, folder: Path, device: str, running: Callable[[bool], None]) -> None:
        self._project, self._folder, self._device = project, folder.resolve(), device
        self._lock, self._running = threading.Lock(), running
        self._child: subprocess.Popen[bytes] | None = None
        self._latest: JobStatus | None = None
        self._thread: threading.Thread | None = None

    def status(self) -> dict[str, Any]:
        """The latest `job`, and which results there are, as the page gets them."""
        model, summary = self._folder / job.MODEL, self._folder / job.SUMMARY
        with self._lock:
            latest = as_json(self._latest)
        return {"job": latest, "model": str(model) if is_saved(model) else None, "summary": summary.exists()}

    def start(self, kind: str) -> None:
        """Train; or summarize, after training if there is no model yet."""
        with self._lock:
            if self._thread and self._thread.is_alive():
                raise Conflict("Training or summarizing is under way. Wait for it, or cancel it.")
            now, trains = self._project.snapshot(), kind == "train" or not is_saved(self._folder / job.MODEL)
            order = job.Order(self._recipe(now.classes) if trains else None, kind == "summary", self._device)
            self._latest = JobStatus(kind)
            self._thread = threading.Thread(target=self._run, args=[self._latest, order, now], name="job", daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        """A model is saved whole or not at all, so the last one stays."""
        with self._lock:
            if self._latest and self._latest.state == "running":
                self._latest.state = "cancelled"
            if self._child:
                self._child.kill()
        self.wait()

    def wait(self) -> None:
        """Until the latest job has ended."""
        if self._thread:
            self._thread.join()

    def _recipe(self, classes: Classes) -> job.Recipe:
        settings, (counts, _) = self._project.settings, self._project.counts()
        described = {each.name: each.description for each in classes.live}
        if len(described) < 2:
            raise InputError("Training needs two classes.")
        # Only where a text has one class can a name stand in for labels.
        named = [] if classes.multi_label else [*described.items()]
        if not named and len(counts) < 2:
            raise InputError("Training needs two classes with labelled texts.")
        if counts and settings.model_task == classes.task.name and described.keys() >= set(settings.model_classes):
            return job.Recipe(origin=settings.model)
        return job.Recipe(None, settings.backbone or "auto", named)

    def _run(self, status: JobStatus, order: job.Order, now: Snapshot) -> None:
        succeeded = False
        self._running(True)
        try:
            rows = self._project.in_file_order(self._project.present | now.labelled)
            write_rows((training_row(self._project, now, row) for row in rows), self._folder / job.ROWS)
            write_text(self._folder / job.ORDER, json.dumps(as_json(order)))
            labelled = int(now.labelled.sum())
            self._hear(status, f"Read {counted(labelled, 'row')} with a label, and {len(rows) - labelled:,} without.")
            succeeded = self._run_child(status)
        except (InputError, OSError) as error:
            self._hear(status, f"Error: {error}")
        finally:
            self._running(False)
            with self._lock:
                if status.state == "running":
                    status.state = "done" if succeeded else "failed"

    def _run_child(self, status: JobStatus) -> bool:
        with self._lock:
            if status.state != "running":
                return False
            self._child = child = subprocess.Popen(
                [sys.executable, "-P", "-m", job.__name__],
                cwd=self._folder,
                env=os.environ | _ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        with suppress(AttributeError, OSError):  # So that labelling stays quick.
            os.setpriority(os.PRIO_PROCESS, child.pid, _NICENESS)
        with child:
            for line in child.stdout or ():
                try:
                    self._hear(status, msgspec.json.decode(line, type=str | job.Progress))
                except ValueError:  # A library's own output, or a traceback.
                    self._hear(status, line.decode(errors="replace"))
        return not child.returncode

    def _hear(self, status: JobStatus, report: str | job.Progress) -> None:
        with self._lock:
            if isinstance(report, job.Progress):
                status.progress = report
            elif lines := [line.rstrip() for line in report.splitlines() if line.strip()]:
                status.lines, status.progress = [*status.lines, *lines][-_LINES_KEPT:], None
