"""Leaving most of the rows that the model already gets right out of the backward pass.

Their gradients are small. Each is kept with a chance in proportion to its length, and divided by that chance, so a
step's gradient is the same on average. The chances are the lowest that add no more than a given share to its variance.
"""

import torch
from torch import Tensor


def chances(lengths: Tensor, added_variance: float) -> Tensor:
    """For gradients of these lengths. One of length g below a limit L is kept with chance g / L, and adds g·(L − g)."""
    ordered = lengths.double().sort().values
    squares = ordered.square().cumsum(0)
    limit = ((added_variance * squares[-1] + squares) / ordered.cumsum(0)).min()
    return (lengths / limit).nan_to_num(1.0).clamp(max=1)


def sampled(gradients: Tensor, added_variance: float) -> Tensor:
    """From (chunks, width) to the same with some rows zero."""
    chance = chances(gradients.norm(dim=1), added_variance)
    return gradients * torch.where(torch.rand_like(chance) < chance, 1 / chance, 0)[:, None]
