"""What every backbone offers, and the further abilities that some methods ask for."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from clausewise.core.arrays import Flags, Floats
from clausewise.model.engine.weights import BUILT_IN, WEIGHTS, Stored, Weights
from clausewise.model.predictor import Head
from clausewise.model.tokens import ChunkTokenizer, Tokens
from clausewise.task import Task


class Backbone(nn.Module, ABC):
    """Turns padded token ids (batch, length) and their mask into R, shape (batch, width)."""

    kind: ClassVar[str]
    """The `key` of the settings that restore it."""
    title: str = "This backbone"
    """The name to use in messages."""
    width: int
    frozen: int = 0
    """How many of the lowest layers do not train."""
    revision: str | None = None
    """The commit on the Hugging Face hub that its weights started from."""
    tokenizer: ChunkTokenizer

    @abstractmethod
    def embed_tokens(self, ids: Tensor) -> Tensor:
        """The embedding layer's output, shape (batch, length, features)."""

    @abstractmethod
    def from_embeddings(self, states: Tensor, mask: Tensor) -> Tensor:
        """R from the embedding layer's output."""

    @abstractmethod
    def architecture(self) -> dict[str, Any]:
        """The JSON from which its settings' `restore` builds this backbone again."""

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.from_embeddings(self.embed_tokens(ids), mask)

    def inputs(self, texts: list[str]) -> tuple[Tensor, Tensor]:
        """The ids and the mask of each text's first chunk, on the parameters' device."""
        chunks = [self.tokenizer.chunks(ids)[0] for ids in self.tokenizer.tokenize(texts)]
        (ids, mask), device = self.tokenizer.pad(chunks), next(self.parameters()).device
        return torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device)

    def join(self, first: Floats, second: Floats, share: Floats) -> Floats:
        """Estimate R of two texts put together from their own; `share` is the second's part of the tokens."""
        return first + share * (second - first)

    def lookup_parameters(self) -> list[nn.Parameter]:
        """Word tables learned from scratch. A row is updated only when its word occurs, so it needs a higher rate."""
        return []

    def freeze(self, layers: int) -> None:
        """Keep the embeddings and the lowest layers as they are. It is asked only of a pretrained backbone."""
        raise NotImplementedError

    def weights(self) -> Weights | None:
        """What `store` writes, for the engine. On a CPU it shares the parameters' memory."""
        if self.kind not in BUILT_IN:
            return None
        tensors = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        return Weights(self.kind, self.architecture(), tensors)

    def load_weights(self, folder: Stored) -> Self:
        """Read what `store` wrote."""
        self.load_state_dict(tensors_of(folder) if isinstance(folder, Weights) else load_file(folder / WEIGHTS))
        return self

    def store(self, folder: Path) -> None:
        """Write the weights into a model folder."""
        save_weights(self, folder / WEIGHTS)


def tensors_of(weights: Weights) -> dict[str, Tensor]:
    """They share the arrays' memory."""
    return {name: torch.from_numpy(values) for name, values in weights.tensors.items()}


def save_weights(module: nn.Module, file: Path) -> None:
    """Write a module's state as safetensors, from any device."""
    save_file({name: value.cpu().contiguous() for name, value in module.state_dict().items()}, file)


class Layered(Backbone):
    """A stack of layers whose hidden states can be taken out and put back: TMix, and reuse of frozen layers."""

    depth: int

    @abstractmethod
    def run_layers(self, states: Tensor, mask: Tensor, start: int, stop: int) -> Tensor:
        """Run the output of layer `start` through layer `stop`. Layers count from 1; 0 is the embedding layer."""

    @property
    def packs(self) -> bool:
        """Whether `run_in_training` on a CPU skips padding and, in the backward pass, chunks with no gradient.

        It may do so only in evaluation mode, where there is no dropout.
        """
        return False

    def run_in_training(self, states: Tensor, mask: Tensor, start: int, stop: int) -> Tensor:
        """The result of `run_layers` at the real tokens, by whatever way trains fastest."""
        return self.run_layers(states, mask, start, stop)

    @abstractmethod
    def pool(self, states: Tensor, mask: Tensor) -> Tensor:
        """R from the last layer's output."""

    def from_embeddings(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.pool(self.run_layers(states, mask, 0, self.depth), mask)


class Attentive(Backbone):
    """Has self-attention matrices."""

    @abstractmethod
    def attention(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        """Each layer's weights as the mean over its heads, shape (batch, queries, keys)."""


class Solvable(Backbone):
    """Is fitted to all its rows in one step, and keeps nothing of an earlier fit. Its settings are not `in_epochs`."""

    @abstractmethod
    def solve(self, task: Task, texts: list[Tokens], targets: Floats, worth: Floats, own: Flags) -> Head:
        """Fit it, which sets its width, and give its head. `worth` weighs each text's answer to each question.

        It keeps nothing that only one of the user's `own` texts holds.
        """


class MaxPooled(Backbone):
    """Takes each channel's maximum over the text, so that every channel is won by some tokens."""

    @abstractmethod
    def winners(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each channel's maximum, and the `[start, end)` of the tokens that gave it; all (batch, channels)."""

    @abstractmethod
    def finish(self, pooled: Tensor) -> Tensor:
        """R from the channels' maxima."""

    def join(self, first: Floats, second: Floats, share: Floats) -> Floats:
        return np.maximum(first, second)
