"""A classifier's parts, into and out of a saved folder, or out of somebody else's fine-tuned model.

torch is imported only where it is needed, so that an ONNX export opens without it.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from clausewise import __version__
from clausewise.errors import InputError
from clausewise.models import folder, hub
from clausewise.models.abstention import Abstention
from clausewise.models.model import Model
from clausewise.models.onnx import OnnxModel
from clausewise.models.specs import KINDS as BACKBONES
from clausewise.models.tokens import PieceTokenizer
from clausewise.settings import GIVEN, Settings, parse_spec, plain, portable_name

_LIBRARIES = ("torch", "transformers", "tokenizers", "safetensors")


@dataclass
class Saved:
    """Everything that a saved model holds."""

    model: Model
    labels: list[Any]
    settings: dict[str, Any] = field(default_factory=dict)
    """The classifier's constructor arguments."""
    training: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_labels(labels: Iterable[Any]) -> None:
    """Refuse labels that JSON cannot hold."""
    for label in labels:
        if not isinstance(label, str | int | float) or (isinstance(label, float) and not math.isfinite(label)):
            raise InputError(f"The label {label!r} cannot be saved. Use strings, finite numbers or booleans as labels.")


def manifest(saved: Saved) -> dict[str, Any]:
    """What `clausewise.json` says of a model, whatever form its backbone is stored in."""
    check_labels(saved.labels)
    model = saved.model
    limits = model.abstention.limits(model.target_accuracy) if model.abstention else ()
    return {
        "task": "multi-label" if model.multi_label else "single-label",
        "labels": saved.labels,
        "settings": {name: _to_json(name, value, saved.training) for name, value in saved.settings.items()},
        "training": saved.training,
        "temperature": model.temperature,
        "thresholds": None if model.thresholds is None else model.thresholds.tolist(),
        "tokens": model.tokenizer.describe(),
        "abstention": dict(zip(("least_confidence", "most_distance"), limits, strict=False)),
        "versions": {"clausewise": __version__, **{name: version(name) for name in _LIBRARIES}},
        "history": saved.history,
        "notes": saved.notes,
    }


def save(saved: Saved, path: Path) -> None:
    """Write the folder beside `path` and rename it into place."""
    from clausewise.models.network import Network
    from clausewise.models.storage import store

    if not isinstance(network := saved.model, Network):
        raise InputError("An exported model cannot be saved again. Copy its folder instead.")
    backbone = {"kind": network.backbone.kind, **network.backbone.architecture()}
    with folder.writing(path, manifest(saved) | {"backbone": backbone}) as fresh:
        store(network, fresh)


def load(name: str | Path) -> Saved:
    """A saved folder, an ONNX export, or a fine-tuned sequence classifier from a folder or the hub."""
    path = Path(name).expanduser()
    found = folder.find(path)
    if found is None:
        return _load_foreign(name, path)
    stated = folder.read_manifest(found)
    with folder.reading(found):
        model, settings = _restore(found, stated), stated["settings"]
        _calibrate(model, found, stated)
        if isinstance(model, OnnxModel):  # The methods' settings objects need torch.
            settings = {name: value for name, value in settings.items() if not isinstance(value, dict)}
        settings = {name: _from_json(name, value) for name, value in settings.items()}
        return Saved(model, stated["labels"], settings, *(stated[key] for key in ("training", "history", "notes")))


def _restore(found: Path, stated: dict[str, Any]) -> Model:
    kind = stated["backbone"]["kind"]
    if kind == "sentence-transformers":
        raise InputError(f"{found} is an export for sentence-transformers. Open it there, or use the trained model.")
    words = Tokenizer.from_str((found / folder.TOKENIZER).read_text(encoding="utf-8"))
    tokenizer = PieceTokenizer(words, **stated["tokens"])
    if kind == "onnx":
        return OnnxModel(found, tokenizer)
    from clausewise.models.storage import restore

    return restore(found, stated, tokenizer)


def _calibrate(model: Model, found: Path, stated: dict[str, Any]) -> None:
    model.temperature = stated["temperature"]
    if stated["task"] == "multi-label":
        model.thresholds = np.array(stated["thresholds"], dtype=float).reshape(model.bias.shape)
    if len(model.bias) != len(stated["labels"]) or not model.temperature > 0:
        raise ValueError("its labels or temperature do not fit its weights")
    if stated["abstention"]:
        model.abstention = Abstention.restore(found)
        model.target_accuracy = stated["settings"].get("target_accuracy")


def _load_foreign(name: str | Path, path: Path) -> Saved:
    cure = "Give a folder that `clausewise train` wrote, or a fine-tuned classifier's folder or hub name."
    if path.is_file():
        raise InputError(f"{name} is a file, not a model. {cure}")
    if path.is_dir() and not (path / "config.json").is_file():
        raise InputError(f"{name} holds no model: it has no {folder.MANIFEST}. {cure}")
    if not path.is_dir() and not _may_be_on_the_hub(path):
        raise InputError(f"There is no model at {name}. {cure}")
    local = hub.locate(name, cure)
    from clausewise.models.finetuned import open_classifier  # transformers takes seconds to import.
    from clausewise.models.network import best_device

    network, labels = open_classifier(local, portable_name(name).removeprefix("./"))
    return Saved(network.to(best_device()), labels, {"backbone": str(name)})


def _may_be_on_the_hub(path: Path) -> bool:
    """`owner/name`, or one of the long old names without an owner. Anything else is a mistyped folder."""
    if len(path.parts) == 1:
        return path.name.count("-") >= 2
    return len(path.parts) == 2 and not path.parent.is_dir()


def _to_json(name: str, value: Any, training: dict[str, Any]) -> Any:
    if isinstance(value, Settings):
        return value._describe()
    if isinstance(value, Mapping):
        return {"pairs": [[plain(key), plain(weight)] for key, weight in value.items()]}
    if name == "random_state" and plain(value) == GIVEN:
        return training.get("seed")
    if name in ("backbone", "augment") and isinstance(value, str | Path):
        # A spelled-out setting may hold a path of this machine; the resolved settings do not.
        return training[name] if parse_spec(str(value))[1] and name in training else _portable(value)
    return plain(value)


def _portable(value: str | Path) -> str:
    return str(value) if isinstance(value, str) and value.isidentifier() else portable_name(value)


def _from_json(name: str, value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "pairs" in value:
        return dict(value["pairs"])
    from clausewise.augment import KINDS as AUGMENTERS

    values = dict(value)
    kinds: Mapping[str, type[Settings]] = BACKBONES if name == "backbone" else AUGMENTERS
    return kinds[values.pop("kind")](**values)
