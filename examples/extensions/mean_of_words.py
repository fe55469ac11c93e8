"""A backbone of your own: R is the mean of the text's word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from clausewise import extend


class MeanOfWordsBackbone(extend.Backbone):
    """The network."""

    kind = title = "mean_of_words"

    def __init__(self, tokenizer: Any, width: int) -> None:
        super().__init__()
        self.tokenizer, self.width = tokenizer, width
        self.words = nn.Embedding(tokenizer.tokenizer.get_vocab_size(), width)

    def embed_tokens(self, ids: Tensor) -> Tensor:
        return self.words(ids)

    def from_embeddings(self, states: Tensor, mask: Tensor) -> Tensor:
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def architecture(self) -> dict[str, Any]:
        return {"width": self.width}


@dataclass(kw_only=True)
class MeanOfWords(extend.BackboneSettings):
    """Its settings."""

    key = "mean_of_words"

    width: int = 32
    learning_rate: float | None = 0.05

    def create(self, texts: Sequence[str], reporter: Any) -> extend.Backbone:
        return MeanOfWordsBackbone(extend.learn_vocabulary(texts, 2, self.max_length), self.width)

    @classmethod
    def restore(cls, folder: Path, architecture: dict[str, Any], tokenizer: Any) -> extend.Backbone:
        return MeanOfWordsBackbone(tokenizer, **architecture).load_weights(folder)


extend.register(MeanOfWords)
