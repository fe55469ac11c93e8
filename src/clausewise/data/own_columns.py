"""The columns of a user's file beside the text and the label."""

import re
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.values import is_blank
from clausewise.data.columns import cell
from clausewise.data.dataset import Dataset
from clausewise.data.flat import as_string
from clausewise.data.names import Role, role_of
from clausewise.data.table import Record, column_names

_DATED = re.compile("date|time|created|epoch|unix|[ _]at$|datum|fecha|дата|日期|时间|日時|日付|タイム", re.IGNORECASE)
_CODE = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=.*\d)[\w#-]{1,40}")
_LONGEST_ID, _FEWEST_TO_TELL, _PROFILED_ROWS = 64, 20, 5000


def column_of(dataset: Dataset, wanted: str, keyword: str) -> tuple[str, list[Any]]:
    """The name and the cells of a column that the argument `keyword` gives by name, or by number from 1."""
    return column_among(dataset.records, dataset.name, wanted, keyword)


def column_among(records: list[Record], source: str, wanted: str, keyword: str) -> tuple[str, list[Any]]:
    """The same of any rows of the file `source`."""
    names = column_names(records)
    if wanted not in names:
        alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        numbered = [name for number, name in enumerate(names, 1) if str(number) == wanted]
        wanted = next(iter(alike + numbered), wanted)
    cells = [cell(record, wanted) for record in records]
    if wanted not in names and all(value is None for value in cells):
        raise InputError(
            f"{source} has no column {wanted!r}. Give {argument(keyword)} a name or a number from 1: "
            f"{listed(names, limit=12)}."
        )
    return wanted, cells


def identifiers(dataset: Dataset) -> list[dict[str, str]]:
    """Each row's cells in the first column of ids and the first of dates, by which its owner finds it again."""
    return identifiers_among(dataset.records, [*dataset.text_columns, *dataset.label_columns])


def identifiers_among(records: list[Record], taken: list[str]) -> list[dict[str, str]]:
    """The same of any rows, whose text and label are in the `taken` columns."""
    chosen = identifying_columns(records, taken)
    return [
        {name: as_string(record[name])[:_LONGEST_ID] for name in chosen if not is_blank(record.get(name))}
        for record in records
    ]


def identifying_columns(records: list[Record], taken: list[str]) -> list[str]:
    """The names of those columns."""
    free = [name for name in column_names(records) if name not in taken]
    ids = [name for name in free if role_of(name)[0] is Role.ID] or [
        name for name in free if _tells_apart(records, name)
    ]
    dates = [name for name in free if role_of(name)[0] is Role.ASIDE and is_dated(name)]
    return [*sorted(ids, key=lambda name: not name.lower().endswith("id"))[:1], *dates[:1]]


def _tells_apart(records: list[Record], name: str) -> bool:
    """Whether a column that is not called an id, such as `ticket`, has another code in every row."""
    cells = [as_string(record.get(name)) for record in records[:_PROFILED_ROWS]]
    if len(cells) < _FEWEST_TO_TELL or is_dated(name) or role_of(name)[0] is not Role.UNKNOWN:
        return False
    return len(set(cells)) == len(cells) and all(map(_CODE.fullmatch, cells))


def is_dated(name: str) -> bool:
    """Whether a column's name tells of time."""
    return bool(_DATED.search(name))
