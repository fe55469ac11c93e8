"""From the cells of the training rows to a `Feature`: which kind of column it is, and which levels it has."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
from msgspec.structs import replace

from clausewise.core.arrays import Floats, Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, counted, listed
from clausewise.core.progress import Reporter
from clausewise.core.ratings import is_unrated
from clausewise.data.amounts import decimal_mark, read_amount
from clausewise.data.dates import DateColumn, find_dates
from clausewise.data.names import Role, role_of
from clausewise.data.own_columns import is_dated
from clausewise.data.profile import Profile, count_words
from clausewise.heads.numbers import Columns
from clausewise.model.features import Feature, Features, Value, cell_in, key_of, name_key, names_in, on_a_line
from clausewise.task import Task
from clausewise.task.examples import Examples


def features_of(task: Task, rows: Examples, earlier: Features, reporter: Reporter) -> Features:
    """The columns whose cells the texts carry. One that cannot be a feature is refused.

    They say nothing yet, except for those of an `earlier` model of this task, which say what they did.
    """
    if not (names := names_in(rows.texts)):
        return Features()
    known = {
        name_key(each.name): (each, earlier.table[own])
        for each, own in zip(earlier.columns, earlier.rows, strict=True)
        if earlier.table[own].any()
    }
    columns, tables = [], []
    for name in names:
        if name_key(name) in known:
            column, table = _extended(*known[name_key(name)], rows.texts)
        else:
            column = _feature(name, rows.texts, reporter)
            table = np.zeros((column.size, len(task.classes)))
        columns.append(column)
        tables.append(table)
    features = Features(columns, np.vstack(tables).astype(np.float32))
    for column, values in zip(columns, features.read(rows.texts), strict=True):
        places, shares = column.levels(values)
        nearest = np.where(shares[:, 0] >= shares[:, 1], places[:, 0], places[:, 1])
        _warn_of_giveaway(column.name, np.where(shares.any(1), nearest, column.size), task, rows, reporter)
    return features


def _feature(name: str, texts: Sequence[str], reporter: Reporter) -> Feature:
    cells = [cell_in(text, name) for text in texts]
    feature = _kind(name, [cell for cell in cells if not is_unrated(cell)], reporter)
    meanings = feature.meanings(cells)
    words, points = _words(meanings), _points(meanings)
    if feature.kind == "category":
        _refuse_texts(name, cells, texts)
    if feature.kind != "date":
        _refuse_ids(name, words, points)
    if len(set(meanings)) < 2:
        reporter.warn(f"The column {name!r} is the same in every row, so it tells nothing.")
    values = _values(words, texts)
    rare = (words.total() - sum(words[value] for value in values)) / len(texts)
    return replace(feature, values=values, rare=rare, knots=_knots(points))


def _extended(old: Feature, table: Floats, texts: Sequence[str]) -> tuple[Feature, Floats]:
    """With the further values and the wider range of these rows, and the table that gives the same offsets."""
    meanings = old.meanings([cell_in(text, old.name) for text in texts])
    values = [value for value in _values(_words(meanings), texts) if value not in old.values]
    beyond = [knot for knot in _knots(_points(meanings)) if old.knots and not old.knots[0] <= knot <= old.knots[-1]]
    new = replace(old, values=old.values + values, knots=sorted(old.knots + beyond))
    blank, named, knots, *cycles = (table[part] for part in old.parts)
    nearest = np.searchsorted(old.knots, new.knots).clip(max=len(old.knots) - 1)
    return new, np.vstack([blank, named, np.zeros((len(values), table.shape[1])), knots[nearest], *cycles])


def _words(meanings: list[Value]) -> Counter[str]:
    return Counter(value for value in meanings if isinstance(value, str))


def _points(meanings: list[Value]) -> Floats:
    return np.array([on_a_line(value) for value in meanings if isinstance(value, float | date)])


def _values(words: Counter[str], texts: Sequence[str]) -> list[str]:
    """The commonest of the short words that recur. One that is also a row's text is none."""
    own = set(map(key_of, texts)) if words else set()
    common = (word for word, rows in words.most_common() if rows >= Columns.rows_of_a_value)
    values = [word for word in common if count_words(word) <= Columns.words_of_a_value and word not in own]
    return sorted(values[: Columns.most_values])


def _kind(name: str, cells: list[Any], reporter: Reporter) -> Feature:
    """By what most of the filled cells hold. Codes are categories, even if they are made of digits."""
    if dates := find_dates(cells, DateColumn(f"the column {name!r}"), reporter, dated=is_dated(name), order=None):
        return Feature(name=name, kind="date", order=dates.order)  # type: ignore[arg-type]
    amounts = [amount for cell in cells if not isinstance(cell, bool) and (amount := read_amount(cell))]
    units = Counter(amount.unit for amount in amounts if amount.unit)
    padded = any(len(cell) > 2 and cell[0] == "0" and cell.isdecimal() for cell in cells if isinstance(cell, str))
    if 2 * len(amounts) <= len(cells) or len(units) > 1 or padded or _names_an_id(name):
        return Feature(name=name, kind="category")
    return Feature(name=name, kind="number", unit=next(iter(units), ""), decimal=decimal_mark(cells) or ".")  # type: ignore[arg-type]


def _knots(points: Floats) -> list[float]:
    """Every value if there are few, and otherwise quantiles."""
    if len(distinct := np.unique(points)) > Columns.most_knots:
        distinct = np.unique(np.quantile(points, np.linspace(0, 1, Columns.most_knots)))
    return distinct.tolist()


def _names_an_id(name: str) -> bool:
    return role_of(name)[0] is Role.ID and name.strip().lower().endswith("id")


def _refuse_texts(name: str, cells: list[Any], texts: Sequence[str]) -> None:
    profile = Profile(cells)
    copies = sum(key_of(cell) == key_of(text) for cell, text in zip(cells, texts, strict=True))
    is_prose = profile.words > Columns.words_of_a_value or (
        profile.prose and profile.variety > Columns.variety_of_an_id
    )
    if is_prose or 2 * copies > len(cells):
        raise InputError(
            f"The column {name!r} holds texts, and a feature is a number, a category or a date. To have it read as a "
            "part of the text, name it among the text columns."
        )


def _refuse_ids(name: str, words: Counter[str], points: Floats) -> None:
    """Words that hardly repeat, or whole numbers that do not and either count the rows or have an id's name."""
    rows, distinct = (len(points), len(np.unique(points))) if len(points) else (words.total(), len(words))
    if rows < Columns.rows_to_tell_an_id or distinct <= Columns.variety_of_an_id * rows:
        return
    if len(points):
        counts_rows = (
            distinct == rows >= Columns.rows_to_tell_a_counter and np.ptp(points) < Columns.span_of_a_counter * rows
        )
        if (points % 1).any() or not (counts_rows or role_of(name)[0] is Role.ID):
            return
    raise InputError(
        f"The column {name!r} is an id: it has {distinct:,} different values in {counted(rows, 'row')}, so it tells "
        f"nothing of a new row. Leave it out of {argument('features')}."
    )


def _warn_of_giveaway(name: str, groups: Numbers, task: Task, rows: Examples, reporter: Reporter) -> None:
    """Each row is guessed to have the classes that most of the other rows of its group have."""
    having, sizes = np.zeros((2, groups.max() + 1, len(task.classes)))
    np.add.at(having, groups, task.indicators(rows.labels))
    np.add.at(sizes, groups, task.answered(rows.labels)[:, task.question_of])
    missed = np.where(2 * (having - 1) > sizes - 1, 0, having).sum(0)
    invented = np.where(2 * having > sizes - 1, sizes - having, 0).sum(0)
    rarer = np.minimum(having.sum(0), (sizes - having).sum(0))
    given = (rarer >= Columns.rows_of_a_giveaway) & (missed + invented <= Columns.mistakes_of_a_giveaway * rarer)
    if given.any():
        what = "the label" if given.all() else f"the label {listed([task.classes[at] for at in np.flatnonzero(given)])}"
        reporter.warn(
            f"The column {name!r} gives {what} away: it is nearly always right without the text. If it is filled in "
            f"only after the label is known, new rows will lack it. Then leave it out of {argument('features')}."
        )
