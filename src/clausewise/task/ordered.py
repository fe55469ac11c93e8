"""The question "where on this scale?": stars, scores, or names in an order.

It is a softmax like any choice, so whatever works on probabilities works here. The order enters in two places: the loss
charges for the distance from the label, and a head that is fitted alone prefers logits that vary smoothly along the
scale. `benchmarks.ordered` measures both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers, softmax
from clausewise.core.ratings import read_rating
from clausewise.task.choice import Choice
from clausewise.task.layout import Layout

if TYPE_CHECKING:
    from torch import Tensor

COST_OF_THE_SPAN = 5.0
"""What the loss adds, in nats, for probability at the far end of the scale. It falls with the distance's square."""
FREEDOM = (1.5, 1.0, 0.4)
"""How freely a fitted head's logits may rise along the scale, bend, and differ in any other way."""
_NEARNESS_OF_NEIGHBOURS = 0.3
_LEAST_REACH = 4
"""A scale can grow by its own length at either end, and by at least so many steps."""
_PATH_POINTS = 64
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class Ordered(Choice):
    """Its classes are the steps of a scale. A number between two steps belongs to the nearer."""

    kind = "ordered"

    values: list[float | None]
    """Each class's place on the scale. Only a task that scores rows has None, for a label that is no rating."""
    step: float | None = None
    """What the training labels were rounded to, if they were. A step that no row was near is no class."""

    def __post_init__(self) -> None:
        differ = len(np.unique(self.steps)) == len(self.steps) > 1
        if not (len(self.values) == len(self.classes) and differ and self.gap > 0):
            raise ValueError("`values` needs a different number for each label")

    @cached_property
    def points(self) -> Floats:
        """`values` as an array, with NaN for None."""
        return np.array(self.values, dtype=np.float64)

    @cached_property
    def steps(self) -> Floats:
        """The values in rising order."""
        return np.sort(self.points[np.isfinite(self.points)])

    @property
    def span(self) -> float:
        return float(self.steps[-1] - self.steps[0])

    @cached_property
    def gap(self) -> float:
        """Between two neighbouring steps."""
        return self.step or float(f"{np.diff(self.steps).min():.9g}")

    @property
    def unit(self) -> float:
        """The "one" of "within one": a step, but a whole star on a scale with halves."""
        return 1.0 if self.gap < 1 and self.span >= 2 else self.gap

    @cached_property
    def is_named(self) -> bool:
        """Whether the classes are names in an order, so that no number is a label."""
        pairs = zip(self.classes, self.values, strict=True)
        return any(value is not None and value_of(label) != value for label, value in pairs)

    def ratings(self, labels: Sequence[Any]) -> Floats:
        """Each of the user's labels on the scale, unrounded. NaN where it is no rating, or lies far beyond the ends."""
        named = np.append(self.points, np.nan)[super().places(labels)]
        if self.is_named:
            return named
        values, reach = values_of(labels), max(self.span, _LEAST_REACH * self.gap)
        is_near = (self.steps[0] - reach <= values) & (values <= self.steps[-1] + reach)
        return np.where(np.isnan(named) & is_near, values, named)

    def places(self, labels: Sequence[Any]) -> Numbers:
        ratings, exact = self.ratings(labels), super().places(labels)
        # Halfway between two steps, a rating is rounded up.
        distances = np.nan_to_num(np.abs(ratings[:, None] + _ROUNDING - self.points), nan=np.inf)
        is_near = distances.min(1) <= self.gap / 2 + 2 * _ROUNDING
        return np.where((exact < 0) & is_near, distances.argmin(1), exact)

    def with_classes(self, further: list[Any]) -> list[Self]:
        """A rating beyond the steps adds the step that it belongs to."""
        added: dict[float, Any] = {}
        others = []
        for label, rating in zip(further, self.ratings(further).tolist(), strict=True):
            if np.isnan(rating):
                others.append(label)
                continue
            step = round(float(self.steps[0] + self.gap * np.round((rating - self.steps[0]) / self.gap)), 9)
            added.setdefault(step, label if step == rating else self._spelled(step))
        classes, values = [*added.values(), *others], [*added, *[None] * len(others)]
        return [replace(self, classes=[*self.classes, *classes], values=[*self.values, *values])]

    def unordered(self) -> Choice:
        """The same classes as a plain choice."""
        return Choice(**{field.name: getattr(self, field.name) for field in fields(Choice)})

    def shares(self, ratings: Floats) -> Floats:
        """Targets whose mean is the rating: it is shared between the steps on either side. Shape (rows, classes)."""
        return np.stack([np.interp(ratings, self.steps, self.steps == point) for point in self.points], axis=-1)

    def expected(self, probabilities: Floats) -> Floats:
        """The mean rating under the probabilities."""
        return (probabilities * self.points).sum(-1)

    def expected_gradient(self, start: Floats, logits: Floats) -> Floats:
        """The mean gradient of `expected` by one text's logits, on the straight way to them from `start`.

        Its product with their difference is the change in `expected`, even where that has levelled off at an end.
        """
        way = softmax(start + (np.arange(_PATH_POINTS)[:, None] + 0.5) / _PATH_POINTS * (logits - start))
        return (way * (self.points - self.expected(way)[:, None])).mean(0)

    def within_one(self, errors: Floats) -> Flags:
        return np.abs(errors) <= self.unit + _ROUNDING

    def misses(self, probabilities: Floats, answers: Numbers) -> Floats:
        return np.abs(self.expected(probabilities) - self.points[answers])

    def nearness(self, answers: Numbers, others: Numbers) -> Floats:
        quarters = 4 * (self.points[answers] - self.points[others]) / self.span
        return np.asarray(_NEARNESS_OF_NEIGHBOURS ** np.square(quarters))

    def smoothed(self, weights: Floats) -> Floats:
        shapes = np.linalg.qr(np.vander((self.points - self.points.mean()) / self.span, 3, increasing=True))[0][:, 1:]
        *of_shapes, of_the_rest = FREEDOM
        more = np.array(of_shapes[: shapes.shape[1]]) - of_the_rest
        return of_the_rest * weights + (shapes * more) @ (shapes.T @ weights)

    @cached_property
    def costs(self) -> Floats:
        """What the loss adds for all probability on one class if the label is another; shape (classes, classes)."""
        return COST_OF_THE_SPAN * np.square((self.points[:, None] - self.points) / self.span)

    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", class_weights: "Tensor | None") -> "Tensor":
        """Cross-entropy, and the expected squared distance from the label."""
        weighted = targets * weights * (1 if class_weights is None else class_weights)
        distance = (logits.float().softmax(-1) * (weighted[..., None] * targets.new_tensor(self.costs)).sum(1)).sum(-1)
        return super().loss(logits, targets, weights, class_weights) + distance.mean()

    def _spelled(self, step: float) -> Any:
        """In the type of the other classes."""
        kind = type(self.classes[0])
        return f"{step:g}" if kind is str else int(step) if kind is int and step.is_integer() else step


def value_of(label: Any) -> float:
    """The number that a label spells, or NaN."""
    return rating.value if (rating := read_rating(label)) else np.nan


def values_of(labels: Sequence[Any]) -> Floats:
    """`value_of` each label. Each spelling is read once."""
    known = {label: value_of(label) for label in set(labels)}
    return np.array([known[label] for label in labels], dtype=np.float64)


def scales_of(task: Layout) -> dict[int, Ordered]:
    """The ordered questions, by their places in the task."""
    return {place: question for place, question in enumerate(task.questions) if isinstance(question, Ordered)}


def only_scale(task: Layout) -> Ordered | None:
    """The task's question, if it has just one and that is ordered."""
    return scales_of(task).get(0) if len(task.questions) == 1 else None


def class_values(task: Layout) -> list[float | None] | None:
    """For each of the task's classes its place on a scale, or None. The whole is None if no question is ordered."""
    own = [each.values if isinstance(each, Ordered) else [None] * len(each.classes) for each in task.questions]
    return [value for values in own for value in values] if scales_of(task) else None
