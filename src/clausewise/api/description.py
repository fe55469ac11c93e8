"""What a model is: the result of `inspect MODEL` and of `TextClassifier.describe`."""

from dataclasses import asdict
from typing import Any, Self

from clausewise.core.messages import counted, listed
from clausewise.core.result import Fact, Facts, Part, Result, Sentence, fields_as_json
from clausewise.core.wording import on_scale
from clausewise.model.fast_promise import MOST_LOSS, FastCheck
from clausewise.model.record import Share, Training
from clausewise.persistence.manifest import Manifest
from clausewise.task.ordered import class_values

_MOST_LISTED = 30


class ModelDescription(Result):
    """docs/reference/json.md describes the fields."""

    task: str
    labels: list[Any]
    scale: list[float | None] | None
    questions: list[list[str]]
    backbone: str
    export: str | None
    thresholds: dict[str, float] | None
    temperature: float
    abstention: dict[str, float] | None
    target_accuracy: float | None
    fast: FastCheck | None
    segmenter: str
    ignore: list[str]
    features: dict[str, str]
    sentiment: bool
    window: int | None
    max_length: int | None
    training: Training
    notes: list[str]
    format: int
    versions: dict[str, str]

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        trained, stored = manifest.training.get("backbone", {}), manifest.backbone
        name = f"static:name={trained['name']}" if trained.get("kind") == "static" else trained.get("name")
        return cls(
            task=manifest.task,
            labels=manifest.labels,
            scale=class_values(manifest.to_task()),
            questions=[each.levels for each in manifest.to_task().questions if each.levels],
            backbone=name or trained.get("kind") or stored.get("title") or stored["kind"],
            export=manifest.export.format if manifest.export else None,
            thresholds=manifest.to_task().thresholds or None,
            temperature=manifest.temperature,
            abstention=manifest.abstention or None,
            target_accuracy=manifest.settings.get("target_accuracy"),
            fast=manifest.fast,
            segmenter=manifest.segmenter,
            ignore=manifest.ignore,
            features={column.name: column.kind for column in manifest.features},
            sentiment=manifest.sentiment,
            window=manifest.tokens.window,
            max_length=manifest.tokens.max_length,
            training=Training.from_json(manifest.training),
            notes=manifest.notes,
            format=manifest.format,
            versions=manifest.versions,
        )

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self) | {"fast": self.fast and asdict(self.fast)}

    def parts(self) -> list[Part]:
        facts = {
            "Kind": f"{'opinion' if self.sentiment else self.task} "
            + (f"{self.export} export" if self.export else "model"),
            "Labels": f"{len(self.labels):,}: {listed(self.labels, limit=_MOST_LISTED)}",
            "Ordered": self._order(),
            "Answers": "; ".join(map(" > ".join, self.questions)),
            "Thresholds": thresholds_line(self.thresholds, _MOST_LISTED),
            "Backbone": self.backbone,
            "Text columns": " + ".join(self.training.text_columns),
            "Features": ", ".join(f"{name} ({kind})" for name, kind in self.features.items()),
            "Training": from_names(self.training) or self._run(),
            "Teacher": "; ".join(teacher_lines(self.training)),
            "Updated": self._update(),
            "Accuracy": held_out_accuracy(self.training) or "not measured",
            "Abstains": self._abstention(),
            "With --fast": self._fast(),
            "Clauses": f"cut by the method called {self.segmenter}",
            "Ignores": listed(self.ignore, limit=_MOST_LISTED),
            "Long texts": self._long_texts(),
        }
        notes = [Sentence("\n".join(f"Note: {note}" for note in self.notes), "warning")] if self.notes else []
        return [Facts([Fact(name, value) for name, value in facts.items() if value]), *notes]

    def _order(self) -> str:
        steps = [
            (value, label) for label, value in zip(self.labels, self.scale or (), strict=False) if value is not None
        ]
        if self.task == "single-label":
            steps.sort(key=lambda step: step[0])
        return ", ".join(str(label) for _, label in steps)

    def _run(self) -> str:
        if not (run := self.training.run):
            return ""
        kind = run.augment["kind"]
        method = {"none": "without augmentation", "auto": "with automatic augmentation"}.get(kind, f"with {kind}")
        return f"on {counted(run.rows, 'row')} {method}; kept epoch {run.best_epoch} of {run.epochs}; seed {run.seed}"

    def _update(self) -> str:
        if not (update := self.training.update):
            return ""
        added = f", adding {listed(update.added_classes)}" if update.added_classes else ""
        return f"{counted(update.number, 'time')}, most recently with {counted(update.rows, 'row')}{added}"

    def _abstention(self) -> str:
        if not self.abstention:
            return "on blank texts only"
        target = f", aiming at an accuracy of {self.target_accuracy:.1%}" if self.target_accuracy else ""
        least = self.abstention["least_confidence"]
        return f"on blank and unfamiliar texts, and below a confidence of {least:.1%}{target}"

    def _fast(self) -> str:
        if not (check := self.fast):
            return ""
        loss = f"{100 * check.expected_loss:.1f} points of accuracy, going by {check.rows:,} held-out rows"
        if check.expected_loss > MOST_LOSS:
            return f"nothing changes, since it would lose {loss}"
        first = f"answers {check.first_stage:.0%} of the texts without a layer, " if check.first_stage else ""
        return f"{first}runs {check.depth:.0%} of the layers in 8 bits, and is expected to lose {loss}"

    def _long_texts(self) -> str:
        if self.max_length:
            return f"cut after {self.max_length:,} tokens"
        return f"read whole, in chunks of {self.window:,} tokens" if self.window else "read whole"


def held_out_accuracy(training: Training) -> str:
    """A model's one accuracy, with its interval and the rows that it rests on. Empty if it has none."""
    if not ((score := training.held_out) and score.interval):
        return ""
    low, high = score.interval
    rows = f"{score.rows:,} {score.kind or ('cross-validated' if training.is_out_of_fold else 'validation')} rows"
    accuracy = f"{score.accuracy:.1%} accurate (95% interval {low:.1%} to {high:.1%}) on {rows}"
    if score.mean_error is None:
        return accuracy
    near = f"off by {on_scale(score.mean_error)} on average, within one of the label {score.within_one:.0%} of the time"
    return f"{near}, and exactly {accuracy}"


def from_names(training: Training) -> str:
    """What a model learned from, if some of its classes had only a name. Otherwise empty."""
    if not (training.named_classes and (run := training.run)):
        return ""
    rows = f", {counted(run.rows, 'labelled row')}" if run.rows else ""
    texts = counted(run.unlabelled_rows, "unlabelled text")
    return f"learned from {counted(len(training.named_classes), 'class name')}{rows} and {texts}"


def teacher_lines(training: Training) -> list[str]:
    """What a teacher was asked, and what that measured. Each line follows "It"."""
    if not (taught := training.teacher):
        return []

    def measured(found: Share) -> str:
        return "{:.1%} (95% interval {:.1%} to {:.1%}) of {:,}".format(found.share, *found.interval, found.rows)

    lines = [f"learned from {counted(taught.questions, 'question')} to {taught.model or f'a {taught.kind}'}"]
    if taught.against_labels:
        lines[0] += f", which gave your own label for {measured(taught.against_labels)} rows"
    return lines + (
        [f"agrees with the teacher on {measured(taught.agreement)} random rows"] if taught.agreement else []
    )


def thresholds_line(thresholds: dict[str, float] | None, most: int) -> str:
    """From which probability a multi-label model predicts each label. Empty if it has no thresholds."""
    if thresholds and len(thresholds) > most:
        return f"{min(thresholds.values()):.2f} to {max(thresholds.values()):.2f}; `inspect MODEL --json` lists all"
    return ", ".join(f"{label} {value:.2f}" for label, value in (thresholds or {}).items())
