"""Texts in any script as the multilingual network reads them.

A word is a run of letters, digits and their accents. Where a script has no spaces, each piece of the vocabulary is a
word, with an empty gap before it.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
import regex
from sentencepiece import SentencePieceProcessor

from clausewise.text.characters import MARK, PICTURE, SPACELESS
from clausewise.text.segmenter import tokens as english
from clausewise.text.segmenter.abbreviations import is_abbreviation, is_title
from clausewise.text.segmenter.tokens import GLUED, LINE, MARKS, NUMBER, SPACE, START, STOP, TITLE, Tokens

# The marks of gaps that English does not have: nothing; a stop that may end no sentence; the comma `、`.
JOINED, DOUBTFUL, LIST_COMMA = range(MARKS, ALL_MARKS := MARKS + 3)

_LETTER = rf"[[\p{{L}}\p{{N}}]--{SPACELESS}]"
_RUN = regex.compile(rf"((?:{SPACELESS}\p{{M}}*+){{1,500}}|{_LETTER}[{_LETTER}\p{{M}}\u200c]*+)", regex.V1)
_SPACELESS = regex.compile(SPACELESS, regex.V1)
_AS_IN_ENGLISH = [
    (regex.compile(pattern, regex.V1), written)
    for pattern, written in [
        (r"[\p{Sentence_Terminal}--[!-~]]", "! "),
        (r"[；：؛]", "; "),
        (rf"[{MARK}--[!-~…]]", ", "),
        (r"[„«「『]", "“"),
        (r"[»」』]|“(?=[\s,.])(?<!\s“)", "”"),
        (r"[（【]", " ("),
        (r"[）】]", ") "),
        (r"[—―─]{2,}", " — "),
        (PICTURE, " ☺ "),
        (r"[～\u200b]", " "),
    ]
]
_OPENING = regex.compile(r"(?r)[\p{Ps}“‘¿¡]*$")
_LONGEST_WORD, _LONGEST_ABBREVIATION = 40, 5


class Vocabulary:
    """The pieces of words in a hundred languages."""

    def __init__(self, model: bytes) -> None:
        self.pieces = SentencePieceProcessor(model_proto=model)

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        """The words of masked texts."""
        tokens = english.read(texts, self._split, _gap_kind)
        _mark_spaceless(tokens)
        for word in np.flatnonzero(tokens.marks == STOP).tolist():
            tokens.marks[word] = _stop(tokens, word)
        return tokens

    def rows(self, tokens: Tokens) -> np.ndarray:
        """(words, 2): the first and the last piece of each word."""
        return np.array(list(map(cache(self._ends), tokens.words)), np.intp).reshape(-1, 2)

    def _ends(self, word: str) -> tuple[int, int]:
        word = unicodedata.normalize("NFKC", word[:_LONGEST_WORD])
        if not _SPACELESS.match(word):
            word = "▁" + (word.lower() if word.isupper() else word)
        pieces = self.pieces.encode(word)
        return pieces[0], pieces[-1]

    def _split(self, text: str) -> list[str]:
        parts = _RUN.split(text)
        if not _SPACELESS.search(text):
            return parts
        found = parts[:1]
        for run, gap in zip(parts[1::2], parts[2::2], strict=True):
            for piece in self.pieces.encode(run, out_type=str) if _SPACELESS.match(run) else [run]:
                found += (piece, "")
            found[-1] = gap
        return found


def _gap_kind(gap: str) -> int:
    for pattern, written in _AS_IN_ENGLISH:
        gap = pattern.sub(written, gap)
    return english.gap_kind(gap or " ")


def _mark_spaceless(tokens: Tokens) -> None:
    """Numbers keep their units and the rest of their date or time: `10月3日`, `10：30`."""
    is_number = np.pad(tokens.shapes == NUMBER, (2, 0))
    number, last, last_but_one = is_number[2:], is_number[1:-1], is_number[:-2]
    is_inside = tokens.marks != START
    is_empty, is_list_comma, is_colon = (
        is_inside & np.fromiter(map(gap.__eq__, tokens.gaps), bool, len(tokens.gaps)) for gap in ("", "、", "：")
    )
    tokens.marks[is_empty] = JOINED
    tokens.marks[is_list_comma] = LIST_COMMA
    tokens.marks[(is_empty & (last | (number & last_but_one))) | (is_colon & number & last)] = GLUED


def _stop(tokens: Tokens, word: int) -> int:
    """Whether the stop before a word ends a sentence, does not, or may: `am 3. Oktober`, `„Gut!“, sagte er`."""
    gap, before, after = tokens.gaps[word], tokens.words[word - 1], tokens.words[word]
    goes_on = after[0].islower() or after[0].isdigit()
    if goes_on and tokens.quotes[word] == english.CLOSES:
        return DOUBTFUL
    if gap.strip(' ,()„«“"') != ".":
        return STOP
    if is_title(before) or (before.isdigit() and tokens.marks[word - 1] in (LINE, START)):
        return GLUED
    if is_abbreviation(before) or (before.isdigit() and len(before) < 3):
        if "," in gap:
            return english.COMMA
        may_open = tokens.shapes[word] == TITLE and gap != "." and not is_abbreviation(after)
        return DOUBTFUL if may_open or _SPACELESS.match(after) else GLUED
    if goes_on and gap == ".":
        return GLUED if len(after) <= 3 else SPACE  # The end of a domain or a file's name.
    return DOUBTFUL if goes_on and len(before) <= _LONGEST_ABBREVIATION else STOP


def cut_in(gap: str, word: str) -> int | None:
    """As for English, but what opens goes with the word even where no space is before it."""
    before = english.cut_in(gap, word)
    return len(_OPENING.findall(gap)[0]) if before == 0 else before
