"""What takes further fits to say: each class's share of the file, and whether labels still change the guesses."""

from typing import Any

import numpy as np

from clausewise.core.arrays import Floats, Numbers
from clausewise.labelling.estimate import checked_rows
from clausewise.labelling.fitting import Fitter, labels_of
from clausewise.labelling.knowledge import Knowledge
from clausewise.labelling.project import FILE, Project, Snapshot
from clausewise.metrics.shares import Correction
from clausewise.model.held_out import HeldOut

_FOLDS, _FEWEST_CHECKS, _MOST_TEXTS = 3, 20, 20_000
_FEWEST_LABELS, _FEWEST_OF_A_CLASS, _FEWEST_TEXTS, _SETTLED = 60, 5, 50, 0.04


def outlook(project: Project, fitter: Fitter, known: Knowledge | None) -> dict[str, Any] | None:
    """In the learner's thread. None while there is no head of the present classes."""
    now = project.snapshot()
    if known is None or not known.classes.same_choices(now.classes):
        return None
    rows, left = fitter.labelled_rows(now), np.flatnonzero(project.present & ~now.labelled)
    sample = left[known.vectors.known[left]]
    sample = sample[np.argsort(project.draws[sample])[:_MOST_TEXTS]]
    counts = known.model.task.counts(labels_of(known.model.task, now, np.flatnonzero(project.present & now.labelled)))
    shares, corrected = _shares_of_unlabelled(fitter, known, now, rows, sample)
    whole = (counts + shares * len(left)) / project.present.sum()
    return {
        "shares": {
            number: {"share": share, "interval": [low, high] if corrected else None}
            for number, (share, low, high) in zip(known.model.task.classes, whole.T.tolist(), strict=True)
        },
        "counted": not len(left),
        "corrected": corrected,
        "change": _change(fitter, known, now, rows, sample),
    }


def _shares_of_unlabelled(
    fitter: Fitter, known: Knowledge, now: Snapshot, rows: Numbers, sample: Numbers
) -> tuple[Floats, bool]:
    """Each class's share, and its interval's ends. Only the checks, being random, can measure the head's errors."""
    task, checks = known.model.task, np.array(checked_rows(now), dtype=np.int64)
    if not len(sample):
        return np.zeros((3, len(task.classes))), False
    logits = known.model.head.scores(known.vectors[sample])
    parts = [checks[fold::_FOLDS] for fold in range(_FOLDS)] if len(checks) >= _FEWEST_CHECKS else []
    fits = [(part, fitter.fit(now, rows[~np.isin(rows, part)])) for part in parts]
    errors = [
        HeldOut.of(fit.model.head.scores(known.vectors[part]), labels_of(task, now, part)) for part, fit in fits if fit
    ]
    if not errors:
        return np.tile(task.indicators(task.decide(task.link(logits))[0]).mean(0), (3, 1)), False
    found = Correction.of(task, HeldOut.join(errors), None, out_of_fold=True).shares(logits)
    return np.array([found.share, found.low, found.high]), True


def _change(fitter: Fitter, known: Knowledge, now: Snapshot, rows: Numbers, sample: Numbers) -> dict[str, Any] | None:
    """The share of guesses that the last third of the labels changed (Bloodgood and Vijay-Shanker, 2009).

    The accuracy cannot have moved by more, and this needs no labels, so it is far less noisy than the learning curve.
    """
    task, last = known.model.task, len(rows) // 3
    enough = len(rows) >= max(_FEWEST_LABELS, _FEWEST_OF_A_CLASS * len(task.classes)) and len(sample) >= _FEWEST_TEXTS
    if not enough or now.labels[rows[-last]].origin == FILE or not (older := fitter.fit(now, rows[:-last])):
        return None
    before, after = (
        task.decide(task.link(each.head.scores(known.vectors[sample])))[0] for each in (older.model, known.model)
    )
    changed = float(1 - task.correct(before, after).mean())
    return {"labels": last, "changed": changed, "settled": changed <= _SETTLED}
