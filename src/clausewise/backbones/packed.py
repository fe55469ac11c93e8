"""BERT's layers for training on a CPU, with their backward pass written out. They compute what the library's do.

The tokens of a batch lie end to end, so no product is spent on padding. The backward pass reads only the chunks that
have a gradient, which autograd cannot do.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from clausewise.backbones.kernels import CACHED_WEIGHTS, linear

_ROWS_A_STEP = 16
"""The tokens are filled up to a multiple of this, since the CPU library compiles a kernel for each shape."""
_FEWEST_KEYS = 16
"""A softmax over fewer is not vectorised."""
_MANY_KEYS = 128
"""Over fewer, a softmax in bfloat16 takes longer than one in fp32 with both conversions."""
_aten = torch.ops.aten


class _Pair(NamedTuple):
    """The parameters of a linear layer or of a normalisation, or their gradients."""

    weight: Tensor
    bias: Tensor


class _Layer(NamedTuple):
    projecting: _Pair
    """To query, key and value at once."""
    merging: _Pair
    first_norm: _Pair
    widening: _Pair
    narrowing: _Pair
    second_norm: _Pair


class _Constants(NamedTuple):
    epsilon: float
    gelu: str
    """Its approximation."""


class _Packing:
    """Where the real tokens of some padded chunks lie once they are end to end. At least one filler row follows."""

    def __init__(self, mask: Tensor, heads: int) -> None:
        self.mask, self.heads = mask, heads
        self.real = int(mask.sum())
        self.filler = _ROWS_A_STEP - self.real % _ROWS_A_STEP
        chunks, places = mask.nonzero(as_tuple=True)
        self._in_padded = self.filled(chunks * mask.shape[1] + places)
        self._of_padded = torch.where(mask, mask.flatten().cumsum(0).view_as(mask) - 1, self.real)

        length, each = max(_FEWEST_KEYS, int(places.max()) + 1), torch.arange(heads)
        tokens = functional.pad(self._of_padded, (0, length - mask.shape[1]), value=self.real)
        self._by_head = heads * tokens[:, None] + each[:, None]
        self._by_role = 3 * heads * tokens[:, None] + (heads * torch.arange(3)[:, None] + each)[:, None, :, None]
        self._by_token = self.filled((chunks * heads * length + places)[:, None] + each * length).flatten()
        self._shortest = int(mask.sum(1).min())
        self._hidden = torch.where(tokens < self.real, 0.0, -torch.inf)[:, None, None]

    def filled(self, places: Tensor) -> Tensor:
        """The filler rows repeat the first."""
        return torch.cat([places, places[:1].expand(self.filler, *places.shape[1:])])

    def pack(self, states: Tensor) -> Tensor:
        """From (chunks, length, width) to (tokens, width)."""
        return self._without_filler(states.flatten(0, 1).index_select(0, self._in_padded))

    def unpack(self, states: Tensor) -> Tensor:
        """The reverse, with zeros as padding."""
        return _rows(self._without_filler(states), self._of_padded)

    def attend(self, projected: Tensor) -> Tensor:
        """From each token's query, key and value, side by side, to its mix of the values."""
        return self._joined([weights @ value for _, weights, (_, _, value) in self._attention(projected)])

    def attend_backward(self, gradient: Tensor, projected: Tensor) -> Tensor:
        """The weights are computed again, which keeps memory linear in the length."""
        by_head, parts = gradient.view(-1, gradient.shape[1] // self.heads), []
        for chunks, weights, (query, key, value) in self._attention(projected):
            mixed = _rows(by_head, self._by_head[chunks])
            outputs = _for_softmax(mixed @ value.mT), _for_softmax(weights)
            scores = _aten._softmax_backward_data(*outputs, -1, outputs[0].dtype).to(key.dtype)  # noqa: SLF001
            parts.append((scores @ key, scores.mT @ query, weights.mT @ mixed))
        return self._without_filler(torch.cat([self._joined(role) for role in zip(*parts, strict=True)], 1))

    def _attention(self, projected: Tensor) -> Iterator[tuple[slice, Tensor, Tensor]]:
        """For as many chunks at a time as fit the cache: their weights, and their queries, keys and values."""
        by_role, (count, heads, length) = projected.view(-1, projected.shape[1] // 3 // self.heads), self._by_head.shape
        step = max(1, CACHED_WEIGHTS // (2 * heads * length**2))
        for start in range(0, count, step):
            chunks = slice(start, start + step)
            roles = _rows(by_role, self._by_role[:, chunks])
            scores = _for_softmax(roles[0] @ roles[1].mT)
            padded = slice(self._shortest if length >= _MANY_KEYS else 0, None)
            scores[..., padded] += self._hidden[chunks, ..., padded].to(scores.dtype)
            yield chunks, scores.softmax(-1).to(roles.dtype), roles

    def _joined(self, parts: Sequence[Tensor]) -> Tensor:
        """From parts of (chunks, heads, length, features) to (tokens, width)."""
        whole = parts[0] if len(parts) == 1 else torch.cat(list(parts))
        return whole.flatten(0, 2).index_select(0, self._by_token).view(self.real + self.filler, -1)

    def _without_filler(self, states: Tensor) -> Tensor:
        states[self.real :] = 0
        return states


def _for_softmax(scores: Tensor) -> Tensor:
    return scores if scores.shape[-1] >= _MANY_KEYS else scores.float()


def _rows(table: Tensor, places: Tensor) -> Tensor:
    return table.index_select(0, places.flatten()).view(*places.shape, -1)


def _forward(layer: _Layer, states: Tensor, packing: _Packing, constants: _Constants) -> tuple[Tensor, list[Tensor]]:
    """The next states, and what `_backward` needs, each with one row a token. Sums and normalisations are in fp32."""
    dtype, width = layer.projecting.weight.dtype, states.shape[1:]
    inputs = states.to(dtype)
    projected = linear(inputs, *layer.projecting)
    mixed = packing.attend(projected)
    first_sum = linear(mixed, *layer.merging).float().add_(states)
    states, *first_moments = torch.native_layer_norm(first_sum, width, *layer.first_norm, constants.epsilon)
    middle = states.to(dtype)
    wide = linear(middle, *layer.widening)
    active = functional.gelu(wide, approximate=constants.gelu)
    second_sum = linear(active, *layer.narrowing).float().add_(states)
    states, *second_moments = torch.native_layer_norm(second_sum, width, *layer.second_norm, constants.epsilon)
    return states, [
        inputs,
        projected,
        mixed,
        middle,
        wide,
        active,
        first_sum,
        *first_moments,
        second_sum,
        *second_moments,
    ]


def _backward(
    layer: _Layer, gradient: Tensor, kept: list[Tensor], packing: _Packing, gelu: str
) -> tuple[Tensor, _Layer]:
    """From the gradient of a layer's output to those of its input and of its parameters."""
    inputs, projected, mixed, middle, wide, active = kept[:6]
    gradient, second_norm = _norm_backward(gradient, layer.second_norm, *kept[9:])
    inner, narrowing = _linear_backward(gradient, layer.narrowing, active)
    inner, widening = _linear_backward(_aten.gelu_backward(inner, wide, approximate=gelu), layer.widening, middle)
    gradient, first_norm = _norm_backward(inner.float().add_(gradient), layer.first_norm, *kept[6:9])
    inner, merging = _linear_backward(gradient, layer.merging, mixed)
    inner, projecting = _linear_backward(packing.attend_backward(inner, projected), layer.projecting, inputs)
    return inner.float().add_(gradient), _Layer(projecting, merging, first_norm, widening, narrowing, second_norm)


def _linear_backward(gradient: Tensor, own: _Pair, inputs: Tensor) -> tuple[Tensor, _Pair]:
    gradient = gradient.to(inputs.dtype)
    return gradient @ own.weight, _Pair(gradient.T @ inputs, gradient.sum(0))


def _norm_backward(gradient: Tensor, own: _Pair, inputs: Tensor, *moments: Tensor) -> tuple[Tensor, _Pair]:
    gradient, *pair = _aten.native_layer_norm_backward(gradient, inputs, inputs.shape[1:], *moments, *own, [True] * 3)
    return gradient, _Pair(*pair)


def _as_layers(values: Sequence[Tensor]) -> list[_Layer]:
    pairs, size = [*map(_Pair, values[::2], values[1::2])], len(_Layer._fields)
    return [_Layer(*pairs[start : start + size]) for start in range(0, len(pairs), size)]


def _as_values(layers: Sequence[_Layer]) -> list[Tensor]:
    return [value for layer in layers for pair in layer for value in pair]


class _Layers(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, packing: _Packing, constants: _Constants, *values: Tensor) -> Tensor:
        context.packing, context.gelu, context.layers, context.kept = packing, constants.gelu, _as_layers(values), []
        states = packing.pack(states)
        for layer in context.layers:
            states, kept = _forward(layer, states, packing, constants)
            if any(context.needs_input_grad):
                context.kept.append(kept)
        return packing.unpack(states)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (padded,), whole = gradients, context.packing
        busy = padded.flatten(1).abs().amax(1) != 0
        busy[0] |= not busy.any()
        packing, found = _Packing(whole.mask[busy], whole.heads), list[_Layer]()
        tokens = packing.filled(busy[:, None].expand_as(whole.mask)[whole.mask].nonzero()[:, 0])
        gradient = packing.pack(padded[busy])
        for layer in reversed(context.layers):
            kept = [values.index_select(0, tokens) for values in context.kept.pop()]
            gradient, own = _backward(layer, gradient, kept, packing, context.gelu)
            found.insert(0, own)
        below = torch.zeros_like(padded).index_put_((busy,), packing.unpack(gradient))
        return below, None, None, *_as_values(found)


def _parts(module: nn.Module, heads: int, dtype: torch.dtype) -> _Layer:
    """Autograd takes their gradients back to the module's parameters. The query's carry the scale of the scores."""
    query, key, value, *others = (
        _Pair(child.weight.to(dtype), child.bias.to(dtype))
        for child in module.modules()
        if isinstance(child, nn.Linear)
    )
    # ALBERT lists its last normalisation before that of its attention.
    children = sorted(module.named_modules(), key=lambda named: "attention" not in named[0])
    first, second = (_Pair(child.weight, child.bias) for _, child in children if isinstance(child, nn.LayerNorm))
    scale = (len(query.bias) // heads) ** -0.5
    projecting = _Pair(*(torch.cat([q * scale, k, v]) for q, k, v in zip(query, key, value, strict=True)))
    merging, widening, narrowing = others
    return _Layer(projecting, merging, first, widening, narrowing, second)


def run_packed(modules: Sequence[nn.Module], states: Tensor, mask: Tensor, heads: int, gelu: str) -> Tensor:
    """From (chunks, length, width) through these layers, in autocast's precision and without dropout."""
    if not modules:
        return states
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else torch.float32
    epsilon = next(child.eps for child in modules[0].modules() if isinstance(child, nn.LayerNorm))
    with torch.autocast("cpu", enabled=False):
        values = _as_values([_parts(module, heads, dtype) for module in modules])
        return _Layers.apply(states.float(), _Packing(mask, heads), _Constants(epsilon, gelu), *values)
