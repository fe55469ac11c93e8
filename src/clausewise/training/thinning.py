"""Training on a sample of a long chunk's tokens.

The frozen layers read every token, so each state above them already carries its position and its context. The layers
that train cost three times as much a token, and learn about as well from a random part of those states.
"""

import torch
from torch import Tensor

from clausewise.model.batching import padded
from clausewise.training.numbers import Stepping


def kept_tokens(length: int, whole: int) -> int:
    """How many tokens of a chunk stay: `whole`, and a quarter of the rest."""
    return min(length, whole + int(Stepping.share_beyond * (length - whole)))


def thin(states: Tensor, mask: Tensor, whole: int) -> tuple[Tensor, Tensor]:
    """From (chunks, length, features) and its mask to the same with fewer tokens, in their order.

    The first and last token always stay, since attention heads rest on them.
    """
    lengths = mask.sum(1)
    counts = [kept_tokens(length, whole) for length in lengths.tolist()]
    if counts == lengths.tolist():
        return states, mask
    draws = torch.rand(mask.shape, device=mask.device).masked_fill(~mask, 2)
    draws[:, 0] = draws[torch.arange(len(mask)), lengths - 1] = -1
    width = min(padded(max(counts)), mask.shape[1])
    kept = torch.arange(width, device=mask.device) < lengths.new_tensor(counts)[:, None]
    places = draws.argsort(1)[:, :width].masked_fill(~kept, mask.shape[1] - 1).sort(1).values
    return states.gather(1, places[..., None].expand(-1, -1, states.shape[2])), kept
