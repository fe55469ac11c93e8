"""A transformer and its head as a sentence-transformers model, made of that library's own modules."""

import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from clausewise.errors import InputError
from clausewise.models import hub
from clausewise.models.model import Floats
from clausewise.models.network import Network
from clausewise.models.transformer import FOLDER, Encoder

_README = """A text classifier exported by clausewise. `SentenceTransformer(folder).encode(texts)` gives one logit
for each label in `labels.json`; their {link} is the probabilities. Texts are cut after {window} tokens.
"""
_THRESHOLDS = "A label is predicted from its probability in `thresholds` of `clausewise.json` on.\n"


def window(network: Network) -> int:
    """The tokens that the library reads, special ones included. Any other backbone than an encoder is refused."""
    backbone, tokenizer = network.backbone, network.tokenizer
    if backbone.kind != Encoder.kind or tokenizer.window is None:
        raise InputError(
            f"sentence-transformers takes only a transformer that clausewise trained, and this is {backbone.title}. "
            "Use --format onnx."
        )
    return min(tokenizer.window, tokenizer.max_length or tokenizer.window)


def write_modules(network: Network, labels: Sequence[Any], folder: Path) -> None:
    """The encoder, its pooling, and the head with the temperature folded in."""
    tokenizer, (classes, width) = network.tokenizer, network.weights.shape
    with tempfile.TemporaryDirectory() as scratch, hub.quiet(), torch.random.fork_rng(devices=[]):
        network.backbone.store(Path(scratch))
        PreTrainedTokenizerFast(
            tokenizer_object=Tokenizer.from_str(tokenizer.tokenizer.to_str()),
            pad_token=tokenizer.tokenizer.id_to_token(tokenizer.pad_id),
            model_max_length=window(network),
        ).save_pretrained(Path(scratch) / FOLDER)
        head = {name: value.cpu() / network.temperature for name, value in network.head.state_dict().items()}
        modules = [
            Transformer(str(Path(scratch) / FOLDER), max_seq_length=window(network)),
            Pooling(width, network.backbone.architecture()["pooling"]),
            Dense(width, classes, True, torch.nn.Identity(), init_weight=head["weight"], init_bias=head["bias"]),
        ]
        SentenceTransformer(modules=modules, device="cpu").save(str(folder), create_model_card=False)
    (folder / "labels.json").write_text(json.dumps(list(labels)) + "\n", encoding="utf-8")
    about = _README.format(window=window(network), link="sigmoid" if network.multi_label else "softmax")
    (folder / "README.md").write_text(about + _THRESHOLDS * network.multi_label, encoding="utf-8")


def open_modules(folder: Path) -> Callable[[list[str]], Floats]:
    """The export's logits, as the library itself computes them."""
    with hub.quiet():
        model = SentenceTransformer(str(folder), device="cpu")
    return lambda texts: model.encode(texts, show_progress_bar=False).astype(float)
