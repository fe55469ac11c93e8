"""The process of one job. It reads its `Order` from the project's folder, and reports in lines of JSON."""

import io
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec

from clausewise.api import models
from clausewise.core.errors import InputError
from clausewise.core.memory import needing_memory
from clausewise.core.progress import Advance, Reporter
from clausewise.core.result import as_json
from clausewise.task.spans import Mark

MODEL, SUMMARY, ORDER, ROWS = "model", "summary.html", "training/job.json", "training/rows.jsonl"
_SECONDS_BETWEEN_REPORTS = 1


class Recipe(msgspec.Struct):
    """Update the model `origin`, or else train on `backbone`, with `classes` as pairs of name and description."""

    origin: str | None = None
    backbone: str = "auto"
    classes: list[tuple[Any, str]] = []


class Order(msgspec.Struct):
    """Without a `recipe`, the project's model stays as it is."""

    recipe: Recipe | None
    summarize: bool
    device: str


class Progress(msgspec.Struct):
    """As the page shows it."""

    stage: str
    percent: str
    left: str


class _JsonReporter(Reporter):
    """Each line of standard output is a message as a JSON string, or a `Progress`."""

    def status(self, message: str | Progress) -> None:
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
                self.status(Progress(description, f"{100 * done / total:.0f}", str(left)))

        yield advance


def _train(rows: list[dict[str, Any]], recipe: Recipe, device: str, reporter: Reporter) -> None:
    from clausewise.api.train import TrainingSettings, train, update
    from clausewise.api.train_result import TrainingResult
    from clausewise.report.render import show

    models.check_target(Path(MODEL))
    labelled = [row for row in rows if row["label"] is not None]
    texts, labels = [row["text"] for row in labelled], [row["label"] for row in labelled]
    marks = [
        [Mark((mark["start"], mark["end"]), mark.get("label")) for mark in row["rationales"] or ()] or None
        for row in labelled
    ]
    if recipe.origin:
        old = models.open_model(recipe.origin, reporter, device=device)
        settings = replace(TrainingSettings.saved_with(old, recipe.origin), device=device, random_state=0)
        model = update(old, texts, labels, settings, reporter, rationales=marks)
    else:
        settings, classes = TrainingSettings(backbone=recipe.backbone, device=device), dict(recipe.classes) or None
        others = [row["text"] for row in rows if row["label"] is None]
        model = train(texts, labels, settings, reporter, classes=classes, rationales=marks, unlabelled=others)
    models.save(model, MODEL)
    Path(SUMMARY).unlink(missing_ok=True)  # It was of the model before.
    with redirect_stdout(io.StringIO()) as shown:
        show(TrainingResult.of(model, MODEL, recipe.origin).parts())
    reporter.status(shown.getvalue())


def _summarize(texts: list[str], device: str, reporter: Reporter) -> None:
    from clausewise.api.summarize import summarize

    model = models.open_model(MODEL, reporter, device=device)
    summarize(model, texts, report=SUMMARY, reporter=reporter, names=(MODEL, Path(ROWS).name))
    reporter.status(f"Wrote {SUMMARY}.")


def main() -> int:
    """Do what the order says, and give the exit code."""
    order = msgspec.convert(json.loads(Path(ORDER).read_bytes()), Order)
    rows = [*map(json.loads, Path(ROWS).read_bytes().splitlines())]
    try:
        with needing_memory("for this job"):
            if order.recipe:
                _train(rows, order.recipe, order.device, _JsonReporter())
            if order.summarize:
                _summarize([row["text"] for row in rows], order.device, _JsonReporter())
    except (InputError, MemoryError, OSError) as error:
        _JsonReporter().status(f"Error: {error}")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
