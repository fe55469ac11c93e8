"""Pretrained word vectors from a GloVe or word2vec text file, gzipped or not."""

import gzip
import zlib
from collections.abc import Container, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.core.errors import InputError

_FORM = "Each line must be a word and then its numbers, separated by spaces (the GloVe and word2vec text formats)."


def read_vectors(path: Path, wanted: Container[str]) -> dict[str, Floats]:
    """The vectors of the wanted lower-cased words. Every line is checked, wanted or not."""
    lines = _lines(path)
    first = next(lines, None)
    if first is None:
        raise InputError(f"{path} is empty. {_FORM}")
    if len(first[1]) == 2 and all(field.isdigit() for field in first[1]):  # word2vec's header: words, width
        width = int(first[1][1])
    else:
        width = len(first[1]) - 1
        lines = chain([first], lines)
    found: dict[str, Floats] = {}
    for number, fields in lines:
        word, vector = _parse(fields, width, f"{path}, line {number}")
        key = word.lower()
        if key in wanted and (key not in found or key == word):
            found[key] = vector
    if not found:
        raise InputError(f"{path} has none of the words of the training texts. Use vectors for their language.")
    return found


def _parse(fields: list[bytes], width: int, place: str) -> tuple[str, Floats]:
    # A few entries of GloVe's large files have spaces in the word; what precedes the vector is never a number.
    if width < 1 or len(fields) <= width or (len(fields) > width + 1 and _is_number(fields[-width - 1])):
        raise InputError(f"{place}: expected a word and {max(width, 1)} numbers, found {len(fields) - 1}. {_FORM}")
    try:
        vector = np.array(fields[-width:], dtype=np.float32)
    except ValueError:
        raise InputError(f"{place}: a value is not a number. {_FORM}") from None
    if not np.isfinite(vector).all():
        raise InputError(f"{place}: a value is infinite or not a number. {_FORM}")
    return b" ".join(fields[:-width]).decode(errors="replace"), vector


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _lines(path: Path) -> Iterator[tuple[int, list[bytes]]]:
    try:
        with path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            for number, line in enumerate(stream, start=1):
                if fields := line.removeprefix(b"\xef\xbb\xbf").split():
                    yield number, fields
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The vectors file {path} cannot be read: {reason}. Check its path and contents.") from error
