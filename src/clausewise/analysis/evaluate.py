"""`Evaluation`: the result of `evaluate`."""

from typing import Any, Self

from msgspec import Struct

from clausewise.analysis.changes import Changes
from clausewise.analysis.findings import EvaluatedRows
from clausewise.analysis.ordered_scores import OrderedScores, scales_tables
from clausewise.analysis.question_scores import AnyLevel, QuestionScores, questions_table
from clausewise.analysis.slices import SliceScores, slices_table
from clausewise.analysis.trained import TrainedScores
from clausewise.core.messages import counted
from clausewise.core.result import Bar, Fact, Facts, Part, Result, Sentence, Table
from clausewise.data.provenance import Provenance
from clausewise.metrics.attention import AttentionScores
from clausewise.metrics.explanations import ExplanationScores
from clausewise.metrics.labels import calibration_error, macro_f1, per_class, predicted_classes, share
from clausewise.task.opinion_scores import OpinionScores

LARGEST_MATRIX = 100
_SHOWN_CLASSES = 30
_SHOWN_CONFUSIONS = 10


class ClassScores(Struct):
    """The scores of one class. `support` counts its rows."""

    not_in_json = ("missed", "wrongly_added")

    precision: float
    recall: float
    f1: float
    support: int
    missed: int
    wrongly_added: int

    def cells(self) -> list[str]:
        return [f"{self.precision:.1%}", f"{self.recall:.1%}", f"{self.f1:.1%}", f"{self.support:,}"]


class ScopeScores(Struct):
    """How well a model rejects the rows with the out-of-scope `label`, and what that costs on the others."""

    label: Any
    rows: int
    rejected: float | None
    in_scope_accuracy: float | None
    in_scope_coverage: float | None

    @classmethod
    def of(cls, rows: EvaluatedRows) -> Self:
        outside = rows.outside
        return cls(
            label=rows.task.classes[rows.task.number(rows.out_of_scope)],
            rows=int(outside.sum()),
            rejected=share(rows.right[outside]),
            in_scope_accuracy=share(rows.right_if_answered[~outside]),
            in_scope_coverage=share(~rows.predictions.abstain[~outside]),
        )

    def table(self) -> Table:
        shares = {
            f"Out of scope ({counted(self.rows, 'row')}): rejected": self.rejected,
            "In scope: answered": self.in_scope_coverage,
            "In scope: accuracy if the model never abstained": self.in_scope_accuracy,
        }
        return Table(
            ["Rows", "Share"],
            [[name, "n/a" if value is None else f"{value:.1%}"] for name, value in shares.items()],
            "Out of scope",
            f"Abstaining counts as predicting {self.label!r}: right on those rows, and a mistake on the others.",
        )


class Evaluation(Result, omit_defaults=True):
    """How a model does on labelled texts that it did not train on. The measures that were not asked for are None."""

    not_in_json = ("source",)

    source: Provenance
    rows: int
    accuracy: float
    macro_f1: float
    ece: float
    coverage: float
    covered_accuracy: float | None
    multi_label: bool
    labels: list[Any]
    per_class: dict[str, ClassScores]
    confusion: list[Any]
    thresholds: dict[str, float] | None
    unseen_labels: list[Any]
    ordered: OrderedScores | None = None
    trained_rows: TrainedScores | None = None
    questions: dict[str, QuestionScores] | None = None
    any_level: AnyLevel | None = None
    opinions: OpinionScores | None = None
    out_of_scope: ScopeScores | None = None
    against: Changes | None = None
    slices: dict[str, SliceScores] | None = None
    attention: AttentionScores | None = None
    explanations: ExplanationScores | None = None

    @classmethod
    def of(cls, rows: EvaluatedRows, source: Provenance) -> Self:
        """The scores that follow from the predictions alone."""
        task, answered = rows.task, ~rows.predictions.abstain
        said, truth = predicted_classes(task, rows.predicted, rows.labels), task.indicators(rows.labels)
        columns = (*per_class(task, rows.predicted, rows.labels), (truth & ~said).sum(0), (said & ~truth).sum(0))
        by_class = zip(task.classes, *(column.tolist() for column in columns), strict=True)
        return cls(
            source=source,
            rows=len(rows.labels),
            accuracy=float(rows.right.mean()),
            macro_f1=macro_f1(task, rows.predicted, rows.labels),
            ece=calibration_error(*rows.claims()),
            coverage=float(answered.mean()),
            covered_accuracy=share(rows.right[answered]),
            multi_label=task.multi_label,
            labels=task.classes,
            per_class={str(label): ClassScores(*values) for label, *values in by_class},
            confusion=task.confusion(rows.predicted, rows.labels),
            thresholds=rows.model_task.thresholds or None,
            unseen_labels=rows.model_task.extended([rows.out_of_scope]).unknown(task.classes),
            ordered=OrderedScores.of(rows, 0, source.rows) if len(task.questions) == 1 else None,
            questions={each.level.name: QuestionScores.of(rows, each, source.rows) for each in rows.levels} or None,
            any_level=AnyLevel.of(rows, rows.levels),
            out_of_scope=None if rows.out_of_scope is None else ScopeScores.of(rows),
        )

    @property
    def matrix(self) -> list[list[int]]:
        """The rows by label and prediction. It is empty where a row can have several labels."""
        return [] if self.multi_label else self.confusion

    def parts(self) -> list[Part]:
        parts: list[Part] = [
            *self.headline(),
            *(self.ordered.furthest_tables() if self.ordered else ()),
            self.classes_table(),
            *self._confusion_table(),
            *self.measures(),
        ]
        if self.slices:
            parts.append(slices_table(self.slices, self.source.by))
        if self.against:  # Last, since it is what the user came for.
            parts += [*self.against.tables(), Sentence(self.against.summary()), *self.against.examples()]
        return parts

    def headline(self) -> list[Part]:
        """The main scores, after the rows that they leave out."""
        groups = [self.ordered.facts(), self._facts()] if self.ordered else [self._facts()]
        facts: list[Part] = [*self._column_tables(), *map(Facts, groups)]
        if not self.trained_rows:
            return facts
        trained = self.trained_rows.sentence(self.rows + self.trained_rows.rows, self.source)
        return [Sentence(f"{trained}, so everything below is about the other {self.rows:,}.", "warning"), *facts]

    def _facts(self) -> list[Fact]:
        commonest = max(each.support for each in self.per_class.values()) / self.rows
        scale = (
            f"guessing the commonest label gives {commonest:.1%}"
            if self.matrix
            else f"rows with every {'topic' if self.opinions else 'label'} right"
        )
        if self.out_of_scope:
            scale = "abstaining is right only on out-of-scope rows"
        rest = "on every row" if self.covered_accuracy is None else f"the rest are {self.covered_accuracy:.1%} accurate"
        pairs = self.opinions and Fact("Opinion F1", f"{self.opinions.f1:.1%}", "topic and sentiment both right")
        return [
            *([pairs] if pairs else []),
            Fact("Exactly right" if self.ordered or self.questions else "Accuracy", f"{self.accuracy:.1%}", scale),
            Fact("Macro F1", f"{self.macro_f1:.1%}", "every class counts equally"),
            Fact("Calibration error", f"{self.ece:.1%}", "mean gap between confidence and accuracy"),
            Fact("Abstains", f"{1 - self.coverage:.1%}", rest),
            Fact("Mistakes", f"{round((1 - self.accuracy) * self.rows):,}", f"in {counted(self.rows, 'row')}"),
        ]

    def classes_table(self) -> Table:
        """A label that the model never learned is marked. Of many classes, the weakest come first."""
        unseen, scores = set(map(str, self.unseen_labels)), list(self.per_class.items())
        heads = ["Class", "Precision", "Recall", "F1", "Rows"]

        def cells(label: str, each: ClassScores) -> list[str | Bar]:
            row: list[str | Bar] = [f"{label} (not in training)" if label in unseen else label, *each.cells()]
            if not self.thresholds:
                return row
            threshold = f"{self.thresholds[label]:.2f}" if label in self.thresholds else ""
            return [*row, f"{each.missed:,}", f"{each.wrongly_added:,}", threshold]

        if many := len(scores) > _SHOWN_CLASSES:
            scores.sort(key=lambda pair: (not pair[1].support, pair[1].f1))
        return Table(
            [*heads, "Missed", "Wrongly added", "Threshold"] if self.thresholds else heads,
            [cells(label, each) for label, each in scores],
            caption="The classes with the lowest F1 come first." if many else "",
            brief=range(_SHOWN_CLASSES),
            rest="--json and -o report.html have all.",
        )

    def confusions(self) -> list[tuple[int, int, int]]:
        """The commonest mistakes: the label's number, the prediction's number and the count."""
        cells = [
            (label, predicted, count)
            for label, row in enumerate(self.matrix)
            for predicted, count in enumerate(row)
            if count and label != predicted
        ]
        return sorted(cells, key=lambda cell: -cell[2])[:_SHOWN_CONFUSIONS]

    def measures(self) -> list[Table]:
        """The tables of whichever further measures were asked for."""
        return [each.table() for each in (self.opinions, self.out_of_scope, self.explanations, self.attention) if each]

    def _column_tables(self) -> list[Table]:
        if not self.questions:
            return []
        scales = {name: each.ordered for name, each in self.questions.items() if each.ordered}
        return [questions_table(self.questions, self.any_level), *scales_tables(scales)]

    def _confusion_table(self) -> list[Table]:
        """The matrix where it fits the screen, and otherwise the commonest mistakes."""
        names, mistakes = [*map(str, self.labels)], self.confusions()
        commonest = Table(
            ["Label", "Most often mistaken for", "Rows"],
            [[names[label], names[predicted], f"{count:,}"] for label, predicted, count in mistakes],
            caption="" if mistakes else "There are no mistakes.",
            align="ll",
        )
        if not 0 < len(self.matrix) <= LARGEST_MATRIX:
            return [commonest] if mistakes else []
        rows = zip(names, self.matrix, strict=True)
        heads = ["Label \\ Predicted", *names]
        return [Table(heads, [[name, *(f"{count:,}" for count in row)] for name, row in rows], narrow=commonest)]
