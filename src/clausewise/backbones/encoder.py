"""A backbone as a `Predictor`'s encoder."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import torch
from torch import Tensor

from clausewise.backbones.base import Attentive, Backbone, MaxPooled
from clausewise.core.arrays import Floats
from clausewise.core.deferred import Deferred
from clausewise.model.encoder import Encoder
from clausewise.model.engine.encoders import on_engine
from clausewise.model.tokens import Tokens


class TorchEncoder(Encoder):
    """Pads chunks, moves them to the backbone's device and runs it there."""

    def __init__(self, backbone: Backbone, bfloat16: bool = False) -> None:
        self.backbone = backbone
        self.bfloat16 = bfloat16
        self.title, self.tokenizer, self.width = backbone.title, backbone.tokenizer, backbone.width
        self.abilities = frozenset(["gradients", "max_pool"] if isinstance(backbone, MaxPooled) else ["gradients"])

    @property
    def device(self) -> torch.device:
        return next(self.backbone.parameters()).device

    def with_bfloat16(self, bfloat16: bool) -> Encoder:
        return self if bfloat16 == self.bfloat16 else for_prediction(self.backbone, bfloat16)

    def in_torch(self) -> "TorchEncoder":
        return self

    def on_cpu_engine(self) -> Encoder | None:
        """It takes the weights as they are now, so it is for layers that no longer train."""
        return on_engine(self.backbone.weights(), self.tokenizer, Deferred(partial(TorchEncoder, self.backbone)))

    def run(self, chunks: Sequence[Tokens]) -> Floats:
        with torch.no_grad(), self.autocast():
            return self.forward(chunks).cpu().numpy()

    def attention(self, chunks: Sequence[Tokens]) -> list[Floats]:
        if not isinstance(self.backbone, Attentive):
            return []
        with torch.no_grad():
            return [layer.float().cpu().numpy() for layer in self.backbone.attention(*self.pad(chunks))]

    def autocast(self) -> AbstractContextManager[Any]:
        """The context in which the backbone runs: bfloat16 products if they are switched on."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def pad(self, chunks: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """Ids and mask on the device, both (chunks, length)."""
        (ids, mask), device = self.tokenizer.pad(chunks), self.device
        return torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device)

    def forward(self, chunks: Sequence[Tokens]) -> Tensor:
        """The vectors of one batch of chunks in fp32, shape (chunks, width)."""
        return self.backbone(*self.pad(chunks)).float()


def for_prediction(backbone: Backbone, bfloat16: bool = False) -> Encoder:
    """The engine if it can run the backbone, and otherwise torch, which alone follows `bfloat16`."""
    encoder = TorchEncoder(backbone, bfloat16)
    return encoder if encoder.device.type != "cpu" else encoder.on_cpu_engine() or encoder


def for_learning(backbone: Backbone, bfloat16: bool) -> Encoder:
    """For vectors that something is fitted to, where bfloat16 is close enough and faster than the engine's fp32."""
    return TorchEncoder(backbone, True) if bfloat16 else for_prediction(backbone)
