"""`audit`: rows whose label is probably wrong, judged by models that never saw them.

A row's score is 1 less the out-of-fold probability of its label, as if the classes were equally common: a rare label
is no sign of a wrong one. It is suspect when another class is more probable, and at least as probable as that class is
on its own rows (confident learning; Northcutt et al., 2021).

On a scale, the score is the distance from the label to the out-of-fold expected rating, as a share of the scale. A row
is suspect when that distance is unusually large.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from clausewise.calibration.calibrate import fit_temperature
from clausewise.core.arrays import Flags, Floats, Numbers, softmax
from clausewise.core.errors import InputError
from clausewise.core.messages import counted
from clausewise.core.progress import Reporter
from clausewise.core.result import Part, Result, Sentence, as_json
from clausewise.core.seed import choose_seed
from clausewise.core.values import native, text_key
from clausewise.explain.attention import represent_spans
from clausewise.heads.columns import features_of
from clausewise.heads.effects import Truth, fitted_effects
from clausewise.heads.out_of_fold import out_of_fold
from clausewise.heads.probe import fit_probe
from clausewise.heads.weighing import Weighed, WithEffects
from clausewise.model.features import Features
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Head, Predictor
from clausewise.task import Labels, Task
from clausewise.task.examples import Examples, training_examples, usable
from clausewise.task.labels import FEWEST_OF_A_REAL_CLASS
from clausewise.task.ordered import Ordered
from clausewise.task.ordering import Ordering
from clausewise.task.question import Question
from clausewise.task.splits import Fold, folds
from clausewise.training.options import Options, choose_backbone
from clausewise.training.order import untrained_encoder
from clausewise.training.plan import make_plan
from clausewise.training.train import build, train

_FOLDS = 5
_USUAL_DISTANCES, _LEAST_STEPS = 4, 1.5
"""A suspect rating is off by so many times the median distance, and by so many steps."""
_LEAST_LOGIT = -30

FoldLogits = Callable[[int, list[int], list[int]], Floats]
"""From a fold's number, its kept rows and its held-out ones to the logits of the latter."""


class AuditedRow(msgspec.Struct, omit_defaults=True):
    """`row` counts from 1. The `clause` speaks most for a `suggested` label that differs."""

    row: int
    text: str
    label: Any
    suggested: Any
    score: float
    suspect: bool
    clause: str | None
    expected: float | None = None


class Audit(Result):
    """Every row that has a text and a label, the most suspect first."""

    rows: list[AuditedRow]

    def to_json(self) -> list[dict[str, Any]]:
        return as_json(self.rows)

    def parts(self) -> list[Part]:
        return [Sentence(f"Suspect: {sum(row.suspect for row in self.rows):,} of {counted(len(self.rows), 'row')}.")]


class Assessment(NamedTuple):
    """What the out-of-fold logits say of each row."""

    own: Floats
    """The probability of its label or, on a scale, 1 less its distance."""
    suggested: Labels
    suspect: Flags
    right: Flags
    """Whether its label is the likeliest."""
    expected: Floats
    """The expected rating, where the task is one ordered question. Otherwise NaN."""
    guessing: bool
    """Whether the labels are predicted no better than by chance."""


def audit(texts: Any, labels: Any, order: Ordering, options: Options, reporter: Reporter) -> Audit:
    """A pretrained backbone reads each text once, and only its head is fitted for each fold. Any other is trained."""
    rows = order.applied(usable(texts, labels, reporter, apart=bool(order.wanted)))
    task, examples = training_examples(rows, reporter, with_strays=True)
    seed, given = choose_seed(options.random_state), examples.labels
    parts = folds(task, examples, _FOLDS, np.random.default_rng(seed), every_row=True)
    if len(np.unique(given, axis=0)) == len(set(map(text_key, examples.texts))):
        raise InputError("No class has two different texts, so no row can be judged by the others. Check the labels.")
    features = features_of(task, examples, Features(), reporter)
    options = replace(options, backbone=choose_backbone(options, examples.texts, reporter), random_state=seed)

    quiet, vectors, models = reporter.nested(), None, []
    if options.backbone.pretrained:
        encoder = untrained_encoder(options, examples.texts, reporter)
        with reporter.stage("Reading texts", len(examples)) as advance:
            vectors = encoder.represent(examples.texts, advance)

    def fold_logits(number: int, kept: list[int], held: list[int]) -> Floats:
        if vectors is None:
            reporter.status(f"Training model {number} of {len(parts)}, each without the rows that it will judge.")
            plan = make_plan(
                task,
                examples.take(kept, texts=[str(examples.texts[row]) for row in kept]),
                options,
                quiet,
                with_folds=False,
            )
            model = train(build(plan, quiet), plan, quiet)
        else:
            model = Predictor(encoder, _regularised_probe(task, examples, vectors, kept, len(vectors)), task)
        models.append((model, held))
        return model.logits(model.encoder.represent(examples.take(held).texts) if vectors is None else vectors[held])

    found = _assess(task, examples, parts, _with_features(task, examples, features, parts, fold_logits))
    if found.guessing:
        reporter.warn(
            f"The other rows predict only {task.correct(found.suggested, given).mean():.0%} of the labels, as guessing "
            "would, so this ranking says little. It needs more rows, or a pretrained backbone."
        )
    change = task.indicators(found.suggested).astype(np.int64) - task.indicators(given)
    clauses: dict[int, str] = {}
    for model, held in models:
        clauses |= _clauses(model, examples.texts, [row for row in held if (change[row] > 0).any()], change)
    numbers, names, better = (np.flatnonzero(rows.kept) + 1).tolist(), task.decode(given), task.decode(found.suggested)
    names = [name if soft is None else own for name, own, soft in zip(names, rows.labels, examples.soft, strict=True)]
    findings = (1 - found.own).tolist(), found.suspect.tolist(), map(clauses.get, range(len(examples)))
    audited = [*map(AuditedRow, numbers, examples.texts, names, better, *findings, map(native, found.expected))]
    return Audit([audited[at] for at in np.argsort(found.own, kind="stable")])


def _with_features(
    task: Task, rows: Examples, features: Features, parts: list[Fold], of_texts: FoldLogits
) -> FoldLogits:
    """The logits with the other columns added, as in training. Every row is held out here, so all weigh them."""
    if not features:
        return of_texts
    truth = Truth.of(task, rows.labels, np.ones(len(rows)))

    def see(number: int, kept: list[int], held: list[int]) -> HeldOut:
        effects = fitted_effects(features, rows.take(kept).texts, truth.take(np.array(kept)))
        seen = HeldOut.of(of_texts(number, kept, held), rows.labels[held])
        return WithEffects.adding(seen, effects, rows.take(held).texts)

    seen, places = out_of_fold(parts, see)
    assert isinstance(seen, WithEffects)
    logits, temperature = np.zeros(truth.targets.shape), fit_temperature(task, seen.logits, seen.labels)
    logits[places] = Weighed.on(seen, truth.take(places), truth.prior(), temperature).held.logits
    return lambda number, kept, held: logits[held]


def assess_vectors(task: Task, examples: Examples, vectors: Floats, most_rows: int) -> Assessment:
    """The same judgement from R of the rows, by heads that are each fitted on at most so many."""

    def fold_logits(number: int, kept: list[int], held: list[int]) -> Floats:
        return _regularised_probe(task, examples, vectors, kept, min(len(examples), most_rows)).scores(vectors[held])

    rng = np.random.default_rng(0)
    parts = folds(task, examples, _FOLDS, rng, every_row=True)
    sampled = [(rng.permutation(kept)[:most_rows].tolist(), held) for kept, held in parts]
    return _assess(task, examples, sampled, fold_logits)


def _regularised_probe(task: Task, examples: Examples, vectors: Floats, kept: list[int], rows: int) -> Head:
    """Its C is small, so that it cannot follow the wrong labels among so many `rows`."""
    rivals = max(question.answer_count for question in task.questions)
    return fit_probe(task, vectors[kept], examples.take(kept), min(30, 100 * rivals**1.5 / rows))


def _assess(task: Task, examples: Examples, parts: Sequence[Fold], fold_logits: FoldLogits) -> Assessment:
    """Each question is audited alone, and a row is as doubtful as its worst answer."""
    given, targets = examples.labels, examples.targets(task)

    def see(number: int, kept: list[int], held: list[int]) -> HeldOut | None:
        if not kept:
            return None
        learned = task.counts(given[kept]) > 0  # A fold may lack a class.
        return HeldOut.of(np.where(learned, fold_logits(number, kept, held), -np.inf), given[held])

    logits = np.zeros((len(given), len(task.classes)))
    seen, places = out_of_fold(parts, see)
    if seen:
        logits[places] = seen.logits
    columns = zip(task.questions, task.rows, task.answers(given).T.astype(np.int64), strict=True)
    each = (
        _assess_question(question, logits[:, rows], answers, targets[:, rows]) for question, rows, answers in columns
    )
    own, suggested, suspect, right, expected, guessing = map(np.array, zip(*each, strict=True))
    labels = task.from_answers(suggested.T.astype(given.dtype))
    rating = expected[0] if len(expected) == 1 else np.full(len(given), np.nan)
    return Assessment(own.min(0), labels, np.any(suspect, axis=0), np.all(right, axis=0), rating, bool(guessing.all()))


def _assess_question(question: Question, logits: Floats, given: Numbers, targets: Floats) -> Assessment:
    logits, unrated = question.answer_logits(logits), np.full(len(given), np.nan)
    if not (asked := given >= 0).all():  # A row that leaves the question blank, wholly or in part, is not judged.
        found = Assessment(np.ones(len(given)), given.copy(), np.zeros(len(given), bool), ~asked, unrated, False)
        judged = _assess_question(question, logits[asked, question.implicit :], given[asked], targets[asked])
        for column, values in zip(found[:-1], judged[:-1], strict=True):
            column[asked] = values
        return found._replace(guessing=judged.guessing)
    if isinstance(question, Ordered):
        return _assess_scale(question, logits, given, question.expected(targets))
    rows, classes = logits.shape
    counts = np.bincount(given, minlength=classes)
    log_prior_correction = -np.log(np.where(counts < FEWEST_OF_A_REAL_CLASS, counts.max(), counts))
    probabilities = softmax(logits + log_prior_correction)
    own, likeliest = probabilities[np.arange(rows), given], probabilities.argmax(1)
    usual = np.bincount(given, own, classes) / np.maximum(1, counts)
    lone = counts[given] == 1  # Most likely a slip of the keyboard.
    suspect = (likeliest != given) & ((probabilities.max(1) >= usual[likeliest]) | lone)
    guessing = np.mean(likeliest == given) < (1 + np.sqrt((classes - 1) / rows)) / classes
    # A label that a row may lack is added or removed only where it is suspect.
    suggested = np.where(suspect | (not question.implicit), likeliest, given)
    return Assessment(own, suggested, suspect, logits.argmax(1) == given, unrated, guessing)


def _assess_scale(scale: Ordered, logits: Floats, given: Numbers, ratings: Floats) -> Assessment:
    logits = np.maximum(logits, _LEAST_LOGIT)
    probabilities = softmax(logits / fit_temperature(Task([scale]), logits, given))
    expected, likeliest = scale.expected(probabilities), probabilities.argmax(1)
    distances = np.abs(expected - ratings)
    is_far = distances > max(_USUAL_DISTANCES * float(np.median(distances)), _LEAST_STEPS * scale.unit)
    guessing = bool(np.square(distances).mean() >= ratings.var() * (1 - 4 / len(given)))
    own = 1 - np.minimum(1, distances / scale.span)
    return Assessment(own, likeliest, is_far & (likeliest != given), likeliest == given, expected, guessing)


def _clauses(model: Predictor, all_texts: list[str], rows: list[int], change: Numbers) -> dict[int, str]:
    """For each of these rows, the clause that, read alone, most favours the `change` to its labels.

    A text's only clause needs no reading.
    """
    texts = [all_texts[row] for row in rows]
    clauses = model.split([*map(model.tokenizer.readable, texts)])
    spans = [cuts or [(0, len(text))] for text, cuts in zip(texts, clauses, strict=True)]
    rivals, found = represent_spans(model.encoder, texts, [cuts if len(cuts) > 1 else [] for cuts in spans]), {}
    for row, text, cuts, vectors in zip(rows, texts, spans, rivals, strict=True):
        start, end = cuts[(model.logits(vectors) * change[row]).sum(1).argmax() if len(vectors) else 0]
        found[row] = text[start:end]
    return found
