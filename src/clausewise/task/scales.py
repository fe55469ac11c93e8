"""Which of a user's label columns are scales, and what their steps are."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from clausewise.core.arrays import Floats, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name, listed
from clausewise.core.progress import Reporter
from clausewise.core.ratings import as_ratings, is_unrated, read_rating
from clausewise.core.values import is_blank
from clausewise.task.labels import class_numbers
from clausewise.task.ordered import Ordered, value_of, values_of

MOST_STEPS, MOST_WHOLE_STEPS = 11, 21
"""More different numbers are rounded to steps. Whole numbers and halves stay as they are for longer."""


@dataclass(frozen=True)
class Ordering:
    """What the user says of the labels' order, and how the texts are asked where they say nothing."""

    wanted: bool | None
    names: Sequence[Any] = ()
    """Classes from the lowest to the highest."""
    is_shown: Callable[[list[str], Numbers], bool] = lambda texts, ranks: False

    def scale(self, texts: Sequence[str], cells: Sequence[Any], reporter: Reporter, column: str = "") -> Ordered | None:
        """The ordered question of one column of labels, if it is one. A `column` is named if it is one of several."""
        if self.wanted is False or not (scale := self._possible(cells, column)):
            return None
        subject = f"The labels in {column!r}" if column else "The labels"
        if self.wanted or _speak_for_themselves(cells):
            why = "are ordered" if self.wanted else "are ratings"
        elif len(scale.classes) > 2 and not _has_a_stray(scale) and self._is_shown_by(texts, scale.places(cells)):
            why = "are numbers whose order shows in the texts"
        else:
            return None
        off = "" if self.wanted else f" {argument('ordered', False)} treats them as unrelated classes."
        ends = f"from {scale.classes[0]!r} to {scale.classes[-1]!r}"
        reporter.note(f"{subject} {why}, so the model learns a scale {ends} and gives an expected rating.{off}")
        if not np.isin(rated := scale.ratings(cells), scale.steps)[np.isfinite(rated)].all():
            reporter.note(f"A prediction is a step of {scale.gap:g}, and the expected rating may lie between two.")
        if unrated := [cell for cell, at in zip(cells, scale.places(cells), strict=True) if at < 0 and not is_blank(cell)]:
            found = listed(list(dict.fromkeys(unrated)))
            reporter.warn(f"Labels that say that there is no rating count as blank ({len(unrated):,} in all): {found}.")
        return scale

    def _is_shown_by(self, texts: Sequence[str], ranks: Numbers) -> bool:
        rows = np.flatnonzero(ranks >= 0)
        return self.is_shown([texts[row] for row in rows], ranks[rows])

    def _possible(self, cells: Sequence[Any], column: str) -> Ordered | None:
        """The scale that the labels would have. The only label column must have one if the user wants that."""
        if any(isinstance(cell, list) for cell in cells):
            return self._refuse(column, "one label a row, and these rows have several. Leave it out.")
        given, names = [cell for cell in cells if not is_unrated(cell)], list(self.names)
        if names and np.isnan(values_of(names)).any():
            if others := [cell for cell, at in zip(given, class_numbers(given, names), strict=True) if at < 0]:
                lacking = listed(list(dict.fromkeys(others)))
                return self._refuse(column, f"a place for {lacking}. Name each label in {argument_name('classes')}.")
            return Ordered(names, values=[*map(float, range(1, len(names) + 1))]) if self.wanted else None
        values = values_of(labels := [*names, *given])
        if np.isnan(values).any():
            cell = labels[np.isnan(values).argmax()]
            cure = f"Correct it, or give all names from the lowest to the highest in {argument_name('classes')}."
            return self._refuse(column, f"numbers, and the label {cell!r} is none. {cure}")
        if len(np.unique(values)) < 2:
            return None
        as_ratings(cells, column or "label")  # Refuses a mix of scales, such as 4/5 and 8/10.
        return numeric_scale(labels)

    def _refuse(self, column: str, need: str) -> None:
        if self.wanted and not column:
            raise InputError(f"{argument('ordered', True)} needs {need}")


def numeric_scale(labels: Sequence[Any]) -> Ordered:
    """For labels that all spell numbers. A few are the steps themselves, each in its commonest spelling.

    >>> numeric_scale(["10", "9", "9.0", "9", "8"]).classes, numeric_scale([n / 10 for n in range(12, 50)]).classes
    (['8', '9', '10'], [1, 2, 3, 4, 5])
    """
    spellings: dict[float, Any] = {}
    for label, _ in Counter(labels).most_common():
        spellings.setdefault(value_of(label), label)
    values = np.sort([*spellings])
    if _are_steps(values):
        classes = [spellings[value] for value in values.tolist()]
        if len({isinstance(label, str) for label in classes}) == 1:
            return Ordered(classes, values=values.tolist())
    else:
        step = _round_step(float(values[-1] - values[0]))
        values = np.unique((np.floor(values / step + 0.5 + 1e-9) * step).round(9))
    return Ordered((values.astype(int) if (values % 1 == 0).all() else values).tolist(), values=values.tolist())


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


def _speak_for_themselves(cells: Sequence[Any]) -> bool:
    """Whether the labels say "stars", or have the decimals of a measurement and not those of codes such as 2.1."""
    ratings = [rating for cell in set(cells) if (rating := read_rating(cell))]
    values = np.unique([rating.value for rating in ratings])
    if len(values) > 2 and 2 * sum(rating.worded for rating in ratings) > len(ratings):
        return True
    tenths = set((np.abs(values) * 10 + 1e-9).astype(np.int64) % 10)
    hardly_repeat = len(values) > len(cells) / 2 and bool((values % 1).any())
    return len(values) > MOST_STEPS and (hardly_repeat or (0 in tenths and len(tenths) >= 9))


def _has_a_stray(scale: Ordered) -> bool:
    """Whether one number lies far from all others, as a 99 for "no answer" does."""
    gaps = np.sort(np.diff(scale.steps))
    return bool(gaps[-1] > max(2 * gaps[-2], scale.span / 2 - 1e-9))
