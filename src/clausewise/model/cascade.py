"""The cascade of `fast`: a bag of tokens answers the clearest texts, and the others go up the layers until they are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers, products
from clausewise.model.encoder import Encoder
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.exits import Exits
from clausewise.model.first_stage import Glance
from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens
from clausewise.task import Task

_BLOCKS_A_BATCH = 8
"""So that the chunks that stay still fill the blocks of the upper layers."""


def judge_of(model: Predictor) -> Predictor:
    """The plain model that answers for what the encoder reads at once: a text, or an opinion model's clause."""
    judge = replace(model.of_a_clause(), calibration=model.calibration) if model.sentiment else model
    return judge.with_target(None)


def expected_losses(task: Task, exact: Floats, logits: Floats) -> Floats:
    """For each row, how much less likely to be right is the decision by `logits`, if those that are `exact` hold."""
    probabilities = task.link(exact)
    ours, theirs = (task.likelihoods(probabilities, task.decide(task.link(each))[0]) for each in (exact, logits))
    return np.abs(ours.prod(1) - theirs.prod(1))


class Cascade(StackEncoder):
    """`whole`, the model's encoder in 8 bits, with exits."""

    def __init__(self, model: Predictor, whole: StackEncoder, exits: Exits, most_risk: float) -> None:
        vars(self).update(vars(whole))
        self.token_budget = _BLOCKS_A_BATCH * whole.token_budget
        self._whole, self._judge, self._exits, self._most_risk = whole, judge_of(model), exits, most_risk
        weight, bias = self._judge.head
        self._weights, self._biases = weight @ exits.maps, exits.offsets @ weight.T + bias

    def at_full_depth(self) -> Encoder:
        return self._whole

    def run(self, chunks: Sequence[Tokens]) -> Floats:
        return self.answer(chunks)[0]

    def answer(self, chunks: Sequence[Tokens]) -> tuple[Floats, Numbers]:
        """Each chunk's vector, and the number of layers that it ran."""
        vectors, layers = np.empty((len(chunks), self.width), dtype=np.float32), np.zeros(len(chunks), dtype=np.int64)
        glance, rest = Glance.of(self._exits.bag, chunks, self.stack.word_vectors), np.arange(len(chunks))
        if self._exits.bag:
            leave, estimates = self._leaving(0, glance.static, glance)
            vectors[leave], rest = estimates, rest[~leave]

        def leaving(layer: int, rows: Numbers, states: Floats) -> tuple[Flags, Floats]:
            return self._leaving(layer, states, glance.take(rest[rows]))

        if len(rest):
            first_exit = int(bool(self._exits.bag))
            vectors[rest], layers[rest] = self.climb([chunks[row] for row in rest.tolist()], leaving, first_exit)
        return vectors, layers

    def _leaving(self, layer: int, states: Floats, glance: Glance) -> tuple[Flags, Floats]:
        judge, exits, temperature = self._judge, self._exits, self._judge.calibration.temperature
        inputs = glance.beside(states, self.width)
        scores = products(inputs - exits.means[layer], self._weights[layer]) + self._biases[layer]
        logits = scores.astype(np.float64) / temperature
        leave = exits.risks(judge.task, layer, logits, temperature, glance.negation) <= self._most_risk
        estimates = exits.estimate(layer, inputs[leave])
        if len(estimates) and (abstention := judge.calibration.abstention):
            confidence = judge.task.decide(judge.task.link(logits[leave]))[1]
            distances = abstention.familiarity.distances(estimates)
            answered = exits.answers(abstention, layer, distances, confidence, glance.take(leave))
            leave[leave], estimates = answered, estimates[answered]
        return leave, estimates
