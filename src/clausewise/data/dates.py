"""Telling whether a column holds dates, and reading them as people spell them.

The whole column decides the order of day, month and year. A date is the one written: no time zone moves it.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple, Self

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name, counted
from clausewise.core.progress import Reporter
from clausewise.core.settings import check_choice
from clausewise.core.values import is_blank, trim
from clausewise.data.month_names import CLOCK, CURE, full_year, read_worded

_FIRST = {"dmy": "day", "mdy": "month", "ymd": "year"}
"""Each order, and what comes first in it."""
_LONGEST, _LONGEST_SHOWN = 100, 64
_WEEKDAY = r"\W*(?:[^\W\d]+(?:-[^\W\d]+)?[^\w/-]+)?"
_YEAR_FIRST = [
    re.compile(r"((?:19|20)\d\d)([01]\d)([0-3]\d)(?:[T _]?[0-2]\d:?[0-5]\d(?::?[0-5]\d)?(?!\d).*)?$"),
    re.compile(_WEEKDAY + r"((?:19|20)\d\d)(?:[/-]|\. ?)(\d\d?)(?:[/-]|\. ?)(\d\d?)(?!\d|\.\d)"),
    re.compile(r"((?:19|20)\d\d)[/-](\d\d?)()$"),
    re.compile(r"((?:19|20)\d\d) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일])?"),
]
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[/-]((?:19|20)\d\d)")
_THREE_NUMBERS = re.compile(
    _WEEKDAY + r"((\d\d?)(?:([/-])|\. ?)(\d\d?)(?(3)\3|\. ?)((?:19|20)\d\d|\d\d?))(?![\d/]|\.\d|-\d+$)"
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_UNIX_SECONDS, _SHEET_DAYS = (946_684_800, 2_208_988_800), (36_526, 51_136)
"""The years 2000 to 2039."""


class _Numbers(NamedTuple):
    """A date as three numbers, whose order the cell alone may not show."""

    text: str
    numbers: tuple[str, str, str]
    dotted: bool

    @classmethod
    def of(cls, text: str) -> Self | None:
        """With dots, it must be as long as a date usually is: "1.2.10" is a version."""
        match = _THREE_NUMBERS.match(CLOCK.sub(" ", text))
        if not match or not (match[3] or len(match[1]) >= len("01.02.10")):
            return None
        return cls(match[1], (match[2], match[4], match[5]), not match[3])

    def read(self, order: str) -> date | None:
        year, month, day = (self.numbers[order.index(part)] for part in "ymd")
        return _date(full_year(year), month, day) if len(year) > 1 else None


class DateColumn(NamedTuple):
    """How messages speak of a column. It `takes_order` if the user can give `date_order` for it."""

    name: str
    takes_order: bool = False


class Dates(NamedTuple):
    """Each cell's date, the cells that hold something else, and the order of any dates that are three numbers."""

    days: list[date | None]
    unread: list[str]
    order: str | None


def read_dates(
    cells: Sequence[Any], reporter: Reporter, *, dated: bool = False, order: str | None = None
) -> list[date | None] | None:
    """Each cell's date, or None if most cells hold something else. `dated` says that the column's name tells of time.

    >>> [str(day) for day in read_dates(["13/02/2024", "1/3/24 9:30", "March 5th, 2024", ""], Reporter())]
    ['2024-02-13', '2024-03-01', '2024-03-05', 'None']
    """
    if order is not None:
        check_choice(argument_name("date_order"), order, _FIRST)
    column = DateColumn(argument_name("by"), takes_order=True)
    if not (found := find_dates(cells, column, reporter, dated=dated or order is not None, order=order)):
        return None
    if found.unread:
        reporter.warn(
            f"{column.name} has no date that can be read in {counted(len(found.unread), 'row')}, such as "
            f"{found.unread[0][:_LONGEST_SHOWN]!r}. They are grouped with the blank ones."
        )
    return found.days


def find_dates(
    cells: Sequence[Any], column: DateColumn, reporter: Reporter, *, dated: bool, order: str | None, sure: bool = False
) -> Dates | None:
    """The same of any column. One that is `sure` to hold dates is read however few of its cells do."""
    spelled = ["" if is_blank(cell) else trim(str(cell)) for cell in cells]
    distinct = [text for text in dict.fromkeys(spelled) if 0 < len(text) <= _LONGEST]
    plain = {text: day for text in distinct if (day := _plain_date(text, dated))}
    numeric = {text: each for text in distinct if text not in plain and (each := _Numbers.of(text))}
    numeric = {text: each for text, each in numeric.items() if any(map(each.read, _FIRST))}
    others = (text for text in distinct if text not in plain and text not in numeric)
    worded = read_worded(others, column.name, dated=dated, year_first=order == "ymd")
    unread = [text for text in spelled if text and not (text in plain or text in numeric or text in worded)]
    if not sure and 2 * len(unread) >= sum(map(bool, spelled)):
        return None
    order, ordered = _in_order(numeric, order, column, reporter)
    found = _unswapped(plain, ordered.values(), column, reporter) | ordered | worded
    return Dates([found.get(text) for text in spelled], unread, order if ordered else None)


def _plain_date(text: str, dated: bool) -> date | None:
    """That of a cell which can be read in one way only."""
    for pattern in _YEAR_FIRST:
        if (match := pattern.match(text)) and (day := _date(match[1], match[2], match[3] or 1)):
            return day
    if match := _MONTH_AND_YEAR.fullmatch(text):
        return _date(match[2], match[1], 1)
    return _counted_from_epoch(float(text.replace(",", "."))) if dated and _NUMBER.fullmatch(text) else None


def _date(year: int | str, month: int | str, day: int | str) -> date | None:
    with suppress(ValueError):
        return date(int(year), int(month), int(day))
    return None


def _counted_from_epoch(number: float) -> date | None:
    """A spreadsheet's day number, or Unix time in seconds or in their thousandths, millionths or billionths."""
    if _SHEET_DAYS[0] <= number < _SHEET_DAYS[1]:
        return date(1899, 12, 30) + timedelta(days=int(number))
    units = (number / 1000**power for power in range(4))
    seconds = next((each for each in units if _UNIX_SECONDS[0] <= each < _UNIX_SECONDS[1]), None)
    return None if seconds is None else date(1970, 1, 1) + timedelta(seconds=seconds)


def _in_order(
    cells: dict[str, _Numbers], given: str | None, column: DateColumn, reporter: Reporter
) -> tuple[str, dict[str, date]]:
    """The one order of these cells, and their dates."""
    distinct = list(dict.fromkeys(cells.values()))
    readings = {order: {each: day for each in distinct if (day := each.read(order))} for order in _FIRST}
    order = given or _shown_order(distinct, readings, column)
    if misfit := next((each for each in distinct if each not in readings[order]), None):
        said = f"{argument('date_order', given)} says." if column.takes_order else f"the training rows do. {CURE}"
        raise InputError(
            f"{column.name} has the date {misfit.text!r}, which cannot have the {_FIRST[order]} first, as "
            + (said if given else f"its other dates do. {CURE}")
        )
    unclear = [each for each in distinct if len({own[each] for own in readings.values() if each in own}) > 1]
    if unclear and not given:
        reporter.note(f"Dates such as {unclear[0].text!r} are read with the {_FIRST[order]} first.")
    return order, {text: readings[order][each] for text, each in cells.items()}


def _shown_order(cells: list[_Numbers], readings: dict[str, dict[_Numbers, date]], column: DateColumn) -> str:
    """The one order that fits. Most short dates also fit the year first, but are then spread over far more years."""
    name, (dmy, mdy, ymd) = column.name, readings.values()
    order = max(readings, key=lambda order: len(readings[order]))
    days, months = ([each.text for each in own if each not in other] for own, other in ((dmy, mdy), (mdy, dmy)))
    if days and months and order != "ymd":
        raise InputError(
            f"{name} has dates with the day first ({days[0]!r}) and the month first ({months[0]!r}). {CURE}"
        )
    own, rivals = readings[order], []
    if order == "dmy" and len(mdy) == len(own) and not all(each.dotted for each in cells):
        rivals.append("mdy")
    if len(ymd) == len(own) and (span := _span(own.values())) and _span(ymd.values()) <= span:
        rivals.append("ymd")
    rivals = [rival for rival in rivals if readings[rival] != own]
    if rivals:
        text = next(each.text for each in own if readings[rivals[0]].get(each) != own[each])
        firsts = " or ".join(f"the {_FIRST[each]}" for each in (order, *rivals))
        flags = " or ".join(argument("date_order", each) for each in (order, *rivals))
        raise InputError(
            f"The dates of {name} are ambiguous: {text!r} may have {firsts} first, and no other date tells which. "
            + (f"Give {flags}." if column.takes_order else CURE)
        )
    return order


def _unswapped(
    plain: dict[str, date], left_as_text: Collection[date], column: DateColumn, reporter: Reporter
) -> dict[str, date]:
    """A spreadsheet that expects the other order converts the days up to 12, wrongly, and leaves the rest as text."""
    if not left_as_text or any(day.day <= 12 for day in left_as_text) or any(day.day > 12 for day in plain.values()):
        return plain
    swapped = {text: date(day.year, day.day, day.month) for text, day in plain.items()}
    if swapped == plain or _span([*swapped.values(), *left_as_text]) > _span([*plain.values(), *left_as_text]):
        return plain
    text = next(text for text in plain if plain[text] != swapped[text])
    reporter.note(
        f"In {column.name}, only the days up to 12 are date cells, and the others are text. A spreadsheet does "
        f"that when it swaps day and month, so they are swapped back: {plain[text]} is read as {swapped[text]}."
    )
    return swapped


def _span(days: Iterable[date]) -> int:
    ordered = sorted(days)
    return (ordered[-1] - ordered[0]).days if ordered else 0
