"""A saved backbone as an encoder: on the engine where it can be, since importing torch takes seconds."""

import ctypes
import sys
from functools import partial
from pathlib import Path
from typing import Any

from clausewise.backbones.settings.names import BACKBONES
from clausewise.core.errors import InputError
from clausewise.model.encoder import Encoder
from clausewise.model.engine.encoders import on_engine
from clausewise.model.engine.weights import Stored, Weights
from clausewise.model.tokens import ChunkTokenizer


def open_encoder(
    found: Path, kind: str, architecture: dict[str, Any], tokenizer: ChunkTokenizer, device: Any
) -> Encoder:
    """`kind` and `architecture` are the manifest's."""
    if _is_cpu(device) and (weights := Weights.read(found, kind, architecture)):
        engine = on_engine(weights, tokenizer, partial(_in_torch, weights, kind, architecture, tokenizer, "cpu"))
        if engine:
            return engine
    return _in_torch(found, kind, architecture, tokenizer, device)


def _is_cpu(device: Any) -> bool:
    """torch is asked only on a machine that has NVIDIA's driver, or for a device that it has to check."""
    if str(device) == "cpu":
        return True
    if device in ("auto", None):
        try:
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        except OSError:
            return True
    from clausewise.backbones.devices import choose_device

    return choose_device(device).type == "cpu"


def _in_torch(
    found: Stored, kind: str, architecture: dict[str, Any], tokenizer: ChunkTokenizer, device: Any
) -> Encoder:
    """A model that is open already is restored from memory, since its folder may have been replaced."""
    import torch

    from clausewise.backbones.devices import choose_device
    from clausewise.backbones.encoder import TorchEncoder

    device, restore = choose_device(device), _restorer(found, kind)
    # Building a module draws initial weights, and a caller's inference mode would keep them from giving gradients.
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
        return TorchEncoder(restore(found, dict(architecture), tokenizer).to(device).eval())


def _restorer(found: Stored, kind: str) -> Any:
    if kind == "finetuned":
        from clausewise.backbones.finetuned import restore

        return restore
    if kind not in BACKBONES:
        raise InputError(
            f"The model in {found} has the backbone {kind!r}, which is not known here. If it is your own, pass its "
            "settings to clausewise.extend.register first; otherwise upgrade clausewise."
        )
    return BACKBONES[kind].restore
