"""Training a backbone that is fitted to all its rows in one step, in place of the loop's epochs."""

from dataclasses import replace

import numpy as np

from clausewise.backbones.base import Solvable
from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name, counted
from clausewise.core.values import text_key
from clausewise.model.record import Epoch
from clausewise.task.examples import Examples
from clausewise.training import diagnostics
from clausewise.training.checkpoint import Progress
from clausewise.training.history import epoch_record
from clausewise.training.hooks import Selection, TrainingData
from clausewise.training.plan import Plan
from clausewise.training.scoring import Scores


def solve(data: TrainingData, plan: Plan, backbone: Solvable) -> tuple[Progress, Examples]:
    """Fit the network, and give the run's record and the rows that were added before the first fit.

    A second fit takes what needs a model: the augmenters' choices, and the likeliest child of each lone parent.
    """
    task, reporter, progress = plan.task, data.reporter, Progress()
    augmentations = [augmenter.start(data) for augmenter in plan.augmenters]
    if blending := [own.key for own, each in zip(plan.augmenters, augmentations, strict=True) if each.has_loss]:
        raise InputError(
            f"{blending[0]} blends the rows of a batch, and {backbone.title} is fitted to all rows at once. "
            f"Use {argument('augment', 'atmix')}, treemix or none."
        )
    offers = zip(augmentations, plan.proposed, strict=True)
    added = plan.train.take([]).followed_by(*(each.label(rows) for each, rows in offers if rows))
    rows = plan.train.followed_by(added)
    reporter.status(f"Fitting {backbone.title} to {diagnostics.rows_in_words(plan, len(added))}.")
    diagnostics.tell_of_rows(data, plan)
    if plan.options.epochs:
        reporter.note(f"{backbone.title} is fitted to all rows at once, whatever {argument_name('epochs')} says.")

    def fit(rows: Examples, selections: list[Selection]) -> None:
        with reporter.stage(f"Fitting {counted(len(rows), 'row')}", None):
            progress.history.append(_fitted(data, plan, backbone, rows, len(progress.history) + 1, selections))

    fit(rows, [])
    rng = np.random.default_rng(plan.seed)
    selections = [selection for each in augmentations if (selection := each.select(1, rng))]
    if selections or plan.partial:
        model = data.network.predictor()
        guessed = task.completed(model.probabilities(model.encoder.represent(plan.partial.texts)), plan.partial.labels)
        mixes = [_weighed(selection, len(rows)) for selection in selections]
        fit(rows.followed_by(replace(plan.partial, labels=guessed), *mixes), selections)
        progress.mixes = [mix for each in mixes for mix in diagnostics.mix_rows(task, each, 2)]
    progress.best_epoch = len(progress.history)
    return progress, added


def _weighed(selection: Selection, others: int) -> Examples:
    """Paired examples together count for their share of the `others`, as they do in a step of the loop."""
    rows = selection.examples
    if selection.paired_weight is None:
        return rows
    return replace(rows, weights=[weight * selection.paired_weight * others / len(rows) for weight in rows.weights])


def _own(rows: Examples) -> Flags:
    """The user's texts, each once. A mix, a mark or a copy does not make a word common."""
    given = (row for row, origin in enumerate(rows.origins) if origin is None or origin.target == rows.texts[row])
    return np.isin(np.arange(len(rows)), [*{text_key(rows.texts[row]): row for row in given}.values()])


def _fitted(
    data: TrainingData, plan: Plan, backbone: Solvable, rows: Examples, number: int, selections: list[Selection]
) -> Epoch:
    task, network = plan.task, data.network
    worth: Floats = np.multiply(rows.weights, rows.labelled, dtype=np.float64)[:, None] * task.answered(rows.labels)
    targets = rows.targets(task)
    if plan.class_weights is not None:
        worth *= 1 + np.add.reduceat(targets * (plan.class_weights - 1), [each.start for each in task.rows], axis=1)
    tokens = data.tokens + network.tokenizer.tokenize(rows.texts[len(data.tokens) :])
    network.take_head(backbone.solve(task, tokens, targets, worth, _own(rows)))
    model = network.predictor()

    def scores(rows: Examples) -> Scores:
        return Scores.of(task, model.head.scores(model.encoder.represent(rows.texts)), rows, plan.class_weights)

    loss = scores(plan.train.take(diagnostics.spread_over(plan.train))).loss
    valid = scores(plan.valid) if plan.valid else None
    return epoch_record(plan, Progress(epoch=number - 1, step=1, loss_sum=loss), len(rows), valid, selections)
