"""`audit`: rows whose label is probably wrong, judged by models that never saw them.

A row's score is 1 less the out-of-fold probability of its label, as if the classes were equally common: a rare label
is no sign of a wrong one. It is suspect when another class is more probable, and at least as probable as that class is
on its own rows (confident learning; Northcutt et al., 2021).
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers, softmax
from clausewise.core.errors import InputError
from clausewise.core.progress import Reporter
from clausewise.core.values import text_key
from clausewise.explain.attention import represent_spans
from clausewise.heads.probe import fit_probe
from clausewise.model.predictor import Head, Predictor
from clausewise.task import Labels, Task
from clausewise.task.examples import Examples, training_examples, usable
from clausewise.task.labels import FEWEST_OF_A_REAL_CLASS
from clausewise.task.splits import Fold, folds
from clausewise.training.plan import Options, choose_backbone, choose_seed, make_plan
from clausewise.training.train import build, train

_FOLDS = 5


class Assessment(NamedTuple):
    """What the out-of-fold logits say of each row."""

    own: Floats
    """The probability of its label."""
    suggested: Labels
    suspect: Flags
    right: Flags
    """Whether its label is the likeliest."""
    guessing: bool
    """Whether the labels are predicted no better than by chance."""


def audit(texts: Any, labels: Any, options: Options, reporter: Reporter) -> list[dict[str, Any]]:
    """The result of `clausewise.audit`."""
    rows = usable(texts, labels, reporter)
    task, examples = training_examples(rows, reporter)
    seed, given = choose_seed(options.random_state), examples.labels
    parts = folds(task, examples, _FOLDS, np.random.default_rng(seed), every_row=True)
    if len(np.unique(given, axis=0)) == len(set(map(text_key, examples.texts))):
        raise InputError("No class has two different texts, so no row can be judged by the others. Check the labels.")
    options = replace(options, backbone=choose_backbone(options, examples.texts, reporter), random_state=seed)

    logits, models = np.zeros((len(given), len(task.classes))), []
    for (kept, held), (model, vectors) in zip(
        parts, _fold_models(task, examples, parts, options, reporter), strict=True
    ):
        logits[held] = _without_unseen(task, given[kept], model.logits(vectors))
        models.append(model)
    found = _assess_all(task, logits, given)
    if found.guessing:
        reporter.warn(
            f"The other rows predict only {task.correct(found.suggested, given).mean():.0%} of the labels, as guessing "
            "would, so this ranking says little. It needs more rows, or a pretrained backbone."
        )
    change = task.indicators(found.suggested).astype(np.int64) - task.indicators(given)
    clauses: dict[int, str] = {}
    for (_, held), model in zip(parts, models, strict=True):
        clauses |= _clauses(model, examples.texts, [row for row in held if (change[row] > 0).any()], change)
    numbers, names = (np.flatnonzero(rows.kept) + 1).tolist(), [*map(task.decode, (given, found.suggested))]
    return [
        {
            "row": numbers[row],
            "text": examples.texts[row],
            "label": names[0][row],
            "suggested": names[1][row],
            "score": float(1 - found.own[row]),
            "suspect": bool(found.suspect[row]),
            "clause": clauses.get(row),
        }
        for row in np.argsort(found.own, kind="stable").tolist()
    ]


def assess_vectors(task: Task, examples: Examples, vectors: Floats, most_rows: int) -> Assessment:
    """The same judgement from R of the rows, by heads that are each fitted on at most so many."""
    rng, logits = np.random.default_rng(0), np.zeros((len(examples), len(task.classes)))
    for kept, held in folds(task, examples, _FOLDS, rng, every_row=True):
        if rows := rng.permutation(kept)[:most_rows].tolist():
            head = _wary_probe(task, examples, vectors, rows, min(len(examples), most_rows))
            logits[held] = _without_unseen(task, examples.labels[rows], head.scores(vectors[held]))
    return _assess_all(task, logits, examples.labels)


def _without_unseen(task: Task, kept: Labels, logits: Floats) -> Floats:
    """A fold may lack a class."""
    return np.where(task.counts(kept), logits, -np.inf)


def _wary_probe(task: Task, examples: Examples, vectors: Floats, kept: list[int], rows: int) -> Head:
    """Its C is small, so that it cannot follow the wrong labels among so many `rows`."""
    rivals = 2 if task.multi_label else len(task.classes)
    return fit_probe(task, vectors[kept], examples.take(kept), min(30, 100 * rivals**1.5 / rows))


def _assess_all(task: Task, logits: Floats, given: Labels) -> Assessment:
    return _assess_each_label(logits, given) if task.multi_label else _assess(logits, given)


def _assess(logits: Floats, given: Numbers) -> Assessment:
    rows, classes = logits.shape
    counts = np.bincount(given, minlength=classes)
    log_prior_correction = -np.log(np.where(counts < FEWEST_OF_A_REAL_CLASS, counts.max(), counts))
    probabilities = softmax(logits + log_prior_correction)
    own, suggested = probabilities[np.arange(rows), given], probabilities.argmax(1)
    usual = np.bincount(given, own, classes) / np.maximum(1, counts)
    lone = counts[given] == 1  # Most likely a slip of the keyboard.
    suspect = (suggested != given) & ((probabilities.max(1) >= usual[suggested]) | lone)
    guessing = np.mean(suggested == given) < (1 + np.sqrt((classes - 1) / rows)) / classes
    return Assessment(own, suggested, suspect, logits.argmax(1) == given, guessing)


def _assess_each_label(logits: Floats, given: Flags) -> Assessment:
    """Each label is audited as a yes or no. A row is as doubtful as its worst, and only suspect ones are changed."""
    columns = zip(logits.T, given.T.astype(np.int64), strict=True)
    each = [_assess(np.stack([np.zeros_like(yes), yes], axis=1), labels) for yes, labels in columns]
    wrong, own = np.stack([label.suspect for label in each], axis=1), np.min([label.own for label in each], axis=0)
    right = np.all([label.right for label in each], axis=0)
    return Assessment(own, given ^ wrong, np.any(wrong, axis=1), right, all(label.guessing for label in each))


def _fold_models(
    task: Task, examples: Examples, parts: list[Fold], options: Options, reporter: Reporter
) -> Iterator[tuple[Predictor, Floats]]:
    """For each fold, a model of its kept rows, and R of its held-out rows."""
    quiet = reporter.nested()
    if not options.backbone.pretrained:
        for number, (kept, held) in enumerate(parts, start=1):
            reporter.status(f"Fold {number} of {len(parts)}.")
            plan = make_plan(task, examples.take(kept), options, quiet, with_folds=False)
            model = train(build(plan, quiet), plan, quiet)
            yield model, model.encoder.represent(examples.take(held).texts)
        return
    model = build(make_plan(task, examples, options, quiet, with_folds=False), quiet).predictor()
    with reporter.stage("Reading texts", len(examples)) as advance:
        vectors = model.encoder.represent(examples.texts, advance)
    for kept, held in parts:
        yield model.with_head(_wary_probe(task, examples, vectors, kept, len(vectors))), vectors[held]


def _clauses(model: Predictor, all_texts: list[str], rows: list[int], change: Numbers) -> dict[int, str]:
    """For each of these rows, the clause that, read alone, most favours the `change` to its labels."""
    texts = [all_texts[row] for row in rows]
    clauses = model.split([*map(model.tokenizer.readable, texts)])
    spans = [cuts or [(0, len(text))] for text, cuts in zip(texts, clauses, strict=True)]
    found = {}
    for row, text, cuts, vectors in zip(rows, texts, spans, represent_spans(model.encoder, texts, spans), strict=True):
        start, end = cuts[(model.logits(vectors) * change[row]).sum(1).argmax()]
        found[row] = text[start:end]
    return found
