"""`Session`: one run's questions to a teacher. It asks only what is not stored, and stops when no answer is of use."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from threading import Event
from typing import Self

from clausewise.core.errors import InputError
from clausewise.core.messages import counted
from clausewise.core.progress import Advance, Reporter
from clausewise.model.record import PrivateNote
from clausewise.teacher.answers import Answer, Fault
from clausewise.teacher.base import Function, Teacher
from clausewise.teacher.cache import AnswerCache
from clausewise.teacher.forms import Form
from clausewise.teacher.numbers import Patience


class Session:
    """A context manager. A function's answers are stored only with a `checkpoint`, and reused only on `resume`."""

    def __init__(
        self, teacher: Teacher, form: Form, reporter: Reporter, checkpoint: Path | None = None, resume: bool = False
    ) -> None:
        self._teacher, self.form, self._reporter = teacher, form, reporter
        self._cache = AnswerCache(teacher.identity(checkpoint), reporter)
        if isinstance(teacher, Function) and not resume:
            self._cache.clear()
        self.questions = self._sent = self._cut = 0
        self._faults: Counter[Fault] = Counter()
        self._doubtful: list[tuple[str, Answer]] = []
        """The latest unusable answers. They are stored once a good one shows that the teacher itself is sound."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        try:
            if error is None:
                self._conclude()
            elif self._cache.path and self._has_answered:
                self._reporter.status("The answers so far are kept, so the same run will go on from here.")
        finally:
            self._cache.close()

    def announce(self, what: str) -> None:
        """Say `what` is sent and where, before anything is. The saved model does not keep the address."""
        kept = f" The answers are kept in {self._cache.path}." if self._cache.path else ""
        self._reporter.note(PrivateNote(f"{what} will be sent to {self._teacher.place}.{kept}"))

    def ask(self, texts: Sequence[str], advance: Advance) -> list[Answer]:
        """An answer for each text, which may be a fault."""
        self._cut += sum(len(text) > self._teacher.most_characters for text in texts)
        texts = [text[: self._teacher.most_characters] for text in texts]
        questions = [json.dumps([self.form.instructions, text]) for text in texts]
        found = {place: answer for place, each in enumerate(questions) if (answer := self._cache.get(each))}
        for answer in found.values():
            self._count(answer)
        advance(len(found))
        if missing := [place for place in range(len(texts)) if place not in found]:
            given = self._send([texts[place] for place in missing], [questions[place] for place in missing], advance)
            found |= {missing[at]: answer for at, answer in given.items()}
        return [found[place] for place in range(len(texts))]

    def _send(self, texts: list[str], questions: list[str], advance: Advance) -> dict[int, Answer]:
        """When patience ends, the answers that are under way are still taken, since they are paid for."""
        found, stop, refusal = {}, Event(), None
        for place, answer in self._teacher.answers(texts, self.form, stop):
            found[place], self._sent = answer, self._sent + 1
            self._doubtful.append((questions[place], answer))
            self._count(answer)
            advance(1)
            if not refusal and self._is_hopeless:
                refusal, self._doubtful = self._useless(), []
                stop.set()
        if refusal:
            raise refusal
        return found

    @property
    def _has_answered(self) -> bool:
        return self.questions > self._faults.total()

    @property
    def _is_hopeless(self) -> bool:
        failures = sum(answer.fault is Fault.FAILED for _, answer in self._doubtful)
        patience = Patience.later if self._has_answered else Patience.at_the_start
        return failures >= Patience.server_errors or len(self._doubtful) >= patience

    def _count(self, answer: Answer) -> None:
        self.questions += 1
        if answer.fault:
            self._faults[answer.fault] += 1
        else:
            self._store()

    def _store(self) -> None:
        """A failure of the server cost nothing, and may not recur."""
        for question, answer in self._doubtful:
            if answer.fault is not Fault.FAILED:
                self._cache.put(question, answer)
        self._doubtful = []

    def _useless(self) -> InputError:
        answers = [answer for _, answer in self._doubtful]
        said = next((f" It said {answer.detail}." for answer in reversed(answers) if answer.detail), "")
        faults = Counter(answer.fault for answer in answers if answer.fault) or self._faults
        return InputError(
            f"The teacher gave no usable answer to {counted(faults.total(), 'question')} in a row: {_listed(faults)}."
            f"{said} {self._teacher.advice}"
        )

    def _conclude(self) -> None:
        if self.questions and not self._has_answered:
            raise self._useless()
        self._store()
        if stored := self.questions - self._sent:
            self._reporter.status(f"{stored:,} of the {self.questions:,} answers were kept from an earlier run.")
        if self._cut:
            read = f"the first {self._teacher.most_characters:,} characters of {counted(self._cut, 'text')}"
            self._reporter.warn(f"The teacher read only {read}.")
        if self._faults:
            self._reporter.warn(
                f"The teacher gave no usable answer to {self._faults.total():,} of "
                f"{counted(self.questions, 'question')}: {_listed(self._faults)}."
            )


def _listed(faults: Counter[Fault]) -> str:
    return ", ".join(f"{count:,} {fault}" for fault, count in faults.most_common())
