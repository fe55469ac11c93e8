"""The English word vectors that come with the package. `scripts/word_vectors.py` makes them."""

from pathlib import Path

import numpy as np

from clausewise.core.arrays import Floats

FILE = Path(__file__).with_name("vectors.npz")
LEVELS = 16
"""A number takes four bits, so a byte holds two."""


def english_vectors(width: int) -> tuple[list[str], Floats]:
    """The words, and at most `width` principal components of each, the strongest first."""
    with np.load(FILE) as stored:
        words, pairs, steps = stored["words"].tobytes().decode().split("\n"), stored["levels"], stored["steps"][:width]
    levels = np.stack(np.divmod(pairs[:, :width], LEVELS), 2).reshape(len(words), -1)[:, :width]
    return words, (levels - np.float32((LEVELS - 1) / 2)) * steps
