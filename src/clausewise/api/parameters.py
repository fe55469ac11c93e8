"""The classifier's constructor arguments as the JSON of a saved model, which holds no path, text or code; and back."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from inspect import isfunction
from pathlib import Path
from typing import Any

from clausewise.backbones.settings.names import BACKBONES, resolve_backbone
from clausewise.core.errors import InputError
from clausewise.core.settings import GIVEN, Settings, parse_spec, plain, portable_name
from clausewise.model.onnx import OnnxEncoder
from clausewise.model.predictor import Predictor
from clausewise.persistence import folder

_NOT_SAVED = ("verbose", "device", "fast", "folds", "ignore")
"""Three are of this machine, `folds` does not shape the model, and the manifest has what the trained model ignores."""


def recorded(model: Predictor, arguments: dict[str, Any]) -> Predictor:
    """The model with these arguments in its record. What one became in training stands in if it cannot be saved."""
    training = model.record.training.to_json()
    saved = {name: _to_json(name, value, training) for name, value in arguments.items() if name not in _NOT_SAVED}
    return model.with_record(settings=saved)


def restored(model: Predictor, source: str | Path) -> dict[str, Any]:
    """The arguments of a model that was opened from `source`, without any that cannot be made again."""
    path = Path(source).expanduser()
    if not folder.find(path):
        return {"backbone": str(source)}
    with_objects = not isinstance(model.encoder, OnnxEncoder)  # They need torch, which an export may lack.
    with folder.reading(path):
        saved = {
            name: argument
            for name, value in model.record.settings.items()
            if not isinstance(value, dict) or with_objects
            if (argument := _from_json(name, value)) is not ...
        }
    return saved | {"ignore": list(model.ignored.phrases) or None}


def as_object(name: str, value: Any) -> Settings:
    """The one settings object that a `backbone` or an `augment` stands for."""
    if isinstance(value, Settings):
        return value
    if name == "backbone":
        return resolve_backbone(value)
    from clausewise.augment import ATMix, resolve_augmenters

    first, *others = resolve_augmenters(value)
    if others:
        raise InputError("augment__ names a setting of one augmenter. For several, give each choice whole as augment.")
    return ATMix() if first.key == "auto" else first


def without_texts(augment: Any) -> Any:
    """`augment` as a saved model gives it back: trees that were given as data spell out the texts, so they go."""
    if isinstance(augment, list | tuple):
        return type(augment)(map(without_texts, augment))
    trees = getattr(augment, "trees", None)
    # A function is pickled by its name alone. Another callable, such as a dictionary's `get`, takes its data along.
    is_data = isinstance(trees, Mapping) or (callable(trees) and not isfunction(trees))
    return replace(augment, trees=GIVEN) if is_data else augment


def _to_json(name: str, value: Any, training: dict[str, Any]) -> Any:
    if isinstance(value, Settings):
        return value.describe()
    if isinstance(value, Mapping):
        return {"pairs": [[plain(key), plain(weight)] for key, weight in value.items()]}
    if name == "random_state" and plain(value) == GIVEN:
        return training.get("seed")
    if name == "augment" and isinstance(value, list | tuple):
        return training.get(name)
    if name in ("backbone", "augment") and isinstance(value, str | Path):
        if parse_spec(str(value))[1] and name in training:  # It may hold a path of this machine.
            return training[name]
        return str(value) if isinstance(value, str) and value.isidentifier() else portable_name(value)
    return plain(value)


def _from_json(name: str, value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "pairs" in value:
        return dict(value["pairs"])
    if "parts" in value:
        parts = [_from_json(name, part) for part in value["parts"]]
        return ... if ... in parts else parts
    values, kinds = dict(value), BACKBONES if name == "backbone" else import_module("clausewise.augment").AUGMENTERS
    return kind(**values) if (kind := kinds.get(values.pop("kind"))) else ...
