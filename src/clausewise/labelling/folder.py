"""What lies in a project's folder. Nearly all of it holds the user's texts, so only its owner may read it."""

from contextlib import suppress
from pathlib import Path

DATABASE, VECTORS = "project.sqlite", "vectors.sqlite"
MODEL, SUMMARY, TRAINING = "model", "summary.html", "training"
EXPORTS = ("labels.csv", "labels.xlsx", "labels.jsonl")
LINK, LAUNCHER = ".address", "open.html"
"""While the page is served: its link, and a page that leads there."""
_OWN = (DATABASE, VECTORS, MODEL, SUMMARY, TRAINING, *EXPORTS, LINK, LAUNCHER)


def make_private(folder: Path) -> None:
    """The folder and the project's files in it. Other files keep their modes, and so does whatever a link points to."""
    own = [folder / name for name in _OWN if not (folder / name).is_symlink()]
    within = [path for each in own for path in each.rglob("*") if not path.is_symlink()]
    for path in (folder, *own, *within):
        with suppress(OSError):  # It has not been made yet, or its file system has no modes.
            path.chmod(0o700 if path.is_dir() else 0o600)
