"""Finding and reading WordNet 3's database files, without NLTK.

The first of these that holds the files is used: `WNSEARCHDIR`, the folders in `NLTK_DATA`, the places where
Debian's `wordnet-base` and Princeton's installer put them, and NLTK's usual folders. NLTK's copy may be zipped.
"""

import os
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from clausewise.core.errors import InputError

PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")

_NAMES = tuple(name for part in PARTS_OF_SPEECH for name in (f"index.{part}", f"data.{part}", f"{part}.exc"))
_SYSTEM_FOLDERS = ("/usr/share/wordnet", "/usr/local/WordNet-3.0/dict")
_NLTK_FOLDERS = (
    "~/nltk_data",
    "~/AppData/Roaming/nltk_data",
    *(
        f"{prefix}/{folder}"
        for prefix in (sys.prefix, "/usr", "/usr/local")
        for folder in ("share/nltk_data", "lib/nltk_data")
    ),
    f"{sys.prefix}/nltk_data",
)
_CURE = (
    "Install it with `sudo apt-get install wordnet-base` or `python -m nltk.downloader wordnet`, "
    "or set WNSEARCHDIR to the folder that holds `index.noun`."
)


def find_wordnet() -> Path:
    """The folder or zip file that holds the database."""
    for place in _places():
        # Unlike `Path.is_file`, this answers "no" for a folder that may not be read.
        if os.path.isfile(place if place.suffix == ".zip" else place / "index.noun"):  # noqa: PTH113
            return place
    raise InputError(f"Synonyms need WordNet, which was not found. {_CURE}")


def read_wordnet(place: Path) -> dict[str, bytes]:
    """The contents of the database's files, by name."""
    try:
        if place.suffix != ".zip":
            return {name: (place / name).read_bytes() for name in _NAMES}
        with zipfile.ZipFile(place) as archive:
            return {name: archive.read(f"wordnet/{name}") for name in _NAMES}
    except (OSError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"The WordNet in {place} is incomplete or damaged ({error}). {_CURE}") from error


def _places() -> Iterator[Path]:
    if chosen := os.environ.get("WNSEARCHDIR"):
        yield Path(chosen)
    yield from _within_nltk(os.environ.get("NLTK_DATA", "").split(os.pathsep))
    yield from map(Path, _SYSTEM_FOLDERS)
    yield from _within_nltk(_NLTK_FOLDERS)


def _within_nltk(folders: Iterable[str]) -> Iterator[Path]:
    for folder in filter(None, folders):
        corpora = Path(os.path.expanduser(folder), "corpora")  # noqa: PTH111 - Path's raises where there is no home.
        yield from (corpora / "wordnet", corpora / "wordnet.zip")
