"""An open project: its folder, its lock, and the parts that work on it."""

import hashlib
import html
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from clausewise.api.learning import check_encoder
from clausewise.api.models import open_model
from clausewise.core.errors import InputError
from clausewise.core.files import locked
from clausewise.core.messages import argument_name, listed
from clausewise.core.progress import Reporter
from clausewise.data import check_output
from clausewise.labelling import source, store
from clausewise.labelling.assignments import TabAssignments
from clausewise.labelling.classes import Conflict
from clausewise.labelling.folder import DATABASE, LAUNCHER, LINK, make_private
from clausewise.labelling.jobs import Jobs
from clausewise.labelling.learner import Learner
from clausewise.labelling.levels import themes_of
from clausewise.labelling.project import Project, read_classes
from clausewise.labelling.topics import TopicOffer
from clausewise.model.onnx import OnnxEncoder
from clausewise.model.predictor import Predictor
from clausewise.task.class_names import ClassList


@dataclass(frozen=True, kw_only=True)
class ProjectOptions:
    """What the user asked for. What is left out stays as the project has it."""

    data: Any = None
    reading: dict[str, Any] = field(default_factory=dict)
    classes: ClassList | None = None
    multi_label: bool = False
    sentiment: bool = False
    model: str | None = None
    backbone: str | None = None
    device: str = "auto"


class Session:
    """What the routes work with."""

    def __init__(self, folder: Path, project: Project, start: Predictor | None, options: ProjectOptions) -> None:
        self.folder, self.project = folder, project
        self.learner = Learner(project, folder, options.device, start)
        self.assignments = TabAssignments(project, self.learner)
        self.jobs = Jobs(project, folder, options.device, self.learner)
        self.topics = TopicOffer(project, self.learner, options.device)
        self.notes: list[str] = []
        self.id = hashlib.sha256(os.fsencode(folder.resolve()) + project.settings.identity.encode()).hexdigest()[:16]
        """By which a tab that was left open tells whether this is still its project."""

    def file_has_changed(self) -> bool:
        """Since it was read. A file that is gone has nothing to take in."""
        path, stamp = self.project.settings.file or (None, None)
        return path is not None and source.stamp(Path(path)) not in (stamp, None)

    def confirm_labels(self, keep: bool) -> None:
        """Answer whether the column that was guessed holds labels. If not, go on as if none had been read."""
        project = self.project
        with project.lock:
            if not project.settings.labels_unconfirmed:
                raise Conflict("That has been answered already, perhaps in another tab.")
            with project.store.writing():
                project.store.set(labels_unconfirmed=False)
                if not keep:
                    source.forget_labels(project.store)
            project.read_labels()
            self.notes = self.notes[1:] if keep else []

    def announce(self, link: str) -> None:
        """For the message of a second process, and for a browser."""
        address = html.escape(link)
        page = f'<!doctype html><meta http-equiv="refresh" content="0;url={address}"><a href="{address}">Label</a>'
        with suppress(OSError):
            for name, text in {LINK: link, LAUNCHER: page}.items():
                (self.folder / name).touch(0o600)
                (self.folder / name).write_text(text, encoding="utf-8")

    def close(self) -> None:
        """Stop all work. The link ends with the server."""
        self.jobs.cancel()
        self.learner.stop()
        for name in (LINK, LAUNCHER):
            with suppress(OSError):
                (self.folder / name).unlink()


@contextmanager
def opened(folder: Path, options: ProjectOptions, reporter: Reporter) -> Iterator[Session]:
    """Open or make the project. Whatever is refused leaves no folder behind."""
    path = Path(options.data).expanduser() if isinstance(options.data, str | os.PathLike) else None
    _check(folder, path, options)
    watched = [str(path.absolute()), source.stamp(path)] if path and path.is_file() else None
    with ExitStack() as resources:
        file = _lock_and_open(folder, resources) if (folder / DATABASE).exists() else None
        stored = file.settings() if file else store.ProjectSettings()
        if not stored.digest and options.data is None:
            raise InputError(f"{folder} is no project yet. Give the file of texts to start it from.")
        start = open_model(options.model, reporter, device=options.device) if options.model else None
        if start and start.features:
            raise InputError(
                f"The page guesses from texts alone, and the model also reads {listed(start.features.names)}. "
                "Start from a model without features, or choose rows for this one with suggest."
            )
        themes = (themes_of(start) if start else {}) | (options.classes.themes if options.classes else {})
        options = replace(options, sentiment=options.sentiment or stored.sentiment or bool(start and start.sentiment))
        multi_label = options.multi_label or options.sentiment or bool(start and start.task.multi_label)
        named = dict.fromkeys(start.task.classes if start else (), "") | (options.classes or {})
        if start and not stored.digest and (columns := start.record.training.text_columns):
            options = replace(options, reading={"trained_on": columns} | options.reading)
        if file and len(stored.label_columns) > 1 and read_classes(file).multi_label:
            stored = _as_one_list(stored)
        read = _read(options, stored, [*named], multi_label)
        file = file or _lock_and_open(folder, resources)
        with file.writing():
            source.add_classes(file, named)
            source.add_examples(file, options.classes.examples if options.classes else [])
            source.add_themes(file, themes)
            _store_encoder(file, options, start)
            if read:
                unconfirmed = read.labels_are_guessed() and (stored.labels_unconfirmed or not stored.digest)
                file.set(file=watched, labels_unconfirmed=unconfirmed and not named, **read.lookup._asdict())
            source.allow_several(file, multi_label)
            if options.sentiment:
                file.allow_opinions()
            change = read and source.take_in(file, read, start.trained_rows if start else None)
        session = Session(folder, Project(file), start, options)
        session.notes = [change] if change else read.notes if read and not stored.digest else []
        for note in session.notes:
            reporter.status(note)
        resources.callback(session.close)
        yield session


def _check(folder: Path, data: Path | None, options: ProjectOptions) -> None:
    check_output(folder, inputs=[data, options.model], formats=[])
    if options.model and options.backbone:
        raise InputError(f"A {argument_name('model')} has its own encoder. Leave out {argument_name('backbone')}.")
    check_encoder(options.backbone, options.device)
    others = folder.is_dir() and any(not each.name.startswith(".") for each in folder.iterdir())
    if others and not (folder / DATABASE).exists():
        raise InputError(f"{folder} holds other files, and is no labelling project. Choose a new or empty folder.")


def check_not_open(folder: Path) -> None:
    """Before listening, since a second process would otherwise be told only that the port is taken."""
    if (folder / DATABASE).exists():
        with _locked(folder):
            pass


def _locked(folder: Path) -> AbstractContextManager[None]:
    address = folder / LINK
    where = f", at {address.read_text()}" if address.exists() else ""
    refusal = f"{folder} is open in another process{where}. Use that page, or stop it first."
    return locked(folder / DATABASE, 0, refusal)


def _lock_and_open(folder: Path, resources: ExitStack) -> store.Store:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    resources.enter_context(_locked(folder))
    file = store.Store(folder / DATABASE)
    resources.callback(file.close)
    make_private(folder)
    return file


def _read(
    options: ProjectOptions, stored: store.ProjectSettings, classes: list[Any], multi_label: bool
) -> source.TextFile | None:
    """Unless the way to read the file has changed, labels are looked for as before."""
    if options.data is None:
        return None
    reading = (stored.reading or {}) | {key: value for key, value in options.reading.items() if value is not None}
    named = stored.reading_classes if reading == stored.reading else classes or None
    tags = multi_label if stored.reading_tags is None else stored.reading_tags
    return source.TextFile.read(options.data, source.Lookup(reading, named, tags), sentiment=options.sentiment)


def _as_one_list(stored: store.ProjectSettings) -> store.ProjectSettings:
    """Columns that a project took for one list of labels stay so, whatever their values are now."""
    return structs.replace(stored, reading_tags=True) if (stored.reading or {}).get("label") else stored


def _store_encoder(file: store.Store, options: ProjectOptions, start: Predictor | None) -> None:
    if start and options.model:
        task = None if isinstance(start.encoder, OnnxEncoder) else start.task.name
        task = task if options.sentiment == bool(start.sentiment) else None
        file.set(model=_absolute(options.model), model_classes=start.task.classes, model_task=task)
    elif options.backbone:
        file.set(backbone=_absolute(options.backbone), model=None, model_task=None)


def _absolute(name: str) -> str:
    """A folder so that it is found from anywhere, with any settings after it; a hub name as it is."""
    path = Path(name).expanduser()
    return str(path.absolute()) if path.exists() or Path(str(path).rpartition(":")[0] or path).exists() else name
