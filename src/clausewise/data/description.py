"""How a file was read and what it holds: the result of `inspect DATA`."""

import math
import statistics
from collections import Counter
from typing import Any, Self

from msgspec import Struct, field

from clausewise.core.messages import counted
from clausewise.core.result import Bar, Fact, Facts, Part, Result, Sentence, Table, fields_as_json
from clausewise.core.wording import label_names, some_rows
from clausewise.data.duplicates import Duplicates
from clausewise.data.shortcuts import Shortcut
from clausewise.data.skipped import UNLABELLED, Skipped, rows_by_reason
from clausewise.text import split_words

_BINS = 10
_MOST_LABELS, _MOST_CONFLICTS = 30, 5


class Bin(Struct):
    """The rows whose number of words lies between two bounds, both included."""

    low: int = field(name="from")
    high: int = field(name="to")
    rows: int

    def __str__(self) -> str:
        return f"{self.low:,}" + (f" to {self.high:,}" if self.high > self.low else "")


class Lengths(Struct):
    """Of the texts, in words."""

    min: int
    median: int
    p90: int
    max: int
    histogram: list[Bin]

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        counts = sorted(len(split_words(text)) for text in texts) or [0]
        low, high = counts[0], counts[-1]
        # The bins span 99% of the texts and the last takes the rest, so that one giant does not flatten the picture.
        width = math.ceil((counts[math.ceil(0.99 * len(counts)) - 1] - low + 1) / _BINS)
        rows = Counter(min((count - low) // width, _BINS - 1) for count in counts[: len(texts)])
        last = max(rows, default=-1)
        bins = [
            Bin(low + at * width, high if at == last else low + (at + 1) * width - 1, rows[at])
            for at in range(last + 1)
        ]
        return cls(low, statistics.median_low(counts), counts[math.ceil(0.9 * len(counts)) - 1], high, bins)

    def __str__(self) -> str:
        return f"{self.min:,} to {self.max:,} words; median {self.median:,}; 90% have at most {self.p90:,}"

    def table(self) -> Table:
        most = max(each.rows for each in self.histogram)
        rows: list[list[str | Bar]] = [[str(each), f"{each.rows:,}", Bar(each.rows / most)] for each in self.histogram]
        return Table(["Words", "Rows", ""], rows, align="rrl")


class SampleRow(Struct):
    """One of the first labelled rows."""

    text: str
    label: Any


class DataDescription(Result):
    """docs/reference/json.md describes the fields. The JSON has all but `name`."""

    name: str
    rows: int
    labels: dict[str, int]
    skipped: list[Skipped]
    unlabelled: int
    text_columns: list[str]
    label_column: str
    encoding: str | None
    format: str
    multi_label: bool
    sample: list[SampleRow]
    duplicates: Duplicates
    lengths: Lengths
    marked_rows: int | None
    shortcuts: list[Shortcut]
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        values = fields_as_json(self) | {"skipped": [{**vars(each)} for each in self.skipped]}
        del values["name"]
        return values

    def parts(self) -> list[Part]:
        parts: list[Part] = [self._overview(), *(Sentence(f"Note: {note}", "warning") for note in self.notes)]
        if self.rows:
            sample = Table(
                ["Label", "First texts"], [[label_names(row.label), row.text] for row in self.sample], align="ll"
            )
            parts += [self._label_table(), self.lengths.table(), sample]
        conflicts: list[list[str | Bar]] = [
            [some_rows(each.rows), label_names([*dict.fromkeys(map(str, each.labels))]), each.text]
            for each in self.duplicates.conflicting[:_MOST_CONFLICTS]
        ]
        return [*parts, Table(["Conflict in", "Labels", "Text"], conflicts, align="lll")] if conflicts else parts

    def _overview(self) -> Facts:
        kind, copies = ", ".join(filter(None, [self.format, self.encoding])), self.duplicates
        labels = counted(len(self.labels), "label") + (", multi-label" if self.multi_label else "")
        repeated = copies.rows and f"{counted(copies.rows, 'extra row')} of {counted(copies.texts, 'text')}"
        if copies.conflicting:
            repeated = f"{repeated}, {len(copies.conflicting):,} with conflicting labels"
        skipped = rows_by_reason(self.skipped)
        unlabelled = skipped.pop(UNLABELLED, [])
        reasons = [f"{len(rows):,} ({reason}): {some_rows(rows)}" for reason, rows in skipped.items()]
        values = {
            "File": f"{self.name} ({kind})" if kind else self.name,
            "Text column": " + ".join(self.text_columns),
            "Label column": f"{self.label_column} ({labels})" if self.label_column else "none",
            "Rows": f"{self.rows:,}",
            "Unlabelled": f"{len(unlabelled):,}: {some_rows(unlabelled)}" if unlabelled else "none",
            "Marked": counted(self.marked_rows, "row") if self.marked_rows else "",
            "Skipped": "\n".join(reasons) or "none",
            "Duplicates": repeated or "none",
            "Text length": str(self.lengths),
        }
        return Facts([Fact(name, value) for name, value in values.items() if value])

    def _label_table(self) -> Table:
        most = max(self.labels.values(), default=1)
        rows: list[list[str | Bar]] = [
            [label, f"{count:,}", f"{count / self.rows:.1%}", Bar(count / most)] for label, count in self.labels.items()
        ]
        return Table(
            ["Label", "Rows", "Share", ""], rows, align="lrrl", brief=range(_MOST_LABELS), rest="--json lists all."
        )
