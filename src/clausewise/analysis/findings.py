"""What the report shows beyond the scores. Its cost is bounded, however many rows there are."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.analysis.drivers import ClassDrivers, find_drivers
from clausewise.core.arrays import Flags, Floats
from clausewise.core.progress import Reporter
from clausewise.explain.explanation import ExplainedText
from clausewise.model.predictor import Predictions, Predictor
from clausewise.task import Labels, Task
from clausewise.text import Span

SHOWN_MISTAKES = 5
_MOST_ROWS = 500
_CHARACTERS = {"clause": 60_000, "punctuation": 60_000, "word": 20_000}
_MISTAKES_SHARE = 0.6


@dataclass(frozen=True)
class Source:
    """What a report calls the model and the data, and each text's row number and the cells that identify it."""

    model: str = ""
    data: str = ""
    rows: Sequence[int] = ()
    ids: Sequence[dict[str, Any]] = ()
    against: str = ""
    by: str = ""
    """The column of the slices."""

    def of_rows(self, kept: Flags) -> Self:
        """With the numbers and ids of the kept rows alone."""
        rows, ids = self.rows or range(1, len(kept) + 1), self.ids or [{}] * len(kept)
        return replace(self, rows=list(compress(rows, kept)), ids=list(compress(ids, kept)))


@dataclass(frozen=True)
class EvaluatedRows:
    """The evaluated rows. `task` is the model's, extended by the labels that the model does not know."""

    task: Task
    texts: Sequence[str]
    labels: Labels
    predicted: Labels
    """With a label for out-of-scope rows, that label where the model abstains."""
    predictions: Predictions
    outside: Flags
    """The out-of-scope rows that no class of the model stands for."""

    @property
    def right(self) -> NDArray[np.bool_]:
        return self.task.correct(self.predicted, self.labels)

    def mistakes(self) -> list[int]:
        """The places of the wrong rows, the most confident first, and wrong rejections last."""
        withheld = ~self.task.correct(self.predicted, self.task.widen(self.predictions.predicted))
        order = np.lexsort((-self.predictions.confidence, withheld))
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
class Change:
    """A row that only one of two models gets right, as JSON, and as each explains it if the budget reached that far."""

    row: dict[str, Any]
    now: ExplainedText | None
    before: ExplainedText | None


@dataclass(frozen=True)
class Findings:
    """`explanations` holds those of all rows or of a sample, by the rows' places."""

    source: Source
    rows: EvaluatedRows
    explanations: dict[int, ExplainedText]
    drivers: list[ClassDrivers]
    claims: tuple[Floats, NDArray[np.bool_]]
    """What calibration compares."""
    changes: dict[str, list[Change]] = field(default_factory=dict)
    """The rows `fixed` and `broken`, if there is a model to set against."""


def investigate(
    model: Predictor, source: Source, rows: EvaluatedRows, explanations: dict[int, ExplainedText], reporter: Reporter
) -> Findings:
    """Add what drives each class, in all the rows."""
    drivers = find_drivers(model, rows.texts, rows.predictions.logits, _standouts(explanations), reporter)
    claimed = slice(None) if rows.outside.all() else ~rows.outside
    claims = model.task.claims(rows.predictions.probabilities[claimed], rows.labels[claimed])
    return Findings(source, rows, explanations, drivers, claims)


def _standouts(explanations: dict[int, ExplainedText]) -> list[tuple[int, Span]]:
    """The top clause of each row that has several, the highest score first."""
    tops = [
        (place, max(item.spans, key=lambda span: span.score))
        for place, item in explanations.items()
        if item.unit == "clause" and len(item.spans) > 1
    ]
    return [(place, (span.start, span.end)) for place, span in sorted(tops, key=lambda top: -top[1].score)]
