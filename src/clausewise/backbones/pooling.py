"""From an encoder's hidden states to one vector: the poolings and Dense layers of sentence-transformers."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from clausewise.backbones.kernels import masked_maximum
from clausewise.backbones.sentence_modules import DenseShape


def _weighted(states: Tensor, weights: Tensor) -> Tensor:
    return (states.float() * weights[..., None]).sum(1) / weights.sum(1, keepdim=True)


_MODES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cls": lambda states, mask: states[:, 0],
    "max": lambda states, mask: masked_maximum(states, mask)[0],
    "mean": _weighted,
    "mean_sqrt_len_tokens": lambda states, mask: _weighted(states, mask) * mask.sum(1, keepdim=True).float().sqrt(),
    "weightedmean": lambda states, mask: _weighted(states, mask.long().cumsum(1) * mask),
    "lasttoken": lambda states, mask: _weighted(states, mask & (mask.long().cumsum(1) == mask.sum(1, keepdim=True))),
}


class Dense(nn.Module):
    """A linear layer and its activation, with the parameter names that sentence-transformers saves."""

    def __init__(self, shape: DenseShape) -> None:
        super().__init__()
        self.linear = nn.Linear(shape.in_features, shape.out_features, shape.bias)
        name = shape.activation
        self.activation = nn.Identity() if name == "Identity" else getattr(nn.modules.activation, name)()

    def forward(self, vectors: Tensor) -> Tensor:
        return self.activation(self.linear(vectors))


class Pooling(nn.Module):
    """`modes` are joined by `+`, and their vectors are concatenated. The `dense` layers follow."""

    def __init__(self, features: int, modes: str, dense: Sequence[DenseShape] = ()) -> None:
        super().__init__()
        self.modes = modes.split("+")
        if unknown := set(self.modes) - _MODES.keys():
            raise ValueError(f"the pooling {unknown.pop()!r} is not known")
        self.dense = nn.Sequential(*map(Dense, dense))
        self.width = dense[-1].out_features if dense else features * len(self.modes)
        self.shapes = dense

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        vectors = [_MODES[mode](states, mask) for mode in self.modes]
        return self.dense(vectors[0] if len(vectors) == 1 else torch.cat(vectors, 1))
