"""JSON text: values one at a time from JSON Lines or one large array, and any cell as JSON that is safe to show.

`json` does the parsing; a streaming parser such as ijson would refuse the NaN that Python writes.
"""

import base64
import datetime
import json
import math
import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.values import native
from clausewise.data.limits import MAX_DOCUMENT_CHARS, MAX_JSON_DEPTH, MAX_ROW_CHARS, check_depth, too_deep

_BETWEEN = re.compile(r"(?:[\s,;\ufeff\x1a\x1e]++|```\w*+)*+")  # A language model puts a Markdown fence round JSON.
_LONGEST_TOKEN = 16
# JSON escapes only C0. These are DEL, C1, the Unicode line ends, the direction overrides and halves of emoji.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ENCODERS = {flag: json.JSONEncoder(ensure_ascii=flag, allow_nan=False) for flag in (False, True)}


@dataclass(frozen=True)
class Number:
    """A JSON number that a float would spell otherwise, such as 1.10, and that is written back as it was."""

    literal: str

    def as_py(self) -> float:
        """The plain value, under the name by which `values.native` asks for it."""
        return float(self.literal)

    def __str__(self) -> str:
        return self.literal


def _number(literal: str) -> float | Number:
    return value if repr(value := float(literal)) == literal else Number(literal)


class JsonValues:
    """A cursor over JSON text that holds little more than the value under it."""

    def __init__(self, blocks: Iterator[str], name: str, *, verbatim: bool) -> None:
        # Raw tabs and line breaks in strings are harmless.
        self._decoder = json.JSONDecoder(strict=False, parse_float=_number if verbatim else None)
        self._blocks, self._name, self._text = blocks, name, ""
        self._at = self._lines_before = self._count = 0

    def each(self, *, open_arrays: bool) -> Iterator[Any]:
        """The top-level values. With `open_arrays`, an array gives its items and not itself."""
        while char := self._peek():
            if char != "[" or not open_arrays:
                yield self._value()
                continue
            self._at += 1
            while (char := self._peek()) != "]":
                if not char:
                    raise InputError(f"{self._name} is cut short: its list never closes. Export it again.")
                yield self._value()
            self._at += 1

    def _peek(self) -> str:
        while True:
            if gap := _BETWEEN.match(self._text, self._at):
                self._at = gap.end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _read_more(self) -> bool:
        """Multiply what is left, so that trying a long value again and again stays linear."""
        left = len(self._text) - self._at
        # What is longer than any row wraps all rows. It is measured before it is parsed, which takes far more memory.
        wanted = min(7 * left, MAX_ROW_CHARS - left) if left <= MAX_ROW_CHARS else MAX_DOCUMENT_CHARS - left
        parts: list[str | bytes] = []
        added = 0
        while added <= wanted and (block := next(self._blocks, "")):
            parts.append(block if block.isascii() else block.encode("utf-16"))  # one emoji doubles a string's size
            added += len(block)
        if left + added > MAX_DOCUMENT_CHARS:
            raise InputError(
                f"{self._where(self._at)}: one JSON value is over the limit of {MAX_ROW_CHARS:,} characters for a row, "
                f"or {MAX_DOCUMENT_CHARS:,} for a whole file. Save the rows as JSON Lines."
            )
        if added:
            self._lines_before += self._text.count("\n", 0, self._at)
            texts = (part if isinstance(part, str) else part.decode("utf-16") for part in parts)
            self._text, self._at = "".join([self._text[self._at :], *texts]), 0
        return bool(added)

    def _where(self, at: int) -> str:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        return f"{self._name}, row {self._count} (line {line})"

    def _value(self) -> Any:
        self._count += 1
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except RecursionError:
                raise too_deep(self._where(self._at)) from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
                if cut and self._read_more():
                    continue
                # A line of JSON Lines that is cut short fails only on the next one, so name the line where it began.
                where = self._where(error.pos if self._text.count("\n", self._at, error.pos) > 1 else self._at)
                reason = error.msg.removesuffix(" at").removesuffix(" starting")
                raise InputError(f"{where} is not valid JSON: {reason}. Mend or remove it.") from None
            except ValueError:
                raise InputError(f"{self._where(self._at)}: a number is too long. Put it in quotes.") from None
            if end < len(self._text) - _LONGEST_TOKEN or isinstance(value, dict | list) or not self._read_more():
                break
        if self._text.count("[", self._at, end) + self._text.count("{", self._at, end) > MAX_JSON_DEPTH:
            check_depth(value, f"{self._name}, row {self._count}")
        self._at = end
        return value


def jsonable(value: Any) -> Any:
    """The nearest JSON value: null for NaN, ISO 8601 for a date, Base64 for bytes, a string for the rest."""
    value = native(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else ("Infinity" if value > 0 else "-Infinity")
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else _key(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | Set):
        return [jsonable(item) for item in (value if isinstance(value, list) else sorted(value, key=str))]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    return str(value)


def _key(key: Any) -> str:
    key = jsonable(key)
    return key if isinstance(key, str) else json.dumps(key)


def dumps(value: Any, *, ascii_only: bool = False) -> str:
    """One line of JSON without a raw control character."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", _encoded(value, _ENCODERS[ascii_only]))


def _encoded(value: Any, encoder: json.JSONEncoder) -> str:
    try:
        return encoder.encode(value)
    except (TypeError, ValueError):
        if isinstance(value, Mapping):
            members = (f"{encoder.encode(_key(key))}: {_encoded(item, encoder)}" for key, item in value.items())
            return "{" + ", ".join(members) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(_encoded(item, encoder) for item in value) + "]"
        return value.literal if isinstance(value, Number) else encoder.encode(jsonable(value))
