"""Which rows a run holds out: a validation set or, where rows are too few to spare, folds."""

import numpy as np

from clausewise.core.progress import Reporter
from clausewise.core.values import text_key
from clausewise.task import Task
from clausewise.task.examples import Examples
from clausewise.task.splits import FEWEST_TO_CALIBRATE, Fold, first_folds, folds, hold_out
from clausewise.training import recipe


def choose_validation(
    task: Task, rows: Examples, rng: np.random.Generator, reporter: Reporter, with_folds: bool, *, hold_out_few: bool
) -> tuple[Examples, Examples, list[Fold]]:
    """The rows to train on, those to validate on and, failing the latter, the folds to calibrate on.

    With `hold_out_few`, few-shot data also gives up some rows, and gets no folds.
    """
    few = is_few_shot(task, rows)
    if hold_out_few or not few:
        share = float(np.clip(2 * FEWEST_TO_CALIBRATE / len(rows), 0.1, 0.4))
        kept, held = hold_out(task, rows, rng, share if few else recipe.validation_share(len(rows)))
        if held:
            return rows.take(kept), rows.take(held), []
    dealt = folds(task, rows, recipe.FOLDS, rng) if with_folds and not hold_out_few else []
    chosen = first_folds(dealt, recipe.ENOUGH_OUT_OF_FOLD)
    if sum(len(held) for _, held in chosen) < FEWEST_TO_CALIBRATE:
        chosen = []
    calibration = " Confidence and abstention are set from out-of-fold predictions." if chosen else ""
    reporter.note(f"With so few rows a class, every row trains and the last epoch is kept.{calibration}")
    return rows, rows.take([]), chosen


def is_few_shot(task: Task, rows: Examples) -> bool:
    """Whether every row is needed for training: the average class is small, or every class but the largest.

    Copies of a text count once.
    """
    labels = rows.labels[list({text_key(text): row for row, text in enumerate(rows.texts)}.values())]
    small = min(len(labels) / len(task.classes), np.sort(task.counts(labels))[-2]) < recipe.FEW_ROWS_A_CLASS
    return bool(small) and len(labels) < recipe.ROWS_THAT_CAN_BE_SPARED
