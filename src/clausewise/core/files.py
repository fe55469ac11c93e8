"""Safe writes: one writer at a time, and a file that is whole or absent. The system frees a killed process's lock."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from clausewise.core.errors import InputError

StrPath = str | os.PathLike[str]


def beside(path: Path, role: str) -> Path:
    """The hidden neighbour that has this role for `path`."""
    path = path.resolve()
    return path.parent / f".{path.name}.{role}"


@contextmanager
def locked(path: Path, seconds: float, refusal: str) -> Iterator[None]:
    """Hold the lock of `path`, after waiting at most `seconds` for another holder."""
    from filelock import FileLock, Timeout

    file = beside(path, "lock")
    lock = FileLock(file, timeout=seconds)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(refusal) from None
    try:
        yield
    finally:
        # Removed while it is held: filelock lets go of a file that has lost its name, so no two hold the lock.
        with suppress(OSError):  # Windows refuses, and there filelock removes it.
            file.unlink()
        lock.release()


@contextmanager
def locked_if_writable(path: Path, seconds: float, refusal: str) -> Iterator[None]:
    """The same, but going on without the lock in a place where this process can write nothing."""
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(locked(path, seconds, refusal))
        yield


def cannot_write(path: Path, error: OSError) -> InputError:
    """The system's refusal in a user's words."""
    return InputError(f"{path} cannot be written: {error.strerror or error}. Choose another place.")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Give a temporary path beside `path`, and rename what is written there into place if the block succeeds.

    The temporary path has the target's extension. Missing parent folders are made. On failure the old target stays
    whole, nothing else is left, and an `OSError` becomes an `InputError`. What killed writers left in the folder is
    removed.
    """
    with _partial(path) as temporary:
        target = Path(path).resolve()
        temporary.touch()
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, temporary)
        temporary.replace(target)


@contextmanager
def scratch_beside(path: StrPath) -> Iterator[Path]:
    """Give a hidden folder beside `path`, from which a rename reaches it. It is removed as a partial file is."""
    with _partial(path) as folder:
        folder.mkdir()
        yield folder


@contextmanager
def _partial(path: StrPath) -> Iterator[Path]:
    target = Path(path).resolve()
    temporary = target.with_name(f".partial-{secrets.token_hex(4)}-{target.name[-50:]}")
    made = [parent for parent in target.parents if not os.path.lexists(parent)]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _clear_leftovers(target.parent)
        with _owning(temporary):
            yield temporary
    except BaseException as error:
        with suppress(OSError):
            for parent in made:
                parent.rmdir()
        if isinstance(error, OSError):
            raise cannot_write(Path(path), error) from error
        raise


@contextmanager
def _owning(temporary: Path) -> Iterator[None]:
    """Hold the lock that shows a partial file's writer to be alive, and then remove all that has the file's prefix."""
    from filelock import FileLock

    prefix = temporary.name[: len(".partial-01234567")]
    lock = FileLock(temporary.with_name(f"{prefix}.lock"), blocking=False)
    lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):
            for path in list(temporary.parent.glob(f"{prefix}-*")):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()


def _clear_leftovers(folder: Path) -> None:
    for path in folder.glob(".partial-*"):
        if re.match(r"\.partial-[0-9a-f]{8}-", path.name):
            with suppress(OSError), _owning(path):  # the lock of a live writer raises Timeout, which is an OSError
                pass


def write_text(path: StrPath, text: str) -> None:
    """Write a UTF-8 file, whole or not at all."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace", newline="")


def cache_folder() -> Path:
    """The user's own folder for what can be made again. It may not exist yet."""
    if chosen := os.environ.get("XDG_CACHE_HOME"):
        return Path(chosen) / "clausewise"
    usual = {"darwin": "Library/Caches", "win32": "AppData/Local"}.get(sys.platform, ".cache")
    return Path.home() / usual / "clausewise"
