"""An open project: its folder, its lock, and the parts that work on it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from clausewise.backbones.settings import resolve_backbone
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name
from clausewise.core.progress import Reporter
from clausewise.data import check_output
from clausewise.labelling import source, store
from clausewise.labelling.dealer import Dealer
from clausewise.labelling.jobs import Jobs
from clausewise.labelling.learner import Learner
from clausewise.labelling.project import Project
from clausewise.model.onnx import OnnxEncoder
from clausewise.model.predictor import Predictor
from clausewise.task.class_names import Described

_LOCK, _ADDRESS = ".lock", ".address"


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked for. What is left out stays as the project has it."""

    data: Any = None
    reading: dict[str, Any] = field(default_factory=dict)
    classes: Described | None = None
    multi_label: bool = False
    model: str | None = None
    backbone: str | None = None
    device: str = "auto"


class Session:
    """What the routes work with."""

    def __init__(self, folder: Path, project: Project, start: Predictor | None, request: Request) -> None:
        self.folder, self.project = folder, project
        self.learner = Learner(project, folder, request.device, start)
        self.dealer = Dealer(project, self.learner)
        self.jobs = Jobs(project, folder, request.device, self.learner.spare)
        self.notes: list[str] = []

    def file_has_changed(self) -> bool:
        """Since it was read. A file that is gone has nothing to take in."""
        path, stamp = self.project.settings["file"] or (None, None)
        return path is not None and source.stamp(Path(path)) not in (stamp, None)

    def announce(self, url: str) -> None:
        """For the message of a second process."""
        with suppress(OSError):
            (self.folder / _ADDRESS).write_text(url)


@contextmanager
def opened(folder: Path, request: Request, reporter: Reporter) -> Iterator[Session]:
    """Open or make the project. Whatever is refused leaves no folder behind."""
    path = Path(request.data).expanduser() if isinstance(request.data, str | os.PathLike) else None
    _check(folder, path, request)
    watched = [str(path.absolute()), source.stamp(path)] if path and path.is_file() else None
    with ExitStack() as resources:
        file = _lock_and_open(folder, resources) if (folder / store.FILE).exists() else None
        stored = file.settings() if file else {}
        if not stored and request.data is None:
            raise InputError(f"{folder} is no project yet. Give the file of texts to start it from.")
        start = _open_model(request)
        named = dict.fromkeys(start.task.classes if start else (), "") | (request.classes or {})
        read, reading = _read(request, stored, [*named], bool(start and start.task.multi_label))
        file = file or _lock_and_open(folder, resources)
        with file.writing():
            source.add_classes(file, named)
            file.set(**reading, **_encoder_settings(request, start))
            if read:
                file.set(file=watched)
            if request.multi_label or (start and start.task.multi_label):
                source.allow_several(file)
            change = read and source.take_in(file, read, start.trained_rows if start else None)
        session = Session(folder, Project(file), start, request)
        session.notes = [change] if change else read.notes if read and not stored else []
        for note in session.notes:
            reporter.status(note)
        resources.callback(session.learner.stop)
        resources.callback(session.jobs.cancel)
        yield session


def _check(folder: Path, data: Path | None, request: Request) -> None:
    check_output(folder, inputs=[data, request.model], formats=[])
    if request.model and request.backbone:
        raise InputError(f"A {argument_name('model')} has its own encoder. Leave out {argument_name('backbone')}.")
    if request.device not in ("auto", "cpu"):
        from clausewise.backbones.devices import choose_device  # The first page does not otherwise wait for torch.

        choose_device(request.device)
    if request.backbone and not resolve_backbone(request.backbone).pretrained:
        raise InputError(f"Guesses need a pretrained encoder. Give another {argument_name('backbone')}, or a model.")
    others = folder.is_dir() and any(not each.name.startswith(".") for each in folder.iterdir())
    if others and not (folder / store.FILE).exists():
        raise InputError(f"{folder} holds other files, and is no labelling project. Choose a new or empty folder.")


def check_not_open(folder: Path) -> None:
    """Before listening, since a second process would otherwise be told only that the port is taken."""
    if (folder / _LOCK).exists():
        _lock(folder).release()


def _lock(folder: Path) -> BaseFileLock:
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        address = folder / _ADDRESS
        where = f", at {address.read_text()}" if address.exists() else ""
        raise InputError(f"{folder} is open in another process{where}. Use that page, or stop it first.") from None
    return lock


def _lock_and_open(folder: Path, resources: ExitStack) -> store.Store:
    folder.mkdir(parents=True, exist_ok=True)
    resources.callback(_lock(folder).release)
    file = store.Store(folder / store.FILE)
    resources.callback(file.close)
    return file


def _open_model(request: Request) -> Predictor | None:
    if not request.model:
        return None
    from clausewise.persistence.store import load

    return load(request.model, request.device, bars=True)


def _read(
    request: Request, stored: dict[str, Any], classes: list[Any], multi_label: bool
) -> tuple[source.Source | None, dict[str, Any]]:
    """The file, and how to read it the next time. Unless that changes, labels are looked for as before."""
    if request.data is None:
        return None, {}
    reading = stored.get("reading", {}) | {key: value for key, value in request.reading.items() if value is not None}
    how = {
        "reading": reading,
        "reading_classes": classes or None if reading != stored.get("reading") else stored["reading_classes"],
        "reading_tags": stored.get("reading_tags", request.multi_label or multi_label),
    }
    return source.Source.read(request.data, *how.values()), how


def _encoder_settings(request: Request, start: Predictor | None) -> dict[str, Any]:
    if start and request.model:
        task = None if isinstance(start.encoder, OnnxEncoder) else start.task.name
        return {"model": _absolute(request.model), "model_classes": start.task.classes, "model_task": task}
    return {"backbone": _absolute(request.backbone), "model": None, "model_task": None} if request.backbone else {}


def _absolute(name: str) -> str:
    """A folder so that it is found from anywhere, with any settings after it; a hub name as it is."""
    path = Path(name).expanduser()
    return str(path.absolute()) if path.exists() or Path(str(path).rpartition(":")[0] or path).exists() else name
