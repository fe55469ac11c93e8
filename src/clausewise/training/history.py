"""What a model's history says of one epoch."""

from collections import Counter

import numpy as np

from clausewise.model.record import Epoch
from clausewise.task.examples import Origin
from clausewise.training.checkpoint import Progress
from clausewise.training.hooks import Selection
from clausewise.training.plan import Plan
from clausewise.training.scoring import Scores


def _top_donors(origins: list[Origin | None]) -> float:
    """The share of the mixes that the ten most used donors gave."""
    uses = Counter(origin.donor for origin in origins if origin and origin.donor is not None)
    return sum(count for _, count in uses.most_common(10)) / max(1, uses.total())


def epoch_record(
    plan: Plan,
    progress: Progress,
    rows: int,
    scores: Scores | None,
    selections: list[Selection],
    mixes_in_batches: bool = False,
) -> Epoch:
    """Of the epoch that has just ended, and read so many rows."""
    train = plan.train.labels
    mixed = np.concatenate([train if mixes_in_batches else train[:0], *(s.examples.labels for s in selections)])
    shares = plan.task.counts(mixed[plan.task.is_known(mixed)]) / max(1, len(mixed))
    skipped: Counter[str] = Counter()
    for selection in selections:
        skipped.update(selection.skipped)
    return Epoch(
        epoch=progress.epoch + 1,
        rows=rows,
        steps=progress.step,
        loss=progress.loss_sum / progress.step,
        valid_loss=scores.loss if scores else None,
        valid_accuracy=scores.accuracy if scores else None,
        targets=sum(selection.targets for selection in selections),
        skipped=dict(skipped),
        mixed_rows=len(mixed),
        top_donors=_top_donors([each for s in selections for each in s.examples.origins]),
        class_ratio={str(name): float(p) for name, p in zip(plan.task.classes, shares, strict=True) if p},
    )
