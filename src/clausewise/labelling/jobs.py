"""Training the full model and summarizing with it, in a process of their own that can be cancelled."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from clausewise.api.models import is_saved
from clausewise.core.errors import InputError
from clausewise.core.files import write_text
from clausewise.core.messages import counted, listed
from clausewise.core.result import as_json
from clausewise.data import write_rows
from clausewise.labelling import job
from clausewise.labelling.classes import Classes, Conflict
from clausewise.labelling.estimate import checked_rows
from clausewise.labelling.export import training_row
from clausewise.labelling.folder import MODEL, SUMMARY, make_private
from clausewise.labelling.learner import Learner
from clausewise.labelling.levels import themes_by_name
from clausewise.labelling.project import SKIP, Project, Snapshot

_LINES_KEPT, _NICENESS, _SECONDS_TO_NOTICE_A_CANCEL = 12, 10, 0.2
_ENVIRONMENT = {"TTY_COMPATIBLE": "0", "MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**29)}
"""No colours. And glibc keeps a step's freed tensors for the next, as it does in the `clausewise` program."""


class JobStatus(msgspec.Struct):
    """`lines` are its latest messages."""

    kind: str
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    lines: list[str] = []
    progress: job.JobProgress | None = None


class Jobs:
    """One at a time."""

    def __init__(self, project: Project, folder: Path, device: str, learner: Learner) -> None:
        self._project, self._folder, self._device = project, folder.resolve(), device
        self._lock, self._learner = threading.Lock(), learner
        self._basis_at = -1, ""
        self._child: subprocess.Popen[bytes] | None = None
        self._latest: JobStatus | None = None
        self._thread: threading.Thread | None = None

    def status(self) -> dict[str, Any]:
        """The latest `job`, and which results there are, as the page gets them."""
        model, summary = self._folder / MODEL, self._folder / SUMMARY
        with self._lock:
            latest = as_json(self._latest)
        saved = is_saved(model)
        results = {"model": str(model) if saved else None, "summary": summary.exists()}
        return {"job": latest, **results, "outdated": saved and self._is_outdated()}

    def start(self, kind: str) -> None:
        """Train; or summarize, after training unless there is a model of the present labels and classes."""
        with self._project.lock, self._lock:
            if self._thread and self._thread.is_alive():
                raise Conflict("Training or summarizing is under way. Wait for it, or cancel it.")
            now = self._project.snapshot()
            trains = kind == "train" or not is_saved(self._folder / MODEL) or self._is_outdated()
            order = job.Order(self._recipe(now.classes) if trains else None, None, self._device, self._basis())
            self._latest = JobStatus(kind)
            self._thread = threading.Thread(target=self._run, args=[self._latest, order, now], name="job", daemon=True)
            self._thread.start()

    def _basis(self) -> str:
        """A digest of all that a model is trained from."""
        project = self._project
        with project.lock:
            if self._basis_at[0] != project.version:
                steps = project.store.read("SELECT id FROM actions WHERE NOT undone AND kind != ? ORDER BY id", SKIP)
                whole = json.dumps([project.settings.digest, project.settings.backbone, project.settings.model, steps])
                self._basis_at = project.version, hashlib.sha256(whole.encode()).hexdigest()
            return self._basis_at[1]

    def _is_outdated(self) -> bool:
        with suppress(OSError):
            return (self._folder / job.BASIS).read_text() != self._basis()
        return True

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

    def _recipe(self, classes: Classes) -> job.TrainingOrder:
        settings, (counts, _) = self._project.settings, self._project.counts()
        described = {each.name: each.description for each in classes.live}
        if len(described) < 2:
            raise InputError("Training needs two classes.")
        # Only where a text has one class, or has opinions, can a name stand in for labels.
        named = [] if classes.multi_label and not settings.sentiment else [*described.items()]
        if not named and len(counts) < 2:
            raise InputError("Training needs two classes with labelled texts.")
        if counts and settings.model_task == classes.task.name and described.keys() >= set(settings.model_classes):
            return job.TrainingOrder(origin=settings.model, text_columns=settings.text_columns)
        examples = [(classes.all[number].name, texts) for number, texts in classes.example_groups(settings.examples)]
        themes = [*themes_by_name(classes, settings).items()]
        return job.TrainingOrder(
            None, settings.backbone or "auto", named, examples, settings.text_columns, themes, settings.sentiment
        )

    def _run(self, status: JobStatus, order: job.Order, now: Snapshot) -> None:
        succeeded = False
        self._learner.spare(True)
        try:
            rows = self._project.in_file_order(self._project.present | now.labelled)
            write_rows((training_row(self._project, now, row) for row in rows), self._folder / job.ROWS)
            labelled = int(now.labelled.sum())
            self._hear(status, f"Read {counted(labelled, 'row')} with a label, and {len(rows) - labelled:,} without.")
            if status.kind == "summary":
                order.summary = self._summary_order(status, now)
            write_text(self._folder / job.ORDER, json.dumps(as_json(order)))
            make_private(self._folder)
            succeeded = self._run_child(status)
            if succeeded and order.recipe:
                self._warn_of_unused_classes(status, order.recipe, now)
        except (InputError, OSError) as error:
            self._hear(status, f"Error: {error}")
        finally:
            make_private(self._folder)
            self._learner.spare(False)
            with self._lock:
                if status.state == "running":
                    status.state = "done" if succeeded else "failed"

    def _warn_of_unused_classes(self, status: JobStatus, recipe: job.TrainingOrder, now: Snapshot) -> None:
        used = {number for row in now.labels for number in now.label_of(row) or ()}
        known = self._project.settings.model_classes if recipe.origin else [name for name, _ in recipe.classes]
        if unused := [each.name for each in now.classes.live if each.id not in used and each.name not in known]:
            self._hear(status, f"Warning: No text is labelled {listed(unused)}, so the model never predicts that.")

    def _summary_order(self, status: JobStatus, now: Snapshot) -> job.SummaryOrder:
        """The shares are those of the page's head, which alone can be measured on the random checks."""
        order = job.SummaryOrder(self._project.settings.name, int(self._project.present.sum()), None, 0)
        if not (checked_rows(now) or self._project.unguessed):
            return order
        asked = self._learner.ask(lambda learning: learning.settled_outlook(), patient=True)
        while status.state == "running" and not asked.done():
            wait([asked], _SECONDS_TO_NOTICE_A_CANCEL)
        outlook = asked.result() if asked.done() else None
        if outlook and outlook.corrected and [*outlook.shares] == now.classes.task.classes:
            named = {str(each.name): outlook.shares[each.id] for each in now.classes.live}
            order.shares = {name: [own.share, *(own.interval or ())] for name, own in named.items()}
            order.checks = outlook.checks
        return order

    def _run_child(self, status: JobStatus) -> bool:
        with self._lock:
            if status.state != "running":
                return False
            self._child = child = subprocess.Popen(
                [sys.executable, "-P", "-m", job.__name__],
                cwd=self._folder,
                env=os.environ | _ENVIRONMENT,
                umask=0o077,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        with suppress(AttributeError, OSError):  # So that labelling stays quick.
            os.setpriority(os.PRIO_PROCESS, child.pid, _NICENESS)
        with child:
            for line in child.stdout or ():
                try:
                    self._hear(status, msgspec.json.decode(line, type=str | job.JobProgress))
                except ValueError:  # A library's own output, or a traceback.
                    self._hear(status, line.decode(errors="replace"))
        return not child.returncode

    def _hear(self, status: JobStatus, report: str | job.JobProgress) -> None:
        with self._lock:
            if isinstance(report, job.JobProgress):
                status.progress = report
            elif lines := [line.rstrip() for line in report.splitlines() if line.strip()]:
                status.lines, status.progress = [*status.lines, *lines][-_LINES_KEPT:], None
