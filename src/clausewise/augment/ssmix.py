"""SSMix (Yoon, Kim and Park, Findings of ACL 2021): saliency-based span mixing.

A token's saliency is the size of the loss gradient at its embedding. The host's least salient window of
`k = max(1, ⌊ratio·L⌋)` tokens is overwritten by the donor's most salient one, and the donor's label weighs `k/L`.
The halves of a batch are mixed both ways, and the loss is the mean of the plain and the mixed one. Three eighths
of the epochs are plain; mixing starts from the best of them at a fifth of the learning rate.

Unlike the authors' code, saliency is taken without dropout, and a batch of odd size is kept.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from clausewise.augment.numbers import SpanMixing
from clausewise.core.arrays import Floats
from clausewise.model.tokens import Tokens
from clausewise.training.hooks import OWN, Augmentation, Augmenter, Batch, TrainingData

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(kw_only=True)
class SSMix(Augmenter):
    """Swap a span of tokens by saliency.

    Parameters
    ----------
    ratio : float, default=0.1
        The span's share of the text.

    Examples
    --------
    >>> from clausewise import TextClassifier, SSMix
    >>> texts, labels = ["we ate, it was good", "we ate, it was bad"] * 4, ["yes", "no"] * 4
    >>> model = TextClassifier("sanet", SSMix(ratio=0.2), epochs=2).fit(texts, labels)
    >>> model.training_["augment"]["kind"]
    'ssmix'
    """

    key = "ssmix"

    ratio: float = 0.1

    def validate(self) -> None:
        self.check_number("ratio", 0, 1, above=True)

    def plain_epochs(self, total: int) -> int:
        return round(total * SpanMixing.plain_share)

    def start(self, data: TrainingData) -> Augmentation:
        return SpanMixer(data, self.ratio)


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
    import torch

    network = batch.network
    ids, mask = network.encoder.pad(batch.chunks)
    was_training = network.training
    network.eval()
    states = network.backbone.embed_tokens(ids).detach().requires_grad_()
    vectors = network.encoder.pool_chunks(network.backbone.from_embeddings(states, mask), batch.texts)
    (gradient,) = torch.autograd.grad(batch.loss(vectors), states)
    network.train(was_training)
    sizes = iter(gradient.float().norm(dim=-1)[:, len(network.tokenizer.prefix) :].cpu().numpy())
    return [np.concatenate([next(sizes)[: len(chunk)] for chunk in text]) for text in batch.texts]


class SpanMixer(Augmentation):
    """Trains on each batch and on its mixes."""

    restart_rate = SpanMixing.restart_rate

    def __init__(self, data: TrainingData, ratio: float) -> None:
        super().__init__(data)
        self.ratio = ratio

    def loss(self, batch: Batch) -> "Tensor":
        rows = [(np.concatenate(text), values) for text, values in zip(batch.texts, saliency(batch), strict=True)]
        donors = np.roll(np.arange(len(rows)), len(rows) // 2).tolist()
        spliced = [splice(*host, *rows[donor], self.ratio) for host, donor in zip(rows, donors, strict=True)]
        shares = batch.targets.new_tensor([[share] for _, share in spliced])
        texts = [batch.network.tokenizer.chunks(tokens) for tokens, _ in spliced]
        return (batch.loss() + replace(batch.blended(donors, OWN, shares), texts=texts).loss()) / 2
