"""Dates whose month is a word, in the language that the whole column suggests. The names are Babel's (CLDR)."""

import functools
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

import stopwordsiso
from babel import Locale, localedata

from clausewise.core.errors import InputError
from clausewise.core.messages import listed

CURE = "Write the dates with the year first, as in 2024-03-25."
CLOCK = re.compile(r"\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?:[ a-z.]*[+-]\d\d?:?\d{0,2})?|\b\d\d? ?[ap]m\b", re.I)
"""A time of day, with its zone's offset."""
_YEAR = re.compile(r"(?:19|20)\d\d")
_MONTH_AND_YEAR = re.compile(r"[^\W\d]+\.?-'?\d\d")
_SHORTEST_NAME, _LONGEST_LINK, _MONTHS_OF_A_LANGUAGE = 3, 4, 3
"""A link is a word such as "of" or "de". It takes several months to tell "Pro 2019" or "Set 2020" from a date."""


def full_year(digits: str) -> int:
    """Two digits are a year from 1969 to 2068, as in POSIX."""
    year = int(digits)
    return year if len(digits) > 2 else year + (1900 if year >= 69 else 2000)


class _Worded(NamedTuple):
    """A cell that is a date if one of its words is a month."""

    words: tuple[str, ...]
    year: int
    day: int | None
    has_clock: bool

    @classmethod
    def of(cls, text: str, dated: bool, year_first: bool) -> Self | None:
        rest, clocks = CLOCK.subn(" ", text)
        words, numbers = _words(rest), re.findall(r"\d+", rest)
        if year := next(filter(_YEAR.fullmatch, numbers), None):
            numbers.remove(year)
        elif len(numbers) == 2 or (dated and _MONTH_AND_YEAR.fullmatch(text)):  # As a spreadsheet shows a month.
            year = numbers.pop(0 if year_first else -1)
        if not (words and year) or len(year) not in (2, 4) or any(len(number) > 2 for number in numbers):
            return None
        return cls(words, full_year(year), int(numbers[0]) if numbers else None, bool(clocks) or len(numbers) > 1)


@dataclass(frozen=True)
class _Language:
    months: dict[str, int]
    weekdays: set[str]

    def month(self, words: tuple[str, ...], has_clock: bool) -> int | None:
        """The words for a time or a zone may be any. "mar" can be a Tuesday beside the month, or March itself."""
        named = [word for word in words if word in self.months] or [word for word in words if self._shortened(word)]
        if not named:
            return None
        name = min(named, key=self.weekdays.__contains__)
        others = (word for word in words if word != name and word not in self.weekdays)
        if not has_clock and any(len(word) > _LONGEST_LINK for word in others):
            return None
        return self.months.get(name) or self._shortened(name)

    def _shortened(self, word: str) -> int | None:
        """The one month that it can be short for, as "Sept" and "Mrz" are."""
        if len(word) < _SHORTEST_NAME or word in self.weekdays:
            return None
        alike = ((iter(name), month) for name, month in self.months.items() if name[0] == word[0])
        months = {month for letters, month in alike if all(letter in letters for letter in word)}
        return months.pop() if len(months) == 1 else None


def read_worded(texts: Iterable[str], name: str, *, dated: bool, year_first: bool) -> dict[str, date]:
    """The dates among these texts of the column `name`. It is an error if only some of the months can be read."""
    cells = {text: cell for text in texts if (cell := _Worded.of(text, dated, year_first))}
    months = _months({(cell.words, cell.has_clock) for cell in cells.values()}, name)
    sure = dated or len(set(months.values())) >= _MONTHS_OF_A_LANGUAGE
    found, unread = {}, []
    for text, (words, year, day, has_clock) in cells.items():
        if not (month := months.get((words, has_clock))):
            unread += [text] if day or dated else []
        elif day or sure or (len(words) == 1 and words[0] in _language("en").months):
            with suppress(ValueError):
                found[text] = date(year, month, 1 if day is None else day)
    if len(unread) > 1 and len(found) >= len(unread):
        raise InputError(f"{name} has dates whose month is not known, such as {listed(unread, limit=2)}. {CURE}")
    return found


def _months(spellings: Collection[tuple[tuple[str, ...], bool]], name: str) -> dict[tuple[tuple[str, ...], bool], int]:
    """In English if that names them all, or else in the language that reads most, with English for the rest."""

    def read(language: _Language) -> dict[tuple[tuple[str, ...], bool], int]:
        return {each: month for each in spellings if (month := language.month(*each))}

    def merit(language: _Language) -> tuple[int, int]:
        known = {*language.months, *language.weekdays}
        return len(english | read(language)), sum(word in known for words, _ in spellings for word in words)

    own = _language("en")
    english = read(own)
    named = (sum(len(word) >= _SHORTEST_NAME and word not in own.weekdays for word in words) for words, _ in english)
    if len(english) == len(spellings) and all(count == 1 for count in named):
        return english
    languages = [_language(code) for code in sorted(stopwordsiso.langs()) if localedata.exists(code)]
    merits = [merit(language) for language in languages]
    first, *others = (english | read(each) for each, own in zip(languages, merits, strict=True) if own == max(merits))
    if unclear := [each for other in others for each in sorted(first) if other.get(each, first[each]) != first[each]]:
        raise InputError(
            f"The dates of {name} are ambiguous: the month in {' '.join(unclear[0][0])!r} depends on "
            f"the language, and no other date tells which it is. {CURE}"
        )
    return first


@functools.cache
def _language(code: str) -> _Language:
    locale = Locale.parse(code)
    forms = [(context, width) for context in ("format", "stand-alone") for width in ("wide", "abbreviated")]
    names = {
        (words[-1], month)
        for context, width in forms
        for month, name in locale.months[context][width].items()
        if (words := _words(name)) and not any(map(str.isdigit, name))
    }
    months = {name: month for name, month in names if sum(other == name for other, _ in names) == 1}
    days = (name for context, width in forms for name in locale.days[context][width].values())
    return _Language(months, {word for name in days for word in _words(name)})


def _words(text: str) -> tuple[str, ...]:
    """Without case or accents."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return tuple("".join(each if unicodedata.category(each)[0] in "LM" else " " for each in plain).split())
