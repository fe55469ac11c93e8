"""Telling whether a column holds dates, and reading them as people spell them.

The whole column decides whether the day or the month comes first. A date is the one written: no time zone moves it.
"""

import functools
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from dateutil import parser

from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, counted
from clausewise.core.progress import Reporter
from clausewise.core.values import is_blank, trim

_LONGEST, _EARLIEST_YEAR = 64, 1900
_FEW_VALUES = 31
"""So many may as well be groups."""
_CURE = "Write the dates with the year first, as in 2024-03-25."
_ISO = re.compile(r"(?:19|20)\d\d(?:-\d\d-\d\d|[01]\d[0-3]\d$)")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)(?:([/-])|\. ?)(\d\d?)(?(2)\2|\. ?)(\d{4}|\d\d)(?![\d./]|-\d+$)")
_MONTH_AND_YEAR = re.compile(r"([a-z]{3,9})[- ]'?(\d\d)", re.IGNORECASE)
_HAS_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d[- /][a-z]{3,9}[- /]\d\d", re.IGNORECASE)
_DAY_WORD_YEAR = re.compile(r"\D{0,14}\d\d?\D{4,20}(?:19|20)\d\d")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일])?")
_FILLINGS = datetime(4, 1, 1), datetime(8, 3, 1)
_UNIX_SECONDS, _SHEET_DAYS = (946_684_800, 2_208_988_800), (36_526, 51_136)
"""The years 2000 to 2039."""


def read_dates(cells: Sequence[Any], reporter: Reporter, *, dated: bool = False) -> list[date | None] | None:
    """Each cell's date, or None if most cells hold something else. `dated` says that the column's name tells of time.

    >>> [str(day) for day in read_dates(["13/02/2024", "1/3/24 9:30", "March 5th, 2024", ""], Reporter())]
    ['2024-02-13', '2024-03-01', '2024-03-05', 'None']
    """
    spelled = ["" if is_blank(cell) else trim(str(cell)) for cell in cells]
    distinct = [text for text in dict.fromkeys(spelled) if text]
    numeric = [match for text in distinct if (match := _year_last(text))]
    day_first = not any(int(match[3]) > 12 for match in numeric)
    found = {text: _date(text, day_first, dated) for text in distinct}
    unread = [text for text in spelled if text and not found[text]]
    if 2 * len(unread) >= sum(map(bool, spelled)):
        if len(foreign := [text for text in distinct if not found[text] and _DAY_WORD_YEAR.match(text)]) > _FEW_VALUES:
            raise InputError(
                f"{argument_name('by')} has values that cannot be read as dates, such as {foreign[0][:_LONGEST]!r}: "
                f"only English names of months are known. {_CURE}"
            )
        return None
    _check_order([match for match in numeric if found[match.string]], day_first, reporter)
    if unread:
        reporter.warn(
            f"{argument_name('by')} has no date that can be read in {counted(len(unread), 'row')}, such as "
            f"{unread[0][:_LONGEST]!r}. They are grouped with the blank ones."
        )
    return [found.get(text) for text in spelled]


def _year_last(text: str) -> re.Match[str] | None:
    """Three numbers that may be a day and a month, in either order, and a year. "1.2.10" is a version."""
    if len(text) > _LONGEST or not (match := _YEAR_LAST.search(text)):
        return None
    month, day = sorted([int(match[1]), int(match[3])])
    return match if 1 <= month <= 12 and day <= 31 and (match[2] or len(match[0]) >= len("01.02.10")) else None


def _check_order(numeric: list[re.Match[str]], day_first: bool, reporter: Reporter) -> None:
    name = argument_name("by")
    days, months = (next((match[0] for match in numeric if int(match[place]) > 12), None) for place in (1, 3))
    if days and months:
        raise InputError(f"{name} has dates with the day first ({days!r}) and the month first ({months!r}). {_CURE}")
    if not (unclear := [match for match in numeric if int(match[1]) != int(match[3])]):
        return
    if not (days or months) and (slashed := [match[0] for match in unclear if match[2]]):
        raise InputError(
            f"The dates of {name} are ambiguous: {slashed[0]!r} may have the day or the month first, and no other "
            f"date tells which. {_CURE}"
        )
    reporter.note(f"Dates such as {unclear[0][0]!r} are read with the {'day' if day_first else 'month'} first.")


def _date(text: str, day_first: bool, dated: bool) -> date | None:
    if len(text) > _LONGEST:
        return None
    if _ISO.match(text):
        with suppress(ValueError):  # Nearly a hundred times as fast as the general parser.
            return date.fromisoformat(text[:10])
    if _NUMBER.fullmatch(text):
        return _counted_from_epoch(float(text)) if dated else None
    if match := _EAST_ASIAN.match(text):
        text = "-".join(filter(None, match.groups()))
    elif dated and (match := _MONTH_AND_YEAR.fullmatch(text)) and "-" in text:  # As a spreadsheet shows a month.
        text = f"{match[1]} 20{match[2]}"
    if match := _year_last(text):  # Without their times, many cells are the same.
        return _parsed(text if match.start() else match[0], day_first)
    return _parsed(text, False) if _HAS_YEAR.search(text) else None


@functools.lru_cache(4096)
def _parsed(text: str, day_first: bool) -> date | None:
    """The parser fills in what is not written, so two fillings show whether the year and the month are."""
    try:
        one, other = (parser.parse(text, default=each, dayfirst=day_first, ignoretz=True) for each in _FILLINGS)
    except (ValueError, ArithmeticError):
        return None
    return one.date() if one == other and one.year >= _EARLIEST_YEAR else None


def _counted_from_epoch(number: float) -> date | None:
    """A spreadsheet's day number, or Unix time in seconds or milliseconds."""
    if _SHEET_DAYS[0] <= number < _SHEET_DAYS[1]:
        return date(1899, 12, 30) + timedelta(days=int(number))
    seconds = next((each for each in (number, number / 1000) if _UNIX_SECONDS[0] <= each < _UNIX_SECONDS[1]), None)
    return None if seconds is None else date(1970, 1, 1) + timedelta(seconds=seconds)
