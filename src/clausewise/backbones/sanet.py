"""SANet (Letarte, Paradis, Giguère and Laviolette, BlackboxNLP 2018).

Word embeddings plus sinusoidal positions, a projection, N blocks of self-attention and feed-forward (each with a
residual and layer norm), the maximum over positions, and a classifier with one hidden layer. Padding reaches neither
attention nor pooling.

With `poster`, dropout and initialisation are those of the authors' code. Otherwise they suit small data: dropout acts
on the word vectors, and W_QK starts near zero.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from clausewise.backbones.base import Attentive, Layered, MaxPooled
from clausewise.backbones.kernels import Dropout, Linear, masked_maximum
from clausewise.backbones.sanet_attention import SelfAttention
from clausewise.backbones.word_table import WordTable
from clausewise.model.tokens import ChunkTokenizer


def positions(length: int, width: int) -> Tensor:
    """`sin(pos / 10000^(2i/d))` in even columns and the cosine in odd ones, for positions from 1; (length, width)."""
    column = torch.arange(width)
    angles = torch.arange(1, length + 1, dtype=torch.float64)[:, None] / 10000 ** ((column - column % 2) / width)
    if torch.compiler.is_exporting():  # Most ONNX runtimes have no cosine in double precision.
        angles = (angles - (angles / math.tau).floor() * math.tau).float()
    return torch.where(column % 2 == 0, angles.sin(), angles.cos()).float()


class SANetBlock(nn.Module):
    """Attention, unless this is the baseline, then feed-forward; layer norm follows each residual."""

    def __init__(self, width: int, dropout: float, attention: SelfAttention | None, poster: bool) -> None:
        super().__init__()
        self.attention = attention
        self.attention_norm = nn.LayerNorm(width) if attention or poster else nn.Identity()
        activation = nn.Sequential(nn.ReLU(), Dropout(dropout if poster else 0.0))
        self.feed_forward = nn.Sequential(Linear(width, width), activation, Linear(width, width))
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        if self.attention is not None:
            states = states + self.dropout(self.attention(states, mask))
        states = self.attention_norm(states)
        return self.norm(states + self.dropout(self.feed_forward(states)))


class SANetBackbone(Layered, Attentive, MaxPooled):
    """R is the output of the classifier's hidden layer."""

    kind = "sanet"

    def __init__(
        self,
        tokenizer: ChunkTokenizer,
        words: WordTable,
        *,
        blocks: int,
        hidden: int,
        attention: bool,
        dropout: float,
        position_scale: float,
        heads: int,
        max_distance: int,
        poster: bool,
    ) -> None:
        super().__init__()
        self.title = "SANet" if attention else "SANet without attention"
        self.tokenizer = tokenizer
        self.width = hidden
        self.depth = blocks
        self.position_scale = position_scale
        self.words = words
        self.dropout = Dropout(0.0 if poster else dropout)
        self.projection = Linear(words.embedding_dim, hidden)
        # The authors' code scales the scores, without which Xavier's W_QK would start the softmax saturated.
        authors = {"scale": (hidden / heads) ** -0.5, "dropout": dropout} if poster else {}
        layers = [SelfAttention(hidden, heads, max_distance, **authors) if attention else None for _ in range(blocks)]
        self.blocks = nn.ModuleList(SANetBlock(hidden, dropout, layer, poster) for layer in layers)
        self.classifier = nn.Sequential(Linear(hidden, hidden), nn.ReLU())
        self._sizes = {"blocks": blocks, "hidden": hidden, "attention": attention, "dropout": dropout}
        self._sizes |= {"heads": heads, "max_distance": max_distance, "poster": poster}
        for layer in self.modules() if poster else ():
            if isinstance(layer, nn.Linear):
                nn.init.xavier_normal_(layer.weight)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

    def embed_tokens(self, ids: Tensor) -> Tensor:
        where = positions(ids.shape[1], self.words.embedding_dim).to(ids.device)
        return self.projection(self.dropout(self.words(ids)) + self.position_scale * where)

    def run_layers(self, states: Tensor, mask: Tensor, start: int, stop: int) -> Tensor:
        for index in range(start, stop):
            states = self.blocks[index](states, mask)
        return states

    def pool(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.finish(masked_maximum(states, mask)[0])

    def finish(self, pooled: Tensor) -> Tensor:
        with torch.autocast(pooled.device.type, enabled=False):
            return self.classifier(pooled.float())

    def winners(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pooled, where = masked_maximum(self.run_layers(self.embed_tokens(ids), mask, 0, self.depth), mask)
        return pooled, where, where + 1

    def attention(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        states, matrices = self.embed_tokens(ids), []
        for block in self.blocks:
            if isinstance(block.attention, SelfAttention):
                matrices.append(block.attention.matrix(states, mask))
            states = block(states, mask)
        return matrices

    def lookup_parameters(self) -> list[nn.Parameter]:
        return list(self.words.parameters())

    def architecture(self) -> dict[str, Any]:
        return {"embedding": self.words.embedding_dim, "position_scale": self.position_scale, **self._sizes}
