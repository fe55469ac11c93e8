"""What changed between two models on the same rows: the paired difference, each class, and the rows that flipped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from clausewise.analysis.findings import Change, EvaluatedRows, Source
from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.messages import listed
from clausewise.core.progress import Reporter
from clausewise.explain.explanation import ExplainedText
from clausewise.explain.run import check, explain
from clausewise.metrics.labels import per_class, with_rejections
from clausewise.metrics.paired import paired_shares
from clausewise.model.predictor import Predictions, Predictor
from clausewise.task import Labels, Task
from clausewise.task.labels import class_numbers
from clausewise.text import Span

_MOST_ROWS, _CHARACTERS, _LEAST_ROWS = 250, 30_000, 5
"""How much of the fixed rows is explained, and as much of the broken ones."""


def check_comparable(model: Predictor, other: Predictor) -> None:
    """Refuse two models whose answers cannot be set side by side."""
    if model.task.name != other.task.name:
        raise InputError(f"A {model.task.name} model cannot be set against a {other.task.name} one.")
    if not other.task.knows_any(model.task.classes):
        raise InputError(
            f"The two models share no label: one has {listed(model.task.classes)}, and the other "
            f"{listed(other.task.classes)}. Compare models of the same task."
        )


@dataclass(frozen=True)
class Pair:
    """Two models' answers. `task` has the classes of both, and any further labels of the rows."""

    model: Predictor
    other: Predictor
    rows: EvaluatedRows
    task: Task
    said_before: Predictions
    before: Labels
    known: Flags
    """The classes that both models can answer with."""

    @classmethod
    def of(cls, model: Predictor, other: Predictor, rows: EvaluatedRows, out_of_scope: Any, reporter: Reporter) -> Self:
        with reporter.stage("Reading texts with the other model", len(rows.texts)) as advance:
            said = other.predict(other.encoder.represent(rows.texts, advance))
        task = rows.task.extended(other.task.classes)
        before = task.encode(other.task.decode(said.predicted))
        before = with_rejections(task, before, task.widen(rows.labels), said.abstain, out_of_scope)
        known = [
            class_numbers(task.classes, each.task.extended([out_of_scope]).classes) >= 0 for each in (model, other)
        ]
        return cls(model, other, rows, task, said, before, known[0] & known[1])

    @property
    def was_right(self) -> Flags:
        return self.task.correct(self.before, self.task.widen(self.rows.labels))

    def scores(self) -> dict[str, Any]:
        """The JSON of `against`, but for the rows. The accuracies are the other model's."""
        right, was_right, task = self.rows.right, self.was_right, self.task
        gold, now = task.widen(self.rows.labels), task.widen(self.rows.predicted)
        has, had, truth = map(task.indicators, (now, self.before, gold))
        new = (class_numbers(task.classes, self.model.task.classes) >= 0) & ~self.known
        (_, recall, f1, support), (_, old_recall, old_f1, _) = (
            per_class(task, each, gold) for each in (now, self.before)
        )
        columns = {
            "support": support.astype(int),
            "recall": old_recall,
            "difference": recall - old_recall,
            "f1": old_f1,
            "f1_difference": f1 - old_f1,
            "fixed": (truth & has & ~had).sum(0),
            "broken": (truth & had & ~has).sum(0),
            "new": new,
        }
        return {
            "accuracy": float(was_right.mean()),
            **paired_shares(right, was_right),
            "shared_classes": self._shared(has, had, truth),
            "per_class": {
                str(label): {name: values[number].item() for name, values in columns.items()}
                for number, label in enumerate(task.classes)
            },
        }

    def changes(
        self, source: Source, clauses: Sequence[list[Span] | None], method: str, reporter: Reporter
    ) -> dict[str, list[Change]]:
        """The rows that only one model gets right, the most confident first."""
        rows, right, was_right = self.rows, self.rows.right, self.was_right
        order = np.argsort(-rows.predictions.confidence, kind="stable")
        kinds = {
            "broken": order[(was_right & ~right)[order]].tolist(),
            "fixed": order[(right & ~was_right)[order]].tolist(),
        }
        chosen = [place for places in kinds.values() for place in self._within_budget(places)]
        now, before = (self._explain(each, chosen, clauses, method, reporter) for each in (self.model, self.other))
        labels, answers, earlier = (
            rows.task.decode(rows.labels),
            rows.task.decode(rows.predicted),
            self.task.decode(self.before),
        )

        def change(place: int) -> Change:
            row = {
                "row": source.rows[place],
                "ids": source.ids[place],
                "text": rows.texts[place],
                "label": labels[place],
                **_answer(answers[place], rows.predictions.confidence[place], now.get(place)),
                "before": _answer(earlier[place], self.said_before.confidence[place], before.get(place)),
            }
            return Change(row, now.get(place), before.get(place))

        return {kind: [*map(change, places)] for kind, places in kinds.items()}

    def _shared(self, has: Flags, had: Flags, truth: Flags) -> dict[str, Any] | None:
        """The difference on the rows of the classes that both know, where new classes may hide a fall."""
        shared = ~truth[:, ~self.known].any(1)
        if shared.all() or not shared.any():
            return None
        right, was_right = ((answers == truth)[shared].all(1) for answers in (has, had))
        return {"rows": int(shared.sum()), "accuracy": float(was_right.mean()), **paired_shares(right, was_right)}

    def _within_budget(self, places: list[int]) -> list[int]:
        spent = np.cumsum([len(self.rows.texts[place]) for place in places[:_MOST_ROWS]])
        return places[: max(_LEAST_ROWS, int((spent <= _CHARACTERS).sum()))]

    def _explain(
        self, model: Predictor, places: list[int], clauses: Sequence[list[Span] | None], method: str, reporter: Reporter
    ) -> dict[int, ExplainedText]:
        try:
            check(model, method, "clause")
        except InputError:  # The other model may be of a kind that lacks what the method needs.
            method = "auto"
        texts, cuts = [self.rows.texts[place] for place in places], [clauses[place] for place in places]
        with reporter.stage("Explaining what changed", len(places)) as advance:
            return dict(zip(places, explain(model, texts, method=method, clauses=cuts, advance=advance), strict=True))


def _answer(prediction: Any, confidence: float, explanation: ExplainedText | None) -> dict[str, Any]:
    return {"prediction": prediction, "confidence": float(confidence), "evidence": explanation and explanation.evidence}
