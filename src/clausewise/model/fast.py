"""`fast`: the same model in 8 bits, stopping at an earlier layer where that is safe, or a note on why not."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from clausewise.core.arrays import Flags, Floats
from clausewise.core.messages import argument_name
from clausewise.model.engine.encoders import SmallEncoder, StackEncoder
from clausewise.model.exits import Exits
from clausewise.model.fast_promise import MOST_LOSS
from clausewise.model.predictor import Predictor

_PROBES, _MOST_CHANGE = 12, 0.05
"""Without held-out rows, 8 bits may move the probabilities of so many bundled texts by this much on average."""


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


def in_8_bits(model: Predictor, exits: Exits | None = None, most_risk: float | None = None) -> Predictor:
    """With these settings, unchecked. The model's encoder is a `StackEncoder`."""
    assert isinstance(model.encoder, StackEncoder)
    leaving = None if exits is None or most_risk is None else EarlyExit(model, exits, most_risk)
    return replace(model, encoder=model.encoder.changed(int8=True, leaving=leaving))


def made_fast(model: Predictor) -> tuple[Predictor, str | None]:
    """The fastest form of the model that keeps the promise, and what to tell the user if that is not the whole."""
    name, settings = argument_name("fast"), model.calibration.fast
    exact = f"so {name} changes nothing."
    if isinstance(model.encoder, SmallEncoder):
        return model, f"{model.encoder.title} is too small to gain from 8 bits or early exits, {exact}"
    if not isinstance(model.encoder, StackEncoder):
        return model, f"This is not a saved model of the BERT family that runs on a CPU in fp32, {exact}"
    if settings is None:
        rounded, texts = in_8_bits(model), bundled_texts(_PROBES)
        ours, theirs = (each.probabilities(each.encoder.represent(texts)) for each in (model, rounded))
        if not np.abs(ours - theirs).max(1).mean() <= _MOST_CHANGE:
            return model, f"8 bits change this model's probabilities too much, {exact}"
        return rounded, (
            f"This model has no held-out check of {name}, so it runs every layer in 8 bits, and what that costs in "
            "accuracy is unmeasured. Calibrating it on a few hundred labelled rows measures that and adds early exits."
        )
    if not settings.check.passed:
        return model, (
            f"On {settings.check.rows:,} held-out rows, 8 bits were expected to cost "
            f"{100 * settings.check.expected_loss:.1f} points of accuracy, more than {100 * MOST_LOSS:g}, {exact}"
        )
    quick = in_8_bits(model, settings.exits, settings.check.most_risk)
    quick = replace(
        quick, calibration=replace(model.calibration, abstention=settings.abstention, errors=settings.errors)
    )
    return (
        quick,
        None if settings.exits else f"No early exit was shown to be safe, so {name} runs every layer, in 8 bits.",
    )


def bundled_texts(count: int) -> list[str]:
    """The first of the demo's reviews."""
    lines = (Path(__file__).parent.parent / "demo_data" / "reviews.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines[:count]]
