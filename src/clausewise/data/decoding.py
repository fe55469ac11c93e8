"""Bytes to characters and lines."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from clausewise.data.codepages import guess_code_page
from clausewise.data.limits import MAX_ROW_CHARS, row_too_long
from clausewise.data.source import HEAD_BYTES, Source
from clausewise.data.table import Notes
from clausewise.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_WESTERN = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}
_DAMAGE_SHARE = 0.02


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, known by a byte-order mark or by the zero halves of line ends and ASCII characters."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) < max(2, len(head) / 500) or min(even, odd) > max(even, odd) / 2:
        return None
    encoding = "utf-16-be" if even > odd else "utf-16-le"
    text = head.decode(encoding, "replace")
    # Text in one byte per character that holds a few NULs has its line ends without them.
    line_ends = text.count("\n") + text.count("\r")
    return encoding if (line_ends or max(even, odd) > len(head) / 4) and not is_binary(text) else None


def is_binary(head: str) -> bool:
    """Whether there are more control characters than any text has. A few stray ones are common in scraped data."""
    return len(_CONTROL.findall(head)) > max(8, len(head) / 20) and len(set(_CONTROL.findall(head))) > 4


def choose_encoding(chunks: Callable[[], Iterable[bytes]], given: str | None, name: str, notes: Notes) -> str:
    """The encoding of content that is not UTF-16 or UTF-32, or the `given` one if it fits."""
    good, bad = _count_foreign(chunks(), given or "utf-8")
    if given:
        if bad > _DAMAGE_SHARE * good:
            raise InputError(f"{name} is not valid {given}. Leave out --encoding, or give the one it was saved in.")
        return given
    # Legacy pages form a valid UTF-8 sequence by chance: rarely for Latin scripts, up to one time in three for others.
    if good >= bad:
        return "utf-8"
    guess = guess_code_page(chunks())
    notes.append(f"Not UTF-8, so it was read as {guess}. If letters look wrong, give --encoding.")
    return guess


def _count_foreign(chunks: Iterable[bytes], encoding: str) -> tuple[int, int]:
    """How many characters beyond ASCII decode, and how many do not."""
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    genuine = "\ufffd".encode(encoding, "ignore")
    good = bad = 0
    for chunk in chunks:
        text = decoder.decode(chunk)
        if not text.isascii():
            damaged = max(0, text.count("\ufffd") - (chunk.count(genuine) if genuine else 0))
            good += len(text) - len(text.encode("ascii", "ignore")) - damaged
            bad += damaged
    return good, bad


def mend(text: str) -> str:
    """Read the bytes that `surrogateescape` left as Windows-1252: rows from an older program, most often."""
    return text.translate(_WESTERN)


def error_mode(encoding: str) -> str:
    """How to decode bad bytes: keep them for `mend`, or replace them."""
    return "surrogateescape" if encoding in ("utf-8", "utf-8-sig", "cp1252") else "replace"


@dataclass
class Decoded:
    """The characters of a source. `head` is their start, for telling formats apart."""

    source: Source
    encoding: str
    head: str
    notes: Notes

    @classmethod
    def of(cls, source: Source, given: str | None, notes: Notes) -> "Decoded":
        wide = wide_encoding(source.head)
        if given and bool(wide) != given.startswith(("utf-16", "utf-32")) and (wide or b"\0" not in source.head):
            raise InputError(f"{source.name} is not {given}. Leave out --encoding, or give the one it was saved in.")
        if not wide and not given and is_binary(source.head[:4096].decode("latin-1")):
            raise InputError(f"{source.name} is not a text, Excel or Parquet file. Save it as CSV or JSON Lines.")
        if wide or (given or "").startswith(("utf-16", "utf-32")):
            encoding = wide or str(given)
        else:
            encoding = choose_encoding(source.preview, given, source.name, notes)
        return cls(source, encoding, source.head.decode(encoding, "ignore").lstrip("\ufeff"), notes)

    def lines(self) -> Iterator[str]:
        """Lines with their ends. A lone CR ends a line only in a file that mostly or first uses it; U+0085 never."""
        first = re.search(r"\r*\n|\r", self.head)
        uses_cr = (first and first[0] == "\r") or len(re.findall(r"\r(?![\r\n])", self.head)) > self.head.count("\n")
        file = self._open("" if uses_cr else "\n")
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARS + 1), ""), 1):
            if len(line) > MAX_ROW_CHARS:
                raise row_too_long(f"{self.source.name}, line {number}")
            if not line.isascii():
                line = self._checked(line, number).lstrip("\ufeff")  # joined files have a mark in the middle
            if line and line != "\x1a":  # the end-of-file character of DOS
                yield line

    def blocks(self) -> Iterator[str]:
        """The characters in pieces of any shape, for JSON, in which one line may be the whole file."""
        file = self._open("")
        number = 1
        while block := file.read(HEAD_BYTES):
            yield block if block.isascii() else self._checked(block, number)
            number += block.count("\n")

    def _open(self, newline: str) -> io.TextIOWrapper:
        file = self.source.open()
        if self.source.head.startswith(codecs.BOM_UTF8):
            file.read(len(codecs.BOM_UTF8))
        return io.TextIOWrapper(file, self.encoding, error_mode(self.encoding), newline)

    def _checked(self, text: str, first_line: int) -> str:
        if error_mode(self.encoding) == "replace":
            if "\ufffd" in text and not self.encoding.startswith("utf"):  # there it may be the text's own
                line = first_line + text.count("\n", 0, text.index("\ufffd"))
                self.notes.tally(f"Bytes that are not valid {self.encoding} became \ufffd", line, "line")
            return text
        bad = _UNDECODED.search(text)
        if bad and self.encoding != "cp1252":
            line = first_line + text.count("\n", 0, bad.start())
            if not self.source.fully_previewed and self.source.head.isascii():
                raise InputError(f"{self.source.name}, line {line} is not UTF-8. Give --encoding, or the file's path.")
            self.notes.tally("Bytes that are not valid UTF-8 were read as cp1252", line, "line")
        return mend(text) if bad else text
