"""Texts as the network reads them: runs of letters and digits, each with its shape and the gap before it.

A cut falls only in a gap. Whatever must stay whole is either masked as one word, or has gaps that are `GLUED`.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from clausewise.text.characters import EMOTICON, EXTEND, LINE_BREAK, MARK, PICTURE
from clausewise.text.clauses import mask
from clausewise.text.full_stops import ends_clause

# The strongest mark of a gap. From STOP on, a sentence ends there.
GLUED, SPACE, SYMBOL, COMMA, DASH, COLON, ELLIPSIS, EMOJI, STOP, LINE, START = range(MARKS := 11)
# Whether a bracket, or a quote, stands in a gap.
NEITHER, OPENS, CLOSES = range(SIDES := 3)
LOWER, TITLE, UPPER, NUMBER, CLITIC = range(SHAPES := 5)

WORD = re.compile(r"([^\W_]+)")
_CLITICS = frozenset(["s", "t", "n", "nt", "m", "d", "re", "ve", "ll"])
_CODE = re.compile(
    r"""
    ```(?s:.{1,4000}?)``` | `(?<![\w`]`)[^`\n]{1,200}`(?![\w`])
    | \{[^{}\n]{1,200}\}
    | (?:\.\w{1,40})?[(\[](?<=\w.)(?![^()\[\]\n]{0,80}\w[ ]\w)[^()\[\]\n]{0,80}[)\]]    # f(x, y), not "good(but slow)"
    """,
    re.VERBOSE,
)
_MAY_BE_CODE = re.compile(r"[`{(\[](?<![ ][(\[])")
_EMOTICON = regex.compile(rf"{EMOTICON}|<3+(?!\d)", regex.V1)
_WRAPPED_LINE = re.compile(r"\r?\n(?=[a-z])")
_MARK_PATTERNS = [
    (mark, regex.compile(pattern, regex.V1))
    for mark, pattern in [
        (LINE, rf"{LINE_BREAK}|\t|[{MARK}--[!-~]]"),  # The network knows no marks of other scripts but the ellipsis.
        (STOP, r"[!?]"),
        (ELLIPSIS, r"\. ?\."),
        (STOP, r"\."),
        (EMOJI, PICTURE),
        (COLON, r"[;:|•]"),
        (DASH, r"[—―]|--|[\-–]\s"),
        (COMMA, r","),
        (SYMBOL, r"[&/+=<>~*]"),
    ]
]
_CUTTABLE = regex.compile(rf"""\s|^["”)]?(?:(?!:){MARK}++|[—―]|--++)$""", regex.V1)
_OPENING = regex.compile(r"""(?r)\s(?:(?:[(\[“«‘$£€#]|``)\s){0,3}(?P<glued>\S*)""")
_ONLY_MARKS = regex.compile(rf"{MARK}+", regex.V1)
_LAST_LINE_BREAK = regex.compile(rf"(?r){LINE_BREAK}")
_EXTEND = regex.compile(EXTEND, regex.V1)


class Tokens(NamedTuple):
    """The words of several texts in a row. Each array has one item a word, but for the last two."""

    text: str
    """The texts, with a line break between two."""
    words: list[str]
    """In lower case for English."""
    gaps: list[str]
    starts: np.ndarray
    marks: np.ndarray
    brackets: np.ndarray
    quotes: np.ndarray
    shapes: np.ndarray
    offsets: np.ndarray
    """Where each text starts in `text`."""
    firsts: np.ndarray
    """The number of each text's first word, and then the number of words."""


def masked(text: str) -> str:
    """The text at the same length, with one plain word for each address or piece of code, and emoticons as emoji."""
    text = mask(text)
    if _MAY_BE_CODE.search(text):
        text = _CODE.sub(lambda match: "x" * len(match[0]), text)
    if ":" in text or ";" in text or "<" in text:
        text = _EMOTICON.sub(lambda match: "☺" * len(match[0]), text)
    if "\n" in text:
        text = _WRAPPED_LINE.sub(_unwrap, text)
    return text


def _unwrap(match: re.Match[str]) -> str:
    """A full line that goes on in lower case was only wrapped, as in an e-mail."""
    is_full = match.start() >= 60 and "\n" not in match.string[match.start() - 60 : match.start()]
    return " " * len(match[0]) if is_full else match[0]


def tokenize(texts: Sequence[str]) -> Tokens:
    """The words of masked English texts."""
    tokens = read(texts, WORD.split, gap_kind)
    _glue(tokens.text, tokens.gaps, tokens.starts, tokens.marks, tokens.shapes)
    tokens.quotes[tokens.marks == GLUED] = NEITHER
    return tokens._replace(words=list(map(str.lower, tokens.words)))


def read(texts: Sequence[str], split: Callable[[str], list[str]], kind_of: Callable[[str], int]) -> Tokens:
    """The words as they are written. `split` gives gaps and words by turns, and `kind_of` is like `gap_kind`."""
    text = "\n".join(texts)
    parts = split(text)
    words, gaps = parts[1::2], parts[:-1:2]
    starts = np.fromiter(map(len, parts), np.intp, len(parts)).cumsum()[:-1:2]
    offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    firsts = starts.searchsorted(offsets)
    shapes = np.fromiter(map(cache(_shape), words), np.intp, len(words))
    kinds = np.fromiter(map(cache(kind_of), gaps), np.intp, len(gaps))
    kinds[firsts[firsts < len(words)]] = START
    marks, brackets, quotes = kinds % MARKS, kinds // MARKS % SIDES, kinds // (MARKS * SIDES)
    tokens = Tokens(text, words, gaps, starts, marks, brackets, quotes, shapes, offsets, firsts)
    _glue_numbers(tokens)
    return tokens


def _glue_numbers(tokens: Tokens) -> None:
    """Keep `3.5`, `1 000` and `5 - 10` whole."""
    text, starts = tokens.text, tokens.starts
    for word in np.flatnonzero((tokens.shapes == NUMBER) & (tokens.marks != START)).tolist():
        gap = tokens.gaps[word]
        if gap.endswith(" .") or (text[starts[word] - len(gap) - 1].isdigit() and gap in (*".,—， ", " - ", " – ")):
            tokens.marks[word] = GLUED


def _glue(text: str, gaps: list[str], starts: np.ndarray, marks: np.ndarray, shapes: np.ndarray) -> None:
    """Correct the marks that mean something else between these words: `it 's`, `Dr. Who`."""
    marks[(shapes == CLITIC) & (marks == SPACE)] = GLUED
    for word in np.flatnonzero(marks == STOP).tolist():
        gap = gaps[word]
        bare = gap.strip(" ,")
        if bare == "." and not ends_clause(text, int(starts[word]) - len(gap) + gap.index(".")):
            marks[word] = COMMA if "," in gap else GLUED


def _shape(word: str) -> int:
    if word[0].isdigit():
        return NUMBER
    if word in _CLITICS:
        return CLITIC
    return LOWER if not word[0].isupper() else UPPER if len(word) > 1 and word.isupper() else TITLE


def gap_kind(gap: str) -> int:
    """The strongest mark of a gap, its bracket and its quote, as one number."""
    if gap == " ":
        return SPACE
    gap = gap.replace("…", "...")
    if not _CUTTABLE.search(gap):
        return GLUED
    mark = next((mark for mark, pattern in _MARK_PATTERNS if pattern.search(gap)), SPACE)
    bracket = OPENS if "(" in gap or "[" in gap else CLOSES if ")" in gap or "]" in gap else NEITHER
    quote = OPENS if gap[-1] in "\"“‘'" else CLOSES if '"' in gap or "”" in gap else NEITHER
    return mark + MARKS * (bracket + SIDES * quote)


def cut_in(gap: str, word: str) -> int | None:
    """How far before the word a cut in its gap falls; None if that would part a grapheme cluster.

    What opens, such as a bracket or a bullet, goes with the word, and all else with the clause before.
    """
    if line := _LAST_LINE_BREAK.search(gap):
        at = line.end()
    elif (opening := _OPENING.match(gap)) and not _ONLY_MARKS.fullmatch(opening["glued"]):
        at = opening.start()
    elif _EXTEND.match(word):
        return None
    else:
        at = len(gap)
    return len(gap) - at
