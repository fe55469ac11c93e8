"""Training from a limited number of a teacher's answers: which rows it is asked about, and what it is measured by."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from clausewise.api.learning_advice import choose_rows
from clausewise.api.learning_head import HeadFitter
from clausewise.backbones.settings.names import resolve_backbone
from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name, counted
from clausewise.core.progress import Advance, Reporter
from clausewise.core.seed import choose_seed
from clausewise.core.values import is_blank, text_key
from clausewise.model.features import refuse_features
from clausewise.model.predictor import Head, Predictor
from clausewise.model.record import Share, Teaching
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.class_names import ClassList, wordings
from clausewise.task.examples import Examples
from clausewise.task.ordered import scales_of
from clausewise.task.splits import FEWEST_TO_CALIBRATE
from clausewise.teacher.answers import Answer, as_examples
from clausewise.teacher.base import Function, Teacher
from clausewise.teacher.forms import LabelForm
from clausewise.teacher.numbers import Asking
from clausewise.teacher.session import Session
from clausewise.text import Span
from clausewise.text.phrases import find_quote
from clausewise.training import ignoring
from clausewise.training.distributed import launched
from clausewise.training.options import Options
from clausewise.training.order import untrained_encoder
from clausewise.training.taught import Lesson, fit_taught

_MOST_FOR_A_HEAD = 2000


class Questions(NamedTuple):
    """How the budget is spent. A larger one asks these again, so their stored answers serve it too."""

    checks: Examples
    """Rows with a person's label."""
    sample: list[str]
    candidates: list[str]
    chosen: int
    """How many of the `candidates` are asked."""

    @classmethod
    def of(cls, people: Examples, texts: list[str], budget: int, rng: np.random.Generator) -> Self:
        texts = [texts[row] for row in rng.permutation(len(texts))]
        count = min(Asking.most_checks, max(int(Asking.check_share * budget), budget - len(texts)))
        checks = people.take(rng.permutation(len(people))[:count].tolist())
        left = min(budget - len(checks), len(texts))
        size, reserved = (min(Asking.most_in_sample, int(Asking.sample_share * rows)) for rows in (left, len(texts)))
        # Whatever a larger budget would draw for its sample is the last to become a candidate.
        most = max(Asking.candidates, Asking.candidates_a_question * left)
        candidates = texts[reserved:][:most]
        candidates += texts[size:reserved][: max(0, left - size - len(candidates))]
        return cls(checks, texts[:size], candidates, left - size)

    @property
    def total(self) -> int:
        return len(self.checks) + len(self.sample) + self.chosen

    def in_words(self) -> str:
        parts = {
            "to teach": self.chosen,
            "drawn at random to measure the student": len(self.sample),
            "with your labels to measure the teacher": len(self.checks),
        }
        return f"{counted(self.total, 'text')} ({', '.join(f'{rows:,} {how}' for how, rows in parts.items() if rows)})"


def train_with_teacher(
    teacher: Teacher,
    budget: int | None,
    task: Task,
    people: Examples,
    valid: Examples | None,
    options: Options,
    reporter: Reporter,
    checkpoint: Path | None,
    resume: bool,
) -> Predictor:
    """A student of the rows that `people` labelled, and of the teacher's labels for some of `options.unlabelled`."""
    refuse_features(people.texts or options.unlabelled, "A teacher reads only a row's text")
    if options.distributed and launched()[1] > 1:
        raise InputError("Under torchrun every process would ask the teacher. Train with it in one process.")
    teacher.check(task, reporter)
    options = replace(options, random_state=choose_seed(options.random_state))
    rng, budget = np.random.default_rng(options.random_state), budget or Asking.rows
    known = ignoring.without(options.ignored, people.followed_by(valid) if valid else people)
    texts = _new_texts(options, known)
    distinct = known.take([*{text_key(text): row for row, text in enumerate(known.texts)}.values()])
    questions = Questions.of(distinct, [*texts], budget, rng)
    if not texts:
        _without_texts(people, reporter)
    classes = options.classes or {}
    is_open = isinstance(teacher, Function) and not (known or scales_of(task))
    form = LabelForm(task, classes, [*classes] if len(classes) == len(task.classes) else (), is_open)
    rounds = _Rounds(questions, options, reporter, rng).prepared()
    with Session(teacher, form, reporter, checkpoint, resume) as session:
        session.announce(questions.in_words())
        with reporter.stage("Asking the teacher", questions.total) as advance:
            checked, sampled = (session.ask(each, advance) for each in (questions.checks.texts, questions.sample))
            if is_open and any(answer.is_several for answer in sampled):
                reporter.note("The teacher can give a text several labels, so the model is multi-label.")
                task = Task.yes_or_no(task.classes)
                people = Examples.unlabelled(task, [])
            session.form = replace(form, task=task, may_be_several=False)
            chosen = rounds.run(task, ignoring.without(options.ignored, people), session, advance)
    sample, right = as_examples(task, questions.sample, sampled), _right(task, questions.checks, checked)
    if texts and not (people or len(np.unique(chosen.followed_by(sample).labels, axis=0)) > 1):
        raise InputError(
            "The teacher's answers do not tell any two texts apart, so there is nothing to learn. Describe the classes "
            f"in {argument_name('classes')}, raise {argument_name('teacher_rows')}, or try another teacher."
        )
    weight = _weight(task, questions.checks, right, reporter)
    lesson = Lesson(people, *(_as_given(rows, texts, weight) for rows in (chosen, sample)))
    model, agreement = fit_taught(task, lesson, valid, options, reporter, checkpoint, resume)
    record = Teaching(teacher.kind, teacher.name, session.questions, Share.of(agreement), Share.of(right))
    return model.with_training(teacher=record)


@dataclass(eq=False)
class _Rounds:
    """As on the labelling page: a head on a fixed encoder is fitted to the labels so far, and chooses the next rows."""

    questions: Questions
    options: Options
    reporter: Reporter
    rng: np.random.Generator
    vectors: Vectors = field(init=False)

    @property
    def has_a_choice(self) -> bool:
        return 0 < self.questions.chosen < len(self.questions.candidates)

    def prepared(self) -> Self:
        """The encoder is opened and the texts are read before anything is paid for."""
        if self.has_a_choice:
            options, texts = self.options, self.questions.candidates
            if not resolve_backbone(options.backbone).pretrained:
                options = replace(options, backbone="auto")
            self.vectors = Vectors(untrained_encoder(options, texts, self.reporter), self.reporter)
            self._encoded(texts)
            self.vectors = self.vectors.silent()
        return self

    def run(self, task: Task, people: Examples, session: Session, advance: Advance) -> Examples:
        texts, count = self.questions.candidates, self.questions.chosen
        if not self.has_a_choice:
            return as_examples(task, texts[:count], session.ask(texts[:count], advance))
        encoder, classes = self.vectors.encoder, self.options.classes
        start = Predictor(encoder, Head.of(np.zeros((0, encoder.width)), np.zeros(0)), Task.choice([]))
        examples = classes.examples if isinstance(classes, ClassList) else ()
        fitter = HeadFitter(start, task, wordings(task.classes, classes), [], self.vectors, examples)
        people = people.take(self.rng.permutation(len(people))[:_MOST_FOR_A_HEAD].tolist())
        taught, is_open = people.take([]), np.ones(len(texts), dtype=bool)
        while (asked := int((~is_open).sum())) < count:
            size = max(Asking.least_in_a_round, int(Asking.growth_a_round * asked))
            rows = self._next(fitter, people.followed_by(taught), np.flatnonzero(is_open), size)[: count - asked]
            is_open[rows], batch = False, [texts[row] for row in rows]
            taught = taught.followed_by(as_examples(task, batch, session.ask(batch, advance)))
        return taught

    def _next(self, fitter: HeadFitter, rows: Examples, free: Numbers, size: int) -> Numbers:
        """While no head can be fitted, the candidates come in their own order, which is random."""
        vectors = self._encoded([self.questions.candidates[row] for row in free])
        if (fit := fitter.fit(rows, self._encoded(rows.texts), rows.take([]), vectors)) is None:
            return free[:size]
        return free[choose_rows(fit.probe, vectors, size, self.rng)]

    def _encoded(self, texts: Sequence[str]) -> Floats:
        return self.vectors.of([text[: Asking.characters_to_choose_by] for text in texts])


def _new_texts(options: Options, known: Examples) -> dict[str, str]:
    """Each different text that no person has labelled: from what is sent, without any ignored phrase, to the whole."""
    taken, found = set(map(text_key, known.texts)), {}
    for whole in options.unlabelled:
        if not is_blank(text := options.ignored.remove(whole)) and (key := text_key(text)) not in taken:
            found[text] = whole
            taken.add(key)
    return found


def _as_given(rows: Examples, wholes: dict[str, str], weight: float) -> Examples:
    """The rows with their ignored phrases again, which training removes and reports itself."""

    def moved(text: str, spans: list[Span] | None) -> list[Span] | None:
        return spans and [*filter(None, (find_quote(text[start:end], wholes[text]) for start, end in spans))]

    spans = [*map(moved, rows.texts, rows.spans)]
    return replace(rows, texts=[wholes[text] for text in rows.texts], spans=spans, weights=[weight] * len(rows))


def _without_texts(people: Examples, reporter: Reporter) -> None:
    if not people:
        raise InputError("There is no text for the teacher to label.")
    reporter.warn(
        "Every text has a label of yours, and yours win, so the teacher is only measured. Give it texts without "
        f"labels in {argument('unlabelled')}."
    )


def _right(task: Task, checks: Examples, answers: list[Answer]) -> Flags:
    """Of the checks that the teacher answered, which it answered as the person did."""
    if not checks:
        return np.zeros(0, dtype=bool)
    truth = checks.take([row for row, answer in enumerate(answers) if not answer.fault])
    return task.correct(as_examples(task, checks.texts, answers).labels, truth.labels)


def _weight(task: Task, checks: Examples, right: Flags, reporter: Reporter) -> float:
    """What a teacher's label counts beside a person's: how far it is from guessing, and from being always right."""
    if not len(right):
        return 1.0
    shares = np.unique(checks.labels, axis=0, return_counts=True)[1] / len(checks)
    chance = min(float(shares @ shares), 0.5) if task.multi_label else 1 / len(task.classes)
    if len(right) >= FEWEST_TO_CALIBRATE and right.mean() <= chance:
        reporter.warn(
            f"The teacher gives your label for {right.sum():,} of {counted(len(right), 'row')}, no more than guessing "
            f"would, so its labels count little. Describe the classes in {argument_name('classes')}."
        )
    accuracy = (right.sum() + Asking.rows_of_trust) / (len(right) + Asking.rows_of_trust)
    return max(Asking.least_weight, float((accuracy - chance) / (1 - chance)))
