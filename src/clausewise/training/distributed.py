"""The processes that train one model together under `torchrun` or `accelerate launch`; usually there is one.

Every process holds all the rows and makes the same random choices. Each computes only its share of a step's rows
or of the texts to encode, and the results are summed, so all keep equal weights and choose the same mixes.
"""

import atexit
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import torch
from torch import distributed, nn

from clausewise.core.arrays import Floats
from clausewise.core.errors import InputError

Item = TypeVar("Item")

_LAUNCHER_VARIABLES = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "MASTER_ADDR", "MASTER_PORT")


def launched() -> tuple[int, int]:
    """This process's rank and the number of processes, if a launcher has set all of torchrun's variables."""
    if not all(os.environ.get(name) for name in _LAUNCHER_VARIABLES):
        return 0, 1
    return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])


@dataclass(frozen=True)
class ProcessGroup:
    """This process's place among them, and the sums across them."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls, device: torch.device) -> Self:
        """The launcher's group. Without a launcher, this process alone, and nothing in it changes."""
        rank, size = launched()
        if size == 1:
            return cls(device)
        if device.type == "cuda" and device.index is None:
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        if not distributed.is_initialized():
            gpu = device if device.type == "cuda" else None
            distributed.init_process_group("nccl" if gpu else "gloo", device_id=gpu)
            atexit.register(lambda: distributed.is_initialized() and distributed.destroy_process_group())
        return cls(device, rank, size)

    def share(self, items: Sequence[Item]) -> list[Item]:
        """This process's part of a list that every process has."""
        return list(items[self.rank :: self.size])

    def total(self, values: Floats) -> Floats:
        """The sum over the processes."""
        if self.size == 1:
            return values
        distributed.all_reduce(summed := torch.from_numpy(values).to(self.device))
        return summed.cpu().numpy()

    def total_gradients(self, parameters: Iterable[nn.Parameter], loss: float) -> float:
        """Give every process the sum of all gradients, in one exchange, and return the sum of the losses."""
        if self.size == 1:
            return loss
        parameters = list(parameters)
        gradients = [torch.zeros_like(value) if value.grad is None else value.grad.to_dense() for value in parameters]
        flat = torch.cat([*(gradient.flatten() for gradient in gradients), gradients[0].new_tensor([loss])])
        distributed.all_reduce(flat)
        *parts, losses = flat.split([*(value.numel() for value in parameters), 1])
        for value, part in zip(parameters, parts, strict=True):
            value.grad = torch.empty_like(value).copy_(part.view(value.shape))  # Fused Adam needs the same layout.
        return losses.item()

    def require_same(self, what: str, value: object) -> None:
        """Refuse to go on, in every process, if they do not all have this value."""
        if self.size == 1:
            return
        values = [None] * self.size
        with torch.cuda.device(self.device if self.device.type == "cuda" else -1):
            distributed.all_gather_object(values, value)
        if any(other != value for other in values):
            raise InputError(
                f"The training processes differ in their {what}. Give each the same data, settings and seed, "
                "and, to resume, the same checkpoint."
            )
