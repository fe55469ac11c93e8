"""SSMix (Yoon, Kim and Park, Findings of ACL 2021): saliency-based span mixing.

A token's saliency is the size of the loss gradient at its embedding. The host's least salient window of
`k = max(1, ⌊ratio·L⌋)` tokens is overwritten by the donor's most salient one, and the donor's label weighs `k/L`.
The halves of a batch are mixed both ways, and the loss is the mean of the plain and the mixed one. Three eighths
of the epochs are plain; mixing starts from the best of them at a fifth of the learning rate.

Unlike the authors' code, saliency is taken without dropout, and a batch of odd size is kept.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from clausewise.augment.base import Augmenter, Batch, Lesson, Mixer, blend
from clausewise.models.model import Floats
from clausewise.models.tokens import Tokens


@dataclass(kw_only=True)
class SSMix(Augmenter):
    """Swap a span of tokens by saliency. `ratio` is the span's share of the text."""

    key = "ssmix"

    ratio: float = 0.1

    def _validate(self) -> None:
        self._number("ratio", 0, 1, above=True)

    def _plain_epochs(self, total: int) -> int:
        return round(total * 3 / 8)

    def _start(self, lesson: Lesson) -> Mixer:
        return SpanMixer(lesson, self.ratio)


def splice(
    host: Tokens, host_saliency: Floats, donor: Tokens, donor_saliency: Floats, ratio: float
) -> tuple[Tokens, float]:
    """The mixed tokens and the weight of the donor's label. A donor that is too short changes nothing."""
    size = max(1, int(ratio * len(host) + 1e-9))
    if size > min(len(host), len(donor)):
        return host, 0.0
    leaving = np.convolve(host_saliency, np.ones(size), "valid").argmin()
    arriving = np.convolve(donor_saliency, np.ones(size), "valid").argmax()
    mixed = host.copy()
    mixed[leaving : leaving + size] = donor[arriving : arriving + size]
    return mixed, size / len(host)


def saliency(batch: Batch) -> list[Floats]:
    """For each row, one value for each of its tokens, special ones left out."""
    network = batch.network
    ids, mask = network.pad(batch.pieces)
    was_training = network.training
    network.eval()
    states = network.backbone.embed(ids).detach().requires_grad_()
    vectors = network.pool_pieces(network.backbone.encode(states, mask), batch.texts)
    (gradient,) = torch.autograd.grad(batch.loss(vectors, batch.labels), states)
    network.train(was_training)
    sizes = iter(gradient.float().norm(dim=-1)[:, len(network.tokenizer.prefix) :].cpu().numpy())
    return [np.concatenate([next(sizes)[: len(piece)] for piece in text]) for text in batch.texts]


class SpanMixer(Mixer):
    """Trains on each batch and on its mixes."""

    mixes_in_batch = True
    restart_rate = 0.2

    def __init__(self, lesson: Lesson, ratio: float) -> None:
        super().__init__(lesson)
        self.ratio = ratio

    def loss(self, batch: Batch) -> Tensor:
        rows = [(np.concatenate(text), values) for text, values in zip(batch.texts, saliency(batch), strict=True)]
        donors = np.roll(np.arange(len(rows)), len(rows) // 2).tolist()
        spliced = [splice(*host, *rows[donor], self.ratio) for host, donor in zip(rows, donors, strict=True)]
        shares = torch.tensor([[share] for _, share in spliced], device=batch.labels.device)
        mixed = replace(
            batch,
            texts=[batch.network.tokenizer.pieces(tokens) for tokens, _ in spliced],
            labels=blend(batch.labels[donors], batch.labels, shares),
        )
        return (super().loss(batch) + super().loss(mixed)) / 2
