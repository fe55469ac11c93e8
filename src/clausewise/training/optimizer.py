"""AdamW with a rate for each kind of parameter, driven by the share of the schedule that has passed."""

import torch
from torch import Tensor, nn

from clausewise.training.network import Network
from clausewise.training.numbers import Stepping
from clausewise.training.recipe import Recipe
from clausewise.training.sparse_adam import SparseAdam


class Optimizer:
    """Also keeps copies of the weights that train, and its own state, as flat tensors for a checkpoint."""

    def __init__(self, network: Network, recipe: Recipe) -> None:
        self.parameters = {name: value for name, value in network.named_parameters() if value.requires_grad}
        tables = set(network.backbone.lookup_parameters())
        self._tables = {name: SparseAdam(value) for name, value in self.parameters.items() if value in tables}
        self._table_peak = recipe.learning_rate * recipe.lookup_rate
        self._dense = [value for value in self.parameters.values() if value not in tables]
        multiples = dict.fromkeys(network.head.parameters(), recipe.head_rate)
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for value in self._dense:
            decay = recipe.weight_decay if value.ndim > 1 else 0.0
            groups.setdefault((recipe.learning_rate * multiples.get(value, 1), decay), []).append(value)
        self._peaks = [peak for peak, _ in groups]
        self._adam_order = [value for values in groups.values() for value in values]
        self._adam = torch.optim.AdamW(
            [{"params": values, "weight_decay": decay} for (_, decay), values in groups.items()], fused=True
        )

    def step(self, elapsed: float, multiple: float = 1.0) -> bool:
        """Apply the gradients at `elapsed` (0 to 1) of a warm-up and linear decay. False if they are not finite."""
        share = multiple * min(elapsed / Stepping.warm_up, (1 - elapsed) / (1 - Stepping.warm_up))
        for group, peak in zip(self._adam.param_groups, self._peaks, strict=True):
            group["lr"] = peak * share
        words = {table: table.take_gradient() for table in self._tables.values()}
        gradients = [value.grad for value in self._dense if value.grad is not None]
        norm = nn.utils.get_total_norm(gradients + [values for _, values in words.values()])
        if finite := bool(norm.isfinite()):
            if (excess := float(norm) / Stepping.largest_gradient) > 1:
                nn.utils.clip_grads_with_norm_(self._dense, Stepping.largest_gradient, norm)
            self._adam.step()
            for table, (rows, values) in words.items():
                table.step(rows, values / excess if excess > 1 else values, self._table_peak * share)
        self._adam.zero_grad()
        return finite

    def weights(self) -> dict[str, Tensor]:
        return {name: value.detach().clone() for name, value in self.parameters.items()}

    def set_weights(self, weights: dict[str, Tensor]) -> None:
        with torch.no_grad():
            for name, value in self.parameters.items():
                value.copy_(weights[name])

    def moments(self) -> dict[str, Tensor]:
        state = self._adam.state_dict()["state"] | {name: table.state for name, table in self._tables.items()}
        return {f"{owner}.{name}": value for owner, values in state.items() for name, value in values.items()}

    def set_moments(self, moments: dict[str, Tensor]) -> None:
        for table in self._tables.values():
            table.reset()
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in moments.items():
            owner, _, name = key.rpartition(".")
            if owner in self._tables:
                self._tables[owner].state[name].copy_(value)
            else:
                like = self._adam_order[int(owner)] if value.ndim else value  # Fused Adam needs the same layout.
                state.setdefault(int(owner), {})[name] = torch.empty_like(like).copy_(value)
        self._adam.load_state_dict({"state": state, "param_groups": self._adam.state_dict()["param_groups"]})
