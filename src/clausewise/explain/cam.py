"""The max-pool explanation that the SANet poster proposes: credit each word for the channels that it wins.

A channel is worth its rise over the empty text, times its effect on the class's logit less its rivals'. In TextCNN
that effect is a weight of the head. SANet has a hidden layer after the pool, so the effect is the mean gradient on the
way from the empty text's maxima. A TextCNN filter is won by a window of words, which share its worth equally.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.explain.subject import Subject
from clausewise.explain.variants import LogitCache
from clausewise.model.batching import by_length

if TYPE_CHECKING:
    from torch import Tensor

    from clausewise.backbones.base import MaxPooled
    from clausewise.backbones.encoder import TorchEncoder

_STEPS = 32


def score(cache: LogitCache, subjects: Sequence[Subject]) -> list[Floats]:
    """One score for each part of each subject."""
    import torch

    encoder = cast("TorchEncoder", cache.model.encoder)
    backbone = cast("MaxPooled", encoder.backbone)
    scores: dict[int, Floats] = {}
    with torch.inference_mode(False), torch.no_grad(), encoder.autocast():
        empty = backbone.winners(*encoder.pad([np.empty(0, dtype=np.int32)]))[0].float()
        for batch in by_length([len(subject.ids) for subject in subjects], encoder.token_budget):
            chosen = [subjects[index] for index in batch]
            pooled, starts, ends = backbone.winners(*encoder.pad([subject.ids for subject in chosen]))
            directions = np.stack([subject.direction(cache.model) for subject in chosen])
            worth = _worth(backbone, empty, pooled.float(), directions)
            for index, *channels in zip(batch, worth, starts.cpu().numpy(), ends.cpu().numpy(), strict=True):
                scores[index] = subjects[index].sum_tokens(_credit(len(subjects[index].ids), *channels))
    return [scores[index] for index in range(len(subjects))]


def reads(cache: LogitCache, subject: Subject) -> list[int]:
    """The text, once more."""
    return [cache.model.tokenizer.length(subject.ids)]


def _worth(backbone: "MaxPooled", empty: "Tensor", pooled: "Tensor", directions: Floats) -> Floats:
    """Each channel's share of the rise in `direction·R`, shape (texts, channels)."""
    import torch

    rise = pooled - empty
    positions = (torch.arange(_STEPS, device=rise.device)[:, None, None] + 0.5) / _STEPS
    with torch.enable_grad():
        points = (empty + positions * rise).requires_grad_()
        vectors = backbone.finish(points)
        (gradient,) = torch.autograd.grad((vectors * vectors.new_tensor(directions)).sum(), points)
    return (gradient.mean(0) * rise).cpu().numpy()


def _credit(length: int, worth: Floats, starts: np.ndarray, ends: np.ndarray) -> Floats:
    """Each token's share of the channels whose winning range holds it."""
    share = worth / (ends - starts)
    return np.cumsum(np.bincount(starts, share, length + 1) - np.bincount(ends, share, length + 1))[:length]
