"""The single runs of a comparison: each trains on one seed's split, is scored, and is logged at once."""

import hashlib
import json
import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from clausewise.analysis.baseline import tfidf_predictions
from clausewise.analysis.run_log import RunLog, Trial
from clausewise.analysis.trained import too_few_left
from clausewise.backbones.settings.base import BackboneSettings
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, counted, listed
from clausewise.core.progress import Reporter
from clausewise.core.settings import Settings
from clausewise.core.values import text_key
from clausewise.core.wording import on_scale
from clausewise.metrics.labels import macro_f1
from clausewise.model.predictor import Predictor
from clausewise.model.record import Record
from clausewise.task import Labels, Task
from clausewise.task.examples import Examples, further_examples
from clausewise.task.ordered import only_scale
from clausewise.task.splits import hold_out
from clausewise.training import diagnostics
from clausewise.training.branching import FirstEpoch
from clausewise.training.class_weights import given_weights
from clausewise.training.hooks import Augmenter
from clausewise.training.options import Options
from clausewise.training.plan import make_plan
from clausewise.training.train import build, train

TEST_SHARE = 0.2

_Outcome = tuple[Labels, Record | None]
"""The predictions for the test rows, and how a network was trained."""


def scored_examples(pair: Any, task: Task, train: Examples, reporter: Reporter) -> tuple[Examples | None, Task]:
    """The user's test pair without the training texts, unless too few are left; and the task that encodes it."""
    test, scored = further_examples(pair, "test", task, reporter)
    if unseen := scored.classes[len(task.classes) :]:
        reporter.warn(f"These test labels are not in the training data, so no model can get them: {listed(unseen)}.")
    known = set(map(text_key, train.texts))
    shared = np.array([text_key(text) in known for text in test.texts])
    told = f"The training rows hold {shared.sum():,} of the {counted(len(test), 'test text')}"
    if too_few_left(shared):
        reporter.warn(f"{told}, so each seed is scored on a fifth of the training rows instead, which it holds out.")
        return None, task
    if shared.any():
        reporter.note(f"{told}, so those are not scored.")
    return test.take(np.flatnonzero(~shared).tolist()), scored


@dataclass
class Trials:
    """What all runs of one comparison share. A seed fixes the split, so every method sees the same rows."""

    task: Task
    examples: Examples
    test: Examples | None
    scored: Task
    """The task with the test rows' further labels, by which those are encoded."""
    validation: Examples | None
    options: Options
    log: RunLog
    reporter: Reporter

    def __post_init__(self) -> None:
        parts = [part and [part.texts, part.labels.tolist()] for part in (self.examples, self.test, self.validation)]
        weights = given_weights(self.options.class_weight, self.task, self.examples.labels)
        self._first_epoch = FirstEpoch()
        self._data = _digest([parts, self.task.classes, self.options.class_weight if weights is None else [*weights]])

    def split(self, seed: int) -> tuple[Examples, Examples]:
        """The rows to train on and the rows to score."""
        if self.test is not None:
            return self.examples, self.test
        kept, held = hold_out(self.task, self.examples, np.random.default_rng([seed, 1]), TEST_SHARE)
        if not held:
            raise InputError(
                f"There are too few rows to hold some out for scoring. Add rows, or give {argument('test')}."
            )
        return self.examples.take(kept), self.examples.take(held)

    def baseline(self, seed: int) -> Trial:
        """TF-IDF's run, which has no chance in it but the split."""

        def run(rows: Examples, test: Examples) -> _Outcome:
            weights = given_weights(self.options.class_weight, self.task, rows.labels)
            return tfidf_predictions(self.task, rows, weights, test.texts), None

        return self._logged(["tf-idf"], seed if self.test is None else 0, "TF-IDF", run)

    def network(self, title: str, backbone: BackboneSettings, augmenters: tuple[Augmenter, ...], seed: int) -> Trial:
        """One backbone's run with one method, scored as it leaves the loop."""

        def run(rows: Examples, test: Examples) -> _Outcome:
            model = self.trained(rows, backbone, augmenters, seed)
            with self.reporter.nested().stage("Scoring", len(test)) as advance:
                return model.read(test.texts, advance).predicted, model.record

        return self._logged([backbone, augmenters, self.options.epochs, self.options.precision], seed, title, run)

    def trained(
        self, rows: Examples, backbone: BackboneSettings, augmenters: tuple[Augmenter, ...], seed: int
    ) -> Predictor:
        """The model as it leaves the loop. It branches from the previous run, if their first epochs are the same."""
        options = replace(self.options, backbone=backbone, augmenters=augmenters, random_state=seed)
        reporter = self.reporter.nested()
        plan = make_plan(self.task, rows, options, reporter, self.validation, with_folds=False)
        model = train(build(plan, reporter), plan, reporter, first_epoch=self._first_epoch)
        diagnostics.review(model, plan, reporter)
        return model.with_record(notes=reporter.notes)

    def _clock(self) -> float:
        """It includes the first epochs that runs took from others, so that each run's time is that of a whole one."""
        return time.perf_counter() + self._first_epoch.seconds_spared

    def _logged(
        self, settings: list[Any], seed: int, title: str, run: Callable[[Examples, Examples], _Outcome]
    ) -> Trial:
        key = _digest([_code(), self._data, settings, seed])
        if trial := self.log.get(key):
            return trial
        rows, test = self.split(seed)
        start = self._clock()
        predicted, record = run(rows, test)
        predicted = self.scored.widen(predicted)
        scores = (
            float(self.scored.correct(predicted, test.labels).mean()),
            macro_f1(self.scored, predicted, test.labels),
        )
        trial = Trial(key, title, seed, *scores, round(self._clock() - start, 2))
        trial.mean_error = self._mean_error(predicted, test)
        if record:
            trial.training, trial.history, trial.notes = record.training, record.history, record.notes
        self.log.add(trial)
        error = "" if trial.mean_error is None else f"a mean error of {on_scale(trial.mean_error)} and "
        self.reporter.status(f"{title}, seed {seed}: {error}{trial.accuracy:.1%} in {trial.seconds:.0f} s.")
        return trial

    def _mean_error(self, predicted: Labels, test: Examples) -> float | None:
        """If the task is one ordered question. A row whose label has no place on the scale is left out."""
        if not (scale := only_scale(self.scored)) or not (rated := np.isfinite(scale.points[test.labels])).any():
            return None
        ratings = test.targets(self.scored) @ np.nan_to_num(scale.points)
        return float(np.abs(scale.points[predicted] - ratings)[rated].mean())


@cache
def _code() -> str:
    """A digest of the package and of the libraries that compute, so that no run of other code is reused."""
    package = Path(__file__).parent.parent
    files = sorted(file for file in package.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return _digest([*map(_file_digest, files), *map(version, ("torch", "transformers", "scikit-learn"))])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=_identity).encode()).hexdigest()[:20]


def _identity(value: Any) -> Any:
    """What tells one setting from another. A file counts by its contents, so that it may move but not change."""
    if isinstance(value, Settings):
        values = value.get_params()
        for name in value.paths:
            if isinstance(values[name], str | Path) and (path := Path(values[name]).expanduser()).exists():
                files = [path] if path.is_file() else sorted(path.glob("*.safetensors"))
                values[name] = [_file_digest(file) for file in files]
        return [value.key, values]
    if isinstance(value, Mapping):
        return dict(value)
    return uuid.uuid4().hex if callable(value) else str(value)  # Nothing tells whether a function has changed.


def _file_digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
