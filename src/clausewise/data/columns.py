"""The columns of some records: their names, roles and contents, and those that the user named."""

from numbers import Integral
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.values import RowText, cell_text, check_text, is_blank
from clausewise.data.limits import check_columns
from clausewise.data.names import LABEL_ROLES, Role, role_of
from clausewise.data.profile import Profile
from clausewise.data.table import Column, Notes, RawTable, ReadOptions, Record

PROFILED_ROWS = 1000


def cell(record: Record, column: str) -> Any:
    """A record's value in a column. "meta.text" reaches into a nested object."""
    if column in record:
        return record[column]
    outer, _, inner = column.partition(".")
    nested = record.get(outer)
    return cell(nested, inner) if inner and isinstance(nested, dict) else None


def _nested_names(record: Record, depth: int = 2) -> list[str]:
    names = []
    for key, value in record.items() if depth else ():
        if isinstance(value, dict) and len(value) <= 50:
            names += [f"{key}.{inner}" for inner in (*value, *_nested_names(value, depth - 1))]
    return names


class Chooser:
    """What `text_choice` and `label_choice` choose among. They note in it what else they could have chosen."""

    def __init__(self, name: str, table: RawTable, records: list[Record], options: ReadOptions, notes: Notes) -> None:
        self.name, self.table, self.options, self.notes = name, table, options, notes
        self.records = records
        # Spread over the file, as it may be sorted by class; an odd step, as classes may alternate.
        self.sample = records[:: len(records) // PROFILED_ROWS | 1]
        self.columns = list(dict.fromkeys([*table.columns, *(key for record in records for key in record)]))
        check_columns(len(self.columns), name)
        self.own = set(self.columns)
        nested = (name for record in self.sample[:100] for name in _nested_names(record))
        self.columns = list(dict.fromkeys([*self.columns, *nested]))
        self._profiles: dict[str, Profile] = {}

    def profile(self, column: str) -> Profile:
        if column not in self._profiles:
            profile = Profile(cell(record, column) for record in self.sample)
            if len(profile.values) < 20:  # a file that is labelled only in part
                profile = Profile(cell(record, column) for record in self.records)
            self._profiles[column] = profile
        return self._profiles[column]

    def role(self, column: str) -> tuple[Role, bool]:
        if not self.table.named:
            return Role.UNKNOWN, False
        if column in self.table.metadata:
            return Role.ID, True
        if column in self.own:
            return role_of(column)
        outer, inner = column.partition(".")[0], column.rpartition(".")[2]
        return (Role.ASIDE, False) if role_of(outer)[0] in LABEL_ROLES else (role_of(inner)[0], False)

    def listed(self) -> str:
        return listed(self.columns, limit=12)

    def called(self, wanted: str) -> str | None:
        same = (name for name in self.columns if name.strip().casefold() == wanted.strip().casefold())
        return wanted if wanted in self.columns else next(same, None)

    def find(self, wanted: Column, keyword: str) -> str:
        if isinstance(wanted, str):
            if (found := self.called(wanted)) is not None:
                return found
        elif not isinstance(wanted, Integral):
            raise InputError(f"{argument(keyword)} takes a column's name or its number from 1, not {wanted!r}.")
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(self.own):
            return self.columns[int(wanted) - 1]
        raise InputError(
            f"{self.name} has no column {wanted!r}. "
            f"Give {argument(keyword)} a name or a number from 1: {self.listed()}."
        )

    def given_labels(self) -> list[str]:
        """The label columns that the user named, in that order."""
        try:
            return [self.find(wanted, "label") for wanted in self.options.labels]
        except InputError:
            if self.options.needs_labels:
                raise
            return []

    def prefer_label(self, name: str | None) -> None:
        """Rank this column first as the label, as a format's own is, if it is there and holds any."""
        if name and not self.table.labels and (column := self.called(name)) and self.profile(column).values:
            self.table.labels = [column]

    def features(self) -> list[str]:
        """The columns whose cells travel with each text. Neither the text nor the label is looked for among them."""
        wanted = self.options.feature_columns
        lacking = [name for name in map(str, wanted) if not (self.called(name) or name.isdecimal())]
        if lacking and self.options.trained_on is not None:
            raise InputError(
                f"The model reads {listed(wanted, limit=12)} beside the text, and {self.name} lacks {listed(lacking)}. "
                f"Add what is missing, with blank cells where nothing is known. There are {self.listed()}."
            )
        columns = [self.find(each, "features") for each in wanted]
        given = {"text": [self.find(each, "text") for each in self.options.texts], "label": self.given_labels()}
        for role, own in given.items():
            if both := [column for column in columns if column in own]:
                raise InputError(f"{self.name}: {both[0]!r} cannot be both the {role} and a feature. Leave one out.")
        return list(dict.fromkeys(columns))


def how_to_choose(keyword: str) -> str:
    """The end of a message about a column that was guessed."""
    return f"Choose {'one or several ' if keyword == 'text' else ''}with {argument(keyword)}."


def row_text_of(record: Record, columns: list[str], features: list[str], name: str, row: int) -> str:
    """A row's cells in these `columns`, joined, with those of any `features` in tow."""
    text = _text(record, columns, name, row)
    return RowText(text, {each: cell(record, each) for each in features}, f"{name}, row {row}") if features else text


def _text(record: Record, columns: list[str], name: str, row: int) -> str:
    if len(columns) == 1:
        return cell_text(cell(record, columns[0]), name, row)
    parts = (cell_text(cell(record, column), name, row) for column in columns)
    text = "\n".join(part for part in parts if not is_blank(part))
    check_text(text, f"{name}, row {row}")
    return text
