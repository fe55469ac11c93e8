"""A backbone and its head while they train: tensors that carry gradients, and the frozen layers' output kept."""

import copy
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from clausewise.backbones.base import Backbone, Layered
from clausewise.backbones.encoder import TorchEncoder
from clausewise.core.arrays import Floats
from clausewise.core.progress import Advance, ignore
from clausewise.model.batching import by_length
from clausewise.model.encoder import Encoder
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.predictor import Head, Predictor
from clausewise.model.tokens import Tokens
from clausewise.task import Task
from clausewise.training.distributed import ProcessGroup
from clausewise.training.thinning import thin

CACHE_BYTES = 2**30
GPU_TOKEN_BUDGET = 16_384
"""A GPU takes about as long over a smaller batch. Without gradients, this one needs little memory."""


class TrainingEncoder(TorchEncoder):
    """Shares its batches among the processes, and reuses the output of a layered backbone's frozen layers.

    In training, the layers above those read a sample of the tokens of any chunk longer than `thin_beyond`.
    """

    def __init__(self, backbone: Backbone, bfloat16: bool, group: ProcessGroup, thin_beyond: int | None) -> None:
        super().__init__(backbone, bfloat16)
        self.group = group
        self.thin_beyond = thin_beyond
        if group.device.type == "cuda":
            self.token_budget = GPU_TOKEN_BUDGET
        self.cache: dict[bytes, Tensor] = {}
        self.engine: Encoder | None = None
        """If set, it runs the frozen layers, which it does faster than torch in fp32."""

    @property
    def has_frozen_layers(self) -> bool:
        return isinstance(self.backbone, Layered) and self.backbone.frozen > 0

    def with_bfloat16(self, bfloat16: bool) -> "TrainingEncoder":
        return self if bfloat16 == self.bfloat16 else TrainingEncoder(self.backbone, bfloat16, self.group, None)

    def run_in_batches(self, chunks: Sequence[Tokens], advance: Advance) -> Floats:
        mine = self.group.share(range(len(chunks)))
        vectors = np.zeros((len(chunks), self.width), dtype=np.float32)
        vectors[mine] = super().run_in_batches([chunks[place] for place in mine], advance)
        return self.group.total(vectors)

    def forward(self, chunks: Sequence[Tokens]) -> Tensor:
        if isinstance(self.backbone, Layered):
            return self.backbone.pool(*self.hidden(chunks, self.backbone.depth)).float()
        return super().forward(chunks)

    def hidden(self, chunks: Sequence[Tokens], layer: int) -> tuple[Tensor, Tensor]:
        """A layered backbone's output at a `layer` not below the frozen ones, (chunks, length, features); its mask."""
        backbone, (ids, mask) = self._layered(), self.pad(chunks)
        known = [self.cache.get(chunk.tobytes()) for chunk in chunks]
        if self.engine or any(states is not None for states in known):
            missing = [chunk for chunk, states in zip(chunks, known, strict=True) if states is None]
            fresh = iter(self._run_frozen(missing) if missing else [])
            tokens = torch.cat([next(fresh) if states is None else states for states in known]).float()
            states = tokens.new_zeros(*mask.shape, tokens.shape[1]).index_put_((mask,), tokens)
        else:
            states = backbone.run_in_training(backbone.embed_tokens(ids), mask, 0, backbone.frozen)
        if backbone.training and backbone.frozen and self.thin_beyond:
            states, mask = thin(states, mask, self.thin_beyond)
        return backbone.run_in_training(states, mask, backbone.frozen, layer), mask

    def pool_chunks(self, vectors: Tensor, texts: Sequence[Sequence[Tokens]]) -> Tensor:
        """From one vector a chunk to one a text, as `represent_tokens` does."""
        if len(vectors) == len(texts):
            return vectors
        lengths = [torch.tensor([[float(self.tokenizer.length(chunk)) for chunk in text]]) for text in texts]
        with torch.autocast(self.device.type, enabled=False):
            return torch.block_diag(*(row / row.sum() for row in lengths)).to(self.device) @ vectors.float()

    def cache_frozen(self, chunks: Sequence[Tokens], advance: Advance = ignore) -> None:
        """Run the frozen layers over these chunks once, and keep their output.

        Chunks beyond CACHE_BYTES are computed afresh each time. Filling the cache in one fixed pass, and never
        during an epoch, makes a resumed run round exactly as an uninterrupted one. `advance` gets shares.
        """
        lengths = [self.tokenizer.length(chunk) for chunk in chunks]
        room, total = CACHE_BYTES, sum(lengths)
        for batch in by_length(lengths):
            if room > 0:
                chosen = [chunks[index] for index in batch]
                for chunk, states in zip(chosen, self._run_frozen(chosen), strict=True):
                    self.cache[chunk.tobytes()] = states
                    room -= states.nbytes
            advance(sum(lengths[index] for index in batch) / total)

    def _run_frozen(self, chunks: Sequence[Tokens]) -> list[Tensor]:
        backbone = self._layered()
        if isinstance(self.engine, StackEncoder):
            return list(map(torch.from_numpy, self.engine.states(chunks, backbone.frozen)))
        ids, mask = self.pad(chunks)
        with torch.no_grad(), self.autocast():
            states = backbone.run_in_training(backbone.embed_tokens(ids), mask, 0, backbone.frozen)
        states = states.to(torch.bfloat16 if self.bfloat16 else torch.float32)
        return list(states[mask].split(mask.sum(1).tolist()))

    def _layered(self) -> Layered:
        if not isinstance(self.backbone, Layered):
            raise TypeError(f"{self.title} has no hidden layers")
        return self.backbone


class Network(nn.Module):
    """All the weights that a run changes."""

    def __init__(self, encoder: TrainingEncoder, head: nn.Linear, task: Task) -> None:
        super().__init__()
        self.backbone, self.head = encoder.backbone, head
        self.encoder, self.tokenizer, self.task = encoder, encoder.tokenizer, task
        self.eval()

    def logits(self, vectors: Tensor) -> Tensor:
        """In fp32, before any temperature."""
        with torch.autocast(vectors.device.type, enabled=False):
            return self.head(vectors.float())

    def set_head(self, head: Head) -> None:
        self.head.load_state_dict({name: torch.tensor(values) for name, values in head._asdict().items()})

    def take_head(self, head: Head) -> None:
        """`set_head` for a backbone whose width has changed."""
        self.encoder.width = self.backbone.width
        self.head = nn.Linear(self.backbone.width, len(head.bias), device=self.encoder.device)
        self.set_head(head)

    def predictor(self) -> Predictor:
        """The model as it stands, uncalibrated. It shares the backbone, so it holds only until the next step."""
        head = Head.of(*(values.detach().cpu().numpy() for values in (self.head.weight, self.head.bias)))
        return Predictor(self.encoder, head, self.task)

    def clone(self) -> Self:
        """A copy of the weights that train. It shares everything else, the frozen layers' cache too."""
        frozen = (values for values in self.parameters() if not values.requires_grad)
        shared = (*frozen, self.tokenizer, self.task, self.encoder.cache, self.encoder.group, self.encoder.engine)
        return copy.deepcopy(self, {id(item): item for item in shared})
