"""A table in memory where texts are expected, and results as a table of the same kind."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed, spelled
from clausewise.core.progress import Reporter
from clausewise.core.values import as_texts, cells_of, is_pair, label_key, native
from clausewise.data.annotations import names_rationales
from clausewise.data.columns import Chooser, row_text_of
from clausewise.data.dataset import ColumnTexts, columns_of
from clausewise.data.flat import Spread
from clausewise.data.names import TEXT_ROLES, Role, names_a_reply, role_of
from clausewise.data.opening import name_of, open_source
from clausewise.data.profile import Profile
from clausewise.data.table import Column, Notes, ReadOptions, Record
from clausewise.data.text_choice import choose_texts

_PROFILED_ROWS = 1000


def is_table(source: Any) -> bool:
    """Whether this is a data frame, an Arrow table, a Hugging Face dataset or a list of dicts."""
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], Mapping)
    return hasattr(type(source), "columns") or hasattr(type(source), "column_names")


def texts_of(
    source: Any, reporter: Reporter, trained_on: Sequence[str] = (), features: Sequence[str] = ()
) -> ColumnTexts:
    """A column of texts as it is, or a table's by the columns that a model trained on. Without those, as in a file."""
    if not is_table(source):
        return ColumnTexts(as_texts(source), columns_of(source))
    table = _Table(source, ReadOptions(trained_on=trained_on, features=features, needs_labels=False))
    if not table.records or (len(table.columns) == 1 and len(trained_on) <= 1 and not features):
        return table.texts(table.columns)
    present = {label_key(column) for column in table.chooser.columns}
    if lacking := [column for column in trained_on if label_key(column) not in present]:
        raise InputError(
            f"The model reads its text from {_all(trained_on)}, and {table.name} lacks {_all(lacking)}. "
            f"There are {_all(table.columns)}. Add or rename what is missing."
        )
    with spelled(lambda name, value: "frame[...]"):  # No keyword chooses here: the caller picks the columns.
        columns = choose_texts(table.chooser)
    for note in table.chooser.notes:
        reporter.warn(note)
    return table.texts(columns)


def training_texts(source: Any, labels: Any, reporter: Reporter, features: Any = None) -> ColumnTexts:
    """Every column of a table that holds texts, joined. The `features` are no part of that, and nor are the labels."""
    if not is_table(source):
        texts = texts_of(source, reporter)
        check_features(texts, ReadOptions(features=features).feature_columns)
        return texts
    if isinstance(labels, str):
        raise InputError(f"Give the labels as a column, as in frame[{labels!r}], and not by its name.")
    table = _Table(source, ReadOptions(features=features, needs_labels=False))
    if not table.records or (len(table.columns) == 1 and not features):
        return table.texts(table.columns)
    taken = [*table.chooser.features(), *table.label_columns(labels)]
    free = [column for column in table.columns if column not in taken]
    columns = free if len(free) == 1 else [*filter(table.holds_texts, free)]
    if not columns:
        raise InputError(
            f"No column of {table.name} holds texts, labels and features aside. There are {_all(table.columns)}. "
            'Pick the texts, as in frame["text"].'
        )
    if unread := [column for column in free if column not in columns]:
        reporter.warn(
            f"The model reads its text from {_all(columns)}, and leaves out {_all(unread)}. "
            f"To learn from numbers, categories or dates, name their columns in {argument('features')}."
        )
    elif len(columns) > 1:
        reporter.note(f"The text is {_all(columns)}, joined.")
    return table.texts(columns)


def check_features(texts: ColumnTexts, wanted: Sequence[Column]) -> None:
    """Refuse texts that do not carry their cells in these columns."""
    carried = {*map(label_key, cells_of(texts[0]))} if texts else set()
    if lacking := [
        name for name in wanted if label_key(name) not in carried and not (carried and isinstance(name, int))
    ]:
        raise InputError(
            f"The texts come without the features {listed(lacking, limit=12)}. Give a table that has those columns "
            f"too, or read the file with {argument('features')}."
        )


def pair_like(pair: Any, texts: ColumnTexts, reporter: Reporter) -> Any:
    """A further `(texts, labels)`, from the same columns as these texts. Anything else is for its user to refuse."""
    features = [*cells_of(texts[0])] if texts else []
    return (texts_of(pair[0], reporter, texts.text_columns, features), pair[1]) if is_pair(pair) else pair


def frame_like(source: Any, rows: Sequence[Record], example: Record) -> Any:
    """The rows in a frame of the source's own library, with its index if it has one. A list gets a pandas frame.

    A dict gets a column for each key, as in a CSV file. The `example` row gives the columns and their types where
    the rows do not.
    """
    import narwhals.stable.v2 as narwhals

    flat = [Spread(row).flattened() for row in (example, *rows)]
    names = [*flat[0], *(name for row in flat for name, value in row.items() if value is not None)]
    columns = {name: [row.get(name) for row in flat] for name in dict.fromkeys(names)}
    given = narwhals.from_native(source, pass_through=True, eager_only=True, allow_series=True)
    known = isinstance(given, narwhals.DataFrame | narwhals.Series)
    if known and not given.implementation.is_pandas_like():
        columns = {name: _of_one_type(cells) for name, cells in columns.items()}
    frame = narwhals.from_dict(columns, backend=given.implementation if known else "pandas")[1:]
    index = narwhals.maybe_get_index(given) if known else None
    return narwhals.maybe_reset_index(frame).to_native() if index is None else frame.to_native().set_axis(index)


def _of_one_type(cells: list[Any]) -> list[Any]:
    """Polars and Arrow hold no list of unlike items, such as a topic and a number of stars. Those become strings."""
    kinds = {type(item) for cell in cells if isinstance(cell, list) for item in cell if item is not None}
    if len(kinds) < 2:
        return cells
    return [cell and [None if item is None else str(item) for item in cell] for cell in cells]


class _Table:
    """All the rows of a table, and its columns."""

    def __init__(self, source: Any, options: ReadOptions) -> None:
        self.name, notes = name_of(source), Notes()
        with ExitStack() as resources:
            table = open_source(source, options, notes, resources)
            self.records = list(table.records)
        self.columns = [*dict.fromkeys([*table.columns, *(key for record in self.records for key in record)])]
        self.chooser = Chooser(self.name, table, self.records, options, notes)

    def texts(self, columns: list[str]) -> ColumnTexts:
        features = self.chooser.features() if self.records else []
        rows = enumerate(self.records, 1)
        texts = (row_text_of(record, columns, features, self.name, row) for row, record in rows)
        return ColumnTexts(texts, columns if self.chooser.table.named or len(columns) > 1 else [])

    def label_columns(self, labels: Any) -> list[str]:
        """Those that the labels were taken from, by their names or, as an array has none, by their values."""
        if is_table(labels):
            return _Table(labels, ReadOptions()).columns
        first = [*map(native, islice(labels, _PROFILED_ROWS))] if hasattr(labels, "__getitem__") else None
        rows = self.records[:_PROFILED_ROWS]
        return [name for name in self.columns if name in columns_of(labels) or first == [row.get(name) for row in rows]]

    def holds_texts(self, column: str) -> bool:
        """Ids, numbers, dates and categories do not. Nor do marks and replies, which follow from the label."""
        role, exact = role_of(column)
        profile = Profile(record.get(column) for record in self.records[:: len(self.records) // _PROFILED_ROWS | 1])
        if profile.identifies or names_rationales(column) or names_a_reply(column):
            return False
        if role in TEXT_ROLES and exact:
            return profile.wordy or not profile.values
        return role in (*TEXT_ROLES, Role.UNKNOWN) and profile.wordy and not profile.repeats


def _all(columns: Sequence[str]) -> str:
    return listed(columns, limit=12)
