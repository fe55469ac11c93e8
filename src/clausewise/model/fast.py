"""`fast`: the same model in 8 bits, stopping at an earlier layer where that is safe, or a note on why not."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from clausewise.core.arrays import Flags, Floats
from clausewise.core.messages import argument_name
from clausewise.core.progress import Advance, Reporter
from clausewise.model.engine.encoders import SmallEncoder, StackEncoder
from clausewise.model.engine.graph import int8_product_works
from clausewise.model.exits import Exits
from clausewise.model.fast_promise import MOST_LOSS
from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens
from clausewise.task import Task

_TEXTS_OF_A_TRIAL = 200
"""Without a held-out check, so many of the user's texts are read both ways before 8 bits answer any."""


class EarlyExit:
    """A text goes on where the model would abstain on its estimate, since later layers may know better."""

    def __init__(self, model: Predictor, exits: Exits, most_risk: float) -> None:
        self._model = model.with_target(None)
        self._exits, self._most_risk = exits, most_risk
        self._weights = np.einsum("cd,ldh->lch", model.head.weight, exits.maps)
        self._biases = np.einsum("cd,ld->lc", model.head.weight, exits.offsets) + model.head.bias

    def __call__(self, layer: int, states: Floats) -> tuple[Flags, Floats]:
        model, exits, temperature = self._model, self._exits, self._model.calibration.temperature
        scores = np.einsum("nh,ch->nc", states - exits.means[layer], self._weights[layer]) + self._biases[layer]
        leave = exits.risks(model.task, layer, scores.astype(np.float64) / temperature, temperature) <= self._most_risk
        estimates = exits.estimate(layer, states[leave])
        if len(estimates):
            answered = ~model.predict(estimates).abstain
            leave[leave], estimates = answered, estimates[answered]
        return leave, estimates


def expected_losses(task: Task, exact: Floats, logits: Floats) -> Floats:
    """For each row, how much less likely to be right is the decision by `logits`, if those that are `exact` hold."""
    probabilities = task.link(exact)
    ours, theirs = (task.likelihoods(probabilities, task.decide(task.link(each))[0]) for each in (exact, logits))
    return np.abs(ours.prod(1) - theirs.prod(1))


@dataclass
class _Verdict:
    """What the texts read so far say of 8 bits. `passed` is None until there are enough."""

    losses: list[float] = field(default_factory=list)
    passed: bool | None = None


class OnTrial(StackEncoder):
    """Exact until 8 bits have been seen to keep the promise on the user's own texts, which needs no labels."""

    def __init__(self, model: Predictor, warn: Callable[[str], None]) -> None:
        assert isinstance(model.encoder, StackEncoder)
        vars(self).update(vars(model.encoder))
        self._model, self._warn, self._verdict = model, warn, _Verdict()
        self._exact, self._rounded = model.encoder, model.encoder.changed(int8=True)

    def __getstate__(self) -> object:
        """A terminal cannot be pickled, so a copy warns as the library does."""
        return vars(self) | {"_warn": Reporter().warn}

    @property
    def settled(self) -> bool:
        return self._verdict.passed is not None

    def run(self, chunks: Sequence[Tokens]) -> Floats:
        return self._chosen(chunks).run(chunks)

    def run_in_batches(self, chunks: Sequence[Tokens], advance: Advance) -> Floats:
        return self._chosen(chunks).run_in_batches(chunks, advance)

    def _chosen(self, chunks: Sequence[Tokens]) -> StackEncoder:
        verdict, model = self._verdict, self._model
        if verdict.passed is None and chunks:
            sample = chunks[:: max(1, len(chunks) // _TEXTS_OF_A_TRIAL)][:_TEXTS_OF_A_TRIAL]
            logits = (model.logits(each.represent_chunks(sample)) for each in (self._exact, self._rounded))
            verdict.losses += expected_losses(model.task, *logits).tolist()
            if verdict.passed is None and len(verdict.losses) >= _TEXTS_OF_A_TRIAL:
                verdict.passed = (loss := float(np.mean(verdict.losses))) <= MOST_LOSS
                if not verdict.passed:
                    self._warn(_too_costly(f"{len(verdict.losses):,} of these texts", loss))
        return self._rounded if verdict.passed else self._exact


def _too_costly(rows: str, loss: float) -> str:
    return (
        f"On {rows}, 8 bits were expected to cost {100 * loss:.1f} points of accuracy, more than {100 * MOST_LOSS:g}, "
        f"so {argument_name('fast')} changes nothing."
    )


def in_8_bits(model: Predictor, exits: Exits | None = None, most_risk: float | None = None) -> Predictor:
    """With these settings, unchecked. The model's encoder is a `StackEncoder`."""
    assert isinstance(model.encoder, StackEncoder)
    leaving = None if exits is None or most_risk is None else EarlyExit(model, exits, most_risk)
    return replace(model, encoder=model.encoder.changed(int8=True, leaving=leaving))


def made_fast(model: Predictor, warn: Callable[[str], None]) -> tuple[Predictor, str | None]:
    """The fastest form of the model that keeps the promise, and what to tell the user if that is not the whole.

    `warn` is told later if a model without a held-out check turns out to lose too much on the texts that it reads.
    """
    name, settings = argument_name("fast"), model.calibration.fast
    exact = f"so {name} changes nothing."
    if isinstance(model.encoder, SmallEncoder):
        return model, f"{model.encoder.title} is too small to gain from 8 bits or early exits, {exact}"
    if not isinstance(model.encoder, StackEncoder):
        return model, f"This is not a saved model of the BERT family that runs on a CPU in fp32, {exact}"
    if not int8_product_works():
        return model, f"This version of ONNX Runtime cannot multiply in 8 bits as clausewise needs, {exact}"
    if model.sentiment:
        return replace(model, encoder=OnTrial(model.of_a_clause(), warn)), (
            f"With {name}, an opinion model answers exactly until {_TEXTS_OF_A_TRIAL} of your clauses show that 8 "
            "bits are safe. It has no early exits."
        )
    if settings is None:
        return replace(model, encoder=OnTrial(model, warn)), (
            f"This model has no held-out check of {name}, so it answers exactly until {_TEXTS_OF_A_TRIAL} of your "
            "texts show that 8 bits are safe. Calibrating it on a few hundred labelled rows also adds early exits."
        )
    if not settings.check.passed:
        return model, _too_costly(f"{settings.check.rows:,} held-out rows", settings.check.expected_loss)
    quick = in_8_bits(model, settings.exits, settings.check.most_risk)
    quick = replace(
        quick, calibration=replace(model.calibration, abstention=settings.abstention, errors=settings.errors)
    )
    why = "A model with features has no early exits" if model.features else "No early exit was shown to be safe"
    return quick, None if settings.exits else f"{why}, so {name} runs every layer, in 8 bits."


def bundled_texts(count: int) -> list[str]:
    """The first of the demo's reviews."""
    lines = (Path(__file__).parent.parent / "demo_data" / "reviews.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines[:count]]
