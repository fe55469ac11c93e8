"""Finding a phrase that a person typed: a quote of a text, or boilerplate to ignore.

Case, the amount of white space, Unicode composition and the shape of quotes and dashes do not count. The patterns
mean the same to `regex` and to Oniguruma, so that a tokenizer can carry one into any export.
"""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import regex

from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name
from clausewise.core.values import is_blank, trim, without_surrogates
from clausewise.text.characters import MARK, Span

NUMBER = "{number}"
"""In a phrase to ignore, this stands for any run of digits."""
MOST_IGNORED_CHARACTERS = 20_000

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]&&[^{_UNSPACED}]]"
_IS_LETTER = regex.compile(_LETTER, regex.V1)
_ALIKE = {each: f"[{kind}]" for kind in ("'‘’´`", '"“”„«»', "‐‑–—-") for each in kind}
_SPACE = r"(?>(?:\s++|<br ?/?>|\\n){1,16})"
_RULE = rf"(?:(?<![^\s>])[–—_=*~|-]++{_SPACE}?)"
_CLOSING = regex.compile(rf"(?r)(?<=[\p{{L}}\p{{M}}\p{{N}}}}])\s*{MARK}+$", regex.V1)


def find_quote(quote: str, text: str) -> Span | None:
    """Where a quote first stands as whole words or, failing that, within a word.

    >>> find_quote("it's  GOOD", "Goodness, it’s good."), find_quote("good", "goodness"), find_quote("bad", "good")
    ((10, 19), (0, 4), None)
    """
    if not (quote := without_surrogates(trim(quote))) or len(quote) > 4 * len(text):
        return None
    start = text.find(quote)
    end = start + len(quote)
    if start >= 0 and not _IS_LETTER.search(text[max(0, start - 1) : start] + text[end : end + 1]):
        return start, end  # The usual case, which needs no pattern.
    spelled = _spelled(quote)
    patterns = (_as_whole_words(spelled, quote), f"(?i:{spelled})")
    found = (regex.search(pattern, text, regex.V1) for pattern in patterns)
    return next((match.span() for match in found if match), None)


@dataclass(frozen=True)
class Ignored:
    """Phrases that a model never reads.

    What would betray that one was there goes with it: the white space and any ruled line before it, brackets around
    it, and the punctuation that closes it.

    >>> Ignored.of(["sent from my phone", "Ref {number}"]).remove("[Ref 12] It broke. -- Sent from my phone.")
    'It broke.'
    """

    phrases: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: Any) -> Self:
        """From the user's argument: nothing, one phrase or several."""
        name = argument_name("ignore")
        several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
        phrases = list(given) if several else [] if given is None else [given]
        for phrase in phrases:
            if not isinstance(phrase, str) or is_blank(phrase):
                raise InputError(f"{name} takes pieces of text, such as a signature, not {phrase!r}.")
        if (size := sum(map(len, phrases))) > MOST_IGNORED_CHARACTERS:
            raise InputError(f"{name} holds {size:,} characters, and the limit is {MOST_IGNORED_CHARACTERS:,}.")
        return cls(tuple(dict.fromkeys(without_surrogates(trim(str(phrase))) for phrase in phrases)))

    def __bool__(self) -> bool:
        return bool(self.phrases)

    @cached_property
    def pattern(self) -> str:
        """What is removed. At the start of a text, the space after a phrase goes in place of that before it."""
        cores = sorted((_CLOSING.sub("", phrase) for phrase in self.phrases), key=len, reverse=True)
        either = "|".join(
            _as_whole_words(r"\d++".join(map(_spelled, core.split(NUMBER))), core.replace(NUMBER, "0"))
            for core in cores
        )
        unit = rf"{_RULE}?(?:[\[(](?:{either})[\])]|{either})(?: ?{MARK}++(?!{_LETTER}))?"
        return rf"\A(?:{_SPACE}?{unit})+{_SPACE}?|(?:(?<!\s){_SPACE})?{unit}"

    def find(self, text: str) -> list[Span]:
        """The stretches that are removed."""
        return [match.span() for match in self._compiled.finditer(text)] if self else []

    def remove(self, text: str) -> str:
        return self._compiled.sub("", text) if self else text

    def blank_out(self, text: str) -> str:
        """The text with line breaks in place of what is removed, so that its offsets stay and no clause spans one."""
        return self._compiled.sub(lambda match: "\n" * len(match[0]), text) if self else text

    def moved(self, text: str, offsets: Sequence[int]) -> list[int]:
        """Where these offsets of a text lie in what `remove` leaves of it."""
        gone = [(0, 0), *self.find(text)]
        totals = list(accumulate(end - start for start, end in gone))
        places = (bisect_right(gone, offset, key=lambda span: span[0]) - 1 for offset in offsets)
        return [max(offset, gone[place][1]) - totals[place] for offset, place in zip(offsets, places, strict=True)]

    @cached_property
    def _compiled(self) -> "regex.Pattern[str]":
        return regex.compile(self.pattern, regex.V1)


def _spelled(phrase: str) -> str:
    return "".join(r"\s++" if piece.isspace() else _character(piece) for piece in regex.findall(r"\s+|\X", phrase))


def _character(cluster: str) -> str:
    forms = dict.fromkeys([cluster, unicodedata.normalize("NFC", cluster), unicodedata.normalize("NFD", cluster)])
    escaped = [regex.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", form) for form in forms]
    return _ALIKE.get(cluster) or (escaped[0] if len(escaped) == 1 else f"(?:{'|'.join(escaped)})")


def _as_whole_words(spelled: str, phrase: str) -> str:
    # Looking ahead first spares nearly every place the dearer look behind.
    before = rf"(?=(?i:{spelled}))(?:(?<!{_LETTER})|(?<=\\n))" if _IS_LETTER.match(phrase[0]) else ""
    return f"{before}(?i:{spelled})" + (f"(?!{_LETTER})" if _IS_LETTER.match(phrase[-1]) else "")
