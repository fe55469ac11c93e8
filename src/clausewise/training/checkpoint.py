"""A training run's state in one safetensors file, replaced as a whole so that a kill never leaves half of it."""

import json
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from clausewise.core.errors import InputError
from clausewise.core.files import beside, locked_if_writable, replacing
from clausewise.core.memory import needing_memory
from clausewise.core.messages import argument
from clausewise.core.progress import Reporter
from clausewise.model.record import Epoch, Mix
from clausewise.training.distributed import launched
from clausewise.training.hooks import Selection

SECONDS_BETWEEN = 180.0
_JSON = "json"

Tensors = dict[str, dict[str, Tensor]]
"""Named groups of named tensors."""


@dataclass
class Progress:
    """Where a run stands. With the weights and the optimizer's moments, this is all that a checkpoint holds."""

    epoch: int = 0
    step: int = 0
    loss_sum: float = 0.0
    selections: list[Selection] | None = None
    """Those of the current epoch, once they are made."""
    mixes: list[Mix] = field(default_factory=list)
    history: list[Epoch] = field(default_factory=list)
    best_epoch: int = 0
    """Counted from 1; 0 before any epoch has ended."""
    leading_losses: list[float] = field(default_factory=list)
    """Each validation row's calibrated loss in the epoch whose mean is the lowest."""


class Checkpoint:
    """With `resume`, a run goes on from what the file holds, unless another run wrote it."""

    def __init__(self, path: Path, resume: bool, reporter: Reporter) -> None:
        self.path, self.resume, self.reporter = path, resume, reporter
        self._identity: dict[str, Any] = {}
        self._written = time.monotonic()
        self._warned = False

    @property
    def due(self) -> bool:
        return time.monotonic() - self._written >= SECONDS_BETWEEN

    def open(self, identity: dict[str, Any]) -> tuple[Tensors, Progress] | None:
        """The state to go on from, if any. `identity` names the data and settings of the run."""
        self._identity, resuming = json.loads(json.dumps(identity)), argument("resume", True)
        if not self.path.exists():
            if self.resume:
                self.reporter.status("There is no checkpoint to resume from, so training starts at the beginning.")
            return None
        if not self.resume:
            self.reporter.status(
                f"{self.path} holds an unfinished run. To continue it, stop this one now and add {resuming}."
            )
            return None
        tensors, record = _read(self.path)
        if changed := [name for name, value in self._identity.items() if record["identity"].get(name) != value]:
            raise InputError(
                f"{self.path} comes from a run that differs in: {', '.join(changed)}. "
                f"Resume with the same data and settings, or leave out {resuming} to start again."
            )
        progress = msgspec.convert(record["progress"], Progress, dec_hook=_from_json)
        self.reporter.status(f"Resuming after {progress.epoch} of the epochs and {progress.step} further steps.")
        return tensors, progress

    def write(self, tensors: Tensors, progress: Progress) -> None:
        """Save the state. Failing to do so is worth a warning, but not the loss of the run."""
        state = msgspec.to_builtins(progress, enc_hook=_to_json)
        record = json.dumps({"identity": self._identity, "progress": state})
        flat = {
            f"{group}/{name}": value.detach().cpu().contiguous()
            for group, values in tensors.items()
            for name, value in values.items()
        }
        scratch = beside(self.path, "saving")
        try:
            with replacing(self.path) as partial:
                # safetensors writes under a name of its own first, which a kill must leave where it is cleared.
                scratch.mkdir(exist_ok=True)
                text = torch.frombuffer(bytearray(record.encode()), dtype=torch.uint8)
                save_file({**flat, _JSON: text}, scratch / "state")
                (scratch / "state").replace(partial)
        except (OSError, SafetensorError, InputError) as error:
            if not self._warned:
                self.reporter.warn(
                    f"A checkpoint could not be written ({type(error).__name__}). Check the disk's space."
                )
            self._warned = True
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        self._written = time.monotonic()


@contextmanager
def reserved(path: Path | None, resume: bool, distributed: bool) -> Iterator[None]:
    """Keep the checkpoint for this run. Refuses one in use, resuming from nothing, and a file that is no checkpoint."""
    if path is None and resume:
        raise InputError("resume needs the path of the checkpoint. Pass checkpoint= as in the interrupted run.")
    refusal = f"Another training is running with the checkpoint {path}. Let it finish, or choose another name."
    writes = not (distributed and launched()[0])
    with locked_if_writable(path, 0, refusal) if path and writes else nullcontext():
        if path and path.exists():
            _read(path)
        yield


def _to_json(value: Any) -> Any:
    """An array with its type and shape. A label that JSON cannot hold becomes its text."""
    return [value.tolist(), value.dtype.name, value.shape] if isinstance(value, np.ndarray) else str(value)


def _from_json(kind: type, value: Any) -> Any:
    values, dtype, shape = value
    return np.array(values, dtype).reshape(shape)


def _read(path: Path) -> tuple[Tensors, dict[str, Any]]:
    try:
        with needing_memory(f"to read {path}"):
            flat = load_file(path)
        record = json.loads(flat.pop(_JSON).numpy().tobytes())
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path} is damaged or is not a checkpoint. Move or delete it, and start again.") from error
    tensors: Tensors = defaultdict(dict)
    for key, value in flat.items():
        group, _, name = key.partition("/")
        tensors[group][name] = value.clone()
    return tensors, record
