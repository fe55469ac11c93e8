"""SANet's self-attention: the poster's `softmax(X·W_QK·Xᵀ)·X·W_V`, and two additions through which it reads word order.

Each head takes its own columns of `X·W_QK`, X and `X·W_V`, and adds to its scores a learned bias for each distance
between two words (as in Raffel et al., 2020). One head without distances is the poster's equation.
"""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from clausewise.backbones.kernels import Linear, attend, attention_weights
from clausewise.model.engine.small import BIAS_RATE

_PEAK = 5.0
_SCORES_AT_ONCE = 2**23
"""A longer text is read some queries at a time, so that memory grows with its length and not with the square."""


def starting_biases(heads: int, max_distance: int) -> Tensor:
    """Shape (heads, 2·max_distance + 1). The heads start on the word before, the word after, those near, and all."""
    distance = torch.arange(-max_distance, max_distance + 1.0)
    before, after = ((1 - (distance - place).abs() / 2).clamp(min=0) for place in (-1, 1))
    shapes = [before, after, (1 - distance.abs() / max_distance) * (distance != 0), torch.zeros_like(distance)]
    return _PEAK * torch.stack([shapes[head % 4 if heads > 1 else 2] for head in range(heads)])


class SelfAttention(nn.Module):
    """No bias in the products, and no output projection. Words further apart than `max_distance` share a bias."""

    def __init__(
        self, width: int, heads: int = 1, max_distance: int = 0, scale: float = 1.0, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.heads, self.max_distance, self.scale, self.dropout = heads, max_distance, scale, dropout
        self.query_key = Linear(width, width, bias=False)
        self.value = Linear(width, width, bias=False)
        nn.init.normal_(self.query_key.weight, std=0.1 / width)
        if max_distance:
            self.distances = nn.Parameter(starting_biases(heads, max_distance) / BIAS_RATE)

    def matrix(self, states: Tensor, mask: Tensor) -> Tensor:
        """(batch, length, width) to weights (batch, length, length), the mean over the heads."""
        query, key, bias = self._split(self.query_key(states)), self._split(states), self._bias(0, *[mask.shape[1]] * 2)
        return attention_weights(query, key, mask[:, None, None], self.scale, bias).mean(1)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        query, value = self._split(self.query_key(states)), self._split(self.value(states))
        key, mask = self._split(states).to(query.dtype), mask[:, None, None]
        dropout = self.dropout if self.training else 0.0

        def read(queries: Tensor, first: int) -> Tensor:
            bias = self._bias(first, queries.shape[2], key.shape[2])
            return attend(queries, key, value, mask, self.scale, dropout, bias)

        holds_scores = bool(self.max_distance or dropout) and not torch.compiler.is_exporting()
        if holds_scores and (size := max(1, _SCORES_AT_ONCE // (self.heads * mask.numel()))) < key.shape[2]:
            parts = enumerate(query.split(size, 2))
            mixed = torch.cat([checkpoint(read, part, size * turn, use_reentrant=False) for turn, part in parts], 2)
        else:
            mixed = read(query, 0)
        return mixed.transpose(1, 2).flatten(2)

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self.heads, -1)).transpose(1, 2)

    def _bias(self, first: int, queries: int, keys: int) -> Tensor | None:
        """For the queries from position `first` on; shape (heads, queries, keys)."""
        if not self.max_distance:
            return None
        places = torch.arange(keys, device=self.distances.device)
        if torch.compiler.is_exporting():
            distance = places - places[:, None]
            return (
                BIAS_RATE * self.distances[:, distance.clamp(-self.max_distance, self.max_distance) + self.max_distance]
            )
        # Each row is a window on one line of biases, which is much faster than looking every pair up.
        distance = torch.arange(1 - first - queries, keys - first, device=places.device)
        line = self.distances[:, distance.clamp(-self.max_distance, self.max_distance) + self.max_distance]
        return (BIAS_RATE * line).unfold(1, keys, 1).flip(1)
