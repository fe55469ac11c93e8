"""The table from a backbone's name to its settings."""

from pathlib import Path
from typing import Any

from clausewise.backbones.settings.base import BackboneSettings
from clausewise.backbones.settings.encoders import Static, Transformer
from clausewise.backbones.settings.word_models import WORD_MODELS, SANet, TextCNN
from clausewise.core.errors import InputError
from clausewise.core.settings import parse_spec

BACKBONES: dict[str, type[BackboneSettings]] = {kind.key: kind for kind in (Transformer, SANet, TextCNN, Static)}


def resolve_backbone(backbone: Any) -> BackboneSettings:
    """The settings that a name, a `name:key=value` string, a folder or a settings object stands for."""
    if isinstance(backbone, BackboneSettings):
        return backbone.from_values(backbone.get_params())
    if isinstance(backbone, Path):
        return Transformer(backbone, pooling="auto")
    if not isinstance(backbone, str):
        raise InputError(
            f"backbone must be a name, a folder, or Transformer, SANet, TextCNN or Static, not {backbone!r}."
        )
    name, values = parse_spec(backbone)
    if named := WORD_MODELS.get(key := name.lower()):
        return named.from_values(named.get_params() | values)
    if key in BACKBONES and key != Transformer.key:
        return BACKBONES[key].from_values(values)
    return Transformer.from_values({"name": name, "pooling": "mean" if name == "auto" else "auto", **values})
