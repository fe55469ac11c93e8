"""What an operation gives back: a typed record that states its JSON, its tables and its sentences once.

The terminal and the pages render the parts, and word nothing themselves. Every string is plain text, never markup.
"""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from clausewise.core.values import RowText


class Sentence(msgspec.Struct, frozen=True):
    """One or a few whole sentences."""

    text: str
    tone: Literal["plain", "heading", "aside", "warning"] = "plain"


class Bar(msgspec.Struct, frozen=True):
    """A cell that draws a share from 0 to 1."""

    share: float


class Table(msgspec.Struct, frozen=True):
    """`caption` says how to read it."""

    heads: list[str]
    rows: list[list[str | Bar]]
    title: str = ""
    caption: str = ""
    align: str = "l"
    """`l` for each column of words and `r` for each column of numbers. Further columns hold numbers."""
    brief: Sequence[int] | None = None
    """The places of the only rows that the terminal shows, in order, such as `range(20)`. A page shows every row."""
    rest: str = ""
    """What the terminal adds when it leaves rows out: which it shows, and where the others are."""
    narrow: "Table | None" = None
    """What the terminal shows in its place if it does not fit the screen."""

    def shortened(self) -> "Table":
        """Only the `brief` rows, with a caption that says so."""
        if self.brief is None:
            return self
        rows = [self.rows[place] for place in self.brief if place < len(self.rows)]
        if len(rows) == len(self.rows):
            return self
        sentences = [self.caption, f"The table shows {len(rows):,} of {len(self.rows):,}.", self.rest]
        return msgspec.structs.replace(self, rows=rows, caption=" ".join(filter(None, sentences)), brief=None)

    def sides(self) -> str:
        """`l` or `r` for every column."""
        return self.align.ljust(len(self.heads), "r")


class Fact(msgspec.Struct, frozen=True):
    """A name with its value, and perhaps what the value means."""

    name: str
    value: str
    meaning: str = ""


class Facts(msgspec.Struct, frozen=True):
    """Some facts that are shown together."""

    items: list[Fact]


Part = Sentence | Table | Facts


class Result(msgspec.Struct):
    """The fields of a subclass are the keys of its JSON, except those that it names in `not_in_json`."""

    def to_json(self) -> Any:
        """What Python callers get, and what `--json` prints. A label that JSON cannot hold stays as it is."""
        return fields_as_json(self)

    def parts(self) -> list[Part]:
        """The sentences and tables, in the order in which a person reads them."""
        raise NotImplementedError

    def tables(self) -> list[Table]:
        return [part for part in self.parts() if isinstance(part, Table)]

    def sentences(self) -> list[str]:
        return [part.text for part in self.parts() if isinstance(part, Sentence)]


def as_json(value: Any) -> Any:
    """Typed records as dicts and lists, each by its own `to_json` if it has one."""
    if isinstance(value, msgspec.Struct):
        return value.to_json() if hasattr(value, "to_json") else fields_as_json(value)
    if isinstance(value, RowText):
        return str(value)
    if isinstance(value, list):
        return [*map(as_json, value)]
    return {key: as_json(item) for key, item in value.items()} if isinstance(value, dict) else value


def fields_as_json(record: msgspec.Struct) -> dict[str, Any]:
    """A field is left out if it is unset, among the struct's `not_in_json`, or at its default under `omit_defaults`."""
    names, defaults = record.__struct_fields__, record.__struct_defaults__
    omitted = dict(zip(names[::-1], defaults[::-1], strict=False)) if record.__struct_config__.omit_defaults else {}
    fields = zip(record.__struct_encode_fields__, names, msgspec.structs.astuple(record), strict=True)
    hidden = getattr(record, "not_in_json", ())
    return {
        key: as_json(item)
        for key, name, item in fields
        if name not in hidden and item is not omitted.get(name, msgspec.UNSET)
    }
