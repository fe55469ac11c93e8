"""The manifest of any model, saved or not. For a saved folder, this needs neither torch nor the weights."""

from pathlib import Path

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
