"""Spending little on the rows that the model already gets right.

Their gradients are short. A row is kept with a chance in proportion to that length, and its weight is divided by the
chance, so the gradient is the same on average. The backward pass goes by the lengths that the forward pass has just
given. A later pass over the rows goes by those that each row last had, and so saves the forward pass too.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from clausewise.training.distributed import ProcessGroup
from clausewise.training.hooks import Batch
from clausewise.training.numbers import Stepping


def chances(lengths: Tensor, added_variance: float) -> Tensor:
    """The lowest that add this share to the variance. A length g below the limit L has g / L, and adds g·(L − g)."""
    ordered = lengths.double().sort().values
    squares = ordered.square().cumsum(0)
    limit = ((added_variance * squares[-1] + squares) / ordered.cumsum(0)).min()
    return (lengths / limit).nan_to_num(1.0).clamp(max=1)


def sampled(gradients: Tensor, added_variance: float) -> Tensor:
    """From (rows, width) to the same with some rows zero."""
    chance = chances(gradients.norm(dim=1), added_variance)
    return gradients * torch.where(torch.rand_like(chance) < chance, 1 / chance, 0)[:, None]


class Skipping:
    """The choice of rows in a run without augmenters, whose every pass is over the same `count` rows."""

    def __init__(self, count: int, added_variance: float, group: ProcessGroup) -> None:
        self._added_variance, self._group = added_variance, group
        self.state = {"lengths": torch.zeros(count), "chances": torch.ones(count)}
        """Of each row's last gradient, and of its being read in this pass. A checkpoint holds them."""
        self._found = torch.zeros(count)

    def drawn(self, places: list[int], rng: np.random.Generator) -> list[int]:
        """Those of these rows that an epoch reads. Systematic sampling makes their number vary by one at most."""
        shuffled = rng.permutation(places)
        reached = np.ceil(np.cumsum([-rng.random(), *self.state["chances"][shuffled].tolist()]))
        return sorted(shuffled[np.diff(reached) > 0].tolist())

    def backward(self, batch: Batch, places: list[int], weight: float) -> float:
        """Add the gradients of the batch's loss at this weight, and give that loss. It stands for all the rows."""
        factors = self.state["chances"].mean() / self.state["chances"][places]
        with batch.network.encoder.autocast():
            vectors = batch.vectors()
            cut = vectors.detach().requires_grad_()
            loss = weight * replace(batch, weights=batch.weights * factors[:, None]).loss(cut)
        loss.backward()
        assert cut.grad is not None
        if vectors.requires_grad:
            vectors.backward(sampled(cut.grad, self._added_variance))
        self._found[places] = cut.grad.norm(dim=1) * len(places) / (weight * factors)
        return loss.item()

    def end_step(self) -> None:
        """Every process learns what the others found."""
        found = torch.from_numpy(self._group.total(self._found.numpy()))
        self.state["lengths"] = torch.where(found > 0, found, self.state["lengths"])
        self._found.zero_()

    def end_pass(self) -> None:
        self.state["chances"] = chances(self.state["lengths"], self._added_variance).clamp(min=Stepping.least_chance)
