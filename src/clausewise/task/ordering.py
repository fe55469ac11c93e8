"""`Ordering`: which of a user's label columns are ordered, by their word or by what the rows show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from clausewise.core.arrays import Flags, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name, listed
from clausewise.core.progress import Reporter
from clausewise.core.ratings import as_ratings, is_unrated
from clausewise.core.values import is_blank
from clausewise.core.wording import some_rows
from clausewise.task import Question, Task
from clausewise.task.examples import UsableRows, sample_weights
from clausewise.task.label_table import label_columns
from clausewise.task.labels import class_numbers, has_lists
from clausewise.task.ordered import Ordered, values_of
from clausewise.task.scales import are_plainly_ratings, numeric_scale, strays, without_unrated

_MOST_SLIPS = 0.1
"""If a larger share of a column's labels fits no scale, the column is taken to be of another kind."""


@dataclass(frozen=True)
class Ordering:
    """With `wanted` at None, numbers are ordered if `is_shown` says so of the texts and their labels' ranks."""

    wanted: bool | None
    names: Sequence[Any]
    """Classes from the lowest to the highest, if the user named any."""
    is_shown: Callable[[list[str], Numbers], bool]
    reporter: Reporter

    def applied(self, rows: UsableRows, sample_weight: Any = None) -> UsableRows:
        """The rows with their `scales`. A label such as "n/a" is then blank. Rows of weight 0 have no say."""
        if self.wanted is False:
            return rows
        counting = sample_weights(sample_weight, rows.kept) > 0
        texts, labels = [*compress(rows.texts, counting)], [*compress(rows.labels, counting)]
        if columns := label_columns(labels):
            cells = dict(zip(columns, zip(*labels, strict=False), strict=False))
        elif has_lists(labels):
            cells = {}
            self._refuse("one label a row, and these rows have several. Leave it out.")
        else:
            cells = {"": tuple(labels)}
        numbers = np.flatnonzero(rows.kept)[counting] + 1
        scales = {name: scale for name, own in cells.items() if (scale := self._scale(texts, own, numbers, name))}
        if columns and not scales:
            self._refuse(
                f"a column of numbers, or of the names in {argument_name('classes')}: {listed(columns)} have none."
            )
        labels = without_unrated(rows.labels, scales, self.reporter)
        rated, kept = [not is_blank(label) for label in labels], rows.kept.copy()
        kept[kept] = rated
        return UsableRows([*compress(rows.texts, rated)], [*compress(labels, rated)], kept, rows.columns, scales)

    def _scale(self, texts: list[str], cells: Sequence[Any], numbers: Numbers, column: str) -> Ordered | None:
        """The ordered question of one column, if it is one. The only label column has no name."""
        given = np.array([not is_unrated(cell) for cell in cells], dtype=bool)
        scale, misfits = self._candidate(cells, given, column)

        def fault() -> str:
            rows, found = some_rows(numbers[misfits].tolist(), 5), listed(list(dict.fromkeys(compress(cells, misfits))))
            return f"a scale has no place for {found} ({f'column {column!r}, ' if column else ''}{rows})"

        are_slips = misfits.sum() <= max(1, _MOST_SLIPS * given.sum())
        if self.wanted and misfits.any() and (not column or 2 * misfits.sum() < given.sum()):
            raise InputError(
                f"{argument('ordered', True)} was given, but {fault()}. Correct that, or give all names from the "
                f"lowest to the highest in {argument_name('classes')}."
            )
        if not (scale and are_slips and (why := self._reason(scale, texts, cells, given & ~misfits))):
            return None
        subject = f"The labels{column and f' in {column!r}'}"
        if misfits.any():
            self.reporter.warn(
                f"{subject} {why}, but {fault()}. They count as unrelated classes until it is corrected."
            )
            return None
        if not scale.is_named:
            as_ratings(cells, column or "label")  # Refuses a mix of scales, such as 4/5 and 8/10.
        ends = f"from {scale.classes[0]!r} to {scale.classes[-1]!r}"
        sentences = [f"{subject} {why}, so they count as a scale {ends}, with an expected rating."]
        if not np.isin(scale.ratings(cells)[given], scale.steps).all():
            sentences.append(f"Its predictions come in steps of {scale.gap:g}.")
        if not self.wanted:
            sentences.append(f"{argument('ordered', False)} treats them as unrelated classes.")
        self.reporter.note(" ".join(sentences))
        return replace(scale, levels=[column] if column else [])

    def _candidate(self, cells: Sequence[Any], given: Flags, column: str) -> tuple[Ordered | None, Flags]:
        """The scale that the labels would have, and those of the `given` cells that it has no place for."""
        names, values = [*self.names], values_of(cells)
        if names and np.isnan(values_of(names)).any():
            named = class_numbers(cells, names) >= 0
            if not column or named.sum() > np.isfinite(values).sum():
                scale = Ordered(names, values=[*map(float, range(1, len(names) + 1))])
                return scale if self.wanted else None, given & ~named
        misfits = given & (np.isnan(values) | strays(values))
        return numeric_scale([*compress(cells, given & ~misfits)], [] if column else names), misfits

    def _reason(self, scale: Ordered, texts: list[str], cells: Sequence[Any], rated: Flags) -> str:
        """Why the `rated` cells are ordered. Empty if they are not."""
        own = [*compress(cells, rated)]
        if self.wanted or are_plainly_ratings(own):
            return "are ordered" if self.wanted else "are ratings"
        is_shown = min(len(own), len(scale.classes)) > 2 and self.is_shown([*compress(texts, rated)], scale.places(own))
        return "are numbers whose order shows in the texts" if is_shown else ""

    def _refuse(self, need: str) -> None:
        if self.wanted:
            raise InputError(f"{argument('ordered', True)} needs {need}")


def declared_order(labels: Any) -> list[Any]:
    """The categories that occur in an ordered pandas column, from the lowest to the highest. Otherwise none."""
    if not getattr(getattr(labels, "dtype", None), "ordered", False):
        return []
    present = set(labels)
    return [category for category in labels.dtype.categories.tolist() if category in present]


def reordered(task: Task, wanted: bool | None, reporter: Reporter) -> Task:
    """For an update: the task with or without an order. A scale that has gained a class off it loses its order."""
    questions: list[Question] = []
    for question in task.questions:
        if isinstance(question, Ordered):
            if off := [*compress(question.classes, np.isnan(question.points))]:
                fault = f"The model's scale has no place for {listed(off)}"
                if wanted:
                    raise InputError(f"{fault}. Correct those labels, or give {argument('ordered', False)}.")
                reporter.warn(f"{fault}, so its labels are no longer ordered.")
            questions.append(question.unordered() if off or wanted is False else question)
        elif wanted and not (question.implicit or question.paths) and _are_different_numbers(question.classes):
            questions.append(
                Ordered(question.classes, levels=question.levels, values=[*values_of(question.classes).tolist()])
            )
        else:
            questions.append(question)
    if wanted and not any(isinstance(question, Ordered) for question in questions):
        raise InputError(
            f"{argument('ordered', True)} needs numbers, and the model's classes are {listed(task.classes)}. To put "
            f"names in order, train from the start with {argument_name('classes')}."
        )
    return replace(task, questions=questions)


def _are_different_numbers(classes: list[Any]) -> bool:
    values = values_of(classes)
    return len(np.unique(values[np.isfinite(values)])) == len(classes)
