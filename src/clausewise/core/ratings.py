"""Ratings as people save them: 4, "3,7", "4 stars", "4/5", "4.0 out of 5 stars", "★★★★☆"."""

import math
import re
import unicodedata
from collections import Counter
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from clausewise.core.errors import InputError
from clausewise.core.values import as_cells, is_blank, native, trim
from clausewise.core.wording import excerpt

if TYPE_CHECKING:
    from clausewise.core.arrays import Floats

NO_RATING = frozenset(
    {"n/a", "na", "n.a.", "#n/a", "<na>", "nan", "none", "null", "\\n", "-", "--", "—", "?"}
    | {"no rating", "not rated", "unrated", "no answer", "not applicable"}
)
"""What stands in a cell for a rating that was not given."""

_NUMBER = r"(?:\d+(?:[.,]\d+)?|[.,]\d+)"
_UNIT = r"stars?|points?|pts|sterne?n?|estrellas?|étoiles?|stell[ae]|estrelas?|ster(?:ren)?|颗?星|分|[★⭐*]"
_OUT_OF = r"/|out of|of|von|de|sur|su|van"
_WRITTEN = re.compile(
    rf"(?:(?:rated|rating|score):? ?|(?P<lead>[★⭐]) ?)?(?P<value>[+-]?{_NUMBER})"
    rf"(?:[ _-]?(?P<unit>{_UNIT}))?(?: ?(?:{_OUT_OF}) ?(?P<top>{_NUMBER})(?: ?(?:{_UNIT}))?)?\.?"
)
_CAPTIONED = re.compile(rf"(?P<value>[+-]?{_NUMBER}) ?(?:[-:=] ?[^\W\d][^\d]*|\([^\W\d][^\d]*\))")
_DRAWN = re.compile(r"(?P<full>[★⭐🌟*]*)(?P<half>½?)(?P<empty>[☆✩]*)")
_COUNTED = re.compile(r"(zero|one|two|three|four|five|six|seven|eight|nine|ten)(?=[ -]stars?\b)")
_COUNTS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PLAIN = str.maketrans({"\ufe0f": None, "\u2212": "-", "\u2013": "-"})


class Rating(NamedTuple):
    """What one cell says."""

    value: float
    top: float | None = None
    """The best rating, where the cell names it."""
    worded: bool = False
    """Whether the cell calls itself a rating, by its stars or its scale. A bare number may be a class's."""


def read_rating(cell: Any) -> Rating | None:
    """The rating in a cell, or None if it holds anything else.

    >>> read_rating("3,7").value, read_rating("4.0 out of 5 stars"), read_rating("good")
    (3.7, Rating(value=4.0, top=5.0, worded=True), None)
    """
    cell = native(cell)
    if isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
        return Rating(float(cell)) if math.isfinite(cell) else None
    if not isinstance(cell, str) or len(cell) > 100:
        return None
    text = " ".join(trim(cell).translate(_PLAIN).casefold().split())
    if text and (drawn := _DRAWN.fullmatch(text.replace(" ", ""))):
        return Rating(len(drawn["full"]) + len(drawn["half"]) / 2, worded=True)
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d) ?½", ".5", text))
    text = _COUNTED.sub(lambda count: str(_COUNTS.index(count[0])), text)
    if found := _WRITTEN.fullmatch(text):
        top = _number(found["top"]) if found["top"] else None
        rating = Rating(_number(found["value"]), top, bool(found["lead"] or found["unit"] or found["top"]))
        return None if top is not None and rating.value > top else rating
    return Rating(_number(found["value"])) if (found := _CAPTIONED.fullmatch(text)) else None


def is_unrated(cell: Any) -> bool:
    """Whether a cell is blank, or says in words that there is no rating."""
    return is_blank(cell) or (isinstance(cell, str) and trim(cell).translate(_PLAIN).casefold() in NO_RATING)


def as_ratings(cells: Any, name: str) -> "Floats":
    """Any one column of ratings as numbers, with NaN where a row has none. `name` is the column's, for errors.

    >>> as_ratings([4, "3,7", "4 stars", "★★☆☆☆", "n/a"], "stars").tolist()
    [4.0, 3.7, 4.0, 2.0, nan]
    """
    import numpy as np  # The reader imports this file, and NumPy would slow `--help`.

    cells = as_cells(cells, "ratings")
    ratings = {row: read_rating(cell) for row, cell in enumerate(cells) if not is_unrated(cell)}
    tops = Counter(rating.top for rating in ratings.values() if rating and rating.top)
    usual = max(tops, key=tops.__getitem__, default=None)
    values = np.full(len(cells), np.nan)
    for row, rating in ratings.items():
        if rating is None:
            fault = "is not a rating. Write a number, such as 4, 3.7 or '4 stars', or leave the cell empty."
        elif rating.top not in (None, usual):
            fault = f"is out of {rating.top:g}, and other rows are out of {usual:g}. Put all ratings on one scale."
        else:
            values[row] = rating.value
            continue
        raise InputError(f"Column {name!r}, row {row + 1}: {excerpt(str(cells[row]), 60)!r} {fault}")
    return values


def _number(digits: str) -> float:
    return float(digits.replace(",", "."))
