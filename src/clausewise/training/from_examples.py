"""A model from the example texts of a class list: they sort the unlabelled texts, and a head learns from that.

Examples are guesses, such as those that `discover` writes. So nothing is scored on them, the user's labels overrule
them, and with enough labels they are not used.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from clausewise.backbones.settings.names import resolve_backbone
from clausewise.core.arrays import Numbers
from clausewise.core.messages import argument_name, counted
from clausewise.core.progress import Reporter
from clausewise.core.values import is_blank, text_key
from clausewise.heads.fit import fit_head
from clausewise.heads.probe import Encoded
from clausewise.heads.refit import insist
from clausewise.heads.self_training import why_not_self_train
from clausewise.model.abstention import Familiarity
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.class_names import ClassList, ExampleGroup
from clausewise.task.examples import Examples
from clausewise.training import ignoring
from clausewise.training.from_names import unmeasured
from clausewise.training.options import Options
from clausewise.training.plan import Plan, make_plan
from clausewise.training.train import build

Sorter = Callable[[list[list[str]], list[str], Vectors, Reporter], Numbers]
"""From groups of examples and some texts to each text's group, or -1."""

ENOUGH_ROWS_A_CLASS = 20
_WEIGHT_OF_A_LABEL, _LEAD_OF_A_LABEL = 8.0, 0.5
"""A labelled row counts as so many guesses, and its label then leads by at least this in log-odds."""


def examples_are_needed(groups: Sequence[ExampleGroup], task: Task, rows: Examples) -> bool:
    """Whether there are some, and the labelled rows are still too few to do without them."""
    enough = min(sum(len(group.texts) for group in groups), ENOUGH_ROWS_A_CLASS * len(task.classes))
    return bool(groups) and not (task.counts(rows.labels).all() and len(rows) >= enough)


def examples_help(classes: ClassList, task: Task, rows: Examples, options: Options, reporter: Reporter) -> bool:
    """Whether to learn from the classes' examples. If there are some and they are not used, the user is told why."""
    if not classes.examples:
        return False
    reasons = {
        "there are enough labelled rows": not examples_are_needed(classes.examples, task, rows),
        "they need one label a row": why_not_self_train(task, 0, rows, from_names=True),
        "they need a pretrained encoder": not resolve_backbone(options.backbone).pretrained,
        "a teacher takes their place": options.teacher,
        "augmentation needs labelled rows": any(each.key not in ("auto", "none") for each in options.augmenters),
    }
    if reason := next((reason for reason, holds in reasons.items() if holds), None):
        reporter.note(f"The example texts in {argument_name('classes')} are not used: {reason}.")
    return not reason


def fit_from_examples(
    classes: ClassList,
    task: Task,
    rows: Examples,
    valid: Examples | None,
    options: Options,
    sort: Sorter,
    reporter: Reporter,
) -> Predictor:
    """The encoder stays as it is. The model abstains by how the texts vary, and nothing measures its accuracy."""
    plan = make_plan(task, rows.take([]), options, reporter, valid)
    plan = replace(plan, train=ignoring.for_training(options.ignored, task, rows, reporter)).with_marks()
    network = build(plan, reporter)
    model = network.predictor()
    reporter.status(f"Learning {len(task.classes):,} classes from their example texts with {model.encoder.title}.")
    read = Vectors(model.encoder, reporter)
    guessed = _guessed(classes, plan, sort, read, reporter)
    taught = replace(plan.train, weights=[_WEIGHT_OF_A_LABEL * weight for weight in plan.train.weights])
    both, marks = (Encoded(each, read.of(each.texts)) for each in (taught.followed_by(guessed), plan.marks))
    with reporter.stage("Fitting the head", None):
        model = model.with_head(fit_head(task, both, marks=marks).head)
        if taught:
            vectors = both.vectors[: len(taught)]
            leads = np.full_like(task.odds(model.logits(vectors), taught.labels), _LEAD_OF_A_LABEL)
            familiarity = Familiarity.of(both.vectors, both.rows.labels)
            model = insist(model, both.vectors, familiarity, vectors, taught.labels, leads)
    _say_what_it_is(plan, reporter)

    usual = plan.unlabelled if len(plan.unlabelled) > len(task.classes) else both.rows.texts
    behind = np.minimum(task.counts(guessed.labels), ENOUGH_ROWS_A_CLASS)
    return unmeasured(model, plan, network.backbone, read.of(usual), behind)


def _guessed(classes: ClassList, plan: Plan, sort: Sorter, read: Vectors, reporter: Reporter) -> Examples:
    """The examples, and the unlabelled texts that are like some of them; but no text that the user has labelled."""
    task, rows, ignored = plan.task, plan.train, plan.options.ignored
    labelled = dict(zip(map(text_key, rows.texts), rows.labels.tolist(), strict=True))
    numbers = task.encode([group.label for group in classes.examples]).tolist()
    groups = []
    for number, group in zip(numbers, classes.examples, strict=True):
        texts = [text for text in map(ignored.remove, group.texts) if labelled.get(text_key(text), number) == number]
        if texts := [text for text in texts if not is_blank(text)]:
            groups.append((number, texts))
    for number in sorted({*range(len(task.classes))} - {number for number, _ in groups}):
        own = [rows.texts[row] for row in np.flatnonzero(rows.labels == number)]
        groups.append((number, [plan.wordings[number], *own]))

    guesses = {text: number for number, texts in groups for text in texts}
    if plan.unlabelled:
        read.of(plan.unlabelled)
        places = sort([texts for _, texts in groups], plan.unlabelled, read, reporter).tolist()
        guesses = {text: groups[at][0] for text, at in zip(plan.unlabelled, places, strict=True) if at >= 0} | guesses
    guesses = {text: number for text, number in guesses.items() if text_key(text) not in labelled}
    return Examples([*guesses], np.array([*guesses.values()], dtype=np.int64))


def _say_what_it_is(plan: Plan, reporter: Reporter) -> None:
    labelled = f"{counted(len(plan.train), 'labelled row')} and " if plan.train else ""
    reporter.note(
        f"The model learned from {labelled}the example texts in {argument_name('classes')}. Examples are only guesses, "
        "so the accuracy is unmeasured. To measure it, label a random sample and evaluate the model on that."
    )
    if given := plan.given_for_epochs:
        reporter.warn(f"Only the head is fitted on example texts, so there is no use for {' and '.join(given)}.")
