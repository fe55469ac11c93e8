"""`fast`: the fastest form of a model that keeps the promise, and a note where that is not the whole cascade."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.core.messages import argument_name
from clausewise.core.progress import Advance, Reporter
from clausewise.model.cascade import Cascade, expected_losses, judge_of
from clausewise.model.engine.encoders import BagEncoder, SmallEncoder, StackEncoder
from clausewise.model.engine.graph import int8_product_works
from clausewise.model.fast_promise import MOST_LOSS
from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens

_TEXTS_FOR_RANGES = 64
_TEXTS_OF_A_TRIAL = 200
"""Without a held-out check, so many of the user's texts are read both ways before 8 bits answer any."""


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
        self._exact, self._rounded = model.encoder, model.encoder.in_8_bits()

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


def made_fast(model: Predictor, warn: Callable[[str], None]) -> tuple[Predictor, str | None]:
    """The fastest form of the model that keeps the promise, and what to tell the user if that is not the whole.

    `warn` is told later if a model without a held-out check turns out to lose too much on the texts that it reads.
    """
    name, settings = argument_name("fast"), model.calibration.fast
    exact = f"so {name} changes nothing."
    if isinstance(model.encoder, SmallEncoder | BagEncoder):
        return model, f"{model.encoder.title} is too small to gain from 8 bits or early exits, {exact}"
    if not isinstance(model.encoder, StackEncoder):
        return model, f"This is not a saved model of the BERT family that runs on a CPU in fp32, {exact}"
    if not int8_product_works():
        return model, f"This version of ONNX Runtime cannot multiply in 8 bits as clausewise needs, {exact}"
    if settings is None:
        return replace(model, encoder=OnTrial(judge_of(model), warn)), (
            f"This model has no held-out check of {name}, so it answers exactly until {_TEXTS_OF_A_TRIAL} of your "
            "texts show that 8 bits are safe. Calibrating it on a few hundred labelled rows adds the other stages."
        )
    if not settings.check.passed:
        return model, _too_costly(f"{settings.check.rows:,} held-out rows", settings.check.expected_loss)
    calibration = replace(model.calibration, abstention=settings.abstention, errors=settings.errors)
    whole = model.encoder.in_8_bits(settings.ranges)
    if settings.exits is None or settings.check.most_risk is None:
        why = "A model with features has no early exits" if model.features else "No early exit was shown to be safe"
        note = f"{why}, so {name} runs every layer, in 8 bits."
        return replace(model, encoder=whole, calibration=calibration), note
    cascade = Cascade(model, whole, settings.exits, settings.check.most_risk)
    return replace(model, encoder=cascade, calibration=calibration), None


def ranges_on(encoder: StackEncoder, texts: Sequence[str]) -> dict[str, Floats]:
    """From a chunk of texts all through the list. The bundled ones keep a few odd texts from giving narrow ranges."""
    chosen = [*texts[:: -(-len(texts) // _TEXTS_FOR_RANGES)], *bundled_texts(_TEXTS_FOR_RANGES // 2), ""]
    return encoder.ranges([encoder.tokenizer.chunks(ids)[0] for ids in encoder.tokenizer.tokenize(chosen)])


def bundled_texts(count: int) -> list[str]:
    """The first of the demo's reviews."""
    lines = (Path(__file__).parent.parent / "demo_data" / "reviews.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines[:count]]
