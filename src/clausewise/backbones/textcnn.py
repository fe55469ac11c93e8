"""TextCNN (Kim, EMNLP 2014): filters over 3, 4 and 5 words, ReLU, the maximum over time, and dropout.

The convolution is wide, so a one-word clause still fills every filter. We train it with AdamW, like every
backbone, in place of Adadelta and its cap on the head's norm.
"""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from clausewise.backbones.base import MaxPooled
from clausewise.backbones.kernels import Dropout, masked_maximum
from clausewise.backbones.word_table import WordTable
from clausewise.model.engine.small import WIDTHS
from clausewise.model.tokens import ChunkTokenizer


def winning_windows(convolution: Any, states: Tensor, last: Tensor, values: Tensor) -> Tensor:
    """`values`, the convolution's outputs at the positions `last`, made differentiable; both (batch, filters)."""
    return _WinningWindows.apply(states, convolution.weight, convolution.bias, last, values)


class _WinningWindows(torch.autograd.Function):
    """Only a filter's winning window has a gradient, so the backward pass need not grow with the text's length."""

    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, bias: Tensor, last: Tensor, values: Tensor) -> Tensor:
        context.save_for_backward(states, weight, last)
        return values.float()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        states, weight, last = context.saved_tensors
        (batch, length, features), (filters, _, _, size) = states.shape, weight.shape
        places = last.T[:, None] + torch.arange(1 - size, 1)[:, None]  # (filters, size, batch)
        inside = (places >= 0) & (places < length) & (gradient.T[:, None] != 0)
        which, offset, row = inside.nonzero(as_tuple=True)
        taps, words, amounts = which * size + offset, row * length + places[inside], gradient[row, which]
        to_weight = _sums(states.reshape(-1, features), words, amounts, taps, filters * size)
        words, order = words.sort(stable=True)
        table = weight[:, :, 0].transpose(1, 2).reshape(-1, features)
        to_states = _sums(table, taps[order], amounts[order], words, batch * length)
        to_weight = to_weight.view(filters, 1, size, features).permute(0, 3, 1, 2)
        return to_states.view(states.shape), to_weight, gradient.sum(0), None, None


def _sums(table: Tensor, rows: Tensor, amounts: Tensor, groups: Tensor, count: int) -> Tensor:
    """For each of `count` groups, the sum of its rows of the table times their amounts. `groups` is sorted."""
    starts = torch.searchsorted(groups, torch.arange(count))
    return functional.embedding_bag(rows, table, starts, mode="sum", per_sample_weights=amounts)


def as_product(convolution: Any, image: Tensor) -> Tensor:
    """A convolution over an image one word high, as a matrix product."""
    windows = functional.unfold(image, convolution.kernel_size, padding=convolution.padding).transpose(1, 2)
    return functional.linear(windows, convolution.weight.flatten(1), convolution.bias).transpose(1, 2)[:, :, None]


class TextCNNBackbone(MaxPooled):
    """R holds every filter's maximum."""

    kind = "textcnn"

    def __init__(self, tokenizer: ChunkTokenizer, words: WordTable, *, filters: int, dropout: float) -> None:
        super().__init__()
        self.title = "TextCNN"
        self.tokenizer = tokenizer
        self.width = filters * len(WIDTHS)
        self.words = words
        self.convolutions = nn.ModuleList(
            nn.Conv2d(words.embedding_dim, filters, (1, size), padding=(0, size - 1)) for size in WIDTHS
        )
        self.convolutions.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.dropout = Dropout(dropout)

    def embed_tokens(self, ids: Tensor) -> Tensor:
        return self.words(ids)

    def from_embeddings(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.finish(torch.cat([pooled for pooled, _ in self._maxima(states, mask)], 1))

    def finish(self, pooled: Tensor) -> Tensor:
        return self.dropout(pooled)

    def winners(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pooled, last = zip(*self._maxima(self.embed_tokens(ids), mask), strict=True)
        starts = torch.cat([end + 1 - size for end, size in zip(last, WIDTHS, strict=True)], 1).clamp(min=0)
        return torch.cat(pooled, 1), starts, torch.minimum(torch.cat(last, 1) + 1, mask.sum(1, keepdim=True))

    def lookup_parameters(self) -> list[nn.Parameter]:
        return list(self.words.parameters())

    def architecture(self) -> dict[str, Any]:
        return {"embedding": self.words.embedding_dim, "filters": self.width // len(WIDTHS), "dropout": self.dropout.p}

    def _maxima(self, states: Tensor, mask: Tensor) -> list[tuple[Tensor, Tensor]]:
        """For each width, the filters' maxima and the last position of each winning window; (batch, filters)."""
        # As an image one word high, the embeddings are already in the channels-last order that is fastest on a CPU.
        states = states * mask[..., None]
        image = states[:, None].permute(0, 3, 1, 2)
        sparse = self.training and image.is_cpu and torch.is_grad_enabled()
        lengths = mask.sum(1, keepdim=True)
        # cuDNN's fp32 convolutions round to TF32 unless the whole process is told otherwise. Its products do not.
        exact = image.is_cuda and not (self.training or torch.compiler.is_exporting())
        result = []
        for size, convolution in zip(WIDTHS, self.convolutions, strict=True):
            with torch.no_grad() if sparse else nullcontext():
                maps = (as_product(convolution, image) if exact else convolution(image))[:, :, 0].transpose(1, 2)
                touches_text = torch.arange(maps.shape[1], device=mask.device) < lengths + size - 1
                pooled, where = masked_maximum(maps, touches_text)
            if sparse:
                pooled = winning_windows(convolution, states, where, pooled)
            result.append((pooled.relu(), where))
        return result
