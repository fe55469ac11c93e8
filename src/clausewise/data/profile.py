"""What a column's contents say about it."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from clausewise.core.values import is_blank, label_key

_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")
_TIME = r"\d\d?:\d\d(?::[\d.,]+)?(?: ?[AaPp][Mm])?(?: ?(?:[A-Z]{1,4}|[+-][\d:]+)){0,2}"
_MONTH = r"[^\W\d]{3,9}\.?"
_DATE = re.compile(
    rf"(?:{_MONTH},? )?(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d{{4}}年\d\d?月\d\d?日"
    rf"|{_MONTH} \d\d?(?:\w\w)?,?(?: {_TIME})? \d{{4}}"
    rf"|\d\d?\.?[ /-]{_MONTH}[ /-]\d{{2,4}})(?:(?:,? | at |T){_TIME})?|{_TIME}"
)
_CODE = re.compile(r"(?=\S*\d)[\w.:/-]+|https?://\S+|\S+@\S+\.\w+", re.ASCII)
# Scripts without spaces: about two characters make a word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def is_number(cell: Any) -> bool:
    """Whether a cell is a number or spells one."""
    return bool(_NUMBER.fullmatch(cell.strip())) if isinstance(cell, str) else type(cell) in (int, float)


def count_words(cell: Any) -> float:
    """A rough number of words, enough to tell a label from a sentence."""
    if not isinstance(cell, str):
        return 1
    start = cell[:2000]
    return len(start.split()) + (0 if start.isascii() else len(_UNSPACED.findall(start)) / 2.5)


class Profile:
    """Statistics of some cells of one column, each computed when it is first asked for."""

    def __init__(self, cells: Iterable[Any]) -> None:
        self.cells = list(cells)
        self.values = [cell for cell in self.cells if not is_blank(cell)]

    def _share(self, hits: Iterable[Any]) -> float:
        return sum(map(bool, hits)) / max(1, len(self.values))

    @property
    def filled(self) -> float:
        return len(self.values) / max(1, len(self.cells))

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(label_key(str(value)[:200]) for value in self.values)

    @property
    def variety(self) -> float:
        """Distinct values per filled cell."""
        return len(self.counts) / max(1, len(self.values))

    @cached_property
    def words(self) -> float:
        return sum(map(count_words, self.values)) / max(1, len(self.values))

    @cached_property
    def length(self) -> float:
        """Characters of text per row."""
        return sum(len(value) for value in self.values if isinstance(value, str | bytes)) / max(1, len(self.cells))

    @cached_property
    def numeric(self) -> bool:
        return self._share(map(is_number, self.values)) >= 0.9

    @cached_property
    def nested(self) -> bool:
        return self._share(isinstance(value, list | dict) for value in self.values) > 0.5

    @cached_property
    def dates(self) -> bool:
        hits = (isinstance(value, datetime.date) or _DATE.fullmatch(str(value)[:60].strip()) for value in self.values)
        return self._share(hits) >= 0.8

    @cached_property
    def identifies(self) -> bool:
        """Numbers, codes or addresses that hardly repeat. Two or three rows may just be that many classes."""
        if self.variety <= 0.9:
            return False
        if self.numeric:
            return len(self.values) > 3 or any(len(key) > 2 for key in self.counts)
        return self._share(_CODE.fullmatch(str(value)[:200].strip()) for value in self.values) >= 0.6

    @cached_property
    def repeats(self) -> bool:
        """Short values that recur, as classes do."""
        rows, kinds = len(self.values), len(self.counts)
        if not rows or self.words > 5 or self.dates:
            return False
        return kinds <= rows / 2 or (rows <= 40 and kinds <= 0.8 * rows and self.words <= 3)

    @property
    def wordy(self) -> bool:
        """Whether the column could hold texts at all."""
        return self.length > 0 and not (self.numeric or self.dates or self.nested)

    @property
    def prose(self) -> bool:
        """Texts beyond doubt."""
        return self.wordy and self.words >= 2.5 and not self.repeats
