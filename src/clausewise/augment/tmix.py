"""TMix (Chen, Yang and Yang, ACL 2020), as the SSMix and ATMIX papers run it.

Each batch draws λ = max(λ', 1 − λ') with λ' from Beta(α, α), and one layer. Two texts run through that layer,
their hidden states are blended position by position, and the blend runs through the rest. Labels blend by λ.

Our choices: the paper's layers 7, 9 and 12 of 12 are scaled to the backbone's depth, and only those that train
are used. The blend keeps the union of both masks, with padding counted as zeros. The pieces of a long text take
the partner's pieces in turn.
"""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from clausewise.augment.base import Augmenter, Batch, Lesson, Mixer, blend
from clausewise.errors import InputError
from clausewise.models.backbone import Layered

_PAPER_LAYERS, _PAPER_DEPTH = (7, 9, 12), 12


@dataclass(kw_only=True)
class TMix(Augmenter):
    """Blend the hidden states and labels of two texts. `alpha` shapes the weight, as in `Mixup`."""

    key = "tmix"

    alpha: float = 0.2

    def _validate(self) -> None:
        self._number("alpha", 0, 1000, above=True)

    def _start(self, lesson: Lesson) -> Mixer:
        return HiddenMixer(lesson, self.alpha)


def mixing_layers(depth: int, frozen: int) -> list[int]:
    """The layers, counted from 1, after which states may be blended."""
    scaled = {-(-layer * depth // _PAPER_DEPTH) for layer in _PAPER_LAYERS}
    return sorted(layer for layer in scaled if layer > frozen)


class HiddenMixer(Mixer):
    """Trains on the blends alone."""

    mixes_in_batch = True

    def __init__(self, lesson: Lesson, alpha: float) -> None:
        super().__init__(lesson)
        backbone = lesson.network.backbone
        if not isinstance(backbone, Layered):
            raise InputError(
                f"TMix blends the states between hidden layers, which {backbone.title} does not offer. "
                "Use --augment mixup, or a backbone such as sanet or a BERT-family encoder."
            )
        self.backbone = backbone
        self.alpha = alpha
        self.layers = mixing_layers(backbone.depth, backbone.frozen)
        if not self.layers:
            raise InputError(f"TMix needs a layer that trains, and all of {backbone.title} are frozen. Freeze fewer.")

    def loss(self, batch: Batch) -> Tensor:
        drawn = batch.rng.beta(self.alpha, self.alpha)
        weight = max(drawn, 1 - drawn)
        layer = int(batch.rng.choice(self.layers))
        partners = batch.rng.permutation(len(batch.texts)).tolist()
        counts = [len(text) for text in batch.texts]
        starts = np.cumsum([0, *counts]).tolist()
        others = [starts[to] + piece % counts[to] for row, to in enumerate(partners) for piece in range(counts[row])]

        states, mask = batch.network.hidden(batch.pieces, layer)
        states = states * mask[..., None]
        states, mask = blend(states, states[others], weight), mask | mask[others]
        vectors = self.backbone.pool(self.backbone.advance(states, mask, layer, self.backbone.depth), mask)
        labels = blend(batch.labels, batch.labels[partners], weight)
        return batch.loss(batch.network.pool_pieces(vectors, batch.texts), labels)
