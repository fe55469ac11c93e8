"""`clausewise.json`: what a saved folder says of its model. Top-level keys that a later release adds are ignored."""

import json
import math
from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

import msgspec

from clausewise.errors import InputError
from clausewise.model.fast_promise import FastCheck

FORMAT = 3
"""The newest that this release reads. A folder gets the oldest that no release would misread."""
MANIFEST = "clausewise.json"

_Id = Annotated[int, msgspec.Meta(ge=0)]
_Length = Annotated[int, msgspec.Meta(ge=1)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Digest = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]


class Arguments(msgspec.Struct, kw_only=True):
    """What `settings` holds: the classifier's constructor arguments, but for those of one machine."""

    backbone: Any = None
    augment: Any = None
    class_weight: Any = None
    random_state: int | None = None
    preset: str = "balanced"
    target_accuracy: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None
    epochs: int | None = None
    precision: Literal["auto", "fp32", "bf16"] = "auto"


class Chunking(msgspec.Struct):
    """The fields of a `ChunkTokenizer` beside the tokenizer itself."""

    pad_id: _Id
    unknown_id: _Id
    prefix: list[_Id]
    suffix: list[_Id]
    window: _Length | None
    max_length: _Length | None

    def __post_init__(self) -> None:
        if self.window is not None and self.window <= len(self.prefix) + len(self.suffix):
            raise ValueError("the window has no room for a text")


class Manifest(msgspec.Struct, kw_only=True):
    """docs/reference/model-folder.md describes it."""

    format: _Length
    task: Literal["single-label", "multi-label"]
    labels: list[str | bool | int | float]
    settings: dict[str, Any]
    training: dict[str, Any]
    temperature: Annotated[float, msgspec.Meta(gt=0, le=1e300)]
    thresholds: list[_Share] | None = None
    tokens: Chunking
    abstention: dict[str, float] | None
    versions: dict[str, str]
    history: list[dict[str, Any]]
    notes: list[str]
    backbone: dict[str, Any]
    """Its `kind`, and the architecture from which that kind restores it."""
    segmenter: str = "punctuation"
    """Folders from before there was a choice name none, and keep their cuts."""
    ignore: list[str] = []
    """The phrases that the normalizer in `tokenizer.json` removes."""
    fast: FastCheck | None = None
    export: dict[str, Any] | msgspec.UnsetType = msgspec.UNSET
    files: dict[str, _Digest | None]
    """Each file's SHA-256, of a text file with line feeds. Release 0.1.0 gave only the weights one."""

    @classmethod
    def from_json(cls, values: Any) -> Self:
        """Raises ValueError, with the key, for a value of the wrong type or range."""
        try:
            manifest = msgspec.convert(values, cls)
            msgspec.convert(manifest.settings, Arguments)
            _check(manifest)
        except (msgspec.ValidationError, ValueError) as error:
            raise ValueError(f"{MANIFEST} is not valid ({error})") from error
        return manifest

    def to_json(self) -> str:
        return json.dumps(msgspec.to_builtins(self), indent=2, allow_nan=False) + "\n"


def _check(manifest: Manifest) -> None:
    if not manifest.labels or len({(type(label), label) for label in manifest.labels}) < len(manifest.labels):
        raise ValueError("`labels` is empty or has a label twice")
    if manifest.task == "multi-label" and len(manifest.thresholds or ()) != len(manifest.labels):
        raise ValueError("`thresholds` needs one number for each label")
    if not all(map(str.strip, manifest.ignore)):
        raise ValueError("`ignore` has a blank phrase")
    if not isinstance(manifest.backbone.get("kind"), str):
        raise ValueError("`backbone` has no `kind`")
    for name in manifest.files:
        path = PureWindowsPath(name)  # It knows both kinds of slash, and drives.
        if path.anchor or ".." in path.parts:
            raise ValueError(f"`files` names {name!r}, which is outside the folder")


def format_for(backbone: dict[str, Any], *, ignores: bool = False, scoped: bool = False) -> int:
    """Format 2 adds the poolings that a reader of format 1 would take for the mean, Dense layers and SANet's heads.

    Format 3 adds ignored text, which an older reader would take for clauses, and for a text that is not blank.
    It also adds abstention that is `scoped`, or fitted on out-of-scope rows, from which that reader takes other limits.
    """
    if ignores or scoped:
        return 3
    if backbone.get("kind") == "sanet" and "heads" in backbone:
        return 2
    is_new = "dense" in backbone or backbone.get("pooling") not in ("mean", "cls")
    return 2 if backbone.get("kind") == "transformer" and is_new else 1


def check_labels(labels: Iterable[Any]) -> None:
    """Refuse labels that JSON cannot hold."""
    for label in labels:
        if not isinstance(label, str | int | float) or (isinstance(label, float) and not math.isfinite(label)):
            raise InputError(f"The label {label!r} cannot be saved. Use strings, finite numbers or booleans as labels.")
