"""Finding a Hugging Face model by name or folder. Only safetensors weights are read, and no remote code is run."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from clausewise.core.errors import InputError

_FILES = ["*.json", "model*.safetensors", "vocab.txt", "merges.txt", "*.model"]
_TOKENIZER_FILES = ("tokenizer.json", "vocab.*", "*.model")
_CONVERTER = "SFconvertbot"
"""The hub's own account, which offers pickled weights as safetensors in a pull request."""


def locate(name: str | Path, cure: str, *, bars: bool = False) -> Path:
    """The local folder of a model, downloaded if it is not there yet. `cure` says what else the name could be.

    A hub name may end in `@` and a branch, tag or commit.
    """
    folder = Path(name).expanduser()
    if not folder.is_dir():
        with _downloading(str(name), cure):
            folder = _fetch(str(name), bars)
    if lack := _lack(folder):
        raise InputError(f"{name} {lack}. {cure}")
    return folder


def commit_of(folder: Path) -> str | None:
    """The commit of a folder in the hub's cache."""
    return folder.name if folder.parent.name == "snapshots" and re.fullmatch("[0-9a-f]{40}", folder.name) else None


def add_subfolders(name: str | Path, folder: Path, subfolders: list[str], *, bars: bool) -> None:
    """Download the configuration and weights in some subfolders of the model that `locate` gave."""
    if not Path(name).expanduser().is_dir():
        files = [f"{subfolder}/{file}" for subfolder in subfolders for file in ("config.json", "model.safetensors")]
        with _downloading(str(name), ""):
            _download(str(name).partition("@")[0], commit_of(folder), bars, allow_patterns=files, ignore_patterns=None)


def has_file(name: str | Path, folder: Path, file: str) -> bool:
    """Whether the model that `locate` gave has this file, which is downloaded if need be.

    Another program may have put only some of a model's files into the cache. The cache remembers an absent file.
    """
    if (folder / file).is_file() or Path(name).expanduser().is_dir():
        return (folder / file).is_file()
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    repository, commit = str(name).partition("@")[0], commit_of(folder)
    if try_to_load_from_cache(repository, file, revision=commit) is None:
        with _downloading(f"{repository}/{file}", ""):
            try:
                hf_hub_download(repository, file, revision=commit, tqdm_class=_hidden_bars())
            except errors.EntryNotFoundError as error:  # Also what the client raises for want of a connection.
                if (answer := _answer(error)) is None or answer.response.status_code != 404:
                    raise
    return (folder / file).is_file()


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("model*.safetensors"))


def _lack(folder: Path) -> str | None:
    if not (folder / "config.json").is_file():
        return "holds no model (it has no config.json)"
    if not _has_weights(folder):
        return "has no safetensors weights, and pickled ones are never read (save it again with save_pretrained)"
    if not any(any(folder.glob(pattern)) for pattern in _TOKENIZER_FILES):
        return "has no tokenizer files (save the tokenizer beside the model)"
    return None


def _fetch(name: str, bars: bool) -> Path:
    repository, _, revision = name.partition("@")
    with suppress(OSError):  # It is not in the cache yet.
        folder = _download(repository, revision, bars, local_files_only=True)
        if not _has_weights(folder):
            folder = _download(repository, _conversion_note(folder).read_text("ascii"), bars, local_files_only=True)
        if not _lack(folder):
            return folder
    folder = _download(repository, revision, bars)
    if (folder / "config.json").is_file() and not _has_weights(folder):
        note = _conversion_note(folder)
        if converted := _conversion(repository, folder.name):
            folder = _download(repository, converted, bars)
            note.write_text(converted, "ascii")
    return folder


def _hidden_bars() -> Any:
    from huggingface_hub.utils.tqdm import tqdm

    class Hidden(tqdm):
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            super().__init__(*arguments, **keywords | {"disable": True})

    return Hidden


def _download(repository: str, revision: str | None, bars: bool, **options: Any) -> Path:
    from huggingface_hub import snapshot_download

    bar = None if bars else _hidden_bars()
    options = {"allow_patterns": _FILES, "ignore_patterns": ["*/*"], "tqdm_class": bar} | options
    return Path(snapshot_download(repository, revision=revision or None, **options))


def _conversion(repository: str, commit: str) -> str | None:
    """The commit in which the hub converted this one's weights, if it has. No new conversion is asked for."""
    from huggingface_hub import HfApi, errors

    api = HfApi()
    try:
        offers = list(api.get_repo_discussions(repository, author=_CONVERTER, discussion_type="pull_request"))
    except errors.HfHubHTTPError as error:
        if error.response.status_code not in (403, 404):  # An owner may switch discussions off.
            raise
        return None
    for offer in offers:
        if offer.author == _CONVERTER and offer.git_reference:
            commits = [each.commit_id for each in api.list_repo_commits(repository, revision=offer.git_reference)]
            if commits[1:2] == [commit]:
                return commits[0]
    return None


def _conversion_note(folder: Path) -> Path:
    """Where the commit of a cached model's conversion is kept, so that it is found offline."""
    from huggingface_hub import cached_assets_path

    return cached_assets_path("clausewise", subfolder="conversions") / folder.name


@contextmanager
def _downloading(name: str, cure: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.HFValidationError:
        raise InputError(f"{name!r} is neither a folder nor a name on the Hugging Face hub. {cure}") from None
    except MemoryError:
        raise
    except Exception as error:  # The hub's client raises the errors of whichever HTTP library it is built on.
        raise InputError(f"{name!r} {_refusal(error) or _failure(error)} {cure}".strip()) from error


def _causes(error: BaseException | None) -> list[Any]:
    return [] if error is None else [error, *_causes(error.__cause__)]


def _answer(error: Exception) -> Any:
    """What the hub answered, if it did. Its client wraps most answers in an error that blames the connection."""
    from huggingface_hub import errors

    return next((cause for cause in _causes(error) if isinstance(cause, errors.HfHubHTTPError)), None)


def _refusal(error: Exception) -> str | None:
    from huggingface_hub import errors

    if (answer := _answer(error)) is None:
        return None
    status = answer.response.status_code
    if isinstance(answer, errors.GatedRepoError):
        return "is a gated model. Accept its terms on its page of the Hugging Face hub, and run `hf auth login`."
    if isinstance(answer, errors.RevisionNotFoundError):
        return "names a revision that the model does not have. After the @, give one of its branches, tags or commits."
    if status in (401, 403, 404):
        return (
            "is neither a folder nor a model that the Hugging Face hub will give you "
            "(for a private one, run `hf auth login`)."
        )
    if status == 429:
        return "could not be downloaded: the Hugging Face hub limits your requests (HTTP 429). Wait, or log in."
    return f"could not be downloaded: the Hugging Face hub answered with an error (HTTP {status}). Try again later."


def _failure(error: Exception) -> str:
    from huggingface_hub import constants, errors

    for cause in _causes(error):
        if isinstance(cause, errors.OfflineModeIsEnabled):
            return "is not on this machine, and HF_HUB_OFFLINE forbids downloading it. Unset that variable."
        if isinstance(cause, OSError) and (cause.filename or cause.errno in (errno.ENOSPC, errno.EDQUOT)):
            return (
                f"could not be written to the cache in {constants.HF_HUB_CACHE}: {cause.strerror}. "
                "Mend that, or set HF_HOME to another folder."
            )
    cause = _causes(error)[-1]
    return (
        "is not on this machine and could not be downloaded from the Hugging Face hub "
        f"({type(cause).__name__}: {str(cause).partition(chr(10))[0]}). Check the network connection."
    )


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back transformers' loading bars and its report on the unused pretraining head."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
