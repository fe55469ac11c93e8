"""What reading gives back, and what a user should know about it: counts, duplicates and lengths."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Self

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.values import text_key
from clausewise.data.annotations import RATIONALES, spans_in, tree_in

UNLABELLED = "blank label"  # the reason with which such a row is in `skipped`
_BINS = 10


@dataclass(frozen=True)
class Skipped:
    """A row that is left out of training, and why."""

    row: int
    reason: str


@dataclass(repr=False)
class Dataset:
    """The labelled rows of a file, and how they were read. `clausewise.read` makes one.

    Attributes
    ----------
    name : str
        What messages call the source.
    texts : list of str
    labels : list
        A label for each text or, with `multi_label`, a list of labels.
    rows : list of int
        Each text's row number, counted from 1 below the header.
    records : list of dict
        Each text's row with all its columns.
    skipped : list of Skipped
        The `row` and the `reason` of each row that was left out, the unlabelled ones too.
    unlabelled : list of str
        The texts of the rows without a label.
    text_columns, label_columns, rationale_columns : list of str
    label_column : str
        The label columns as one name.
    encoding : str or None
    format : str
    multi_label : bool
    notes : list of str
        What was guessed, and what may harm training.

    Examples
    --------
    >>> from clausewise import read
    >>> data = read([{"text": "Fine", "label": "good"}, {"text": "", "label": "bad"}])
    >>> len(data), data.skipped
    (1, [Skipped(row=2, reason='blank text')])
    """

    name: str
    texts: list[str]
    labels: list[Any]
    rows: list[int]
    records: list[dict[str, Any]]
    skipped: list[Skipped] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)
    label_column: str = ""
    encoding: str | None = None
    format: str = ""
    multi_label: bool = False
    notes: list[str] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    rationale_columns: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)

    def spans(self, column: str) -> list[list[tuple[int, int]] | None]:
        """Each row's `(start, end)` pairs in a column such as `rationales` or `clauses`, or None where it has none.

        "rationales" stands for the `rationale_columns`. Quotes there become offsets.
        """
        names = self.rationale_columns if column == RATIONALES else [column]
        return [
            sorted(span for name in names for span in spans_in(record, name, text, self.name, row) or ()) or None
            for record, text, row in zip(self.records, self.texts, self.rows, strict=True)
        ]

    def trees(self) -> dict[str, str]:
        """From a text to the bracketed tree in its `tree` column, as `TreeMix` takes them."""
        return {text: tree for text, record in zip(self.texts, self.records, strict=True) if (tree := tree_in(record))}

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name!r}, rows={len(self)}, skipped={len(self.skipped)}, "
            f"text_columns={self.text_columns}, label_column={self.label_column!r}, notes={self.notes})"
        )

    def describe(self) -> dict[str, Any]:
        """What `clausewise inspect` shows.

        Returns
        -------
        dict
            Plain JSON values: the number of `rows`, of each of the `labels` and of `unlabelled` rows, a `sample`,
            `duplicates`, `lengths` in words, the `marked_rows`, any `shortcuts`, and the attributes that say how the
            file was read.

        Examples
        --------
        >>> from clausewise import read
        >>> read([{"text": "Fine", "label": "good"}, {"text": "fine", "label": "good"}]).describe()["duplicates"]
        {'texts': 1, 'rows': 1, 'conflicting': []}
        """
        from clausewise.data.shortcuts import find_shortcuts

        try:
            marked, problems = sum(map(bool, self.spans(RATIONALES))), []
        except InputError as error:  # Only training needs the marks, so the rest can still be shown.
            marked, problems = None, [str(error)]
        shortcuts = find_shortcuts(self.texts, self.labels)
        return {
            "rows": len(self),
            "labels": {str(label): count for label, count in _count_labels(self).most_common()},
            "skipped": [dict(vars(item)) for item in self.skipped],
            "unlabelled": len(self.unlabelled),
            "text_columns": self.text_columns,
            "label_column": self.label_column,
            "encoding": self.encoding,
            "format": self.format,
            "multi_label": self.multi_label,
            "sample": [
                {"text": text, "label": label} for text, label in zip(self.texts[:5], self.labels, strict=False)
            ],
            "duplicates": _duplicates(self),
            "lengths": _lengths(self.texts),
            "marked_rows": marked,
            "shortcuts": [dict(vars(each)) for each in shortcuts],
            "notes": [*self.notes, *problems, *(each.warning() for each in shortcuts)],
        }


@dataclass(frozen=True, slots=True)
class Row:
    """One input row: its number from 1, its text (perhaps blank) and its own columns."""

    number: int
    text: str
    columns: dict[str, Any]


@dataclass
class RowStream:
    """The rows of a file, one at a time and once only. `notes` may grow until the last row has been read."""

    name: str
    text_columns: list[str]
    notes: list[str]
    _rows: Iterator[Row] = field(repr=False)
    _resources: ExitStack = field(repr=False, default_factory=ExitStack)

    def __iter__(self) -> Iterator[Row]:
        return self

    def __next__(self) -> Row:
        try:
            return next(self._rows)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Release the file."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def warnings_about(dataset: Dataset) -> list[str]:
    """Sentences on what will make training or its scores less sound."""
    notes = []
    counts = _count_labels(dataset)
    alone = [label for label, count in counts.items() if count == 1]
    if len(alone) > max(10, len(dataset) / 2):
        notes.append(f"Most labels occur once. If {dataset.label_column!r} holds no classes, give {argument('label')}.")
    elif alone:
        notes.append(f"Only one row is labelled {listed(alone)}: too few to learn or to test.")
    if dataset.multi_label:
        notes += _about_lists(dataset)
    if conflicts := _duplicates(dataset)["conflicting"]:
        count = "One text occurs" if len(conflicts) == 1 else f"{len(conflicts):,} texts occur"
        where = "in" if len(conflicts) == 1 else "the first in"
        notes.append(f"{count} more than once with conflicting labels, {where} rows {listed(conflicts[0]['rows'])}.")
    return notes


def _about_lists(dataset: Dataset) -> list[str]:
    notes, sizes = [], list(zip(dataset.rows, map(len, dataset.labels), strict=True))
    if (
        dataset.unlabelled
        and all(dataset.labels)
        and len(dataset.label_columns) == 1
        and dataset.format in ("csv", "tsv", "excel")
    ):
        notes.append("A blank label cell is unlabelled. To say that no label applies, write [] in it.")
    if 0 < len(several := [row for row, size in sizes if size > 1]) <= len(dataset) / 50:
        notes.append(
            f"Few rows have several labels ({listed(several)}), yet that makes each label a yes-or-no decision of "
            "its own. If they are slips, mend them."
        )
    return notes


def _count_labels(dataset: Dataset) -> Counter[Any]:
    return Counter(label for row in dataset.labels for label in row) if dataset.multi_label else Counter(dataset.labels)


def _duplicates(dataset: Dataset) -> dict[str, Any]:
    """`texts` that occur more than once, `rows` that repeat an earlier one, and the groups whose labels conflict."""
    positions = defaultdict(list)
    for position, text in enumerate(dataset.texts):
        positions[text_key(text)].append(position)
    groups = [group for group in positions.values() if len(group) > 1]
    conflicting = [
        {
            "rows": [dataset.rows[position] for position in group],
            "labels": [dataset.labels[position] for position in group],
            "text": dataset.texts[group[0]],
        }
        for group in groups
        if len({frozenset(dataset.labels[at]) if dataset.multi_label else dataset.labels[at] for at in group}) > 1
    ]
    return {"texts": len(groups), "rows": sum(len(group) - 1 for group in groups), "conflicting": conflicting}


def _lengths(texts: list[str]) -> dict[str, Any]:
    from clausewise.text import split_words

    counts = sorted(len(split_words(text)) for text in texts) or [0]
    low, high = counts[0], counts[-1]
    # The bins span 99% of the texts and the last takes the rest, so that one giant does not flatten the picture.
    width = math.ceil((counts[math.ceil(0.99 * len(counts)) - 1] - low + 1) / _BINS)
    bins = Counter(min((count - low) // width, _BINS - 1) for count in counts[: len(texts)])
    last = max(bins, default=-1)
    return {
        "min": low,
        "median": statistics.median_low(counts),
        "p90": counts[math.ceil(0.9 * len(counts)) - 1],
        "max": high,
        "histogram": [
            {"from": low + at * width, "to": high if at == last else low + (at + 1) * width - 1, "rows": bins[at]}
            for at in range(last + 1)
        ],
    }
