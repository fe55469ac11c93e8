"""The rows that a model trained on, which would flatter any score, and the result where hardly any other is given."""

from typing import Any, Self

from msgspec import Struct

from clausewise.analysis.findings import EvaluatedRows
from clausewise.core.arrays import Flags
from clausewise.core.messages import counted
from clausewise.core.result import Part, Result, Sentence, as_json
from clausewise.data.provenance import Provenance
from clausewise.metrics.labels import macro_f1
from clausewise.task import Task

_FEWEST_LEFT = 20


def too_few_left(trained: Flags) -> bool:
    """Whether the other rows are a mere remainder of a training file. A small test set that shares a few is not."""
    return bool((~trained).sum() < min(_FEWEST_LEFT, trained.sum()))


class TrainedScores(Struct):
    """The scores of the rows that the model trained on, or either of two models. Only the JSON has them."""

    rows: int
    accuracy: float
    macro_f1: float

    @classmethod
    def of(cls, rows: EvaluatedRows) -> Self:
        return cls(len(rows.texts), float(rows.right.mean()), macro_f1(rows.task, rows.predicted, rows.labels))

    def sentence(self, given: int, source: Provenance) -> str:
        who = "One model or both" if source.against else "The model"
        return f"{who} trained on {self.rows:,} of the {counted(given, 'row')}"


class Unscored(Result):
    """An evaluation with too few rows that are new to the model. Its JSON has an `Evaluation`'s keys, and no score."""

    source: Provenance
    task: Task
    given: int
    trained_rows: TrainedScores
    asked: list[str]
    """The keys of the further measures that were asked for."""
    rows: int = 0
    accuracy: None = None

    def to_json(self) -> dict[str, Any]:
        task, nothing = self.task, self.task.encode([])
        of_a_class = {"precision": None, "recall": None, "f1": None, "support": 0}
        return {
            "rows": self.rows,
            **dict.fromkeys(["accuracy", "macro_f1", "ece", "coverage", "covered_accuracy"]),
            "multi_label": task.multi_label,
            "labels": task.classes,
            "per_class": {str(label): of_a_class.copy() for label in task.classes},
            "confusion": task.confusion(nothing, nothing),
            "thresholds": task.thresholds or None,
            "unseen_labels": [],
            "trained_rows": as_json(self.trained_rows),
            **{key: {} if key == "slices" else None for key in self.asked},
        }

    def cause(self) -> str:
        left = self.given - self.trained_rows.rows
        rest = f", which leaves only {left:,} to score" if left else ", which leaves none to score"
        return f"{self.trained_rows.sentence(self.given, self.source)}{rest}."

    def parts(self) -> list[Part]:
        return [
            Sentence(f"There is no score. {self.cause()}", "warning"),
            Sentence(
                "A score on training rows says nothing of how a model does on new texts. Evaluate it on labelled rows "
                "that were kept out of training."
            ),
        ]
