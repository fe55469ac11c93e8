"""What changed between two models on the same rows: the paired difference, each class, and the rows that flipped."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from clausewise.analysis.findings import EvaluatedRows
from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.messages import counted, listed
from clausewise.core.progress import Reporter
from clausewise.core.result import Bar, Fact, Facts, Part, Sentence, Table, fields_as_json
from clausewise.core.wording import abstention, excerpt, label_names, points, points_range
from clausewise.data.provenance import Provenance, identified
from clausewise.explain.explanation import ExplainedText
from clausewise.explain.run import check, explain
from clausewise.metrics.labels import per_class, share, with_rejections
from clausewise.metrics.paired import Outcomes, PairedAccuracy
from clausewise.model.predictor import Predictions, Predictor
from clausewise.task import Labels, Task
from clausewise.task.labels import class_numbers
from clausewise.task.spans import SpanColumn

_MOST_ROWS, _CHARACTERS, _LEAST_ROWS = 250, 30_000, 5
"""How much of the fixed rows is explained, and as much of the broken ones."""
_SHOWN_CLASSES, _SHOWN_ROWS = 15, 5
KINDS = {
    "broken": ("Broken", "that only the other model gets right"),
    "fixed": ("Fixed", "that only this model gets right"),
    "now_abstains": ("Now abstains", "that only the other model answers"),
    "now_answers": ("Now answers", "that only this model answers"),
}
"""The ways in which a row changes: the key, the title, and which rows those are."""


class SharedClasses(PairedAccuracy):
    """The difference on the rows of the classes that both models know, where new classes may hide a fall."""

    rows: int


class RecallChange(Struct):
    """`recall` and `f1` are the other model's, and `difference` is that in recall."""

    support: int
    recall: float
    difference: float
    f1: float
    f1_difference: float
    fixed: int
    broken: int
    new: bool

    def cells(self) -> list[str]:
        recall = _before_and_now(self.recall, self.difference)
        return [f"{self.support:,}", *recall, points(self.f1_difference), f"{self.fixed:,}", f"{self.broken:,}"]


class ModelAnswer(Struct):
    """What one model says of a row. It has no evidence if the budget for explaining did not reach that far."""

    not_in_json = ("explanation",)

    prediction: Any
    confidence: float
    abstain_reason: str | None
    evidence: str | None
    explanation: ExplainedText | None


class ChangedRow(Struct):
    """A row that only one of the two models gets right, or answers. Its JSON has the fields of `now` at the top."""

    row: int
    ids: dict[str, str]
    text: str
    label: Any
    now: ModelAnswer
    before: ModelAnswer

    def to_json(self) -> dict[str, Any]:
        values = fields_as_json(self)
        answers = values.pop("now") | {"before": values.pop("before")}
        return values | answers

    def facts(self) -> Facts:
        place = excerpt(identified(self.ids, str(self.row)), 80)
        facts = [
            Fact("Row", place, f"labelled {excerpt(label_names(self.label), 60)}"),
            Fact("Text", excerpt(self.text)),
        ]
        for name, answer in (("Before", self.before), ("Now", self.now)):
            evidence = answer.evidence
            reason = f"because {excerpt(evidence, 160)}" if evidence and evidence != self.text.strip() else ""
            doubt = f" ({abstention(answer.abstain_reason)})" if answer.abstain_reason else ""
            facts.append(Fact(name, excerpt(label_names(answer.prediction), 60) + doubt, reason))
        return Facts(facts)


class Changes(PairedAccuracy):
    """A model against the `other`, whose `accuracy` and `coverage` these are. The most confident rows are first."""

    not_in_json = ("other", "rows")

    other: str
    rows: int
    coverage: float
    covered_accuracy: float | None
    shared_classes: SharedClasses | None
    per_class: dict[str, RecallChange]
    broken: list[ChangedRow]
    fixed: list[ChangedRow]
    now_abstains: list[ChangedRow]
    now_answers: list[ChangedRow]

    @property
    def changed_rows(self) -> dict[str, list[ChangedRow]]:
        return {kind: getattr(self, kind) for kind in KINDS}

    def summary(self) -> str:
        """The overall change in words, and a fall of the old classes that it would hide."""
        fixed, broken = counted(len(self.fixed), "row"), counted(len(self.broken), "row")
        name = f"The mean error changed by {self.ordered}. The share exactly right" if self.ordered else "Accuracy"
        line = f"{name} changed by {self}, with {fixed} fixed and {broken} broken."
        if self.shared_classes:
            line += f" On the classes that both models know, it changed by {self.shared_classes}."
        if self.now_abstains or self.now_answers:
            lost, gained = counted(len(self.now_abstains), "row"), counted(len(self.now_answers), "row")
            line += f" The model now abstains on {lost} that the other answers, and answers {gained} that it does not."
        return line

    def tables(self) -> list[Table]:
        lines: dict[str, Changes | SharedClasses | None] = {
            "All rows": self,
            "Classes that both know": self.shared_classes,
        }
        heads = ["", "Rows", "Before", "Now", "Change", "95% interval", "Verdict"]
        errors: list[list[str | Bar]] = [
            [title, f"{each.rows:,}", *each.ordered.cells()] for title, each in lines.items() if each and each.ordered
        ]
        on_scale = [Table(heads, errors, f"Mean error against {self.other}", "Lower is better.")] if errors else []
        overall = Table(
            heads,
            [[title, *_accuracy_cells(each)] for title, each in lines.items() if each],
            f"Accuracy against {self.other}",
            "Changes are in percentage points. Both models read the same rows, so only the rows on which they differ "
            "count.",
        )
        return [*on_scale, overall, self._classes_table()]

    def examples(self) -> list[Part]:
        """The first few rows of each kind."""
        parts: list[Part] = []
        for kind, rows in self.changed_rows.items():
            if rows:
                more = f"; the first {_SHOWN_ROWS} follow, and --json has all" if len(rows) > _SHOWN_ROWS else ""
                parts.append(Sentence(f"{KINDS[kind][0]}: {counted(len(rows), 'row')}{more}", "heading"))
                parts += [row.facts() for row in rows[:_SHOWN_ROWS]]
        return parts

    def _classes_table(self) -> Table:
        """The greatest fall first. The terminal shows the classes that changed most."""
        present = sorted((pair for pair in self.per_class.items() if pair[1].support), key=lambda p: p[1].difference)
        changes = [each.difference for _, each in present]
        # Many new classes, each of which rose from nothing, must not push the falls out.
        falls = [at for at, change in enumerate(changes) if change < 0][: _SHOWN_CLASSES // 2]
        greatest = sorted(range(len(changes)), key=lambda at: (at not in falls, -abs(changes[at])))
        return Table(
            ["Class", "Rows", "Before", "Now", "Change", "F1 change", "Fixed", "Broken"],
            [[f"{label} (new)" if each.new else label, *each.cells()] for label, each in present],
            "Each class",
            "Before, now and change are recall. F1 also falls when a class takes other classes' rows.",
            brief=sorted(greatest[:_SHOWN_CLASSES]),
            rest="These are the classes that changed most; --json and -o report.html have all.",
        )


def _before_and_now(before: float, difference: float) -> list[str]:
    return [f"{before:.1%}", f"{before + difference:z.1%}", points(difference)]


def _accuracy_cells(change: Changes | SharedClasses) -> list[str]:
    accuracy = _before_and_now(change.accuracy, change.difference)
    return [f"{change.rows:,}", *accuracy, points_range(change.interval), change.verdict]


def check_comparable(model: Predictor, other: Predictor) -> None:
    """Refuse two models whose answers cannot be set side by side."""
    if {each.kind for each in model.task.questions} != {each.kind for each in other.task.questions}:
        raise InputError(f"A {model.task.name} model cannot be set against a {other.task.name} one.")
    if not other.task.knows_any(model.task.classes):
        raise InputError(
            f"The two models share no label: one has {listed(model.task.classes)}, and the other "
            f"{listed(other.task.classes)}. Compare models of the same task."
        )


@dataclass(frozen=True)
class ModelAnswers:
    """One model's answers to all the rows."""

    model: Predictor
    predicted: Labels
    said: Predictions

    def at(
        self, places: list[int], most: int, pair: "ModelPair", clauses: SpanColumn, method: str, reporter: Reporter
    ) -> list[ModelAnswer]:
        """The answers to these rows, of which at `most` the first so many are explained."""
        try:
            check(self.model, method, "clause")
        except InputError:  # The other model may be of a kind that lacks what the method needs.
            method = "auto"
        spent = np.cumsum([len(pair.rows.texts[place]) for place in places[:most]])
        chosen = places[: max(_LEAST_ROWS, int((spent <= _CHARACTERS).sum()))]
        texts, cuts = [pair.rows.texts[place] for place in chosen], [clauses[place] for place in chosen]
        with reporter.stage("Explaining what changed", len(chosen)) as advance:
            found = explain(self.model, texts, method=method, clauses=cuts, advance=advance)
        labels, doubts = pair.task.decode(self.predicted[places]), self.said.abstain_reasons
        return [
            ModelAnswer(label, float(self.said.confidence[place]), doubts[place], why.evidence if why else None, why)
            for place, label, why in zip_longest(places, labels, found)
        ]


@dataclass(frozen=True)
class ModelPair:
    """Two models' answers. `task` has the classes of both, and any further labels of the rows."""

    rows: EvaluatedRows
    task: Task
    gold: Labels
    now: ModelAnswers
    before: ModelAnswers

    @classmethod
    def of(cls, model: Predictor, other: Predictor, rows: EvaluatedRows, reporter: Reporter) -> Self:
        with reporter.stage("Reading texts with the other model", len(rows.texts)) as advance:
            said = other.read(rows.texts, advance)
        task = rows.task.extended(other.task.classes)
        gold, before = task.widen(rows.labels), task.encode(other.task.decode(said.predicted))
        before = with_rejections(task, before, gold, said.abstain, rows.out_of_scope)
        now = ModelAnswers(model, task.widen(rows.predicted), rows.predictions)
        return cls(rows, task, gold, now, ModelAnswers(other, before, said))

    @property
    def earlier(self) -> Outcomes:
        """The other model's."""
        errors = self.rows.errors_of(self.before.model.task.decode(self.before.said.predicted))
        return Outcomes(self.task.correct(self.before.predicted, self.gold), errors)

    def changes(self, source: Provenance, clauses: SpanColumn, method: str, reporter: Reporter) -> Changes:
        task, right, was_right = self.task, self.rows.right, self.earlier.right
        answers_now, answered = ~self.now.said.abstain, ~self.before.said.abstain
        order = np.argsort(-self.now.said.confidence, kind="stable")

        def changed(flags: Flags, most: int) -> list[ChangedRow]:
            if not (places := order[flags[order]].tolist()):
                return []
            answers = (each.at(places, most, self, clauses, method, reporter) for each in (self.now, self.before))
            return [
                ChangedRow(source.rows[place], source.ids[place], self.rows.texts[place], label, now, before)
                for place, label, now, before in zip(places, task.decode(self.gold[places]), *answers, strict=True)
            ]

        tasks = (each.model.task.extended([self.rows.out_of_scope]) for each in (self.now, self.before))
        known = np.all([class_numbers(task.classes, each.classes) >= 0 for each in tasks], axis=0)
        return Changes(
            **asdict(self.rows.outcomes.against(self.earlier)),
            other=source.against,
            rows=len(right),
            coverage=float(answered.mean()),
            covered_accuracy=share(was_right[answered]),
            shared_classes=self._shared(known),
            per_class=self._per_class(known),
            broken=changed(was_right & ~right, _MOST_ROWS),
            fixed=changed(right & ~was_right, _MOST_ROWS),
            now_abstains=changed(answered & ~answers_now, _LEAST_ROWS),
            now_answers=changed(answers_now & ~answered, _LEAST_ROWS),
        )

    def _shared(self, known: Flags) -> SharedClasses | None:
        """`known` are the classes that both models can answer with."""
        shared = ~np.any(self.task.indicators(self.gold)[:, ~known], axis=1)
        if shared.all() or not shared.any():
            return None
        paired = self.rows.outcomes.take(shared).against(self.earlier.take(shared))
        return SharedClasses(**asdict(paired), rows=int(shared.sum()))

    def _per_class(self, known: Flags) -> dict[str, RecallChange]:
        task = self.task
        has, had, truth = map(task.indicators, (self.now.predicted, self.before.predicted, self.gold))
        _, recall, f1, support = per_class(task, self.now.predicted, self.gold)
        _, old_recall, old_f1, _ = per_class(task, self.before.predicted, self.gold)
        fixed, broken = (truth & has & ~had).sum(0), (truth & had & ~has).sum(0)
        new = (class_numbers(task.classes, self.now.model.task.classes) >= 0) & ~known
        columns = (support, old_recall, recall - old_recall, old_f1, f1 - old_f1, fixed, broken, new)
        by_class = zip(task.classes, *(column.tolist() for column in columns), strict=True)
        return {str(label): RecallChange(*values) for label, *values in by_class}
