"""`compare`: backbones and mixing methods over the same seeds and splits."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from clausewise.analysis.controls import Repeat, SameSteps
from clausewise.analysis.run_log import RunLog
from clausewise.analysis.trials import Trials
from clausewise.augment import resolve_augmenters
from clausewise.backbones.settings import BackboneSettings, resolve_backbone
from clausewise.core.errors import InputError
from clausewise.core.messages import listed
from clausewise.core.progress import Reporter
from clausewise.core.settings import Settings, check_choice, check_whole
from clausewise.metrics.paired import paired_difference
from clausewise.task.examples import further_examples, training_examples, usable, validation_examples
from clausewise.training.hooks import Augmenter
from clausewise.training.plan import Options

CONTROLS = ("steps", "repeat")
METRICS = ("accuracy", "macro_f1")
BASELINE = "TF-IDF"


@dataclass
class _Entry:
    """One line of the result."""

    backbone_name: str
    name: str
    backbone: BackboneSettings | None = None
    augmenters: tuple[Augmenter, ...] = ()
    reference: "_Entry | None" = None
    steps_of: "_Entry | None" = None
    runs: list[dict[str, Any]] = field(default_factory=list)
    refused: str | None = None

    @property
    def title(self) -> str:
        return f"{self.backbone_name} + {self.name}" if self.backbone else self.backbone_name


@dataclass(frozen=True, kw_only=True)
class Design:
    """What to compare, and on which rows. The fields are arguments of `clausewise.compare`."""

    backbones: Any
    augments: Any
    controls: str | Sequence[str]
    seeds: int
    test: tuple[Any, Any] | None
    validation: tuple[Any, Any] | None
    metric: str
    runs: str | Path | None


def compare(texts: Any, labels: Any, design: Design, options: Options, reporter: Reporter) -> dict[str, Any]:
    """The result of `clausewise.compare`."""
    check_whole("seeds", design.seeds, 1)
    check_choice("metric", design.metric, METRICS)
    entries = _entries(*map(_as_list, (design.backbones, design.augments, design.controls)))
    task, examples = training_examples(usable(texts, labels, reporter), reporter)
    test, scored = (None, task) if design.test is None else further_examples(design.test, "test", task, reporter)
    if unseen := scored.classes[len(task.classes) :]:
        reporter.warn(f"These test labels are not in the training data, so no model can get them: {listed(unseen)}.")
    validation = validation_examples(design.validation, task, examples, reporter)
    log = RunLog(Path(design.runs).expanduser() if design.runs else None)
    trials = Trials(task, examples, test, scored, validation, options, log, reporter)
    train_rows, test_rows = map(len, trials.split(0))

    for entry in entries:
        if entry.backbone:
            entry.backbone.check_machine()
    for seed in range(design.seeds):  # Seed by seed, so that what a stopped comparison has finished is paired.
        for entry in entries:
            _run(entry, trials, seed)
    return {
        "metric": design.metric,
        "seeds": design.seeds,
        "train_rows": train_rows,
        "test_rows": test_rows,
        "fixed_test": test is not None,
        "results": [_summary(entry, design.metric) for entry in entries],
    }


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _entries(backbones: list[Any], augments: list[Any], controls: list[str]) -> list[_Entry]:
    """Each method is set against its backbone trained plainly; other backbones and TF-IDF against the first."""
    for control in controls:
        check_choice("A control", control, CONTROLS)
    if not backbones:
        raise InputError("Give at least one backbone.")
    methods = _distinct(augments, resolve_augmenters)
    entries: list[_Entry] = []
    for backbone_name, backbone in _distinct(backbones, resolve_backbone):
        plain = _Entry(backbone_name, "none", backbone, reference=entries[0] if entries else None)
        entries.append(plain)
        for name, method in methods:
            if all(each.key == "none" for each in method):
                continue
            entries.append(mixing := _Entry(backbone_name, name, backbone, method, plain))
            if "steps" in controls and any(each.adds_steps for each in method):
                entries.append(_Entry(backbone_name, f"steps of {name}", backbone, reference=plain, steps_of=mixing))
        if "repeat" in controls:
            entries.append(_Entry(backbone_name, "repeat errors", backbone, (Repeat(),), plain))
    return [*entries, _Entry(BASELINE, "none", reference=entries[0])]


def _distinct(requests: list[Any], resolve: Any) -> list[tuple[str, Any]]:
    """The names and settings of the requests, without repeats."""
    found: list[tuple[str, Any]] = []
    for request in requests:
        settings = resolve(request)
        if settings not in [known for _, known in found]:
            name = request if isinstance(request, str) else "+".join(map(_spelled, _as_list(settings)))
            found.append((name, settings))
    return found


def _spelled(settings: Settings) -> str:
    """A settings object as the command line spells it, leaving out the defaults."""
    values = settings.describe()
    name = values.pop("name", settings.key)
    defaults = {item.name: item.default for item in dataclasses.fields(settings)}
    changed = [f"{key}={value}" for key, value in values.items() if value != defaults.get(key, value)]
    return f"{name}:{','.join(changed)}" if changed else name


def _run(entry: _Entry, trials: Trials, seed: int) -> None:
    if entry.steps_of and entry.steps_of.refused:
        entry.refused = f"{entry.steps_of.name} did not run."
    if entry.refused:
        return
    if entry.backbone is None:
        entry.runs.append(trials.baseline(seed))
        return
    augmenters = entry.augmenters
    if entry.steps_of:
        run = entry.steps_of.runs[seed]
        augmenters = (SameSteps(rows=[_added_rows(epoch, run["training"]) for epoch in run["history"]]),)
    try:
        entry.runs.append(trials.network(entry.title, entry.backbone, augmenters, seed))
    except InputError as error:
        if entry.name == "none":  # The backbone itself cannot train, so nothing can be set against it.
            raise
        entry.refused = str(error)
        trials.reporter.status(f"{entry.title} is left out: {error}")


def _added_rows(epoch: dict[str, Any], training: dict[str, Any]) -> int:
    """Beyond the epoch's own share of the training rows. A method that also mixes within batches counts those too."""
    return min(epoch["mixed_rows"], epoch["rows"] - training["rows"] // training["parts"])


def _summary(entry: _Entry, metric: str) -> dict[str, Any]:
    names = {"name": entry.title, "backbone": entry.backbone_name, "augment": entry.name, "refused": entry.refused}
    result: dict[str, Any] = dict.fromkeys(
        ["mean", "spread", "seconds", "reference", "difference", "interval", "verdict"]
    )
    if entry.refused:
        return {**names, "scores": [], **result, "runs": []}
    scores = [run[metric] for run in entry.runs]
    result["mean"] = float(np.mean(scores))
    result["spread"] = float(np.std(scores, ddof=1)) if len(scores) > 1 else None
    result["seconds"] = float(np.mean([run["seconds"] for run in entry.runs]))
    if entry.reference:
        result["reference"] = entry.reference.title
        result |= paired_difference(scores, [run[metric] for run in entry.reference.runs])
    return {**names, "scores": scores, **result, "runs": entry.runs}
