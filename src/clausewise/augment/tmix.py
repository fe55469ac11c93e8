"""TMix (Chen, Yang and Yang, ACL 2020), as the SSMix and ATMIX papers run it.

Each batch draws λ = max(λ', 1 − λ') with λ' from Beta(α, α), and one layer. Two texts run through that layer,
their hidden states are blended position by position, and the blend runs through the rest. Labels blend by λ.

Our choices: the paper's layers 7, 9 and 12 of 12 are scaled to the backbone's depth, and only those that train
are used. The blend keeps the union of both masks, with padding counted as zeros. The chunks of a long text take
the partner's chunks in turn.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from clausewise.augment.mixup import Mixup, VectorMixer
from clausewise.augment.numbers import HiddenMixing
from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.training.hooks import OWN, Augmentation, Batch, TrainingData, blend

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(kw_only=True)
class TMix(Mixup):
    """Blend the hidden states and labels of two texts. It needs a backbone with hidden layers.

    Parameters
    ----------
    alpha : float, default=0.2
        The blend's share is drawn from Beta(alpha, alpha): the smaller, the nearer to 0 or 1.

    Examples
    --------
    >>> from clausewise import TextClassifier, TMix
    >>> texts, labels = ["we ate, it was good", "we ate, it was bad"] * 4, ["yes", "no"] * 4
    >>> model = TextClassifier("sanet", TMix(alpha=0.4), epochs=2).fit(texts, labels)
    >>> model.training_["augment"]["kind"]
    'tmix'
    """

    key = "tmix"

    def start(self, data: TrainingData) -> Augmentation:
        return HiddenMixer(data, self.alpha)


def mixing_layers(depth: int, frozen: int) -> list[int]:
    """The layers, counted from 1, after which states may be blended."""
    scaled = {-(-layer * depth // HiddenMixing.depth) for layer in HiddenMixing.layers}
    return sorted(layer for layer in scaled if layer > frozen)


class HiddenMixer(VectorMixer):
    """Blends after a random one of the layers that train."""

    def __init__(self, data: TrainingData, alpha: float) -> None:
        from clausewise.backbones.base import Layered

        super().__init__(data, alpha)
        backbone = data.network.backbone
        if not isinstance(backbone, Layered):
            raise InputError(
                f"TMix blends the states between hidden layers, which {backbone.title} does not offer. "
                f"Use {argument('augment', 'mixup')}, or a backbone such as sanet or a BERT-family encoder."
            )
        self.backbone = backbone
        self.layers = mixing_layers(backbone.depth, backbone.frozen)
        if not self.layers:
            raise InputError(f"TMix needs a layer that trains, and all of {backbone.title} are frozen. Freeze fewer.")

    def loss(self, batch: Batch) -> "Tensor":
        drawn = batch.rng.beta(self.alpha, self.alpha)
        share = max(drawn, 1 - drawn)
        layer = int(batch.rng.choice(self.layers))
        partners = batch.rng.permutation(len(batch.texts)).tolist()
        counts = [len(text) for text in batch.texts]
        starts = np.cumsum([0, *counts]).tolist()
        others = [starts[to] + chunk % counts[to] for row, to in enumerate(partners) for chunk in range(counts[row])]

        states, mask = batch.network.encoder.hidden(batch.chunks, layer)
        states = states * mask[..., None]
        states, mask = blend(states, states[others], share), mask | mask[others]
        vectors = self.backbone.pool(self.backbone.run_layers(states, mask, layer, self.backbone.depth), mask)
        return batch.blended(OWN, partners, share).loss(batch.network.encoder.pool_chunks(vectors, batch.texts))
