"""The process of one job. It reads its `Order` from the project's folder, and reports in lines of JSON."""

import io
import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from datetime import timedelta
from itertools import starmap
from pathlib import Path
from typing import Any

import msgspec

from clausewise.api import models
from clausewise.core.errors import InputError
from clausewise.core.files import write_text
from clausewise.core.memory import needing_memory
from clausewise.core.progress import Advance, Reporter
from clausewise.core.result import as_json
from clausewise.core.values import LabelLists
from clausewise.data.dataset import ColumnTexts
from clausewise.labelling.folder import MODEL, SUMMARY, TRAINING
from clausewise.task.class_names import ClassList, ExampleGroup
from clausewise.task.spans import Mark

ORDER, ROWS, BASIS = f"{TRAINING}/job.json", f"{TRAINING}/rows.jsonl", f"{TRAINING}/basis.txt"
"""The last holds `Order.basis` of the project's model."""
_SECONDS_BETWEEN_REPORTS = 1


class TrainingOrder(msgspec.Struct):
    """Update the model `origin`, or else train on `backbone`, with `classes` as pairs of name and description."""

    origin: str | None = None
    backbone: str = "auto"
    classes: list[tuple[Any, str]] = []
    examples: list[tuple[Any, list[str]]] = []
    text_columns: list[str] = []
    themes: list[tuple[Any, str]] = []
    sentiment: bool = False


class SummaryOrder(msgspec.Struct):
    """Of the first `rows`, which are those still in the file. `shares` are corrected by so many random `checks`."""

    name: str
    rows: int
    shares: dict[str, list[float]] | None
    checks: int


class Order(msgspec.Struct):
    """Without a `recipe`, the project's model stays as it is. `basis` stands for the labels and classes."""

    recipe: TrainingOrder | None
    summary: SummaryOrder | None
    device: str
    basis: str


class JobProgress(msgspec.Struct):
    """As the page shows it."""

    stage: str
    percent: str
    left: str


class _JsonReporter(Reporter):
    """Each line of standard output is a message as a JSON string, or a `JobProgress`."""

    def status(self, message: str | JobProgress) -> None:
        sys.stdout.write(json.dumps(as_json(message)) + "\n")
        sys.stdout.flush()

    def show_warning(self, message: str) -> None:
        self.status(f"Warning: {message}")

    @contextmanager
    def stage(self, description: str, total: float | None) -> Iterator[Advance]:
        start = last = time.monotonic()
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done, last
            done, now = done + amount, time.monotonic()
            if total and done and now - last >= _SECONDS_BETWEEN_REPORTS:
                last, left = now, timedelta(seconds=round((now - start) * max(0, total - done) / done))
                self.status(JobProgress(description, f"{100 * done / total:.0f}", str(left)))

        yield advance


def _train(rows: list[dict[str, Any]], recipe: TrainingOrder, device: str, basis: str, reporter: Reporter) -> None:
    from clausewise.api.train import TrainingSettings, train, update
    from clausewise.api.train_result import TrainingResult
    from clausewise.report.render import show

    models.check_target(Path(MODEL))
    labelled = [row for row in rows if row["label"] is not None]
    texts = ColumnTexts([row["text"] for row in labelled], recipe.text_columns)
    labels = LabelLists(row.get("opinions", row["label"]) for row in labelled)
    marks = [
        [Mark((mark["start"], mark["end"]), mark.get("label")) for mark in row["rationales"] or ()] or None
        for row in labelled
    ]
    if recipe.origin:
        old = models.open_model(recipe.origin, reporter, device=device)
        settings = replace(TrainingSettings.saved_with(old, recipe.origin), device=device, random_state=0)
        model = update(old, texts, labels, settings, reporter, rationales=marks if any(marks) else None)
    else:
        settings = TrainingSettings(backbone=recipe.backbone, device=device, sentiment=recipe.sentiment)
        classes = ClassList(dict(recipe.classes), starmap(ExampleGroup, recipe.examples), recipe.themes) or None
        others = [row["text"] for row in rows if row["label"] is None]
        model = train(
            texts,
            labels,
            settings,
            reporter,
            classes=classes,
            rationales=marks if any(marks) else None,
            unlabelled=others,
        )
    models.save(model, MODEL)
    Path(SUMMARY).unlink(missing_ok=True)  # It was of the model before.
    write_text(BASIS, basis)
    with redirect_stdout(io.StringIO()) as shown:
        show(TrainingResult.of(model, MODEL, recipe.origin).parts())
    reporter.status(shown.getvalue())


def _summarize(rows: list[dict[str, Any]], order: SummaryOrder, device: str, reporter: Reporter) -> None:
    from clausewise.api.learning_summary import CorrectedShares, summarize_project

    model = models.open_model(MODEL, reporter, device=device)
    texts, labels = ([row[key] for row in rows[: order.rows]] for key in ("text", "label"))
    corrected = CorrectedShares(order.shares, order.checks) if order.shares else None
    summarize_project(model, texts, labels, corrected, order.name, Path(SUMMARY), reporter)
    reporter.status(f"Wrote {SUMMARY}.")


def _end_with_the_server() -> None:
    """The server never writes to standard input, and the system closes it however the server ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> int:
    """Do what the order says, and give the exit code."""
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    order = msgspec.convert(json.loads(Path(ORDER).read_bytes()), Order)
    rows = [*map(json.loads, Path(ROWS).read_bytes().splitlines())]
    try:
        with needing_memory("for this job"):
            if order.recipe:
                _train(rows, order.recipe, order.device, order.basis, _JsonReporter())
            if order.summary:
                _summarize(rows, order.summary, order.device, _JsonReporter())
    except (InputError, MemoryError, OSError) as error:
        _JsonReporter().status(f"Error: {error}")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
