"""The settings of `fast`: its stages are taught, given their budget, and checked on held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from clausewise.calibration.calibrate import abstention_of
from clausewise.calibration.exits import FittedExits, fit_exits
from clausewise.calibration.familiar import familiarity_of, familiarity_rows, usual_rows
from clausewise.calibration.fast_budget import budgeted
from clausewise.calibration.lessons import Lessons, further_texts, within
from clausewise.calibration.numbers import FastPath
from clausewise.core.arrays import Floats, Numbers
from clausewise.core.progress import Reporter
from clausewise.core.values import is_blank
from clausewise.model.abstention import Familiarity
from clausewise.model.calibration import FastSettings
from clausewise.model.cascade import Cascade, expected_losses, judge_of
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.engine.graph import int8_product_works
from clausewise.model.exits import Exits
from clausewise.model.fast import bundled_texts, ranges_on
from clausewise.model.fast_promise import FastCheck
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens
from clausewise.model.vectors import Vectors
from clausewise.task import Labels
from clausewise.task.examples import Examples

_PREPARING = "Preparing the fast path"


class _CheckRows(NamedTuple):
    """Held-out rows, what the exact model read of them, and any texts that are out of its scope."""

    texts: Sequence[str]
    labels: Labels
    exact: Lessons
    out_of_scope: Sequence[str] = ()


def calibrated_with_fast_settings(
    model: Predictor,
    train: Examples,
    valid: Examples,
    unlabelled: Sequence[str],
    passes: float,
    seed: int,
    calibrated: Callable[[Predictor, HeldOut, Familiarity], Predictor],
    reporter: Reporter,
) -> Predictor:
    """The model as `calibrated` makes it. Where `fast` is possible, the same pass gives its settings, on the CPU.

    Teaching its stages reads a share of the text that training read in so many `passes` over `train`.
    """
    task, characters = model.task, sum(map(len, train.texts))
    if (engine := _engine(model, len(valid))) is None:
        read = Vectors(model.encoder, reporter)
        familiarity = familiarity_of(task, read, train, seed)
        return calibrated(
            model, model.held_out(read.of(valid.texts, "Calibrating"), valid.labels, familiarity), familiarity
        )
    affordable = min(familiarity_rows(0), FastPath.exact_characters * len(train) // max(1, characters))
    usual = usual_rows(task, train, seed, max(FastPath.fewest_usual_rows, 10 * len(task.classes), affordable))
    sample, unseen = (Lessons.of(engine, rows.texts, reporter, "Calibrating") for rows in (usual, valid))
    familiarity, tuned = Familiarity.of(sample.vectors, task.strata(usual.labels)), replace(model, encoder=engine)
    tuned = calibrated(tuned, tuned.held_out(unseen.vectors, valid.labels, familiarity), familiarity)

    rng, known = np.random.default_rng([seed, len(train)]), {*usual.texts, *valid.texts}
    rows, others = (
        [text for text in texts if text not in known and not is_blank(text)] for texts in (train.texts, unlabelled)
    )
    texts, folds = further_texts(tuned, rows, others, FastPath.share_of_training * passes * characters, rng)
    preparing = _Preparation(tuned, usual.texts, reporter)
    labelled = train
    if characters > FastPath.most_bag_characters:
        labelled = usual_rows(task, train, seed, FastPath.most_bag_characters * len(train) // characters)
    fitted = preparing.fit(texts, unseen, folds=folds, sample=sample, labelled=labelled)
    settings = preparing.settings(fitted, _CheckRows(valid.texts, valid.labels, unseen))
    return _with(replace(tuned, encoder=model.encoder), settings)


def with_fast_settings(
    model: Predictor,
    held: Examples,
    reporter: Reporter,
    *,
    out_of_scope: Sequence[str] = (),
    old: Exits | None = None,
    texts: Sequence[str] = (),
) -> Predictor:
    """A calibrated model, checked on these rows.

    Any `old` exits stay. Otherwise new ones learn from `texts` or, without any, from half of the rows.
    """
    if (engine := _engine(model, len(held))) is None or not model.calibration.abstention:
        return model
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(held))[: FastPath.most_rows]
    if not (old or texts) and len(rows) >= 2 * FastPath.fewest_lessons:
        texts, rows = [held.texts[row] for row in rows[::2]], rows[1::2]
    # In the same proportion, since that decides the limit on confidence.
    others = rng.permutation(len(out_of_scope))[: -(-len(out_of_scope) * len(rows) // len(held))]
    held = held.take(rows.tolist())
    unseen = Lessons.of(engine, _read_of(model, held.texts), reporter, _PREPARING)
    preparing = _Preparation(replace(model, encoder=engine), unseen.texts, reporter)
    if old:
        no_rows = np.zeros((len(old.spreads) + 1, 0, len(judge_of(model).head.bias)))
        fitted: FittedExits | None = FittedExits(old, no_rows, np.zeros(0))
    else:
        read = [*dict.fromkeys(_read_of(model, texts[: FastPath.most_lessons]))]
        fitted = preparing.fit(within(read, FastPath.most_characters, FastPath.most_lessons), unseen)
    trial = _CheckRows(held.texts, held.labels, unseen, [out_of_scope[row] for row in others])
    return _with(model, preparing.settings(fitted, trial))


def _with(model: Predictor, settings: FastSettings) -> Predictor:
    return replace(model, calibration=replace(model.calibration, fast=settings))


def _engine(model: Predictor, rows: int) -> StackEncoder | None:
    """What `fast` would run on, if so many held-out rows can check it."""
    engine = model.encoder.on_cpu_engine() if rows >= FastPath.fewest_rows else None
    return engine if isinstance(engine, StackEncoder) and int8_product_works() else None


def _read_of(model: Predictor, texts: Sequence[str]) -> list[str]:
    """What its encoder reads of these texts."""
    return [*chain.from_iterable(model.clauses(texts))] if model.sentiment else list(texts)


class _Preparation:
    """Of a calibrated model on the engine. The ranges of its 8 bits are measured on some of these `texts`."""

    def __init__(self, model: Predictor, texts: Sequence[str], reporter: Reporter) -> None:
        assert isinstance(model.encoder, StackEncoder)
        self._model, self._judge, self._reporter = model, judge_of(model), reporter
        with reporter.stage(_PREPARING, None):
            self._ranges = ranges_on(model.encoder, texts)
        self._whole = model.encoder.in_8_bits(self._ranges)

    def _read(self, texts: Sequence[str], folds: Numbers | None = None) -> Lessons:
        return Lessons.of(self._whole, texts, self._reporter, _PREPARING, folds)

    def fit(
        self,
        texts: Sequence[str],
        held: Lessons,
        *,
        folds: Numbers | None = None,
        sample: Lessons | None = None,
        labelled: Examples | None = None,
    ) -> FittedExits | None:
        """On these texts, and any `sample` that is read already.

        An exit goes by the text's margin, which a row's other columns may undo. So a model with features has none.
        """
        if self._model.features:
            return None
        lessons = self._read(texts, folds)
        lessons = (sample.followed_by(lessons) if sample else lessons).distinct()
        if len(lessons.texts) < FastPath.fewest_lessons or len(set(lessons.folds.tolist())) < 2:
            return None
        with self._reporter.stage(_PREPARING, None):
            return fit_exits(self._judge, lessons, labelled, held)

    def settings(self, fitted: FittedExits | None, trial: _CheckRows) -> FastSettings:
        """The boldest that pass. Exits that save too little to pay for their own work are left out."""
        if fitted:
            others = self._read(bundled_texts(FastPath.other_texts))
            exits, risks = budgeted(self._judge, fitted, trial.exact, others)
            for most_risk in dict.fromkeys(risks):
                settings = self._try(exits, most_risk, trial)
                if settings.check.passed and settings.check.depth <= FastPath.most_depth:
                    return settings
        return self._try(None, None, trial)

    def _try(self, exits: Exits | None, most_risk: float | None, trial: _CheckRows) -> FastSettings:
        """Run the rows as a user would."""
        model, judge, exact = self._model, self._judge, trial.exact
        cascade = _Counting(model, self._whole, exits, most_risk) if exits and most_risk is not None else None
        read, offsets = Vectors(cascade or self._whole, self._reporter), judge.offsets(exact.texts)
        logits = (judge.logits(own, offsets) for own in (exact.vectors, read.of(exact.texts, "Checking the fast path")))
        expected = float(expected_losses(judge.task, *logits).mean())
        depths = np.array(cascade.layers) / len(self._whole.stack.layers) if cascade else np.ones(1)

        assert model.calibration.abstention
        task, rows, familiarity = model.task, len(trial.texts), model.calibration.abstention.familiarity
        vectors, offsets = model.encode([*trial.texts, *trial.out_of_scope], read.silent())
        labels = np.concatenate([trial.labels, task.from_classes([[]] * len(trial.out_of_scope))])
        outside = np.arange(len(labels)) >= rows
        held = model.held_out(vectors, labels, familiarity, offsets, outside=outside, rejectable=outside)
        vectors, offsets = model.encode(trial.texts, Vectors(model.encoder).knowing(exact.texts, exact.vectors))
        right = task.correct(model.predict(vectors, offsets=offsets).predicted, trial.labels)
        measured = float(right.mean() - held.right(task)[:rows].mean())
        check = FastCheck(rows, expected, measured, float(depths.mean()), most_risk, float(np.mean(depths == 0)))
        # An estimate's distance foretells no mistakes, and that must not loosen the limit for unfamiliar texts.
        abstention = replace(
            abstention_of(task, held, familiarity), by_confidence=model.calibration.abstention.by_confidence
        )
        return FastSettings(check, exits, abstention, held.as_errors(), self._ranges)


class _Counting(Cascade):
    """It notes how many layers each chunk runs. Several threads call it."""

    def __init__(self, model: Predictor, whole: StackEncoder, exits: Exits, most_risk: float) -> None:
        super().__init__(model, whole, exits, most_risk)
        self.layers: list[int] = []

    def answer(self, chunks: Sequence[Tokens]) -> tuple[Floats, Numbers]:
        vectors, layers = super().answer(chunks)
        self.layers.extend(layers.tolist())
        return vectors, layers
