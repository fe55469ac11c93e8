"""The saved folder: the check that it is whole, and replacing it without ever losing a model."""

import errno
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from clausewise.core.errors import InputError
from clausewise.core.files import beside, locked, locked_if_writable
from clausewise.core.memory import needing_memory
from clausewise.persistence.manifest import FORMAT, MANIFEST, Manifest

SECONDS_TO_WAIT = 600.0
"""For another save to the same folder. An export holds the lock through its check."""
_TEXT = (".json", ".txt", ".md")
_READS = 5

Model = TypeVar("Model")


def find(path: Path) -> Path | None:
    """The folder of the model saved at `path`, if there is one.

    Saving renames the old folder aside and the new one in. Between the two, or after a kill there, the old one is
    found. `path` is tried again in case the save has ended meanwhile.
    """
    if (path / MANIFEST).is_file():
        return path
    candidates = [path] if path.exists() else [beside(path, "previous"), path]
    return next((folder for folder in candidates if (folder / MANIFEST).is_file()), None)


def read(path: Path, open_model: Callable[[Path, Manifest], Model]) -> Model | None:
    """What `open_model` makes of the checked folder at `path`; None if no model is saved there.

    A reader may lack the right to write, so it takes no lock at first. If the files changed while it read them, it
    waits for the writer and reads again.
    """
    for attempt in range(_READS):
        with _between_saves(path) if attempt else nullcontext():
            if (found := find(path)) is None:
                if attempt or not (beside(path, "lock").exists() or find(path)):
                    return None
                continue
            before = stamp(found)
            try:
                model = open_model(found, read_manifest(found))
            except InputError:
                if before and before == stamp(found):
                    raise
            else:
                if before == stamp(found):
                    return model
    raise InputError(f"The model in {path} keeps changing while it is read. Try again once it is written.")


def check_target(path: Path) -> None:
    """Refuse, before any long work, a place where a model cannot be saved or would destroy something else."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, and a model is a folder. Choose another name.")
    if _holds_something_else(path):
        with _between_saves(path):  # It may only have seemed so, while a save renamed it.
            if _holds_something_else(path):
                raise InputError(
                    f"{path} is a folder that holds no clausewise model, so it is left alone. Choose a new name."
                )
    target = path.resolve()
    if target == Path.cwd() or target in Path.cwd().parents or os.path.ismount(target):
        raise InputError(f"{path} is the current folder or a mount point, which cannot be replaced. Name one inside.")
    parent = next(folder for folder in target.parents if folder.exists())
    try:
        tempfile.TemporaryFile(dir=parent).close()
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror} in {parent}. Choose another place.") from error


@contextmanager
def writing(path: Path, manifest: Manifest) -> Iterator[Path]:
    """Yield an empty folder beside `path`; once it is filled, add the manifest and rename it into place."""
    check_target(path)
    target, fresh = path.resolve(), beside(path, "saving")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with locked(path, SECONDS_TO_WAIT, _busy(path)), needing_memory(f"to save {path}"):
            _tidy(target)
            try:
                fresh.mkdir()
                yield fresh
                _seal(fresh, manifest)
                if target.exists():
                    _carry_over(target, fresh)
                    target.rename(beside(target, "previous"))
                fresh.rename(target)
            finally:
                _tidy(target)
    except Exception as error:
        # safetensors and tokenizers report the system's errors as their own kinds.
        if not isinstance(error, OSError) and "os error" not in str(error):
            raise
        full = getattr(error, "errno", None) == errno.ENOSPC or "No space left" in str(error)
        cure = "Free some disk space or choose another place." if full else "Choose another place."
        raise InputError(f"The model could not be saved in {path}: {error}. What was there is kept. {cure}") from error


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a folder whose format is known and whose files are all there, unchanged."""
    with reading(folder):
        values = json.loads((folder / MANIFEST).read_bytes())
        if isinstance(values, dict) and isinstance(values.get("format"), int) and values["format"] > FORMAT:
            raise InputError(
                f"{folder} is saved in format {values['format']}, and this clausewise reads up to format {FORMAT}. "
                "Upgrade clausewise."
            )
        manifest = Manifest.from_json(values)
        for name, digest in manifest.files.items():
            if not (folder / name).is_file():
                raise ValueError(f"{name} is missing")
            if digest and digest != _digest(folder / name):
                raise ValueError(f"{name} is cut short or changed")
    return manifest


def peek_manifest(folder: Path) -> dict[str, Any]:
    """The manifest unchecked; empty if it cannot be read."""
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Report whatever goes wrong inside as damage to the folder, unless memory or a permission is lacking."""
    try:
        with needing_memory(f"to open {folder}"):
            yield
    except (InputError, MemoryError):
        raise
    except PermissionError as error:
        raise InputError(f"The model in {folder} cannot be read: {error}. Allow reading it.") from error
    except Exception as error:  # tokenizers raises bare Exception.
        reason = f"{MANIFEST} lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        if isinstance(error, json.JSONDecodeError):
            reason = f"{MANIFEST} is not valid JSON"
        raise InputError(f"The model in {folder} is damaged: {reason}. Copy it again, or train it again.") from error


def _busy(path: Path) -> str:
    return f"Another process has been saving {path} for too long. Let it finish or stop it, and try again."


def _between_saves(path: Path) -> AbstractContextManager[None]:
    return locked_if_writable(path, SECONDS_TO_WAIT, _busy(path))


def stamp(folder: Path) -> list[tuple[str, int, int, int]]:
    """What tells the model's present files from any that replace or overwrite them; empty if they are gone."""
    found = []
    for name in sorted({MANIFEST, *_files_of(folder)}):
        with suppress(OSError, ValueError):
            status = (folder / name).stat()
            found.append((name, status.st_ino, status.st_size, status.st_ctime_ns))
    return found


def _holds_something_else(path: Path) -> bool:
    try:
        return any(path.iterdir()) and not _files_of(path)
    except (FileNotFoundError, NotADirectoryError):
        return False


def _tidy(target: Path) -> None:
    """Remove what a save, ended or killed, left beside `target`. The previous model returns if none took its place."""
    fresh, previous = beside(target, "saving"), beside(target, "previous")
    shutil.rmtree(fresh, ignore_errors=True)
    if previous.exists():
        # It gives up its name before it is deleted, so that a folder of that name is always whole.
        previous.rename(fresh if target.exists() else target)
        shutil.rmtree(fresh, ignore_errors=True)


def _seal(folder: Path, manifest: Manifest) -> None:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    for file in files:
        if file.suffix in _TEXT:  # So that its digest is also that of its bytes.
            file.write_bytes(_with_line_feeds(file))
    manifest.files = {file.relative_to(folder).as_posix(): _digest(file) for file in files}
    try:
        Manifest.from_json(json.loads(manifest.to_json()))
    except ValueError as error:
        raise InputError(f"The model cannot be saved, since it would not open again: {error}.") from error
    (folder / MANIFEST).write_text(manifest.to_json(), encoding="utf-8")
    for file in [*files, folder / MANIFEST]:
        shutil.copymode(folder / MANIFEST, file)  # safetensors writes files that only their owner can read.
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())


def _carry_over(old: Path, new: Path) -> None:
    """Keep what the user put into the old folder, such as a report or notes."""
    ours = _files_of(old)
    for item in old.rglob("*"):
        name = item.relative_to(old)
        if item.is_dir() and not item.is_symlink() and not any(item.iterdir()):  # git needs its empty folders.
            (new / name).mkdir(parents=True, exist_ok=True)
        elif (item.is_symlink() or item.is_file()) and name.as_posix() not in ours and not (new / name).exists():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(item, new / name, follow_symlinks=False)


def _files_of(folder: Path) -> set[str]:
    """The files that make up the model in a folder; none if it holds no model."""
    if isinstance(files := peek_manifest(folder).get("files"), dict):
        return {MANIFEST, *files}
    damaged_model = (folder / MANIFEST).is_file() and any(folder.glob("*.safetensors"))
    return {MANIFEST} if damaged_model else set()


def _digest(file: Path) -> str:
    if file.suffix in _TEXT:
        return hashlib.sha256(_with_line_feeds(file)).hexdigest()
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _with_line_feeds(file: Path) -> bytes:
    """Version control may change a text file's line ends, and that does no harm."""
    return file.read_bytes().replace(b"\r\n", b"\n")
