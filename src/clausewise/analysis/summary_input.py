"""What `summarize` is given: texts, and the user's own columns beside them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple, Self

from clausewise import data
from clausewise.analysis.saved_predictions import holds_predictions
from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name
from clausewise.core.progress import Reporter
from clausewise.core.values import as_cells
from clausewise.core.wording import short_name
from clausewise.data.in_memory import is_table, texts_of
from clausewise.data.own_columns import column_among, identifying_columns
from clausewise.data.table import Record
from clausewise.model.predictor import Predictor


class Column(NamedTuple):
    """A cell for each text. A plain list has no name."""

    name: str | None
    cells: list[Any]

    def take(self, kept: Flags) -> "Column":
        return Column(self.name, list(compress(self.cells, kept)))


@dataclass(frozen=True)
class SummaryInput:
    """Every row, blank ones too. `ids` are the columns of ids and of dates by which the user knows a row."""

    texts: list[str]
    by: list[Column]
    rating: Column | None
    ids: list[Column] = field(default_factory=list)
    lines: list[int] | None = None
    name: str = ""
    predicted: list[Record] = field(default_factory=list)
    """The rows' columns, if `predict` wrote them."""

    @classmethod
    def of(cls, source: Any, by: Any, rating: Any, model: Predictor | None, reporter: Reporter) -> Self:
        """With a stream or a table as the `source` of the texts, `by` and `rating` may name its columns."""
        if isinstance(source, data.RowStream):
            if not (rows := [*source]):
                raise InputError(f"{source.name} has no rows. It needs a text in each row.")
            return cls._of_rows([row.text for row in rows], rows, source, by, rating, short_name(source.name))
        trained_on = (model.record.training.text_columns, model.features.names) if model else ((), ())
        given = texts_of(source, reporter, *trained_on)
        if given and is_table(source):
            stream = data.stream(source, text=given.text_columns or 1)
            return cls._of_rows(given, [*stream], stream, by, rating, "")
        return cls(given, _columns(by, len(given)), _column(rating, "rating", len(given)))

    @classmethod
    def _of_rows(
        cls, texts: list[str], rows: list[data.Row], stream: data.RowStream, by: Any, rating: Any, name: str
    ) -> Self:
        records, names = [row.columns for row in rows], [by] if isinstance(by, str) else by

        def named(wanted: str, keyword: str) -> Column:
            return Column(*column_among(records, stream.name, wanted, keyword))

        are_names = isinstance(names, list | tuple) and all(isinstance(each, str) for each in names)
        # As many strings as a table has rows are its values, unless they are the names of its columns.
        if are_names and not name and len(names) == len(rows):
            are_names = set(names) <= set(records[0])
        if are_names and (len(names) != len(rows) or len(names) <= len(records[0])):
            columns = [*{column.name: column for column in (named(each, "by") for each in names)}.values()]
        else:
            columns = _columns(by, len(rows))
        stars = named(rating, "rating") if isinstance(rating, str) else _column(rating, "rating", len(rows))
        taken = [*stream.text_columns, *([stars.name] if stars and stars.name else [])]
        ids = [named(each, "by") for each in identifying_columns(records, taken)]
        lines = [row.line for row in rows if row.line] or None
        return cls(texts, columns, stars, ids, lines, name, records if holds_predictions(records[0]) else [])


def _columns(by: Any, rows: int) -> list[Column]:
    """From one column; or from several, as a table, a mapping from their names, or a list."""
    if len(getattr(by, "shape", ())) == 2 and hasattr(by, "columns"):
        by = {name: by[name] for name in getattr(by, "column_names", by.columns)}
    if isinstance(by, Mapping):
        return [Column(str(name), _cells(values, "by", rows)) for name, values in by.items()]
    several = isinstance(by, list | tuple) and 0 < len(by) != rows and all(_is_column(each, rows) for each in by)
    return [column for values in (by if several else [by]) if (column := _column(values, "by", rows))]


def _is_column(values: Any, rows: int) -> bool:
    return not isinstance(values, str) and hasattr(values, "__len__") and len(values) == rows


def _column(values: Any, keyword: str, rows: int) -> Column | None:
    if values is None:
        return None
    name = getattr(values, "name", None)  # A column of a data frame has one.
    return Column(name if isinstance(name, str) and name else None, _cells(values, keyword, rows))


def _cells(values: Any, keyword: str, rows: int) -> list[Any]:
    name = argument_name(keyword)
    if not _is_column(values, rows) and (isinstance(values, str) or not hasattr(values, "__next__")):
        raise InputError(f"{name} must hold one value for each of the {rows:,} texts, in their order.")
    return as_cells(values, name) if _is_column(values, rows) else _cells([*values], keyword, rows)
