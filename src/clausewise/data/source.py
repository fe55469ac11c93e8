"""A file or a pipe as bytes, unpacked if they are compressed, and as text."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import sys
import tempfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.data.limits import MAX_ROW_CHARS, check_unpacked, row_too_long
from clausewise.data.table import Notes

_BLOCK = 2**16
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"\xfd7zXZ\x00": lzma, rb"BZh\d1AY&SY": bz2}
# Those that people save tables in. With more to choose from, a few accents are mistaken for a rare one.
_ENCODINGS = """
    ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257
    cp874 iso8859-1 iso8859-2 koi8-r cp866 mac-roman gb18030 big5hkscs cp932 euc_jis_2004 cp949
""".split()  # noqa: SIM905
_UNDECODED = re.compile("[\udc80-\udcff]")


def detect_encoding(data: bytes) -> str | None:
    """The encoding of some bytes, or None if they are not text."""
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) or 1, prefer_superset=True, compat_names=False, include_encodings=_ENCODINGS
    )["encoding"]
    return "utf-8" if found == "utf-8-sig" or (found in (None, "cp1252") and data.isascii()) else found


def _error_mode(encoding: str) -> str:
    """Where the codec allows it, a bad byte is kept apart from a U+FFFD that is the text's own."""
    return "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"


def note_encoding(encoding: str, notes: Notes) -> None:
    """Tell of a code page, which is always a guess."""
    if not encoding.startswith("utf"):
        notes.append(f"Not UTF-8, so it was read as {encoding}. If letters look wrong, give {argument('encoding')}.")


def check_encoding(data: bytes, encoding: str, name: str) -> None:
    """Refuse the user's encoding if it fails on most characters beyond ASCII, or on the line ends."""
    text = data.decode(encoding, _error_mode(encoding))
    damaged = 2 * len(_UNDECODED.findall(text)) > len(text) - len(text.encode("ascii", "ignore"))
    if damaged or text.count("\0") > len(text) / 4 or (b"\n" in data and "\n" not in text):
        raise InputError(f"{name} is not {encoding}. Leave out {argument('encoding')}, or give the right one.")


class _Joined(io.RawIOBase):
    """An iterator of byte strings as a file."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._left, self.position = blocks, b"", 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or next(self._blocks, b"")
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        self.position += size
        return size


class ByteSource:
    """A file, which can be read many times, or a pipe, of which only the `head` can.

    With `whole`, a pipe is first copied to a temporary file, so that guesses rest on all of it.
    """

    def __init__(self, path: Path | None, name: str, resources: ExitStack, *, whole: bool) -> None:
        self.name, self._resources = name, resources
        self.suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())).suffix if path else ""
        self._file = resources.enter_context(path.open("rb")) if path else _standard_input()
        self.repeatable = path is not None and path.is_file()
        if whole and not self.repeatable:
            self._file, self.repeatable = self._copy(self._file), True
        self._rest = self._blocks()
        self.head = next(self._rest, b"")
        if self.repeatable and self._unpacker:  # so that one past the limit is refused before any work is done on it
            deque(self._rest, maxlen=0)

    def open(self) -> IO[bytes]:
        """The content from its start."""
        return io.BufferedReader(_Joined(self._blocks() if self.repeatable else chain([self.head], self._rest)), _BLOCK)

    def seekable(self) -> IO[bytes]:
        """The content for formats that keep their index at the end."""
        file = self._file if self.repeatable and not self._unpacker else self._copy(self.open())
        file.seek(0)
        return file

    def _copy(self, file: IO[bytes]) -> IO[bytes]:
        try:
            copy = tempfile.TemporaryFile()  # noqa: SIM115
            self._resources.callback(_discard, copy)
            shutil.copyfileobj(file, copy)
            copy.flush()
        except OSError as error:
            raise InputError(
                f"{self.name} cannot be copied to the temporary folder {tempfile.tempdir or ''}: {error.strerror}. "
                "Free some space there, or name another in TMPDIR."
            ) from None
        return copy

    def _blocks(self) -> Iterator[bytes]:
        if self.repeatable:
            self._file.seek(0)
        try:
            start = self._file.read(_BLOCK)
            blocks = chain([start], iter(lambda: self._file.read(_BLOCK), b""))
            self._unpacker = next((module for magic, module in _UNPACKERS.items() if re.match(magic, start)), None)
            if self._unpacker is None:
                yield from blocks
                return
            with self._unpacker.open(io.BufferedReader(packed := _Joined(blocks))) as file:
                while block := file.read(_BLOCK):
                    check_unpacked(file.tell(), packed.position, self.name)
                    yield block
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{self.name} is damaged or cut short ({error}). Get a fresh copy.") from None


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, closing fails as writing did
        file.close()


def _standard_input() -> IO[bytes]:
    if sys.stdin is None:
        raise InputError("standard input is closed. Pipe a file in, or give its path.")
    # Notebooks and test runners replace standard input with an object that has only text.
    return getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode(errors="replace"))


class Decoded:
    """The characters of a source. `head` is their start, for telling formats apart."""

    def __init__(self, source: ByteSource, encoding: str | None, notes: Notes) -> None:
        self.source, self.name, self.notes = source, source.name, notes
        sample = self._sample()
        if encoding in ("utf-16", "utf-32") and not source.head.startswith(("".encode(encoding), b"\xfe\xff")):
            encoding += "-be" if source.head.startswith(b"\0") else "-le"  # without a mark, the codec refuses
        if encoding:
            check_encoding(sample, encoding, self.name)
        elif encoding := detect_encoding(sample):
            note_encoding(encoding, notes)
        else:
            raise InputError(f"{self.name} is not a text, Excel or Parquet file. Save it as CSV or JSON Lines.")
        self.encoding: str = encoding
        self.head = source.head.decode(encoding, "ignore").lstrip("\ufeff")
        self._untested = encoding == "utf-8" and sample.isascii() and not source.repeatable

    def _sample(self) -> bytes:
        """The lines that tell encodings apart, which in an English file may be far down, after a little ASCII."""
        if b"\0" in self.source.head or not self.source.repeatable:
            return self.source.head
        file, sample = self.source.open(), bytearray(byte for byte in self.source.head[:250] if byte < 128)
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            if not block.isascii():
                sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
            if len(sample) >= _BLOCK:
                break
        return bytes(sample)

    def lines(self) -> Iterator[str]:
        """Lines with their ends. A lone CR ends a line only in a file that mostly or first uses it; U+0085 never."""
        first = re.search(r"\r*\n|\r", self.head)
        uses_cr = (first and first[0] == "\r") or len(re.findall(r"\r(?![\r\n])", self.head)) > self.head.count("\n")
        file = io.TextIOWrapper(self.source.open(), self.encoding, _error_mode(self.encoding), "" if uses_cr else "\n")
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARS + 1), ""), 1):
            if len(line) > MAX_ROW_CHARS:
                raise row_too_long(f"{self.name}, line {number}")
            line = self._checked(line, number).lstrip("\ufeff")  # joined files have a mark in the middle
            if line and line != "\x1a":  # the end-of-file character of DOS
                yield line

    def blocks(self) -> Iterator[str]:
        """The characters in pieces of any shape, for JSON, in which one line may be the whole file."""
        file, number = io.TextIOWrapper(self.source.open(), self.encoding, _error_mode(self.encoding), ""), 1
        while block := file.read(_BLOCK):
            yield self._checked(block, number)
            number += block.count("\n")

    def _checked(self, text: str, line: int) -> str:
        if text.isascii() or not (bad := _UNDECODED.search(text)):
            return text
        line += text.count("\n", 0, bad.start())
        if self._untested:
            raise InputError(f"{self.name}, line {line} is not UTF-8. Give {argument('encoding')}, or the file's path.")
        self.notes.tally(f"Bytes that are not valid {self.encoding} became \ufffd", line, "line")
        return _UNDECODED.sub("\ufffd", text)
