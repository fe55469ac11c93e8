"""A `Bag` as a backbone. R is what `Bag.represent` gives, and the head passes its logits on.

It is fitted and predicts in NumPy. The same sums are written here in torch for gradients and exports.
"""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from safetensors.numpy import load_file
from tokenizers import processors
from torch import Tensor, nn

from clausewise.backbones.base import Solvable
from clausewise.core.arrays import Flags, Floats
from clausewise.heads.bag import fit_bag
from clausewise.model.bag import FIRST_FEATURE, LEAST_SIZE, LEAST_SQUARE, TITLE, Bag, keys_of, roles_of
from clausewise.model.engine.weights import WEIGHTS, Stored, Weights
from clausewise.model.predictor import Head
from clausewise.model.tokens import ChunkTokenizer, Tokens
from clausewise.task import Task

_LEAST_VARIANCE = 1e-4
"""Of an axis that is whitened, as a share of the first one's."""


class StaticBackbone(Solvable):
    """It reads nothing until it has a bag."""

    kind = "static"

    def __init__(self, tokenizer: ChunkTokenizer, vectors: Floats) -> None:
        super().__init__()
        self.title, self.tokenizer, self.width = TITLE, tokenizer, vectors.shape[1]
        self.vectors = nn.Parameter(torch.from_numpy(vectors))
        self.bag: Any = nn.Module()

    @classmethod
    def of(cls, encoder: Any, width: int) -> Self:
        """From the leading principal components of a transformer's input embeddings, whitened."""
        vectors = encoder.model.get_input_embeddings().weight.detach().numpy()
        vectors = vectors - vectors.mean(0)
        variances, axes = np.linalg.eigh(vectors.T @ vectors / len(vectors))
        spreads = np.sqrt(np.maximum(variances, _LEAST_VARIANCE * variances[-1]))
        vectors = vectors @ (axes / spreads)[:, -width:]
        vectors[encoder.tokenizer.unknown_id] = 0
        encoder.tokenizer.tokenizer.post_processor = processors.ByteLevel()  # It adds no [CLS] for an export's user.
        backbone = cls(replace(encoder.tokenizer, prefix=[], suffix=[], window=None, skips_unknown=True), vectors)
        backbone.revision = encoder.revision
        return backbone

    def holding(self, bag: Bag) -> Self:
        for name, values in bag.arrays().items():
            self.bag.register_buffer(name, torch.tensor(values))
        self.bag.register_buffer("slots", torch.tensor(bag.slots), persistent=False)
        self.width = len(bag.bias) + len(bag.centre)
        return self.to(self.vectors.device)

    def solve(self, task: Task, texts: list[Tokens], targets: Floats, worth: Floats, own: Flags) -> Head:
        vectors = self.vectors.detach().cpu().numpy()
        self.holding(fit_bag(task, texts, targets, worth, roles_of(self.tokenizer, len(vectors)), vectors, own))
        return Head.of(np.eye(len(task.classes), self.width), np.zeros(len(task.classes)))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """An export's user may give unknown tokens, which our own tokenizer skips. They move behind the text's end."""
        kept, places = mask & (ids != self.tokenizer.unknown_id), torch.arange(ids.shape[1], device=ids.device)
        order = torch.where(kept, places, places + 2**31).argsort(1)
        return super().forward(ids.gather(1, order), places < kept.sum(1, keepdim=True).clamp(min=1))

    def embed_tokens(self, ids: Tensor) -> Tensor:
        """What each token adds to the logits, the static vector, the squared weights and the unknown features."""
        bag, firsts = self.bag, torch.arange(ids.shape[1], device=ids.device) == 0
        keys = keys_of(ids, firsts, bag.roles, torch)
        slots = bag.slots[torch.stack(keys, -1)].long()
        weights = bag.weights[slots]
        logits = (nn.functional.embedding(slots, bag.table) * weights[..., None]).sum(2)
        plain = weights[..., 0] * (keys[0] == ids)
        static = (nn.functional.embedding(ids, self.vectors) - bag.centre) * plain[..., None]
        counts = torch.stack([weights.square().sum(-1), (slots < FIRST_FEATURE).float().mean(-1)], -1)
        return torch.cat([logits, static, counts], -1)

    def from_embeddings(self, states: Tensor, mask: Tensor) -> Tensor:
        sums, classes = (states * mask[..., None]).sum(1), len(self.bag.bias)
        length, unknown = (sums[:, -2:-1] + LEAST_SQUARE).sqrt(), sums[:, -1:] / mask.sum(1, keepdim=True)
        logits, static = sums[:, :classes] / length, sums[:, classes:-2] / length
        logits = logits + torch.addmm(self.bag.bias, static, self.bag.reading.T)
        size = (static.square().mean(1, keepdim=True) + LEAST_SIZE).sqrt()
        return torch.cat([logits, static * (1 + unknown) / size], 1)

    def architecture(self) -> dict[str, Any]:
        return {}


def restore(folder: Stored, tokenizer: ChunkTokenizer) -> StaticBackbone:
    """The backbone of a saved model."""
    tensors = folder.tensors if isinstance(folder, Weights) else load_file(folder / WEIGHTS)
    return StaticBackbone(tokenizer, tensors["vectors"].copy()).holding(Bag.among(tensors, "bag."))
