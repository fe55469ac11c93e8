"""The evaluated rows, and what the report finds in them at a bounded cost, however many there are."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from clausewise.analysis.drivers import ClassDrivers, find_drivers
from clausewise.core.arrays import Flags, Floats
from clausewise.core.progress import Reporter
from clausewise.explain.explanation import ExplainedText
from clausewise.metrics.labels import with_rejections
from clausewise.metrics.paired import Outcomes
from clausewise.model.answers import LevelAnswers
from clausewise.model.predictor import Predictions, Predictor
from clausewise.task import Labels, Task
from clausewise.task.ordered import only_scale, scales_of
from clausewise.task.scales import ratings_of
from clausewise.task.scope import rows_of
from clausewise.text import Span

SHOWN_MISTAKES = 5
_MOST_ROWS = 500
_CHARACTERS = {"clause": 60_000, "punctuation": 60_000, "word": 20_000}
_MISTAKES_SHARE = 0.6


@dataclass(frozen=True)
class EvaluatedRows:
    """Labelled texts, and what a model said of them."""

    model_task: Task
    task: Task
    """The model's, extended by the labels that the model does not know. They are classes that it never predicts."""
    texts: Sequence[str]
    labels: Labels
    predicted: Labels
    """With a label for out-of-scope rows, that label where the model abstains."""
    predictions: Predictions
    out_of_scope: Any
    given: Sequence[Any]
    """The labels as the user gave them."""
    levels: list[LevelAnswers] = field(default_factory=list)
    """What the model said in each label column, or at each level."""

    @classmethod
    def of(
        cls, task: Task, texts: Sequence[str], labels: Sequence[Any], predictions: Predictions, out_of_scope: Any = None
    ) -> Self:
        """From the model's task and the user's labels."""
        scored = task.extended(labels).extended([out_of_scope])
        gold = scored.encode(labels)
        answers = with_rejections(scored, scored.widen(predictions.predicted), gold, predictions.abstain, out_of_scope)
        return cls(task, scored, texts, gold, answers, predictions, out_of_scope, labels)

    @property
    def right(self) -> Flags:
        return self.task.correct(self.predicted, self.labels)

    @property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.right, self.errors_of(self.model_task.decode(self.predictions.predicted)))

    def errors_of(self, predicted: Sequence[Any]) -> Floats:
        """How far these labels are from the rows' ratings. It is NaN unless the task is one ordered question."""
        if not only_scale(self.model_task):
            return np.full(len(self.labels), np.nan)
        return np.abs(ratings_of(self.model_task, predicted)[0] - self.ratings[0])

    @property
    def right_if_answered(self) -> Flags:
        return self.task.correct(self.task.widen(self.predictions.predicted), self.labels)

    @property
    def outside(self) -> Flags:
        """The out-of-scope rows."""
        return rows_of(self.task, self.labels, self.out_of_scope)

    @cached_property
    def ratings(self) -> dict[int, Floats]:
        """For the place of each ordered question, the rows' ratings. A row that is out of scope has NaN."""
        return {at: np.where(self.outside, np.nan, own) for at, own in ratings_of(self.model_task, self.given).items()}

    @cached_property
    def expected(self) -> dict[int, Floats]:
        """The same as the model expects them."""
        probabilities, rows = self.predictions.probabilities, self.model_task.rows
        return {at: scale.expected(probabilities[:, rows[at]]) for at, scale in scales_of(self.model_task).items()}

    @property
    def distances(self) -> Floats:
        """How far off each row's expected rating is. It is 0 unless the task is one ordered question."""
        if not only_scale(self.model_task):
            return np.zeros(len(self.labels))
        return np.nan_to_num(np.abs(self.expected[0] - self.ratings[0]))

    def claims(self) -> tuple[Floats, Flags]:
        """What calibration compares. Confidence is about the model's own classes, so rows of none are left out."""
        inside = ~self.outside
        claimed = inside if self.model_task.unknown([self.out_of_scope]) and inside.any() else slice(None)
        return self.model_task.claims(self.predictions.probabilities[claimed], self.labels[claimed])

    def mistakes(self) -> list[int]:
        """The places of the wrong rows: the furthest off or the most confident first, and wrong rejections last."""
        withheld = ~self.task.correct(self.predicted, self.task.widen(self.predictions.predicted))
        order = np.lexsort((-self.predictions.confidence, -self.distances, withheld))
        return order[~self.right[order]].tolist()

    def sample(self, unit: str) -> list[int]:
        """The places of the rows to explain: the most confident mistakes, then rows at random, within a budget.

        The mistakes that the page opens with are always among them.
        """
        mistakes = self.mistakes()
        shuffled = np.random.default_rng(0).permutation(len(self.texts)).tolist()
        chosen = dict.fromkeys(mistakes[:SHOWN_MISTAKES] or shuffled[:1])
        spent = sum(len(self.texts[place]) for place in chosen)
        for places, share in ((mistakes, _MISTAKES_SHARE), (shuffled, 1.0)):
            for place in (place for place in places if place not in chosen):
                if len(chosen) >= share * _MOST_ROWS or spent >= share * _CHARACTERS[unit]:
                    break
                chosen[place] = None
                spent += len(self.texts[place])
        return list(chosen)


@dataclass(frozen=True)
class Findings:
    """`explanations` holds those of all rows or of a sample, by the rows' places."""

    rows: EvaluatedRows
    explanations: dict[int, ExplainedText]
    drivers: list[ClassDrivers]


def investigate(
    model: Predictor, rows: EvaluatedRows, explanations: dict[int, ExplainedText], reporter: Reporter
) -> Findings:
    """Add what drives each class, in all the rows."""
    drivers = find_drivers(model, rows.texts, rows.predictions.logits, _standouts(explanations), reporter)
    return Findings(rows, explanations, drivers)


def _standouts(explanations: dict[int, ExplainedText]) -> list[tuple[int, Span]]:
    """The top clause of each row that has several, the highest score first."""
    tops = [
        (place, top, item.direction * top.score)
        for place, item in explanations.items()
        if item.unit == "clause" and len(item.spans) > 1 and (top := item.top)
    ]
    return [(place, (span.start, span.end)) for place, span, _ in sorted(tops, key=lambda top: -top[2])]
