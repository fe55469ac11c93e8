"""Adam for word tables, at a cost that follows the words of a step and not the size of the vocabulary.

Without momentum or weight decay, Adam moves only the rows that have a gradient. The other rows' second moments merely
decay, which is made up for when a word next occurs. torch's SparseAdam leaves that out, and so slows rare words.
"""

import torch
from torch import Tensor, nn

_DECAY, _EPSILON = 0.999, 1e-8


class SparseAdam:
    """Gives what `torch.optim.Adam(betas=(0, 0.999))` gives on one table."""

    def __init__(self, table: nn.Parameter) -> None:
        self.table = table
        self.reset()

    def reset(self) -> None:
        self.state = {
            "squares": torch.zeros_like(self.table),
            "last_step": torch.zeros(len(self.table), device=self.table.device),
            "step": torch.zeros(()),
        }

    def take_gradient(self) -> tuple[Tensor, Tensor]:
        """The rows that have a gradient, and those gradients. The table is left without one."""
        gradient = torch.zeros_like(self.table) if self.table.grad is None else self.table.grad
        self.table.grad = None
        gradient = gradient.coalesce() if gradient.is_sparse else gradient.to_sparse(1)
        return gradient.indices()[0], gradient.values()

    @torch.no_grad()
    def step(self, rows: Tensor, gradients: Tensor, rate: float) -> None:
        step = self.state["step"].add_(1).item()
        kept = _DECAY ** (step - self.state["last_step"][rows])
        squares = self.state["squares"].index_select(0, rows).mul_(kept[:, None])
        self.state["squares"].index_copy_(0, rows, squares.addcmul_(gradients, gradients, value=1 - _DECAY))
        self.state["last_step"][rows] = step
        sizes = squares.div_(1 - _DECAY**step).sqrt_().add_(_EPSILON)
        self.table.index_add_(0, rows, (gradients / sizes).mul_(-rate))
