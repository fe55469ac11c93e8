"""`Task`: a list of questions, and how the logits of all become probabilities, decisions and a loss.

Logits and probabilities have the shape (..., classes), with the questions' classes side by side.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.task.choice import Choice
from clausewise.task.layout import Labels, Layout
from clausewise.task.levels import is_a_tree, split_path
from clausewise.task.question import BLANK, Question
from clausewise.task.yes_or_no import YesOrNo

if TYPE_CHECKING:
    from torch import Tensor

Linear = tuple[Floats, Floats]
"""A weight matrix and its bias."""

LEAST_EXPONENT = -40
"""Smaller exponentials are subnormal numbers in fp32, on which a CPU is a hundred times slower."""


class Task(Layout):
    """It is decided once. Other code calls these methods or loops over `questions`, and does not ask for the kind."""

    @classmethod
    def choice(cls, classes: Sequence[Any]) -> Self:
        """A single-label task."""
        return cls([Choice(list(classes))])

    @classmethod
    def yes_or_no(cls, classes: Sequence[Any], thresholds: Floats | float = 0.5) -> Self:
        """A multi-label task."""
        pairs = zip(classes, np.broadcast_to(thresholds, len(classes)).tolist(), strict=True)
        return cls([YesOrNo([label], threshold) for label, threshold in pairs])

    @classmethod
    def with_levels(cls, classes: Sequence[Any], themes: Mapping[Any, Any] | None = None) -> Self:
        """A single-label task, with levels if the classes are written as `a > b` or have `themes`."""
        paths, names = [*map(split_path, classes)], []
        if themes and not is_a_tree(paths):
            paths, names = [[themes.get(label, label), label] for label in classes], ["theme", "topic"]
        if not is_a_tree(paths):
            return cls.choice(classes)
        names = names or [f"level {depth + 1}" for depth in range(max(map(len, paths)))]
        return cls([Choice(list(classes), levels=names, paths=paths)])

    @classmethod
    def of(cls, classes: Sequence[Any], *, multi_label: bool, themes: Mapping[Any, Any] | None = None) -> Self:
        """Either of the two, as a file or a user says."""
        return cls.yes_or_no(classes) if multi_label else cls.with_levels(classes, themes)

    @property
    def thresholds(self) -> dict[str, float]:
        """The probability from which each label is predicted, for the questions that decide by a threshold."""
        return {str(each.classes[0]): each.threshold for each in self.questions if each.threshold is not None}

    def with_thresholds(self, fit: Callable[[Flags], Floats]) -> Self:
        """`fit` gets the classes that have a threshold, and gives their new ones. It is called only if there is any."""
        have = np.array([question.threshold is not None for question in self.questions])
        if not have.any():
            return self
        fitted = iter(fit(have[self.question_of]).tolist())
        pairs = zip(self.questions, have, strict=True)
        return replace(self, questions=[replace(each, threshold=next(fitted)) if has else each for each, has in pairs])

    def rescaled(self, factor: float) -> Self:
        """This task deciding as before, on logits that are multiplied by `factor`."""
        return replace(self, questions=[question.rescaled(factor) for question in self.questions])

    def link(self, logits: Floats) -> Floats:
        """From logits to probabilities."""
        return self.side_by_side(lambda question, own: question.link(own), logits)

    def logits_of(self, probabilities: Floats) -> Floats:
        """Logits that `link` turns into these probabilities."""

        def of(question: Question, own: Floats) -> Floats:
            logs = np.log(np.maximum(question.answer_probabilities(own), np.exp(LEAST_EXPONENT)))
            return logs[..., question.implicit :] - question.implicit * logs[..., :1]

        return self.side_by_side(of, probabilities)

    def decide(self, probabilities: Floats) -> tuple[Labels, Floats]:
        """The predictions and their confidence, which is that of the least sure answer to a question that arises."""
        predicted = self.from_answers(self.by_question(lambda question, own: question.decide(own), probabilities))
        return predicted, self.likelihoods(probabilities, self.applied(predicted)).min(-1)

    def likelihoods(self, probabilities: Floats, labels: Labels) -> Floats:
        """The probability of each of a row's answers; shape (..., questions)."""

        def of(question: Question, own: Floats, answers: Numbers) -> Floats:
            return np.where(question.possible(answers), question.answer_probabilities(own), 0).sum(-1)

        return self.by_question(of, probabilities, labels)

    def completed(self, probabilities: Floats, labels: Labels) -> Labels:
        """The labels with the likeliest answer that fits in place of each blank."""

        def of(question: Question, own: Floats, answers: Numbers) -> Numbers:
            likeliest = np.where(question.possible(answers), question.answer_probabilities(own), -1).argmax(-1)
            return np.where(answers <= BLANK, likeliest, answers)

        return self.from_answers(self.by_question(of, probabilities, labels).astype(labels.dtype))

    def runner_up(self, probabilities: Floats) -> Labels:
        """The likeliest truth if the prediction is wrong: the least sure answer gives way to the next best."""

        def second(question: Question, own: Floats, answers: Numbers) -> Numbers:
            return np.where(question.one_hot(answers), -1, question.answer_probabilities(own)).argmax(-1)

        predicted = self.decide(probabilities)[0]
        least_sure = self.likelihoods(probabilities, predicted).argmin(-1)[..., None] == np.arange(len(self.questions))
        answers = np.where(least_sure, self.by_question(second, probabilities, predicted), self.answers(predicted))
        return self.from_answers(answers.astype(predicted.dtype))

    def lead(self, probabilities: Floats) -> Floats:
        """How far the least sure answer is ahead of the next best, in probability."""
        first = self.likelihoods(probabilities, self.decide(probabilities)[0])
        return np.abs(first - self.likelihoods(probabilities, self.runner_up(probabilities))).max(-1)

    def margins(self, logits: Floats) -> Floats:
        """How far the logits of each row must move for each other answer to win; shape (rows, rivals)."""
        return self.side_by_side(lambda question, own: question.margins(own), logits)

    def says_something(self, probabilities: Floats) -> Flags:
        """Which predictions name a class clearly enough to label a clause."""
        return np.any(self.by_question(lambda question, own: question.says_something(own), probabilities), axis=-1)

    def leading(self, probabilities: Floats) -> Numbers:
        """The one class that stands for each prediction: the most probable, and a predicted one if there is any."""
        return (probabilities + self.indicators(self.decide(probabilities)[0])).argmax(-1)

    def claims(self, probabilities: Floats, labels: Labels) -> tuple[Floats, Flags]:
        """What the calibration error compares: each probability that the model states, and whether it came true."""
        stated = self.by_question(lambda question, *own: question.claims(*own)[0], probabilities, labels)
        came_true = self.by_question(lambda question, *own: question.claims(*own)[1], probabilities, labels)
        asked = self.answered(labels)[:, : len(self.questions)]
        return stated[asked], came_true[asked]

    def log_odds(self, logits: Floats, number: int) -> Floats:
        """`log(p / (1 − p))` of one class. Unlike p, it does not saturate."""
        place = self.question_of[number]
        return self.questions[place].odds(logits[..., self.rows[place]], self.answer_of[number, ...])

    def contrast(self, logits: Floats, number: int) -> Floats:
        """The gradient of `log_odds` by one text's logits; shape (classes,)."""
        place, gradient = self.question_of[number], np.zeros(len(logits))
        rows = self.rows[place]
        gradient[rows] = self.questions[place].odds_gradient(logits[rows], self.answer_of[number, ...])
        return gradient

    def odds(self, logits: Floats, labels: Labels) -> Floats:
        """The log-odds of each of a row's answers, which are infinite for a blank; shape (rows, questions)."""
        odds = self.by_question(lambda question, *own: question.odds(*own), logits, labels)
        return np.where(self.answered(labels), odds, np.inf)

    def odds_gradient(self, logits: Floats, labels: Labels) -> Floats:
        """The gradient of each question's `odds` by its own logits; shape (rows, classes)."""
        return self.side_by_side(lambda question, *own: question.odds_gradient(*own), logits, labels)

    def least_odds(self, labels: Labels) -> Floats:
        """The `odds` above which each of these answers is sure to be given."""
        answers = self.answers(labels)
        return np.hstack([block.question.least_odds(answers[:, block.places]) for block in self.blocks])

    def normalisers(self, logits: Floats) -> Floats:
        """The log of each softmax's denominator; shape (rows, questions)."""

        def of(question: Question, own: Floats) -> Floats:
            scores = question.answer_logits(own)
            top = scores.max(-1, keepdims=True)
            return top[..., 0] + np.log(np.exp(np.maximum(scores - top, LEAST_EXPONENT)).sum(-1))

        return self.by_question(of, logits)

    def common(self, values: Floats) -> Floats:
        """The part of a head's rows that no answer depends on: a softmax ignores what all its logits share."""
        shared = np.zeros_like(values)
        for question, rows in zip(self.questions, self.rows, strict=True):
            shared[rows] = 0 if question.implicit else values[rows].mean(0)
        return shared

    def smoothed(self, weights: Floats) -> Floats:
        """Each question's `smoothed` of its own rows of a head."""
        return np.vstack([block.question.smoothed(weights[block.rows]) for block in self.blocks])

    def link_tensor(self, logits: "Tensor") -> "Tensor":
        """`link` in torch, for an export."""
        import torch

        parts = [block.question.link_tensor(logits[:, block.rows]) for block in self.blocks]
        return parts[0] if len(parts) == 1 else torch.cat(parts, -1)

    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", class_weights: "Tensor | None") -> "Tensor":
        """The sum of the questions' losses against soft targets, as a mean over the rows. `weights` is (rows, 1)."""
        first, *others = (
            question.loss(
                logits[:, rows], targets[:, rows], weights, None if class_weights is None else class_weights[rows]
            )
            for question, rows, _ in self.blocks
        )
        return sum(others, first)

    def smoothed_loss(self, logits: Floats, labels: Labels, slip: float) -> float:
        """The summed cross-entropy, if each row has the chance `slip` of one wrong answer."""
        each = slip / len(self.questions)

        def of(question: Question, own: Floats, answers: Numbers) -> Floats:
            scores, given = question.answer_logits(own), question.one_hot(answers)
            right, rival = np.where(given, scores, 0).sum(-1), np.where(given, -np.inf, scores).max(-1)
            return np.logaddexp.reduce(scores, axis=-1) - (1 - each) * right - each * rival

        return float(self.by_question(of, logits, labels)[self.answered(labels)].sum())

    @property
    def chance_loss(self) -> float:
        """The loss of guessing."""
        return sum(math.log(question.answer_count) for question in self.questions)

    def initial_bias(self, labels: Labels) -> Floats:
        """Where an untrained head starts."""
        return self.side_by_side(lambda question, own: question.initial_bias(own, len(labels)), self.counts(labels))

    def balanced_weights(self, labels: Labels) -> Floats:
        """The class weights under which every class counts alike."""
        return self.side_by_side(lambda question, own: question.balanced_weights(own, len(labels)), self.counts(labels))

    def row_weights(self, class_weights: Floats, labels: Labels) -> Floats:
        """What these class weights make each row weigh."""
        return self.by_question(lambda question, *own: question.row_weights(*own), class_weights, labels).mean(-1)

    def fit_linear(self, labels: Labels, fit: Callable[[Question, Numbers, slice], Linear]) -> Linear:
        """A head, from a function that fits a softmax to one question, given its answers and its rows."""
        weights, biases = [], []
        for question, rows, answers in zip(self.questions, self.rows, self.answers(labels).T, strict=True):
            weight, bias = fit(question, answers.astype(np.int64), rows)
            weights.append(weight[question.implicit :] - question.implicit * weight[0])
            biases.append(bias[question.implicit :] - question.implicit * bias[0])
        return np.vstack(weights), np.concatenate(biases)
