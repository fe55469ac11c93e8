"""Marks whose offsets count UTF-16 units, as tools in a browser do: there an emoji is two characters."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

from clausewise.core.errors import InputError
from clausewise.text import Span

ReadMarks = Callable[[int, str], list[Span]]
"""From a row's position and the text that its offsets point into, to its marks."""

_WIDE = re.compile("[\U00010000-\U0010ffff]")
_INSIDE_WORD = re.compile(r"(?<=[^\W\u0e00-\uffff])[^\W\u0e00-\uffff]")  # in the scripts that have spaces
_FILLER = "\ufffc"


def counts_utf16(texts: Sequence[str], marks: ReadMarks) -> bool:
    """Whether a file's marks fit their texts far better that way. Only texts with an emoji or its like can tell."""
    telling = [(row, text) for row, text in enumerate(texts) if _WIDE.search(text)]
    plain = sum(_misfits(marks, row, text) for row, text in telling)
    return plain > 0 and plain > 2 * sum(_misfits(marks, row, _widened(text)) for row, text in telling)


def from_utf16(marks: ReadMarks, row: int, text: str) -> list[Span]:
    """A row's marks in code points."""
    from clausewise.task.spans import Mark, label_of  # NumPy would slow `--help`.

    fillers = [match.end() + number for number, match in enumerate(_WIDE.finditer(text))]
    return [
        Mark((mark[0] - bisect_right(fillers, mark[0]), mark[1] - bisect_left(fillers, mark[1])), label_of(mark))
        for mark in marks(row, _widened(text))
    ]


def _widened(text: str) -> str:
    return _WIDE.sub(rf"\g<0>{_FILLER}", text)


def _misfits(marks: ReadMarks, row: int, text: str) -> int:
    """The marks' edges that cut a word or an emoji, or take in a space. A mark outside the text has two."""
    try:
        spans = marks(row, text)
    except InputError:
        return 2
    return sum(
        bool(_INSIDE_WORD.match(text, edge) or text[edge : edge + 1] == _FILLER or text[inner].isspace())
        for start, end in spans
        for edge, inner in ((start, start), (end, end - 1))
    )
