"""Numbers as people save them: "4,5", "1,234.50", "$12", "(30)", "45%", "12 kg", and any rating."""

import functools
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

import regex

from clausewise.core.ratings import read_rating
from clausewise.core.values import trim

_LONGEST = 60
_WRITTEN = regex.compile(
    r"(?P<sign>[+-]?) ?(?P<unit>(?:[a-z]{0,2}\p{Sc})?) ?(?P<inner_sign>-?)"
    r"(?P<digits>\d+(?:[ '’]\d{3})*(?:[.,]\d+)*|[.,]\d+)(?P<power>e[+-]?\d{1,3})?"
    r"(?: ?(?P<percent>%)| ?(?P<unit>\p{Sc})| (?P<unit>\p{L}+)\.?)?"
)
_GROUPED = regex.compile(r"[1-9]\d{0,2}(?:[.,]\d{2,3})*[.,]\d{3}")


class Amount(NamedTuple):
    """What one cell says."""

    value: float
    unit: str = ""
    """Its currency or measure, in the singular."""
    decimal: str = ""
    """The decimal mark, if the cell shows which it is. "1,234" does not."""


def read_amount(cell: Any, decimal: str = ".") -> Amount | None:
    """The number in a cell, or None if it holds anything else. `decimal` is the mark where the cell leaves it open.

    >>> [read_amount(cell).value for cell in ("4,5", "1,234", "1.234,5", "($30)", "45%", "4 stars", "1e3")]
    [4.5, 1234.0, 1234.5, -30.0, 0.45, 4.0, 1000.0]
    >>> read_amount("1,234", ","), read_amount("3 days"), read_amount("A4")
    (Amount(value=1.234, unit='', decimal=''), Amount(value=3.0, unit='day', decimal=''), None)
    """
    if isinstance(cell, int | float | Decimal):
        amount: Amount | None = Amount(float(Decimal(cell)))
    elif not isinstance(cell, str) or len(cell) > _LONGEST:
        return None
    else:
        amount = _written(cell, decimal)
        if (not amount or amount.unit) and (rating := read_rating(cell)):
            amount = Amount(rating.value)
    return amount if amount and math.isfinite(amount.value) else None


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The one that most of these cells show, if any does."""
    marks = Counter(amount.decimal for cell in cells if (amount := read_amount(cell)) and amount.decimal)
    return max(marks, key=marks.__getitem__, default=None)


@functools.lru_cache(maxsize=4096)
def _written(cell: str, decimal: str) -> Amount | None:
    text = unicodedata.normalize("NFKC", trim(cell)).casefold().replace("\u2212", "-")
    if text.startswith("(") and text.endswith(")"):  # As accountants write a loss.
        text = f"-{text[1:-1]}"
    if not (found := _WRITTEN.fullmatch(text)):
        return None
    digits = regex.sub("[ '’]", "", found["digits"])
    shown = _shown_mark(digits)
    whole, _, fraction = digits.partition(shown or decimal)
    if (not (whole or "0").isdecimal() and not _GROUPED.fullmatch(whole)) or not (fraction or "0").isdecimal():
        return None
    value = Decimal(f"{regex.sub('[.,]', '', whole)}.{fraction}0{found['power'] or ''}") / (
        100 if found["percent"] else 1
    )
    sign = -1 if "-" in found["sign"] + found["inner_sign"] else 1
    return Amount(sign * float(value), "".join(found.captures("unit")).removesuffix("s"), shown)


def _shown_mark(digits: str) -> str:
    """The last mark is the decimal one, unless it repeats, or could as well stand before a group of thousands."""
    marks = regex.findall("[.,]", digits)
    if len(marks) > 1 and len(set(marks)) == 1:
        return "," if marks[0] == "." else "."
    return "" if not marks or (len(marks) == 1 and _GROUPED.fullmatch(digits)) else marks[-1]
