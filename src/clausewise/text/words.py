"""Finding the whole words of a text, for word explanations and length counts.

Contractions, hyphenated words, numbers (`3.5`, `10:30`), dotted abbreviations, URLs and e-mail addresses are one
word each, and so is each emoji, with its skin tone, joiners or flag pair. Punctuation, `<br />` and HTML entities
belong to no word. Chinese, Japanese, Thai and other scripts without spaces get one word per grapheme cluster,
since finding their real words takes a dictionary. Time is linear.
"""

import regex

from clausewise.text.characters import (
    ADDRESS,
    ENTITY,
    EXTEND,
    PICTURE,
    SPACELESS,
    WRITTEN_BREAK,
    Span,
    may_hold_address,
)

_LETTER = rf"[[\p{{L}}\p{{N}}]--{SPACELESS}--{PICTURE}]"
_RUN = rf"(?:[a-zA-Z]++|(?!\d\ufe0f?\u20e3){_LETTER}|{EXTEND})++"
_JOINT = r"(?:['’´\-‐‑_\xad\u2060]|(?<=\d)[.,:/٫٬](?=\d)|(?<=\b\p{L})\.(?=\p{L}\b))"
_EMOJI = (
    rf"\p{{Regional_Indicator}}{{2}}{EXTEND}*+|[\d#*]\ufe0f?\u20e3{EXTEND}*+"
    rf"|(?:{PICTURE}|[‼⁉](?=\ufe0f))(?:{EXTEND}|(?<=\u200d)\p{{Extended_Pictographic}})*+"
)
_WORD = rf"(?={_LETTER}){_RUN}(?:{_JOINT}(?={_LETTER}){_RUN})*+|(?={SPACELESS})(?!{EXTEND})\X|{_EMOJI}"
_MARKUP = rf"(?:{WRITTEN_BREAK}|{ENTITY})(*SKIP)(*FAIL)"

_WORDS = regex.compile(rf"{_WORD}|{_MARKUP}", regex.V1)
_WORDS_AND_ADDRESSES = regex.compile(rf"(?=\w){ADDRESS}{EXTEND}*+|{_WORD}|{_MARKUP}", regex.V1)
_NON_SPACE = regex.compile(r"[^\s\x1c-\x1f]+")  # White space as `str.strip` sees it.


def split_words(text: str) -> list[Span]:
    """The words of a text, as ordered, disjoint spans. A text without any word gives its runs of non-space.

    >>> split_words("It's so-so!")
    [(0, 4), (5, 10)]
    """
    pattern = _WORDS_AND_ADDRESSES if may_hold_address(text) else _WORDS
    return [word.span() for word in pattern.finditer(text)] or [run.span() for run in _NON_SPACE.finditer(text)]
