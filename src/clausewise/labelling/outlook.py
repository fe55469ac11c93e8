"""What takes further fits to say: each class's share of the file, and whether labels still change the guesses."""

import numpy as np
from msgspec import Struct

from clausewise.api.learning_advice import estimate_shares, share_changed
from clausewise.core.arrays import Floats, Numbers
from clausewise.labelling.estimate import checked_rows
from clausewise.labelling.fitting import Fitter
from clausewise.labelling.knowledge import Knowledge
from clausewise.labelling.project import FILE, Project, Snapshot
from clausewise.model.predictor import Predictor

_MOST_TEXTS = 20_000
_FEWEST_LABELS, _FEWEST_OF_A_CLASS, _FEWEST_TEXTS, _SETTLED = 60, 5, 50, 0.04


class Stability(Struct):
    """The share of guesses that the last third of the `labels` have `changed`."""

    labels: int
    changed: float
    settled: bool


class Share(Struct):
    """Of the whole file. Only a corrected one has an `interval`."""

    share: float
    interval: list[float] | None


class Outlook(Struct):
    """The `shares` are by class id. They are `counted` once every row has a label."""

    shares: dict[int, Share]
    counted: bool
    corrected: bool
    checks: int
    change: Stability | None
    no_change_because: str | None


def outlook(project: Project, fitter: Fitter, known: Knowledge | None) -> Outlook | None:
    """In the learner's thread. None while there is no head of the present classes."""
    now = project.snapshot()
    if known is None or not known.classes.same_choices(now.classes):
        return None
    task, checks = known.model.task, np.array(checked_rows(now), dtype=np.int64)
    rows, left = fitter.labelled_rows(now), np.flatnonzero(project.present & ~now.labelled)
    read = left[known.vectors.known[left]]
    sample = known.vectors[read[np.argsort(project.draws[read])[:_MOST_TEXTS]]]

    def fit_without(places: list[int]) -> Predictor | None:
        fit = fitter.fit(now, rows[~np.isin(rows, checks[places])], trial=True)
        return fit.model if fit else None

    found = estimate_shares(known.model, sample, known.vectors[checks], now.encoded(checks), fit_without)
    counts = task.counts(now.encoded(np.flatnonzero(project.present & now.labelled)))
    whole = (counts + found.values * len(left)) / project.present.sum()
    shares = {
        number: Share(share, ends if found.corrected else None)
        for number, (share, *ends) in zip(task.classes, whole.T.tolist(), strict=True)
    }
    change = _stability(fitter, known.model, now, rows, sample)
    told = (None, change) if isinstance(change, str) else (change, None)
    return Outlook(shares, not len(left), found.corrected, len(checks), *told)


def _stability(fitter: Fitter, model: Predictor, now: Snapshot, rows: Numbers, sample: Floats) -> Stability | str:
    """Or else why it cannot be told."""
    last, fewest = len(rows) // 3, max(_FEWEST_LABELS, _FEWEST_OF_A_CLASS * len(model.task.classes))
    if now.labelled.sum() < fewest:
        return f"This takes {fewest:,} labels."
    if now.open.sum() < _FEWEST_TEXTS:
        return f"This takes {_FEWEST_TEXTS} unlabelled texts, and fewer are left."
    if len(rows) < fewest or len(sample) < _FEWEST_TEXTS:
        return "The texts are still being read."
    if now.labels[rows[-last]].origin == FILE:
        return "This takes a third of the labels to be given in the page, and most are from the file."
    if not (older := fitter.fit(now, rows[:-last], trial=True)):
        return "The earlier labels are too few or too alike to compare with."
    changed = share_changed(older.model, model, sample)
    return Stability(last, changed, changed <= _SETTLED)
