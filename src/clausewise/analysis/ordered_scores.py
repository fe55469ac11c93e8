"""The scores of an ordered question, and the rows that it gets most wrong."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec import Struct

from clausewise.analysis.findings import SHOWN_MISTAKES, EvaluatedRows
from clausewise.core.arrays import Floats, ranking
from clausewise.core.result import Bar, Fact, Table
from clausewise.core.wording import excerpt, on_scale
from clausewise.task.ordered import scales_of

_MOST_LISTED = 20


class FarMiss(Struct):
    """A wrong prediction. `error` is the expected rating less the label's."""

    row: int
    text: str
    label: Any
    prediction: Any
    expected: float
    error: float


class OrderedScores(Struct):
    """`rmse` is of the expected rating, and the others are of the prediction. `within_one` counts up to one `unit`."""

    not_in_json = ("unit", "error_of_guessing")

    mean_error: float
    rmse: float
    within_one: float
    kappa: float | None
    furthest: list[FarMiss]
    unit: float
    error_of_guessing: float

    @classmethod
    def of(cls, rows: EvaluatedRows, place: int, numbers: Sequence[int]) -> Self | None:
        """For one question, if it is ordered and some row has a rating in it. The rows have these `numbers`."""
        if place not in rows.ratings or not len(rated := np.flatnonzero(np.isfinite(rows.ratings[place]))):
            return None
        task, scale = rows.model_task, scales_of(rows.model_task)[place]
        truth, said = rows.ratings[place][rated], task.answers(rows.predictions.predicted)[rated, place]
        expected = rows.expected[place][rated]
        errors, given = scale.points[said] - truth, rows.task.answers(rows.labels)[rated, place]
        worst = [at for at in ranking(np.abs(expected - truth)).tolist() if said[at] != given[at]][:_MOST_LISTED]
        labels = task.cells_of([rows.given[rated[at]] for at in worst], place)
        furthest = [
            FarMiss(
                row=numbers[rated[at]],
                text=str(rows.texts[rated[at]]),
                label=label,
                prediction=scale.classes[said[at]],
                expected=float(expected[at]),
                error=float(expected[at] - truth[at]),
            )
            for at, label in zip(worst, labels, strict=True)
        ]
        return cls(
            mean_error=float(np.abs(errors).mean()),
            rmse=float(np.sqrt(np.square(expected - truth).mean())),
            within_one=float(scale.within_one(errors).mean()),
            kappa=quadratic_kappa(scale.points[said], truth),
            furthest=furthest,
            unit=scale.unit,
            error_of_guessing=float(np.abs(truth - np.median(truth)).mean()),
        )

    def facts(self) -> list[Fact]:
        guessing = f"always guessing the median gives {on_scale(self.error_of_guessing)}"
        return [
            Fact("Mean error", on_scale(self.mean_error), guessing),
            Fact("Within one", f"{self.within_one:.1%}", f"predictions that are at most {self.unit:g} from the label"),
            Fact("Kappa", "n/a" if self.kappa is None else f"{self.kappa:.2f}", "1 is full agreement, and 0 is chance"),
            Fact("RMSE", on_scale(self.rmse), "of the expected rating; large errors count more"),
        ]

    def furthest_tables(self, column: str = "") -> list[Table]:
        """The mistakes that are furthest off, if there are any."""
        rows: list[list[str | Bar]] = [
            [str(each.row), str(each.label), str(each.prediction), on_scale(each.expected), excerpt(each.text, 160)]
            for each in self.furthest
        ]
        heads, title = ["Row", "Label", "Predicted", "Expected", "Text"], f"Furthest off{column and f' in {column}'}"
        rest = "--json and -o report.html have more."
        return [Table(heads, rows, title, align="lllrl", brief=range(SHOWN_MISTAKES), rest=rest)] if rows else []


def scales_tables(scales: dict[str, OrderedScores]) -> list[Table]:
    """For a model with several label columns: one line for each ordered one, and then the mistakes of each."""
    if not scales:
        return []
    heads = ["Column", *(fact.name for fact in next(iter(scales.values())).facts())]
    lines: list[list[str | Bar]] = [[name, *(fact.value for fact in each.facts())] for name, each in scales.items()]
    mistakes = [table for name, each in scales.items() for table in each.furthest_tables(name)]
    return [Table(heads, lines, "Ordered columns", "RMSE is that of the expected rating."), *mistakes]


def quadratic_kappa(predicted: Floats, truth: Floats) -> float | None:
    """Cohen's kappa with squared distances as weights. None where all ratings on both sides are the same.

    >>> quadratic_kappa(np.array([1, 2, 3]), np.array([1, 2, 3])), quadratic_kappa(np.array([2, 2]), np.array([1, 3]))
    (1.0, 0.0)
    """
    by_chance = predicted.var() + truth.var() + (predicted.mean() - truth.mean()) ** 2
    return float(1 - np.square(predicted - truth).mean() / by_chance) if by_chance > 1e-18 else None
