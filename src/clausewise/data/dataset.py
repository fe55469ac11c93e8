"""What reading gives back: the labelled rows of a file, or a stream of all its rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.core.notebook import fragment, shown
from clausewise.core.values import Cells, LabelLists, single_labels
from clausewise.data.annotations import RATIONALES, spans_in, tree_in
from clausewise.data.duplicates import find_duplicates
from clausewise.data.offsets import ReadMarks, counts_utf16, from_utf16
from clausewise.data.skipped import Skipped

if TYPE_CHECKING:
    from clausewise.data.description import DataDescription


class ColumnTexts(list[str]):
    """Texts with the names of the columns that they came from, for a model that trains on them to remember."""

    def __init__(self, texts: Iterable[str] = (), text_columns: Sequence[str] = ()) -> None:
        super().__init__(texts)
        self.text_columns = [*text_columns]


def columns_of(texts: Any) -> list[str]:
    """The columns that these texts or labels came from, if they are a `Dataset`'s or a column of a data frame."""
    if isinstance(texts, ColumnTexts):
        return texts.text_columns
    name = getattr(texts, "name", None)
    return [name] if isinstance(name, str) and name else []


@dataclass(repr=False)
class Dataset:
    """The labelled rows of a file, and how they were read. `clausewise.read` makes one.

    Attributes
    ----------
    name : str
        What messages call the source.
    texts : list of str
        A model that is fitted on this list remembers the `text_columns`.
    labels : list
        A label for each text or, with `multi_label`, a list of labels. With several questions, it is a list of the
        row's cells in the `label_columns`, with None for a blank.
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
    files : list of Dataset
        If several files were joined, each of them with its own columns and notes. Row numbers count within each.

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
    files: list["Dataset"] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.multi_label:
            object.__setattr__(self, "labels", LabelLists(self.labels, *columns_of(self.labels)))

    def __len__(self) -> int:
        return len(self.texts)

    def spans(self, column: str) -> list[list[tuple[int, int]] | None]:
        """Each row's `(start, end)` pairs in a column such as `rationales` or `clauses`, or None where it has none.

        "rationales" stands for the `rationale_columns`. Quotes there become offsets.
        """
        if self.files:
            return [spans for file in self.files for spans in file.spans(column)]
        marks = marks_in(self, self.rationale_columns if column == RATIONALES else [column])
        if counts_utf16(self.texts, marks):
            marks = partial(from_utf16, marks)
        return [marks(row, text) or None for row, text in enumerate(self.texts)]

    def trees(self) -> dict[str, str]:
        """The bracketed trees in the `tree` column, as `TreeMix(trees=...)` takes them.

        Returns
        -------
        dict
            From a text to its tree. A row without one is left out.

        Examples
        --------
        >>> from clausewise import read
        >>> read([{"text": "It broke", "label": "bad", "tree": "(S (N It) (V broke))"}]).trees()
        {'It broke': '(S (N It) (V broke))'}
        """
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
        return shown(self.description())

    def _repr_html_(self) -> str:
        return fragment(self.description().parts())

    def description(self) -> "DataDescription":
        """The result behind `describe`, with its sentences and tables."""
        from clausewise.data.description import DataDescription, Lengths, SampleRow
        from clausewise.data.shortcuts import find_shortcuts

        try:
            marked, problems = sum(map(bool, self.spans(RATIONALES))), []
        except InputError as error:  # Only training needs the marks, so the rest can still be shown.
            marked, problems = None, [str(error)]
        shortcuts = find_shortcuts(self.texts, self.labels)
        if any(isinstance(label, Cells) for label in self.labels):
            from clausewise.task.label_table import what_they_pose  # NumPy would slow a plain file.

            problems += what_they_pose(self.labels)
        return DataDescription(
            name=self.name,
            rows=len(self),
            labels={str(label): count for label, count in self.label_counts().most_common()},
            skipped=self.skipped,
            unlabelled=len(self.unlabelled),
            text_columns=self.text_columns,
            label_column=self.label_column,
            encoding=self.encoding,
            format=self.format,
            multi_label=self.multi_label,
            sample=[*map(SampleRow, self.texts[:5], self.labels)],
            duplicates=find_duplicates(self.texts, self.labels, self.rows),
            lengths=Lengths.of(self.texts),
            marked_rows=marked,
            shortcuts=shortcuts,
            notes=[*self.notes, *problems, *(each.warning() for each in shortcuts)],
        )

    def tags(self, known: Sequence[Any] | None = None) -> list[Any] | None:
        """The `tags` by which to read a further file alike: the `known` ones and its own, if it is multi-label."""
        return [*(known or ()), *self.label_counts()] if self.multi_label else None

    def check_classes(self) -> None:
        """Refuse rows that all have the one label. Training does so too, but cannot name the file."""
        if not self.multi_label and len(self.label_counts()) == 1:
            raise InputError(
                f"Training needs at least two classes, but every row of {self.name} has the label "
                f"{self.labels[0]!r}. Add rows of another class, or name another column with {argument('label')}."
            )

    def label_counts(self) -> Counter[Any]:
        """The rows of each label. With several questions, a label starts with its column."""
        labels = (label for row in self.labels for label in single_labels(row))
        return Counter(getattr(label, "topic", label) for label in labels)  # An opinion counts for its topic.


def marks_in(dataset: Dataset, columns: list[str]) -> ReadMarks:
    """What reads the spans in these columns of one file."""

    def marks(at: int, text: str) -> list[tuple[int, int]]:
        found = (spans_in(dataset.records[at], name, text, dataset.name, dataset.rows[at]) for name in columns)
        return sorted(span for spans in found for span in spans or ())

    return marks


@dataclass(frozen=True, slots=True)
class Row:
    """One input row: its number from 1, its text (perhaps blank) and its own columns."""

    number: int
    text: str
    columns: dict[str, Any]
    line: int | None = field(default=None, compare=False, repr=False)
    """The number that a spreadsheet program shows beside it, if it is from a sheet or a delimited file."""


@dataclass
class RowStream:
    """The rows of a file, one at a time and once only. `notes` may grow until the last row has been read."""

    name: str
    text_columns: list[str]
    notes: list[str]
    _rows: Iterator[Row] = field(repr=False)
    _resources: ExitStack = field(repr=False, default_factory=ExitStack)
    _choose: Callable[[Sequence[str], Sequence[str]], None] | None = field(repr=False, default=None)

    def follow(self, trained_on: Sequence[str], features: Sequence[str] = ()) -> None:
        """Choose the columns again, as `stream` would have with `trained_on` and `features`."""
        if (trained_on or features) and self._choose:
            with ExitStack() as refusing:
                refusing.callback(self.close)
                self._choose(trained_on, features)
                refusing.pop_all()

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
