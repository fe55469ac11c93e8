"""From the cells of the training rows to a `Feature`: which kind of column it is, and which levels it has."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
from msgspec.structs import replace

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, counted, listed
from clausewise.core.progress import Reporter
from clausewise.core.ratings import is_unrated
from clausewise.core.values import cells_of, text_key
from clausewise.data.amounts import decimal_mark, read_amount
from clausewise.data.dates import DateColumn, find_dates
from clausewise.data.names import Role, role_of
from clausewise.data.own_columns import is_dated
from clausewise.data.profile import Profile, count_words
from clausewise.heads.numbers import Columns
from clausewise.model.features import Feature, Features, cell_in, key_of, on_a_line
from clausewise.task import Task
from clausewise.task.examples import Examples


def features_of(task: Task, rows: Examples, reporter: Reporter) -> Features:
    """The columns whose cells the texts carry, which say nothing yet. One that cannot be a feature is refused."""
    names = list(cells_of(rows.texts[0])) if rows else []
    columns = [_feature(name, rows.texts, reporter) for name in names]
    features = Features(columns, np.zeros((sum(each.size for each in columns), len(task.classes)), dtype=np.float32))
    for column, values in zip(columns, features.read(rows.texts), strict=True):
        places, shares = column.levels(values)
        nearest = np.where(shares[:, 0] >= shares[:, 1], places[:, 0], places[:, 1])
        _warn_of_giveaway(column.name, np.where(shares.any(1), nearest, column.size), task, rows, reporter)
    return features


def _feature(name: str, texts: Sequence[str], reporter: Reporter) -> Feature:
    cells = [cell_in(text, name) for text in texts]
    feature = _kind(name, [cell for cell in cells if not is_unrated(cell)], reporter)
    meanings = feature.meanings(cells)
    words = Counter(value for value in meanings if isinstance(value, str))
    points = np.array([on_a_line(value) for value in meanings if isinstance(value, float | date)])
    if feature.kind == "category":
        _refuse_texts(name, cells, texts)
    if feature.kind != "date":
        _refuse_ids(name, words, points)
    if len(set(meanings)) < 2:
        reporter.warn(f"The column {name!r} is the same in every row, so it tells nothing.")
    own = set(map(text_key, texts)) if words else set()
    common = (word for word, rows in words.most_common() if rows >= Columns.rows_of_a_value)
    values = [word for word in common if count_words(word) <= Columns.words_of_a_value and word not in own]
    return replace(feature, values=sorted(values[: Columns.most_values]), knots=_knots(points))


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


def _knots(points: np.ndarray) -> list[float]:
    """Every value if there are few, and otherwise quantiles."""
    if len(distinct := np.unique(points)) > Columns.most_knots:
        distinct = np.unique(np.quantile(points, np.linspace(0, 1, Columns.most_knots)))
    return distinct.tolist()


def _names_an_id(name: str) -> bool:
    return role_of(name)[0] is Role.ID and name.strip().lower().endswith("id")


def _refuse_texts(name: str, cells: list[Any], texts: Sequence[str]) -> None:
    profile = Profile(cells)
    copies = sum(key_of(cell) == key_of(text) for cell, text in zip(cells, texts, strict=True))
    is_prose = profile.words > Columns.words_of_a_value or (profile.prose and profile.variety > Columns.variety_of_an_id)
    if is_prose or 2 * copies > len(cells):
        raise InputError(
            f"The column {name!r} holds texts, and a feature is a number, a category or a date. To have it read as a "
            "part of the text, name it among the text columns."
        )


def _refuse_ids(name: str, words: Counter[str], points: np.ndarray) -> None:
    """Words that hardly repeat, or whole numbers that do not and either count the rows or have an id's name."""
    rows, distinct = (len(points), len(np.unique(points))) if len(points) else (words.total(), len(words))
    if rows < Columns.rows_to_tell_an_id or distinct <= Columns.variety_of_an_id * rows:
        return
    if len(points):
        counts_rows = distinct == rows and np.ptp(points) < Columns.span_of_a_counter * rows
        if (points % 1).any() or not (counts_rows or role_of(name)[0] is Role.ID):
            return
    raise InputError(
        f"The column {name!r} is an id: it has {distinct:,} different values in {counted(rows, 'row')}, so it tells "
        f"nothing of a new row. Leave it out of {argument('features')}."
    )


def _warn_of_giveaway(name: str, groups: np.ndarray, task: Task, rows: Examples, reporter: Reporter) -> None:
    """Each row is guessed to have the classes that most of the other rows of its group have."""
    truth = task.indicators(rows.labels)
    having, sizes = np.zeros((groups.max() + 1, truth.shape[1])), np.bincount(groups)[:, None]
    np.add.at(having, groups, truth)
    missed = np.where(2 * (having - 1) > sizes - 1, 0, having).sum(0)
    invented = np.where(2 * having > sizes - 1, sizes - having, 0).sum(0)
    rarer = np.minimum(truth.sum(0), (~truth).sum(0))
    given = (rarer >= Columns.rows_of_a_giveaway) & (missed + invented <= Columns.mistakes_of_a_giveaway * rarer)
    if given.any():
        what = "the label" if given.all() else f"the label {listed([task.classes[at] for at in np.flatnonzero(given)])}"
        reporter.warn(
            f"The column {name!r} gives {what} away: it is nearly always right without the text. If it is filled in "
            f"only after the label is known, new rows will lack it. Then leave it out of {argument('features')}."
        )
