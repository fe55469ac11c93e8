"""A transformer and its head as a sentence-transformers model, made of that library's own modules."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from clausewise.backbones import hub
from clausewise.backbones.base import Backbone
from clausewise.backbones.transformer import FOLDER, TransformerBackbone
from clausewise.core.arrays import Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.model.predictor import Predictor

_README = """A text classifier exported by clausewise. `SentenceTransformer(folder).encode(texts)` gives one logit
for each label in `labels.json`; their {link} is the probabilities. Texts are cut after {window} tokens.
"""
_THRESHOLDS = "Predict a label when its probability is at least its entry in `thresholds` of `clausewise.json`.\n"


def window(backbone: Backbone) -> int:
    """The tokens that the library reads, special ones included. Any other backbone than an encoder is refused."""
    tokenizer = backbone.tokenizer
    if backbone.kind != TransformerBackbone.kind or tokenizer.window is None:
        raise InputError(
            f"sentence-transformers takes only a transformer that clausewise trained, and this is {backbone.title}. "
            f"Use {argument('format', 'onnx')}."
        )
    return min(tokenizer.window, tokenizer.max_length or tokenizer.window)


def write_modules(model: Predictor, backbone: Backbone, folder: Path) -> None:
    """The encoder, its pooling, and the head with the temperature folded in."""
    tokenizer, (classes, width) = model.tokenizer, model.head.weight.shape
    with tempfile.TemporaryDirectory() as scratch, hub.quiet(), torch.random.fork_rng(devices=[]):
        backbone.store(Path(scratch))
        PreTrainedTokenizerFast(
            tokenizer_object=Tokenizer.from_str(tokenizer.tokenizer.to_str()),
            pad_token=tokenizer.tokenizer.id_to_token(tokenizer.pad_id),
            model_max_length=window(backbone),
        ).save_pretrained(Path(scratch) / FOLDER)
        weight, bias = (torch.tensor(values) / model.calibration.temperature for values in model.head)
        modules = [
            Transformer(str(Path(scratch) / FOLDER), max_seq_length=window(backbone)),
            *_pooling_modules(cast(TransformerBackbone, backbone)),
            Dense(width, classes, True, torch.nn.Identity(), init_weight=weight, init_bias=bias),
        ]
        SentenceTransformer(modules=modules, device="cpu").save(str(folder), create_model_card=False)
    (folder / "labels.json").write_text(json.dumps(model.task.classes) + "\n", encoding="utf-8")
    about = _README.format(
        window=window(backbone), link=" and ".join(block.question.link_name for block in model.task.blocks)
    )
    (folder / "README.md").write_text(about + _THRESHOLDS if model.task.thresholds else about, encoding="utf-8")


def _pooling_modules(backbone: TransformerBackbone) -> list[Any]:
    modules = [Pooling(backbone.model.config.hidden_size, backbone.pooling.modes)]
    for layer in cast(Any, backbone.pooling.dense):
        linear = layer.linear
        modules.append(Dense(linear.in_features, linear.out_features, linear.bias is not None, layer.activation))
        modules[-1].load_state_dict(layer.state_dict())
    return modules


def open_modules(folder: Path) -> Callable[[list[str]], Floats]:
    """The export's logits, as the library itself computes them."""
    with hub.quiet():
        model = SentenceTransformer(str(folder), device="cpu")
    return lambda texts: model.encode(texts, show_progress_bar=False).astype(float)
