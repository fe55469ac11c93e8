"""The words of a passage that could name a topic: no link, user name, number or emoji, and which are stop words."""

from collections.abc import Sequence
from typing import NamedTuple

import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from clausewise.text import foreign_language, split_words
from clausewise.text.characters import ADDRESS, ENTITY, SPACELESS, WRITTEN_BREAK

_NOT_CONTENT = regex.compile(rf"{ADDRESS}|(?<![a-zA-Z0-9_])@[\w--{SPACELESS}]++|{WRITTEN_BREAK}|{ENTITY}", regex.V1)
_MAY_BE_NOT_CONTENT = regex.compile(r"[@<&\\]|://|(?i:www\.)")
_SPACELESS = regex.compile(SPACELESS, regex.V1)
_APOSTROPHE = regex.compile(r"['’´]")
_LONGEST_WORD = 40


class Word(NamedTuple):
    """A word in lower case, its place, and whether it follows the word before with nothing but space between."""

    key: str
    start: int
    end: int
    joined: bool


def content(passage: str) -> str:
    """The passage as the encoder reads it: with no link, address, user name or markup, and single spaces.

    >>> content("@shop my parcel is late &amp; lost https://example.com/1")
    'my parcel is late lost'
    """
    return " ".join(_blanked(passage, " ").split())


def words_of(passage: str) -> list[Word]:
    """Those that have a letter. Each character of a script without spaces is one."""
    shown, found, last = _blanked(passage, "|"), [], None
    for start, end in split_words(shown):
        if end - start <= _LONGEST_WORD and any(map(str.isalpha, key := shown[start:end].lower())):
            found.append(Word(key.replace("’", "'"), start, end, last is not None and shown[last:start] in ("", " ")))
            last = end
    return found


def is_spaceless(word: str) -> bool:
    """Whether it is of a script, such as Chinese, that puts no spaces between words."""
    return not word.isascii() and bool(_SPACELESS.match(word))


class StopWords:
    """Those of English, and of the texts' commonest other language."""

    def __init__(self, texts: Sequence[str]) -> None:
        # The English list of stopwords-iso holds words such as "room" and "order", so scikit-learn's stands for it.
        self._listed = set(ENGLISH_STOP_WORDS)
        if language := foreign_language(texts):
            from stopwordsiso import stopwords

            self._listed |= stopwords(language)
        self._known: dict[str, bool] = {}

    def __contains__(self, word: str) -> bool:
        if word not in self._known:
            self._known[word] = self._is_listed(word)
        return self._known[word]

    def _is_listed(self, word: str) -> bool:
        """A contraction counts as its longest part, and a lone letter is never a subject."""
        longest = max(_APOSTROPHE.split(word), key=len)
        pronoun, *contracted = _APOSTROPHE.split(word)
        lone_letter = len(word) == 1 and not is_spaceless(word)
        of_a_pronoun = pronoun in self._listed and any(len(part) <= 2 for part in contracted)
        return lone_letter or of_a_pronoun or word.endswith("n't") or word in self._listed or longest in self._listed


def _blanked(passage: str, filler: str) -> str:
    if not _MAY_BE_NOT_CONTENT.search(passage):
        return passage
    return _NOT_CONTENT.sub(lambda match: filler * len(match[0]), passage)
