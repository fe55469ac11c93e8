"""From a user's ratings to the steps of a scale, and to the targets of its rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from clausewise.core.arrays import Flags, Floats
from clausewise.core.messages import listed
from clausewise.core.progress import Reporter
from clausewise.core.ratings import is_unrated, read_rating
from clausewise.core.values import Cells, is_blank
from clausewise.task import Labels, Task
from clausewise.task.ordered import Ordered, scales_of, value_of

MOST_STEPS, MOST_WHOLE_STEPS = 11, 21
"""More different numbers are rounded to steps. Whole numbers and halves stay as they are for longer."""

Scales = Mapping[str, Ordered]
"""By label column. The only one is called ""."""


def numeric_scale(labels: Sequence[Any], names: Sequence[Any] = ()) -> Ordered | None:
    """For labels that all spell numbers. A few are the steps themselves, spelled as in `names` or as most rows do.

    >>> numeric_scale(["10", "9", "9.0", "9", "8"]).classes, numeric_scale([n / 10 for n in range(12, 50)]).classes
    (['8', '9', '10'], [1, 2, 3, 4, 5])
    """
    spellings: dict[float, Any] = {}
    for label in (*names, *(label for label, _ in Counter(labels).most_common())):
        spellings.setdefault(value_of(label), label)
    if len(values := np.sort([*spellings])) < 2:
        return None
    if _are_steps(values):
        classes = [spellings[value] for value in values.tolist()]
        if len({isinstance(label, str) for label in classes}) == 1:
            return Ordered(classes, values=values.tolist())
    else:
        step = _round_step(float(np.ptp(values)))
        values = np.unique((np.floor(values / step + 0.5 + 1e-9) * step).round(9)) + 0.0
        return Ordered(_plain(values), values=values.tolist(), step=step)
    return Ordered(_plain(values), values=values.tolist())


def are_plainly_ratings(cells: Sequence[Any]) -> bool:
    """Whether the labels say "stars", or have the one or two decimals of a mean rating, unlike codes such as 2.1."""
    ratings = [rating for cell in set(cells) if (rating := read_rating(cell))]
    values = np.unique([rating.value for rating in ratings])
    if len(values) > 2 and 2 * sum(rating.worded for rating in ratings) > len(ratings):
        return True
    tenths = set((np.abs(values) * 10 + 1e-9).astype(np.int64) % 10)
    return bool(np.allclose(values, values.round(2))) and len(values) > MOST_STEPS and 0 in tenths and len(tenths) > 8


def strays(values: Floats) -> Flags:
    """The one or few different numbers that lie far from the others, such as a 44 for 4, or a 99 for "no answer"."""
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < 4:
        return np.zeros(len(values), dtype=bool)
    at = int(np.diff(distinct).argmax()) + 1
    (few, most), gap = sorted([distinct[:at], distinct[at:]], key=len), distinct[at] - distinct[at - 1]
    return np.isin(values, few) & (gap > 2 * np.ptp(most) and 2 * len(few) < len(most))


def named_scales(task: Task) -> Scales:
    """A task's ordered questions."""
    return {scale.levels[0] if task.columns else "": scale for scale in scales_of(task).values()}


def without_unrated(labels: Sequence[Any], scales: Scales, reporter: Reporter | None) -> list[Any]:
    """With None for a label such as "n/a" on a scale, and for a row that is left with no label."""
    found: Counter[Any] = Counter()

    def cell(label: Any, column: str) -> Any:
        if column not in scales or is_blank(label) or not is_unrated(label) or scales[column].places([label])[0] >= 0:
            return label
        found[label] += 1
        return None

    def row(label: Any) -> Any:
        if not isinstance(label, Cells):
            return cell(label, "")
        cells = Cells(map(cell, label, label.columns), label.columns)
        return None if all(map(is_blank, cells)) else cells

    labels = [*map(row, labels)] if scales else [*labels]
    if found and reporter:
        reporter.warn(f"Labels that give no rating count as blank ({found.total():,} in all): {listed([*found])}.")
    return labels


def ratings_of(task: Task, labels: Sequence[Any]) -> dict[int, Floats]:
    """For the place of each ordered question, the user's labels on its scale. NaN is no rating."""
    return {place: scale.ratings(task.cells_of(labels, place)) for place, scale in scales_of(task).items()}


def between_steps(task: Task, labels: Sequence[Any], encoded: Labels) -> list[Floats | None]:
    """The soft target of each row that has a rating between two steps."""
    if not (scales := scales_of(task)):
        return []
    targets, is_soft = task.targets(encoded).astype(np.float64), np.zeros(len(encoded), dtype=bool)
    for place, ratings in ratings_of(task, labels).items():
        between = np.isfinite(ratings) & ~np.isin(ratings, scales[place].steps)
        targets[between, task.rows[place]] = scales[place].shares(ratings[between])
        is_soft |= between
    return [target if soft else None for target, soft in zip(targets, is_soft, strict=True)]


def _plain(values: Floats) -> list[Any]:
    return [*(values.astype(int) if (values % 1 == 0).all() else values).tolist()]


def _are_steps(values: Floats) -> bool:
    if (2 * values % 1 == 0).all():
        return len(values) <= MOST_WHOLE_STEPS
    return round(float(np.ptp(values) / np.diff(values).min())) < MOST_STEPS


def _round_step(span: float) -> float:
    """1 if that suits, or else the least of 1, 2 and 5 times a power of ten that makes few enough steps."""
    if 3 <= span < MOST_STEPS:
        return 1.0
    sizes = (digit * 10.0**power for power in count(int(np.floor(np.log10(span))) - 1) for digit in (1, 2, 5))
    return next(size for size in sizes if span / size < MOST_STEPS - 0.5)
