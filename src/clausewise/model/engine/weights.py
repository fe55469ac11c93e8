"""A built-in backbone as it is saved, held in memory, so that its folder may change once it is open."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from safetensors.numpy import load_file, save_file

from clausewise.core.arrays import Floats

WEIGHTS, FOLDER = "backbone.safetensors", "encoder"
"""Those of a backbone that is trained from scratch, and the folder of one in transformers' own format."""
BUILT_IN = ("sanet", "textcnn")
_PRETRAINED = ("transformer", "finetuned")
_TENSORS, _CONFIG = f"{FOLDER}/model.safetensors", f"{FOLDER}/config.json"


@dataclass(frozen=True, eq=False)
class Weights:
    """`kind` and `architecture` are the manifest's, and `config` is transformers'."""

    kind: str
    architecture: dict[str, Any]
    tensors: dict[str, Floats]
    config: dict[str, Any] | None = None
    as_saved: bool = False
    """Whether they were read from a folder. transformers names its tensors differently in memory."""

    @classmethod
    def read(cls, folder: Path, kind: str, architecture: dict[str, Any]) -> Self | None:
        """None for a user's own backbone, and for weights in several files."""
        if kind in BUILT_IN:
            return cls(kind, architecture, load_file(folder / WEIGHTS), as_saved=True)
        if kind in _PRETRAINED and (folder / _TENSORS).is_file():
            config = json.loads((folder / _CONFIG).read_bytes())
            return cls(kind, architecture, load_file(folder / _TENSORS), config, as_saved=True)
        return None

    def write(self, folder: Path) -> None:
        """The files that `read` took it from."""
        if self.config is None:
            save_file(self.tensors, folder / WEIGHTS)
            return
        (folder / FOLDER).mkdir()
        (folder / _CONFIG).write_text(json.dumps(self.config, indent=2), encoding="utf-8")
        save_file(self.tensors, folder / _TENSORS, {"format": "pt"})


Stored = Path | Weights
"""A saved backbone: its model's folder, or what was read from there."""
