"""JSON values one at a time, from JSON Lines or from one large array, in constant memory."""

import json
import re
from collections.abc import Iterator
from typing import Any

from clausewise.data.limits import MAX_DOCUMENT_CHARS, MAX_JSON_DEPTH, check_depth, too_deep
from clausewise.errors import InputError

_DECODER = json.JSONDecoder(strict=False)  # raw tabs and line breaks in strings are harmless
_BETWEEN = re.compile(r"[\s,\ufeff\x1a\x1e]*")
_LONGEST_TOKEN = 16


class JsonValues:
    """A cursor over JSON text that holds little more than the value under it."""

    def __init__(self, blocks: Iterator[str], name: str) -> None:
        self._blocks = blocks
        self._name = name
        self._text = ""
        self._at = 0
        self._lines_before = 0
        self._count = 0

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
        """At least double what is left, so that trying a long value again and again stays linear."""
        parts = [self._text[self._at :]]
        if len(parts[0]) > MAX_DOCUMENT_CHARS:
            raise InputError(
                f"{self._where(self._at)}: one JSON value is over the limit of {MAX_DOCUMENT_CHARS:,} characters. "
                "Save the rows as JSON Lines."
            )
        added = 0
        while added <= len(parts[0]) and (block := next(self._blocks, "")):
            parts.append(block)
            added += len(block)
        if added:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = "".join(parts), 0
        return bool(added)

    def _where(self, at: int) -> str:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        return f"{self._name}, row {self._count} (line {line})"

    def _value(self) -> Any:
        self._count += 1
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise too_deep(self._where(self._at)) from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
                if cut and self._read_more():
                    continue
                raise self._invalid(error) from None
            except ValueError:
                raise InputError(f"{self._where(self._at)}: a number is too long. Put it in quotes.") from None
            if end < len(self._text) - _LONGEST_TOKEN or not isinstance(value, int | float) or not self._read_more():
                break
        if self._text.count("[", self._at, end) + self._text.count("{", self._at, end) > MAX_JSON_DEPTH:
            check_depth(value, f"{self._name}, row {self._count}")
        self._at = end
        return value

    def _invalid(self, error: json.JSONDecodeError) -> InputError:
        # A line of JSON Lines that is cut short fails only on the next one, so name the line where it began.
        far = self._text.count("\n", self._at, error.pos) > 1
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        return InputError(
            f"{self._where(error.pos if far else self._at)} is not valid JSON: {reason}. Mend or remove it."
        )
