"""A built-in backbone as it is saved, held in a private copy, so that its folder may change once it is open."""

import json
import math
import mmap
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from clausewise.core.arrays import Floats

WEIGHTS, FOLDER = "backbone.safetensors", "encoder"
"""Those of a backbone that is trained from scratch, and the folder of one in transformers' own format."""
BUILT_IN = ("sanet", "textcnn", "static")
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
    mapped: mmap.mmap | None = None
    """The copy on disk that the tensors are views of, if any."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"mapped": None}

    @classmethod
    def read(cls, folder: Path, kind: str, architecture: dict[str, Any]) -> Self | None:
        """None for a user's own backbone, and for weights in several files."""
        if kind in BUILT_IN:
            return cls(kind, architecture, load_file(folder / WEIGHTS), as_saved=True)
        if kind in _PRETRAINED and (folder / _TENSORS).is_file():
            config = json.loads((folder / _CONFIG).read_bytes())
            try:
                tensors, mapped = _map_a_copy(folder / _TENSORS)
            except OSError:  # A container may have nowhere to write.
                tensors, mapped = load_file(folder / _TENSORS), None
            return cls(kind, architecture, tensors, config, as_saved=True, mapped=mapped)
        return None

    def release(self) -> None:
        """Give back the memory of the tensors that were read. They come from the copy again when they are next used."""
        if self.mapped is not None and sys.platform != "win32":
            self.mapped.madvise(mmap.MADV_DONTNEED)

    def write(self, folder: Path) -> None:
        """The files that `read` took it from."""
        if self.config is None:
            save_file(self.tensors, folder / WEIGHTS)
            return
        (folder / FOLDER).mkdir()
        (folder / _CONFIG).write_text(json.dumps(self.config, indent=2), encoding="utf-8")
        save_file(self.tensors, folder / _TENSORS, {"format": "pt"})


def _map_a_copy(file: Path) -> tuple[dict[str, Floats], mmap.mmap]:
    """Mapping the file itself would let whoever overwrites it change the answers. The copy has no name."""
    with file.open("rb") as source, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(source, copy, 2**20)
        copy.flush()
        mapped = mmap.mmap(copy.fileno(), 0)
    tensors, start = {}, 8 + int.from_bytes(mapped[:8], "little")  # The tensors follow the header, with no gaps.
    with safe_open(file, "numpy") as header:
        for name in header.offset_keys():
            part = header.get_slice(name)
            if part.get_dtype() == "F32":
                values = np.frombuffer(mapped, np.float32, math.prod(part.get_shape()), start)
            else:
                values = header.get_tensor(name)
            tensors[name], start = values.reshape(part.get_shape()), start + values.nbytes
    return tensors, mapped


Stored = Path | Weights
"""A saved backbone: its model's folder, or what was read from there."""
