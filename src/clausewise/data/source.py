"""The bytes of a file or a pipe, unpacked if they are compressed."""

import bz2
import gzip
import io
import lzma
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any

from clausewise.data.limits import check_unpacked
from clausewise.errors import InputError

HEAD_BYTES = 2**16
_CHUNK_BYTES = 2**20
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}


class _Chunks(io.RawIOBase):
    """An iterator of byte strings as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._left = memoryview(b"")
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        self._position += size
        return size


class Source:
    """A file, which can be read many times, or a pipe, of which only the `head` can.

    With `whole`, a pipe is first copied to a temporary file, so that guesses rest on all of it.
    """

    def __init__(self, path: Path | None, name: str, resources: ExitStack, *, whole: bool) -> None:
        self.name = name
        self._resources = resources
        packed = path is not None and path.suffix.lower() in (".gz", ".bz2", ".xz")
        self.suffix = "" if path is None else (Path(path.stem) if packed else path).suffix.lower()
        self._file = _standard_input() if path is None else resources.enter_context(path.open("rb"))
        self._repeatable = path is not None and path.is_file()
        if whole and not self._repeatable:
            pipe, self._file = self._file, self._temporary()
            shutil.copyfileobj(pipe, self._file)
            self._repeatable = True
        self._rest = self._chunks()
        self.head = _take(self._rest, HEAD_BYTES)

    def preview(self) -> Iterator[bytes]:
        """All that can be looked at before reading: the whole of a file, the head of a pipe."""
        return self._chunks() if self._repeatable else iter([self.head])

    @property
    def fully_previewed(self) -> bool:
        return self._repeatable or len(self.head) < HEAD_BYTES

    def open(self) -> IO[bytes]:
        """The content from its start."""
        return io.BufferedReader(_Chunks(self._chunks() if self._repeatable else chain([self.head], self._rest)))

    def seekable(self) -> IO[bytes]:
        """The content for formats that keep their index at the end."""
        if self._repeatable:
            self._file.seek(0)
            if self._file.read(len(self.head)) == self.head:
                self._file.seek(0)
                return self._file
        copy = self._temporary()
        shutil.copyfileobj(self.open(), copy)
        copy.seek(0)
        return copy

    def _temporary(self) -> IO[bytes]:
        return self._resources.enter_context(tempfile.TemporaryFile())

    def _chunks(self) -> Iterator[bytes]:
        if self._repeatable:
            self._file.seek(0)
        read = getattr(self._file, "read1", self._file.read)
        chunks = iter(lambda: read(HEAD_BYTES), b"")
        try:
            start = _take(chunks, 10)
            unpacker = next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)
            if unpacker is None:
                yield from chain([start], chunks)
                return
            packed = _Chunks(chain([start], chunks))
            with unpacker(io.BufferedReader(packed)) as file:
                while chunk := file.read1(_CHUNK_BYTES):
                    check_unpacked(file.tell(), packed.tell(), self.name)
                    yield chunk
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{self.name} is damaged or cut short ({error}). Get a fresh copy.") from None


def _take(chunks: Iterator[bytes], size: int) -> bytes:
    taken = b""
    while len(taken) < size and (chunk := next(chunks, b"")):
        taken += chunk
    return taken


def _standard_input() -> IO[bytes]:
    if sys.stdin is None:
        raise InputError("standard input is closed. Pipe a file in, or give its path.")
    # Notebooks and test runners replace standard input with an object that has only text.
    return getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode(errors="replace"))
