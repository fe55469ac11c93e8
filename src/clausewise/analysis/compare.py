"""`compare`: backbones and mixing methods over the same seeds and splits."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from clausewise.analysis.comparison import MEAN_ERROR, Comparison, MethodScores
from clausewise.analysis.controls import Repeat, SameSteps
from clausewise.analysis.run_log import Trial
from clausewise.analysis.trials import Trials
from clausewise.augment import resolve_augmenters
from clausewise.backbones.settings.base import BackboneSettings
from clausewise.backbones.settings.names import resolve_backbone
from clausewise.core.errors import InputError
from clausewise.core.settings import Settings, check_choice
from clausewise.metrics.paired import paired_difference
from clausewise.training.hooks import Augmenter

CONTROLS = ("steps", "repeat")
BASELINE = "TF-IDF"


@dataclass
class Entry:
    """One line of the result."""

    backbone_name: str
    name: str
    backbone: BackboneSettings | None = None
    augmenters: tuple[Augmenter, ...] = ()
    reference: "Entry | None" = None
    steps_of: "Entry | None" = None
    runs: list[Trial] = field(default_factory=list)
    refused: str | None = None

    @property
    def title(self) -> str:
        return f"{self.backbone_name} + {self.name}" if self.backbone else self.backbone_name


def compare(entries: list[Entry], trials: Trials, seeds: int, metric: str) -> Comparison:
    """Run every entry once for each seed."""
    train_rows, test_rows = map(len, trials.split(0))
    for entry in entries:
        if entry.backbone:
            entry.backbone.check_machine()
    for seed in range(seeds):  # Seed by seed, so that what a stopped comparison has finished is paired.
        for entry in entries:
            _run(entry, trials, seed)

    def by(score: str) -> Comparison:
        results = [_summary(entry, score) for entry in entries]
        return Comparison(score, seeds, train_rows, test_rows, trials.test is not None, results)

    is_ordered = all(run.mean_error is not None for entry in entries for run in entry.runs)
    return replace(by(metric), ordered=by(MEAN_ERROR) if is_ordered else None)


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def entries_of(backbones: Any, augments: Any, controls: str | Sequence[str]) -> list[Entry]:
    """Each method is set against its backbone trained plainly; other backbones and TF-IDF against the first."""
    backbones, augments, controls = map(_as_list, (backbones, augments, controls))
    for control in controls:
        check_choice("A control", control, CONTROLS)
    if not backbones:
        raise InputError("Give at least one backbone.")
    methods = _distinct(augments, resolve_augmenters)
    entries: list[Entry] = []
    for backbone_name, backbone in _distinct(backbones, resolve_backbone):
        plain = Entry(backbone_name, "none", backbone, reference=entries[0] if entries else None)
        entries.append(plain)
        for name, method in methods:
            if all(each.key == "none" for each in method):
                continue
            entries.append(mixing := Entry(backbone_name, name, backbone, method, plain))
            if "steps" in controls and any(each.adds_steps for each in method):
                entries.append(Entry(backbone_name, f"steps of {name}", backbone, reference=plain, steps_of=mixing))
        if "repeat" in controls:
            entries.append(Entry(backbone_name, "repeat errors", backbone, (Repeat(),), plain))
    return [*entries, Entry(BASELINE, "none", reference=entries[0])]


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


def _run(entry: Entry, trials: Trials, seed: int) -> None:
    if entry.steps_of and entry.steps_of.refused:
        entry.refused = f"{entry.steps_of.name} did not run."
    if entry.refused:
        return
    if entry.backbone is None:
        entry.runs.append(trials.baseline(seed))
        return
    augmenters = entry.augmenters
    if entry.steps_of:
        augmenters = (SameSteps(rows=_added_rows(entry.steps_of.runs[seed])),)
    try:
        entry.runs.append(trials.network(entry.title, entry.backbone, augmenters, seed))
    except InputError as error:
        if entry.name == "none":  # The backbone itself cannot train, so nothing can be set against it.
            raise
        entry.refused = str(error)
        trials.reporter.status(f"{entry.title} is left out: {error}")


def _added_rows(trial: Trial) -> list[int]:
    """Beyond each epoch's own share of the training rows. A method that also mixes within batches counts those too."""
    assert trial.history and trial.training and trial.training.run
    own = trial.training.run.rows // trial.training.run.parts
    return [min(epoch.mixed_rows, epoch.rows - own) for epoch in trial.history]


def _summary(entry: Entry, metric: str) -> MethodScores:
    line = MethodScores(entry.title, entry.backbone_name, entry.name, entry.refused)
    if entry.refused:
        return line
    line.runs, line.scores = entry.runs, [getattr(run, metric) for run in entry.runs]
    line.mean, line.seconds = float(np.mean(line.scores)), float(np.mean([run.seconds for run in entry.runs]))
    line.spread = float(np.std(line.scores, ddof=1)) if len(line.scores) > 1 else None
    if not entry.reference:
        return line
    theirs = [getattr(run, metric) for run in entry.reference.runs]
    difference = paired_difference(line.scores, theirs, errors=metric == MEAN_ERROR)
    return replace(line, reference=entry.reference.title, **difference)
