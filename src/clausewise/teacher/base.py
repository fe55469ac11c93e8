"""`Teacher`, and the two kinds that run in this process. `service` has the third."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any, ClassVar

import narwhals.stable.v2 as narwhals

from clausewise.core.arrays import Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, counted, listed
from clausewise.core.progress import Advance, Reporter, ignore
from clausewise.core.values import MAX_TEXT_CHARS
from clausewise.model.predictor import Predictor
from clausewise.task import Task
from clausewise.task.labels import class_numbers
from clausewise.teacher.answers import Answer
from clausewise.teacher.forms import Form, LabelForm


class Teacher(ABC):
    """Anything that answers for texts. A `Session` asks it, and remembers what it said."""

    kind: ClassVar[str]
    most_characters: ClassVar[int] = MAX_TEXT_CHARS
    """Of a longer text, it gets the beginning."""
    advice: ClassVar[str] = ""
    """What to do when its answers are of no use."""

    @property
    def name(self) -> str | None:
        """What a saved model may record of it."""
        return None

    @property
    def place(self) -> str:
        """Where the texts go, for a message."""
        return "the teacher"

    def identity(self, checkpoint: Path | None) -> str | None:
        """What its answers are stored under. Without one they last for one run."""
        return None

    def check(self, task: Task, reporter: Reporter) -> None:  # noqa: B027
        """Refuse a task that it cannot answer."""

    @abstractmethod
    def answers(self, texts: Sequence[str], form: Form, stop: Event) -> Iterator[tuple[int, Answer]]:
        """Each text's place and its answer, as they arrive. Once `stop` is set, it need not start on more."""


@dataclass(frozen=True, eq=False)
class SavedModel(Teacher):
    """It answers for free, so it can also label the many mixes of distillation."""

    kind = "model"

    model: Predictor

    def check(self, task: Task, reporter: Reporter) -> None:
        own = self.model.task
        if lacking := own.unknown(task.classes):
            raise InputError(
                f"The teacher does not know the labels {listed(lacking)}; its own are {listed(own.classes)}. "
                "Train it on these labels, or rename them."
            )
        places = own.question_of[class_numbers(task.classes, own.classes)]
        for number, (question, rows) in enumerate(zip(task.questions, task.rows, strict=True)):
            # One question of the teacher must hold these classes and no other of the student's. It may know more.
            place = places[rows.start]
            if own.questions[place].kind != question.kind or ((places == place) != (task.question_of == number)).any():
                raise InputError(
                    f"The teacher is {own.name}, and the data is {task.name}: they do not ask the same question about "
                    f"{listed(question.classes)}. Train the teacher on this data."
                )
        if names := self.model.features.names:
            reporter.note(f"The teacher labels new texts, so it does so without its columns {listed(names)}.")

    def probabilities(self, task: Task, texts: Sequence[str], advance: Advance = ignore) -> Floats:
        """Those of the task's classes."""
        logits = self.model.logits(self.model.encoder.represent(texts, advance))
        return task.link(logits[:, class_numbers(task.classes, self.model.task.classes)])

    def answers(self, texts: Sequence[str], form: Form, stop: Event) -> Iterator[tuple[int, Answer]]:
        assert isinstance(form, LabelForm)
        return enumerate(Answer(probabilities=row) for row in self.probabilities(form.task, texts).tolist())


@dataclass(frozen=True, eq=False)
class Function(Teacher):
    """It takes a list of texts, and gives one reply for each."""

    kind = "function"
    advice = "For each text it must give one of the classes or a probability for each, or else a topic's name."

    function: Callable[[list[str]], Any]

    def identity(self, checkpoint: Path | None) -> str | None:
        """Nothing tells whether two functions answer alike, except the user's word that a run is being resumed."""
        return str(checkpoint.resolve()) if checkpoint else None

    def answers(self, texts: Sequence[str], form: Form, stop: Event) -> Iterator[tuple[int, Answer]]:
        replies = _rows(self.function([*map(str, texts)]), form)
        if len(replies) != len(texts):
            raise InputError(
                f"The function in {argument('teacher')} gave {counted(len(replies), 'answer')} for "
                f"{counted(len(texts), 'text')}. It must give one for each, or None where it has none."
            )
        return enumerate(map(form.read, replies, texts))


def _rows(replies: Any, form: Form) -> list[Any]:
    """A frame gives each row by its columns' names, unless it has one column, or its columns are only numbered."""
    if isinstance(frame := narwhals.from_native(replies, eager_only=True, pass_through=True), narwhals.DataFrame):
        is_numbered = frame.columns == [*range(len(frame.columns))]
        if is_numbered and frame.columns[1:] and isinstance(form, LabelForm) and form.task.unknown(frame.columns):
            return [*frame.iter_rows()]
        return frame.rows(named=True) if frame.columns[1:] else [row[0] for row in frame.iter_rows()]
    if isinstance(replies, str | bytes | Mapping) or not isinstance(replies, Iterable):
        raise InputError(
            f"The function in {argument('teacher')} gets a list of texts and must give a list with an answer for "
            f"each, but it gave a {type(replies).__name__}."
        )
    return [*replies]
