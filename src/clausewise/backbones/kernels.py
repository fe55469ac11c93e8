"""The few operations where PyTorch's default choice is slow on a CPU. Each computes what the stock one does."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def _stock_product_is_fast(cpu: Mapping[str, Any]) -> bool:
    """It uses the whole vector unit of Intel's processors, and AVX2 on others. Where that is all, oneDNN is slower."""
    return "Intel" in str(cpu.get("cpu_name")) or bool(cpu.get("avx2") and not cpu.get("avx512_f"))


_ONEDNN = torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise")
_ONEDNN &= not _stock_product_is_fast(torch.cpu.get_capabilities())
_MOST_EXPLICIT_WEIGHTS = 2**23
CACHED_WEIGHTS = 2**21
"""About as many attention weights as stay in the processor's cache between the products and the softmax."""


def linear(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Without gradients it goes through oneDNN, whose fp32 products use AVX-512 on AMD processors too."""
    if (
        _ONEDNN
        and not (torch.is_grad_enabled() or torch.compiler.is_exporting())
        and input.is_cpu
        and input.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and input.numel() >= 32 * weight.shape[1]
    ):
        return torch.ops.mkldnn._linear_pointwise(input.contiguous(), weight, bias, "none", [], "")  # noqa: SLF001
    return functional.linear(input, weight, bias)


class Linear(nn.Linear):
    """Multiplies by `linear`."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class Dropout(nn.Dropout):
    """Takes four decisions from each 64-bit random number; the stock CPU kernel draws one number for each."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu and 0 < self.p < 1):
            return super().forward(input)
        bits = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        keep = bits.view(torch.int16)[: input.numel()].view(input.shape) >= int(self.p * 65536) - 32768
        return input * keep.to(input.dtype).mul_(1 / (1 - self.p))


def speed_up(module: nn.Module) -> None:
    """Give another library's model the kernels above. Its parameters and their names stay as they are."""
    for child in module.modules():
        if type(child) is nn.Linear:
            child.__class__ = Linear
        elif type(child) is nn.Dropout:
            child.__class__ = Dropout


def attention_weights(query: Tensor, key: Tensor, mask: Tensor, scale: float, bias: Tensor | None = None) -> Tensor:
    """`softmax(Q·Kᵀ·scale + bias)` over the real keys: (batch, heads, length, features) to (…, queries, keys).

    `mask` has shape (batch, 1, 1, keys), and `bias` (heads, queries, keys).
    """
    scores = (query * scale) @ key.transpose(-1, -2)
    if bias is not None:
        scores += bias.to(scores.dtype)
    scores += torch.where(mask, 0.0, -torch.inf).to(scores.dtype)
    return scores.softmax(-1)


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    scale: float,
    dropout: float = 0.0,
    bias: Tensor | None = None,
) -> Tensor:
    """The weighted values.

    The fused kernel keeps memory linear in the length, but it learns no bias, and in bfloat16 it trains slowly.
    """
    if torch.compiler.is_exporting():  # The exporter's own form adds a guard against rows without a key.
        return attention_weights(query, key, mask, scale, bias) @ value
    weights_a_row = query.shape[1] * query.shape[2] * key.shape[2]
    trains_slowly = query.requires_grad and query.is_cpu and query.dtype != torch.float32
    if bias is None and (not trains_slowly or weights_a_row > _MOST_EXPLICIT_WEIGHTS):
        return functional.scaled_dot_product_attention(query, key, value, mask, dropout_p=dropout, scale=scale)
    rows = max(1, CACHED_WEIGHTS // weights_a_row)
    parts = zip(*(tensor.split(rows) for tensor in (query, key, value, mask)), strict=True)
    return torch.cat([functional.dropout(attention_weights(q, k, m, scale, bias), dropout) @ v for q, k, v, m in parts])


def masked_maximum(states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's maximum over the real positions, and its place; both (batch, channels)."""
    states = states + torch.where(mask, 0.0, -torch.inf).to(states.dtype)[..., None]
    if torch.compiler.is_exporting():  # ONNX's pooling needs a fixed size.
        return states.amax(1), states.argmax(1)
    # The pooling kernel is vectorised over channels, which `Tensor.max` is not.
    pooled, where = functional.max_pool2d(states[:, None].permute(0, 3, 1, 2), (1, mask.shape[1]), return_indices=True)
    return pooled.flatten(1), where.flatten(1)
