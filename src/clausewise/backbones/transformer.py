"""Hugging Face encoders as backbones.

Any encoder runs whole. The BERT family also runs layer by layer, which TMix needs and which lets training reuse the
frozen layers' output.
"""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AttentionInterface, AutoModel

from clausewise.backbones import hub, pretrained
from clausewise.backbones.base import Attentive, Layered, save_weights
from clausewise.backbones.kernels import attend, attention_weights
from clausewise.backbones.numbers import USUAL_WINDOW
from clausewise.backbones.packed import run_packed
from clausewise.backbones.pooling import Pooling
from clausewise.backbones.sentence_modules import MODULES, DenseShape, Modules
from clausewise.core.errors import InputError
from clausewise.model.engine.stack import GELUS
from clausewise.model.engine.weights import FOLDER, Stored, Weights
from clausewise.model.tokens import ChunkTokenizer

DENSE = "dense.safetensors"
MOST_TOKENS_TO_ATTEND = 1024
"""transformers keeps the matrix of every head and layer: for a base-size model, about 1 GB at this length."""
_ATTENTION = "clausewise"


def _albert_layers(model: Any) -> list[nn.Module]:
    depth, groups = model.config.num_hidden_layers, model.encoder.albert_layer_groups
    return [groups[index * len(groups) // depth] for index in range(depth)]


_LAYERS: dict[str, Callable[[Any], list[nn.Module]]] = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert"], lambda model: list(model.encoder.layer)),
    "distilbert": lambda model: list(model.transformer.layer),
    "albert": _albert_layers,
}


class TransformerBackbone(Attentive):
    """Pools an encoder's last hidden states."""

    kind = "transformer"

    def __init__(self, model: Any, tokenizer: ChunkTokenizer, title: str, pooling: Pooling) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.title = title
        self.pooling = pooling
        self.width = pooling.width
        self._fixed: list[nn.Module] = []

    def embed_tokens(self, ids: Tensor) -> Tensor:
        return self.model.get_input_embeddings()(ids)

    def from_embeddings(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.pool(self.model(inputs_embeds=states, attention_mask=mask.long())[0], mask)

    def pool(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.pooling(states, mask)

    def attention(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        if ids.shape[1] > MOST_TOKENS_TO_ATTEND:
            raise InputError(f"{self.title} shows its attention for texts of up to {MOST_TOKENS_TO_ATTEND:,} tokens.")
        # Asking for attention leaves hooks that cannot be pickled, so ask a copy that shares the weights.
        tensors = (*self.model.parameters(), *self.model.buffers())
        twin = copy.deepcopy(self.model, {id(tensor): tensor for tensor in tensors})
        if (self.tokenizer.window or 0) > USUAL_WINDOW:  # The fused kernel gives no matrix.
            with hub.quiet():
                twin.set_attn_implementation("eager")
        layers = twin(input_ids=ids, attention_mask=mask.long(), output_attentions=True).attentions or []
        return [weights.mean(1) for weights in layers if weights.shape[-2:] == (ids.shape[1],) * 2]  # Not banded.

    def layers(self) -> list[nn.Module]:
        """The encoder's layers from the lowest up; none where it keeps no list of them."""
        depth = getattr(self.model.config, "num_hidden_layers", 0)
        lists = (child for child in self.model.modules() if isinstance(child, nn.ModuleList))
        return next((list(child) for child in lists if len(child) == depth), [])

    def freeze(self, layers: int) -> None:
        self.frozen = layers
        self._fixed = [*self._embedding_modules(), *self.layers()[:layers]]
        for module in self._fixed:
            module.requires_grad_(False)
        if not isinstance(self, Layered) and (upper := self.layers()[layers:]):
            for parameter in self._parameters_below(upper[0]):
                parameter.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self._fixed:  # No dropout below, so that the frozen output can be reused.
            module.eval()
        return self

    def architecture(self) -> dict[str, Any]:
        dense = [shape._asdict() for shape in self.pooling.shapes]
        return {"title": self.title, "pooling": "+".join(self.pooling.modes)} | ({"dense": dense} if dense else {})

    def weights(self) -> Weights:
        tensors = {name: value.cpu().numpy() for name, value in self.model.state_dict().items()}
        return Weights(self.kind, self.architecture(), tensors, self.model.config.to_dict())

    def store(self, folder: Path) -> None:
        # transformers' own format, so that its later releases migrate the parameter names.
        with hub.quiet():
            self.model.save_pretrained(folder / FOLDER)
        if self.pooling.shapes:
            save_weights(self.pooling, folder / DENSE)

    def _parameters_below(self, layer: nn.Module) -> list[Tensor]:
        """Those that still train although the layer's input depends on them, such as a table of relative positions."""
        inputs: list[Tensor] = []
        hook = layer.register_forward_pre_hook(
            lambda _, given, named: inputs.append(given[0] if given else named["hidden_states"]), with_kwargs=True
        )
        with hook, torch.enable_grad():
            self(*self.inputs(["a short text"]))
        seen: set[Any] = set()
        waiting = [inputs[0].grad_fn] if inputs else []
        while waiting:
            if (node := waiting.pop()) is not None and node not in seen:
                seen.add(node)
                waiting += [earlier for earlier, _ in node.next_functions]
        return [node.variable for node in seen if hasattr(node, "variable")]

    def _embedding_modules(self) -> list[nn.Module]:
        return [getattr(self.model, "embeddings", None) or self.model.get_input_embeddings()]


class LayeredTransformer(TransformerBackbone, Layered):
    """BERT, RoBERTa, XLM-R, CamemBERT, DistilBERT and ALBERT."""

    def __init__(self, model: Any, tokenizer: ChunkTokenizer, title: str, pooling: Pooling) -> None:
        super().__init__(model, tokenizer, title, pooling)
        self._layers = _LAYERS[model.config.model_type](model)
        self.depth = len(self._layers)
        self._activation = getattr(model.config, "hidden_act", None) or model.config.activation

    def embed_tokens(self, ids: Tensor) -> Tensor:
        states = self.model.embeddings(input_ids=ids)
        for projection in self._embedding_modules()[1:]:
            states = projection(states).float()
        return states

    def run_layers(self, states: Tensor, mask: Tensor, start: int, stop: int, **extra: Any) -> Tensor:
        for layer in self._layers[start:stop]:
            states = layer(states, mask[:, None, None, :], **extra)
        return states

    @property
    def packs(self) -> bool:
        single = getattr(self.model.config, "inner_group_num", 1) == 1  # ALBERT's layers may each be several.
        usual = single and self._activation in GELUS and (self.tokenizer.window or 0) <= USUAL_WINDOW
        drops = any(isinstance(child, nn.Dropout) and child.p for child in self._layers[0].modules())
        return usual and not (drops and self.training)

    def run_in_training(self, states: Tensor, mask: Tensor, start: int, stop: int) -> Tensor:
        if not (self.packs and states.is_cpu):
            return self.run_layers(states, mask, start, stop)
        heads = self.model.config.num_attention_heads
        return run_packed(self._layers[start:stop], states, mask, heads, GELUS[self._activation])

    def from_embeddings(self, states: Tensor, mask: Tensor) -> Tensor:
        return Layered.from_embeddings(self, states, mask)

    def attention(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        seen: list[Tensor] = []
        self.run_layers(self.embed_tokens(ids), mask, 0, self.depth, seen=seen)
        return seen

    def layers(self) -> list[nn.Module]:
        return self._layers

    def _embedding_modules(self) -> list[nn.Module]:
        projection = getattr(getattr(self.model, "encoder", None), "embedding_hidden_mapping_in", None)
        return [self.model.embeddings] if projection is None else [self.model.embeddings, projection]


def create(
    folder: Path, title: str, modules: Modules, *, dropout: float, max_length: int | None, window: int | None
) -> TransformerBackbone:
    """A pretrained encoder, set up for training."""
    model = _read(folder, _encoder_config(folder, title, dropout), title)
    tokenizer = pretrained.read_tokenizer(folder, model, title, max_length, window or USUAL_WINDOW)
    with pretrained.reading(title):
        backbone = _wrap(model, tokenizer, title, modules)
        for layer, file in zip(backbone.pooling.dense, modules.weights, strict=True):
            layer.load_state_dict(load_file(file))
    backbone.revision = hub.commit_of(folder)
    pretrained.check_padding(backbone)
    if modules.modes == "cls":
        _check_first_token(backbone)
    return backbone


def outline(
    folder: Path, title: str, dropout: float, max_length: int | None, window: int | None
) -> TransformerBackbone:
    """The same without its weights, which is enough to plan its training."""
    config = _encoder_config(folder, title, dropout)
    with pretrained.reading(title), torch.device("meta"):
        model = AutoModel.from_config(config, trust_remote_code=False)
    tokenizer = pretrained.read_tokenizer(folder, model, title, max_length, window or USUAL_WINDOW)
    return _wrap(model, tokenizer, title, Modules())


def restore(folder: Stored, architecture: dict[str, Any], tokenizer: ChunkTokenizer) -> TransformerBackbone:
    """The encoder of a saved model."""
    model = _read(*pretrained.saved_encoder(folder))
    dense = tuple(DenseShape(**layer) for layer in architecture.get("dense", ()))
    backbone = _wrap(model, tokenizer, architecture["title"], Modules(architecture["pooling"], dense))
    if dense and isinstance(folder, Path):  # The engine holds no model that has Dense layers.
        backbone.pooling.load_state_dict(load_file(folder / DENSE))
    return backbone


def _check_first_token(backbone: TransformerBackbone) -> None:
    """In a causal model, the first token sees no other."""
    with torch.no_grad():
        first, second = backbone(*backbone.inputs(["a short text", "a much longer text " * 4]))
    if (first - second).norm() <= 1e-6 * first.norm():
        raise InputError(
            f"{backbone.title} reads from left to right, so its first token knows nothing of the text. "
            "Set the backbone's pooling to lasttoken or mean."
        )


def _read(folder: Stored, config: Any, title: str) -> Any:
    layered = config.model_type in _LAYERS
    model = pretrained.read_model(AutoModel, folder, config, title, _ATTENTION if layered else "eager")
    if layered:
        model.pooler = None
    return model


def _wrap(model: Any, tokenizer: ChunkTokenizer, title: str, modules: Modules) -> TransformerBackbone:
    kind = LayeredTransformer if model.config.model_type in _LAYERS else TransformerBackbone
    return kind(model, tokenizer, title, Pooling(model.config.hidden_size, modules.modes, modules.dense))


def _encoder_config(folder: Path, title: str, dropout: float) -> Any:
    config = pretrained.read_config(folder, title)
    generates = any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in config.architectures or [])
    generates &= not (folder / MODULES).is_file()  # A causal embedding model may keep its origin's name.
    two_part = getattr(config, "is_encoder_decoder", False) or getattr(config, "is_decoder", False)
    if generates or two_part or not hasattr(config, "vocab_size") or not hasattr(config, "hidden_size"):
        raise InputError(
            f"{title} is a {config.model_type} model, not a text encoder. Choose one such as BERT, RoBERTa or e5."
        )
    for name, value in config.to_dict().items():
        if "dropout" in name and isinstance(value, int | float):
            setattr(config, name, float(dropout))
    return config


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
