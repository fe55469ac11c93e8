"""What `summarize` is given: texts, and the user's own columns beside them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from clausewise import data
from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name
from clausewise.core.ratings import as_ratings
from clausewise.core.values import as_cells, as_texts
from clausewise.core.wording import short_name
from clausewise.data.own_columns import column_among, identifying_columns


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

    @classmethod
    def of(cls, texts: Any, by: Any, rating: Any) -> Self:
        """With a stream or a table as `texts`, `by` and `rating` may name its columns."""
        wanted = [] if by is None else [by] if isinstance(by, str) else by
        names_columns = isinstance(wanted, list | tuple) and all(isinstance(each, str) for each in wanted)
        if len(getattr(texts, "shape", ())) == 2 and texts.shape[1] > 1 and not isinstance(texts, np.ndarray):
            texts = data.stream(texts)
        if not isinstance(texts, data.RowStream):
            given = as_texts(texts)
            return cls(given, _columns(by, len(given)), _column(rating, "rating", len(given)))
        if not (rows := [*texts]):
            raise InputError(f"{texts.name} has no rows. It needs a text in each row.")
        records, source = [row.columns for row in rows], texts.name

        def named(name: str, keyword: str) -> Column:
            return Column(*column_among(records, source, name, keyword))

        are_names = names_columns and (len(wanted) != len(rows) or set(wanted) <= set(records[0]))
        columns = [named(name, "by") for name in wanted] if are_names else _columns(by, len(rows))
        return cls(
            [row.text for row in rows],
            [column for place, column in enumerate(columns) if column not in columns[:place]],
            named(rating, "rating") if isinstance(rating, str) else _column(rating, "rating", len(rows)),
            [named(name, "by") for name in identifying_columns(records, texts.text_columns)],
            [row.line for row in rows if row.line] or None,
            short_name(source),
        )

    def ratings(self) -> Floats | None:
        """NaN where a row has none."""
        return None if self.rating is None else as_ratings(self.rating.cells, self.rating.name or "rating")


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
