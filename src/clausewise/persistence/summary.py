"""The manifest of any model, saved or not. For a saved folder, this needs neither torch nor the weights."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from clausewise.model.engine.encoders import EngineEncoder
from clausewise.model.predictor import Predictor
from clausewise.persistence import folder, store
from clausewise.persistence.manifest import Manifest


def manifest_at(name: str | Path) -> Manifest:
    """Of anything that `store.load` opens. A saved folder's files are checked against their digests."""
    return folder.read(Path(name).expanduser(), lambda _, manifest: manifest) or manifest_of(store.load(name, "cpu"))


def manifest_of(model: Predictor) -> Manifest:
    """Of a model in memory."""
    if isinstance(encoder := model.encoder, EngineEncoder):
        stored = {"kind": encoder.weights.kind, **encoder.weights.architecture}
    else:
        backbone = getattr(encoder, "backbone", None)  # An export has none.
        stored = {"kind": backbone.kind, **backbone.architecture()} if backbone else {}
    manifest = store.describe(model, stored | {"title": model.encoder.title})
    manifest.export = model.record.export or msgspec.UNSET
    return manifest


def of_model(model: Predictor) -> dict[str, Any]:
    """The JSON of `inspect MODEL`."""
    manifest = manifest_of(model)
    training, stored = dict(manifest.training), manifest.backbone
    trained = training.get("backbone", {})
    return {
        "task": manifest.task,
        "labels": manifest.labels,
        "backbone": trained.get("name") or trained.get("kind") or stored.get("title") or stored["kind"],
        "export": manifest.export.format if manifest.export else None,
        "thresholds": manifest.to_task().thresholds or None,
        "temperature": manifest.temperature,
        "abstention": manifest.abstention or None,
        "target_accuracy": manifest.settings.get("target_accuracy"),
        "fast": manifest.fast and asdict(manifest.fast),
        "segmenter": manifest.segmenter,
        "ignore": manifest.ignore,
        "window": manifest.tokens.window,
        "max_length": manifest.tokens.max_length,
        "training": training,
        "notes": manifest.notes,
        "format": manifest.format,
        "versions": manifest.versions,
    }
