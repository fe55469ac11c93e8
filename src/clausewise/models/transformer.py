"""Hugging Face encoders as backbones.

Any encoder runs whole (`Encoder`). The BERT family also runs layer by layer (`LayeredEncoder`), which TMix
needs and which lets training reuse the frozen layers' output.
"""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from torch import Tensor, nn
from transformers import AttentionInterface, AutoModel

from clausewise.errors import InputError
from clausewise.models import hub, pretrained
from clausewise.models.backbone import Attentive, Layered
from clausewise.models.kernels import attend, attention_weights
from clausewise.models.specs import Transformer
from clausewise.models.tokens import PieceTokenizer

FOLDER = "encoder"
_ATTENTION = "clausewise"
_MANY_ROWS = 2000


def _albert_layers(model: Any) -> list[nn.Module]:
    depth, groups = model.config.num_hidden_layers, model.encoder.albert_layer_groups
    return [groups[index * len(groups) // depth] for index in range(depth)]


_LAYERS: dict[str, Callable[[Any], list[nn.Module]]] = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert"], lambda model: list(model.encoder.layer)),
    "distilbert": lambda model: list(model.transformer.layer),
    "albert": _albert_layers,
}


class Encoder(Attentive):
    """Pools an encoder's last hidden states: their mean, or the first token's."""

    kind = "transformer"

    def __init__(self, model: Any, tokenizer: PieceTokenizer, title: str, pooling: str) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.title = title
        self.pooling = pooling
        self.width = model.config.hidden_size
        self._fixed: list[nn.Module] = []

    def embed(self, ids: Tensor) -> Tensor:
        return self.model.get_input_embeddings()(ids)

    def encode(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.pool(self.model(inputs_embeds=states, attention_mask=mask.long())[0], mask)

    def pool(self, states: Tensor, mask: Tensor) -> Tensor:
        if self.pooling == "cls":
            return states[:, 0]
        return (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def attention(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        # Asking for attention leaves hooks that cannot be pickled, so ask a copy that shares the weights.
        tensors = (*self.model.parameters(), *self.model.buffers())
        twin = copy.deepcopy(self.model, {id(tensor): tensor for tensor in tensors})
        layers = twin(input_ids=ids, attention_mask=mask.long(), output_attentions=True).attentions or []
        return [weights.mean(1) for weights in layers if weights.shape[-2:] == (ids.shape[1],) * 2]  # Not banded.

    def layers(self) -> list[nn.Module]:
        """The encoder's layers from the lowest up; none where it keeps no list of them."""
        depth = getattr(self.model.config, "num_hidden_layers", 0)
        lists = (child for child in self.model.modules() if isinstance(child, nn.ModuleList))
        return next((list(child) for child in lists if len(child) == depth), [])

    def freeze(self, count: int | None, rows: int) -> None:
        """Freeze the embeddings and the lowest `count` layers. With 0, everything trains.

        None means half of them, or a third where there are rows enough to train more.
        """
        layers = self.layers()
        shared = len(set(layers)) < len(layers)
        if shared and count:
            raise InputError(f"The layers of {self.title} share their weights, so none can be frozen. Leave it out.")
        if count is not None and count > len(layers):
            raise InputError(f"frozen_layers is {count}, but {self.title} has {len(layers)} layers that can freeze.")
        if count == 0:
            return
        self.frozen = int(
            count or (0 if shared else max(len(layers) > 1, len(layers) // (3 if rows >= _MANY_ROWS else 2)))
        )
        self.frozen_share = self.frozen / max(1, len(layers))
        self._fixed = [*self._embedding_modules(), *layers[: self.frozen]]
        for module in self._fixed:
            module.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self._fixed:  # No dropout below, so that the frozen output can be reused.
            module.eval()
        return self

    def architecture(self) -> dict[str, Any]:
        return {"title": self.title, "pooling": self.pooling}

    def store(self, folder: Path) -> None:
        # transformers' own format, so that its later releases migrate the parameter names.
        with hub.quiet():
            self.model.save_pretrained(folder / FOLDER)

    def _embedding_modules(self) -> list[nn.Module]:
        return [getattr(self.model, "embeddings", None) or self.model.get_input_embeddings()]


class LayeredEncoder(Encoder, Layered):
    """BERT, RoBERTa, XLM-R, CamemBERT, DistilBERT and ALBERT."""

    def __init__(self, model: Any, tokenizer: PieceTokenizer, title: str, pooling: str) -> None:
        super().__init__(model, tokenizer, title, pooling)
        self._layers = _LAYERS[model.config.model_type](model)
        self.depth = len(self._layers)

    def embed(self, ids: Tensor) -> Tensor:
        states = self.model.embeddings(input_ids=ids)
        for projection in self._embedding_modules()[1:]:
            states = projection(states).float()
        return states

    def advance(self, states: Tensor, mask: Tensor, start: int, stop: int, **extra: Any) -> Tensor:
        for layer in self._layers[start:stop]:
            states = layer(states, mask[:, None, None, :], **extra)
        return states

    def encode(self, states: Tensor, mask: Tensor) -> Tensor:
        return Layered.encode(self, states, mask)

    def attention(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        seen: list[Tensor] = []
        self.advance(self.embed(ids), mask, 0, self.depth, seen=seen)
        return seen

    def layers(self) -> list[nn.Module]:
        return self._layers

    def _embedding_modules(self) -> list[nn.Module]:
        projection = getattr(getattr(self.model, "encoder", None), "embedding_hidden_mapping_in", None)
        return [self.model.embeddings] if projection is None else [self.model.embeddings, projection]


def build(settings: Transformer, folder: Path, title: str, rows: int) -> Encoder:
    """A pretrained encoder, set up for training."""
    config = pretrained.read_config(folder, title)
    _refuse_other_models(config, title)
    for name, value in config.to_dict().items():
        if "dropout" in name and isinstance(value, int | float):
            setattr(config, name, float(settings.dropout))
    model, kind = _read(folder, config, title)
    tokenizer = pretrained.read_tokenizer(folder, model, title, settings.max_length)
    encoder = kind(model, tokenizer, title, settings.pooling)
    pretrained.check_padding(encoder)
    encoder.freeze(settings.frozen_layers, rows)
    return encoder


def restore(folder: Path, architecture: dict[str, Any], tokenizer: PieceTokenizer) -> Encoder:
    """The encoder of a saved model."""
    title = str(folder / FOLDER)
    model, kind = _read(folder / FOLDER, pretrained.read_config(folder / FOLDER, title), title)
    return kind(model, tokenizer, **architecture)


def _read(folder: Path, config: Any, title: str) -> tuple[Any, type[Encoder]]:
    if config.model_type not in _LAYERS:
        return pretrained.read_model(AutoModel, folder, config, title, "eager"), Encoder
    model = pretrained.read_model(AutoModel, folder, config, title, _ATTENTION)
    model.pooler = None
    return model, LayeredEncoder


def _refuse_other_models(config: Any, title: str) -> None:
    generates = any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in config.architectures or [])
    two_part = getattr(config, "is_encoder_decoder", False) or getattr(config, "is_decoder", False)
    if generates or two_part or not hasattr(config, "vocab_size") or not hasattr(config, "hidden_size"):
        raise InputError(
            f"{title} is a {config.model_type} model, not a text encoder. Choose one such as BERT, RoBERTa or e5."
        )


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    *,
    scaling: float,
    dropout: float = 0.0,
    seen: list[Tensor] | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """transformers' attention interface on our kernel; adds the weights to `seen` when that is given."""
    if seen is not None:
        seen.append(attention_weights(query, key, mask, scaling).mean(1))
    return attend(query, key, value, mask, scaling, dropout).transpose(1, 2).contiguous(), None


# On import, so that a model copied into another process by joblib finds it too. It changes no other model.
AttentionInterface.register(_ATTENTION, _attention)
