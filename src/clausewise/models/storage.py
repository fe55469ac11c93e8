"""A network's tokenizer and weights, into and out of a saved folder."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import nn

from clausewise.models.backbone import WEIGHTS, Backbone
from clausewise.models.folder import HEAD, TOKENIZER
from clausewise.models.network import Network, best_device
from clausewise.models.sanet import SANetBackbone
from clausewise.models.textcnn import TextCNNBackbone
from clausewise.models.tokens import PieceTokenizer
from clausewise.models.words import WordTable


def store(network: Network, folder: Path) -> None:
    """Write everything but the manifest."""
    network.backbone.store(folder)
    store_ends(network, folder)


def store_ends(network: Network, folder: Path) -> None:
    """Write the tokenizer, the head and what abstaining needs, which an ONNX export keeps as they are."""
    if network.abstention:
        network.abstention.store(folder)
    (folder / TOKENIZER).write_text(network.tokenizer.tokenizer.to_str(), encoding="utf-8")
    save_file({name: value.cpu().contiguous() for name, value in network.head.state_dict().items()}, folder / HEAD)


def restore(folder: Path, manifest: dict[str, Any], tokenizer: PieceTokenizer) -> Network:
    """The saved network, on a GPU if there is one."""
    with torch.random.fork_rng(devices=[]):  # Building a module draws initial weights.
        backbone = _restore_backbone(folder, dict(manifest["backbone"]), tokenizer)
        head = nn.Linear(backbone.width, len(manifest["labels"]))
    head.load_state_dict(load_file(folder / HEAD))
    return Network(backbone, head).to(best_device())


def _restore_backbone(folder: Path, architecture: dict[str, Any], tokenizer: PieceTokenizer) -> Backbone:
    kind = architecture.pop("kind")
    if kind in ("transformer", "finetuned"):
        from clausewise.models import finetuned, transformer  # transformers takes seconds to import.

        return (transformer if kind == "transformer" else finetuned).restore(folder, architecture, tokenizer)
    words = WordTable(tokenizer.tokenizer.get_vocab_size(), architecture.pop("embedding"))
    backbone: Backbone = {"sanet": SANetBackbone, "textcnn": TextCNNBackbone}[kind](tokenizer, words, **architecture)
    backbone.load_state_dict(load_file(folder / WEIGHTS))
    return backbone
