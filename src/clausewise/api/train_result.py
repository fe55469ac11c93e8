"""The results of `train`: a model trained from the start, or one that was updated."""

from typing import Any, Self

from clausewise.api.description import from_names, held_out_accuracy, teacher_lines, thresholds_line
from clausewise.core.messages import counted
from clausewise.core.result import Bar, Part, Result, Sentence, Table, fields_as_json
from clausewise.core.wording import points
from clausewise.model.predictor import Predictor
from clausewise.model.record import AccuracyChange, Epoch, NewClassAccuracy, Training, Update

_MOST_THRESHOLDS = 12


class TrainingResult(Result):
    """`model` is the folder that it was saved in, and `origin` the model that it is an update of, if any."""

    model: str
    origin: str | None
    training: Training
    thresholds: dict[str, float] | None
    history: list[Epoch]
    notes: list[str]
    not_in_json = ("origin",)

    @classmethod
    def of(cls, model: Predictor, folder: str, origin: str | None = None) -> Self:
        record = model.record
        return cls(folder, origin, record.training, model.task.thresholds or None, record.history, record.notes)

    def to_json(self) -> dict[str, Any]:
        values = fields_as_json(self)
        return {"model": self.model, **values.pop("training"), **values}

    def parts(self) -> list[Part]:
        if self.origin and self.training.update:
            return self._update_parts(self.training.update)
        lines = [f"Saved the model in {self.model}."]
        if named := from_names(self.training):
            lines.append(f"It {named}.")
        elif (run := self.training.run) and run.epochs > 1:
            lines.append(f"It comes from epoch {run.best_epoch} of {run.epochs}.")
        accuracy = held_out_accuracy(self.training)
        lines = [" ".join(lines), *(f"It {line}." for line in teacher_lines(self.training))]
        lines.append(f"It is {accuracy}." if accuracy else "Its accuracy is unmeasured.")
        if gain := self.training.column_gain:
            lines.append(f"From the text alone, without the other columns, it is {gain.text_alone:.1%} accurate.")
        if thresholds := thresholds_line(self.thresholds, _MOST_THRESHOLDS):
            lines.append(f"The least probability at which each label is predicted: {thresholds}.")
        return [Sentence("\n".join(lines))]

    def _update_parts(self, update: Update) -> list[Part]:
        """The old classes come first, and are never mixed with others."""
        added = f", adding {counted(len(update.added_classes), 'class')}" if update.added_classes else ""
        trained = "Only the head changed" if update.trained == "head" else "The encoder and the head were both trained"
        saved = f"Saved {self.model}: {self.origin}, updated with {counted(update.rows, 'row')}{added}. {trained}."
        changes = {
            "Old classes": update.old_classes,
            "New rows of old classes": update.new_rows,
            "New classes": update.new_classes,
        }
        rows = [_row(title, change) for title, change in changes.items() if change]
        table = Table(["Accuracy", "Before", "Now", "Change", "95% interval", "Held-out rows"], rows)
        return [Sentence(saved), *([table] if rows else []), Sentence("\n".join(self._update_lines(update)))]

    def _update_lines(self, update: Update) -> list[str]:
        lines, old = [], update.old_classes or update.new_rows
        if update.mistakes:
            mistakes = counted(update.mistakes, "row")
            lines.append(f"Now right: {update.corrected:,} of the {mistakes} that {self.origin} got wrong.")
        if old and old.falls:
            falls = ", ".join(f"{label} {points(-fall)}" for label, fall in old.falls.items())
            lose = "seem to lose" if old.simulated else "lose"
            lines.append(f"The old classes that {lose} most, in points of recall: {falls}.")
        if not old:
            lines.append("No row of the old classes could be held out, so the update's effect on them is not measured.")
        elif old.simulated:
            lines.append("The old classes were tested on simulated rows only, so a loss of accuracy may not show here.")
        command = f"clausewise evaluate {self.model} FILE --against {self.origin}"
        return [*lines, f"To see what changed on your own test rows: {command}"]


def _row(title: str, change: AccuracyChange | NewClassAccuracy) -> list[str | Bar]:
    after, rows = f"{change.after:.1%}", f"{change.rows:,}"
    if isinstance(change, NewClassAccuracy):
        return [title, "", after, "", "{:.0%} to {:.0%}".format(*change.interval), rows]
    difference, interval = points(change.after - change.before), " to ".join(map(points, change.interval or ()))
    return [title, f"{change.before:.1%}", after, difference, interval, "simulated" if change.simulated else rows]
