"""The processes that train one model together under `accelerate launch` or `torchrun`; usually there is one.

Every process holds all the rows and makes the same random choices. Each computes only its share of a step's rows
or of the texts to encode, and the results are summed, so all keep equal weights and choose the same mixes.
"""

from collections.abc import Iterable

import torch
from accelerate import PartialState
from accelerate.utils import gather_object, reduce
from torch import nn

from clausewise.errors import InputError
from clausewise.models.model import Floats, Item, Workers
from clausewise.models.network import best_device


class Team(Workers):
    """Accelerate's view of the processes, and the sums across them."""

    def __init__(self) -> None:
        self._state = PartialState(cpu=best_device().type == "cpu")
        self.device: torch.device = self._state.device
        self.size: int = self._state.num_processes
        self.rank: int = self._state.process_index

    def share(self, items: list[Item]) -> list[Item]:
        return items[self.rank :: self.size]

    def total(self, values: Floats) -> Floats:
        if self.size == 1:
            return values
        return reduce(torch.from_numpy(values).to(self.device), "sum").cpu().numpy()

    def total_gradients(self, parameters: Iterable[nn.Parameter], loss: float) -> float:
        """Give every process the sum of all gradients, in one exchange, and return the sum of the losses."""
        if self.size == 1:
            return loss
        parameters = list(parameters)
        gradients = [torch.zeros_like(value) if value.grad is None else value.grad for value in parameters]
        flat = torch.cat([*(gradient.flatten() for gradient in gradients), gradients[0].new_tensor([loss])])
        *parts, losses = reduce(flat, "sum").split([*(value.numel() for value in parameters), 1])
        for value, part in zip(parameters, parts, strict=True):
            value.grad = part.view_as(value)
        return losses.item()

    def agree(self, what: str, value: object) -> None:
        """Refuse to go on, in every process, if they do not all have this value."""
        if self.size > 1 and any(other != value for other in gather_object([value])):
            raise InputError(
                f"The training processes differ in their {what}. Give each the same data, settings and seed, "
                "and, to resume, the same checkpoint."
            )
