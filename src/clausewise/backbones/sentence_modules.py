"""What a sentence encoder's `modules.json` puts after its transformer, and how that reads a text.

A last `Normalize` is left out: it changes only a vector's length, which the head may use.
"""

import json
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from clausewise.backbones import hub
from clausewise.core.errors import InputError

MODULES, _TEXT_SETTINGS = "modules.json", "sentence_bert_config.json"
_ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "SiLU", "Sigmoid")
_MODE_FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
"""Each mode's flag in older configurations, in the order of concatenation."""


class DenseShape(NamedTuple):
    """One Dense layer. `activation` is the name of a class in `torch.nn`."""

    in_features: int
    out_features: int
    bias: bool
    activation: str


class Modules(NamedTuple):
    """The arguments of a `Pooling`, and the file of each Dense layer's weights."""

    modes: str = "mean"
    dense: tuple[DenseShape, ...] = ()
    weights: tuple[Path, ...] = ()


class TextSettings(msgspec.Struct):
    """The longest text that a sentence encoder was trained to read, in tokens, and whether in lower case."""

    max_seq_length: Annotated[int, msgspec.Meta(ge=8)] | None = None
    do_lower_case: bool | None = False


def read_text_settings(folder: Path) -> TextSettings:
    """The defaults if the folder holds no sentence encoder."""
    if not (file := folder / _TEXT_SETTINGS).is_file():
        return TextSettings()
    try:
        return msgspec.json.decode(file.read_bytes(), type=TextSettings)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{file} cannot be used: {error}. Mend it, or download it again.") from error


def read_modules(name: str | Path, folder: Path, *, bars: bool = False) -> Modules:
    """The modules of the model that `hub.locate` gave; the mean if it is no sentence encoder."""
    if not hub.has_file(name, folder, MODULES) or (folder / "clausewise.json").is_file():  # Ours ends in its head.
        return Modules()
    hub.has_file(name, folder, _TEXT_SETTINGS)
    try:
        listed = [(each["type"].rpartition(".")[2], each["path"]) for each in _json(folder / MODULES)][1:]
        if listed and listed[-1][0] == "Normalize":
            listed.pop()
        kinds, paths = [kind for kind, _ in listed], [path for _, path in listed]
        if kinds != ["Pooling", *["Dense"] * (len(kinds) - 1)]:
            raise ValueError(f"they are {', '.join(kinds) or 'none'}, not a Pooling and Dense layers")
        configs = [folder / path / "config.json" for path in paths]
        weights = tuple(folder / path / "model.safetensors" for path in paths[1:])
        if not all(file.is_file() for file in (*configs, *weights)):
            hub.add_subfolders(name, folder, paths, bars=bars)
        if missing := [file for file in (*configs, *weights) if not file.is_file()]:
            raise ValueError(f"{missing[0].relative_to(folder).as_posix()} is missing")
        return Modules(_modes(_json(configs[0])), tuple(_dense(_json(file)) for file in configs[1:]), weights)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        reason = str(error).rstrip(".")
        raise InputError(f"The sentence-transformers modules of {name} cannot be used: {reason}.") from error


def _json(file: Path) -> Any:
    return json.loads(file.read_bytes())


def _modes(config: dict[str, Any]) -> str:
    flagged = [mode for flag, mode in _MODE_FLAGS.items() if config.get(f"pooling_mode_{flag}")]
    modes = config.get("pooling_mode") or flagged or "mean"
    modes = [modes] if isinstance(modes, str) else modes
    if unknown := set(modes) - set(_MODE_FLAGS.values()):
        raise ValueError(f"the pooling {unknown.pop()!r} is not known")
    return "+".join(modes)


def _dense(config: dict[str, Any]) -> DenseShape:
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in _ACTIVATIONS or config.get("use_residual"):
        raise ValueError(f"a Dense layer has a residual, or an activation other than {', '.join(_ACTIVATIONS)}")
    return DenseShape(config["in_features"], config["out_features"], config.get("bias", True), activation)
