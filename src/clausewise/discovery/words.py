"""The words of a passage that could name a topic: no link, user name, number or emoji, and which are stop words."""

from collections.abc import Sequence
from typing import NamedTuple

import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from stopwordsiso import stopwords

from clausewise.text import foreign_language, split_words
from clausewise.text.characters import SPACELESS
from clausewise.text.content import blanked

_SPACELESS = regex.compile(SPACELESS, regex.V1)
_CODE = regex.compile(r"[\d_]")
_ELISION = regex.compile(r"(?:\p{L}|qu)'(?=\p{L}{3})")
_LONGEST_WORD, _MOST_KNOWN = 40, 200_000


class Word(NamedTuple):
    """A word in lower case, its place, and whether it follows the word before with nothing but space between."""

    key: str
    start: int
    end: int
    joined: bool


def words_of(passage: str) -> list[Word]:
    """Those that have a letter. Each character of a script without spaces is one, and "l'eau" is "eau"."""
    shown, found, last = blanked(passage, "|"), [], None
    for start, end in split_words(shown):
        if end - start <= _LONGEST_WORD and any(map(str.isalpha, key := shown[start:end].lower())):
            key = key.replace("’", "'").replace("´", "'")
            joined = last is not None and shown[last:start] in ("", " ")
            elided = article.end() if "'" in key and (article := _ELISION.match(key)) else 0
            found.append(Word(key[elided:], start + elided, end, joined))
            last = end
    return found


def is_spaceless(word: str) -> bool:
    """Whether it is of a script, such as Chinese, that puts no spaces between words."""
    return not word.isascii() and bool(_SPACELESS.match(word))


class StopWords:
    """Those of English, and of the texts' commonest other language."""

    def __init__(self, texts: Sequence[str]) -> None:
        # The English list of stopwords-iso holds words such as "room" and "order". So scikit-learn's stands for it,
        # with the auxiliary verbs that it lacks: those that the other list has a negation of.
        self._weak = stopwords("en")
        negations = [word for word in self._weak if word.endswith("n't")]
        auxiliaries = [form for word in negations for form in (word.removesuffix("n't"), word.replace("'", ""))]
        self._listed = {*ENGLISH_STOP_WORDS, *negations, *auxiliaries, *stopwords(foreign_language(texts) or [])}
        self._known: dict[str, bool] = {}

    def __contains__(self, word: str) -> bool:
        if word not in self._known:
            if len(self._known) == _MOST_KNOWN:
                self._known.clear()
            self._known[word] = self._is_listed(word)
        return self._known[word]

    def is_weak(self, word: str) -> bool:
        """Whether it is an everyday word, which seldom names a subject, or looks like a code or a user's name."""
        return word in self._weak or bool(_CODE.search(word))

    def _is_listed(self, word: str) -> bool:
        """So is a lone letter, a contraction of stop words, and a run of characters that holds a listed one."""
        if word in self._listed:
            return True
        if is_spaceless(word):
            return any(character in self._listed for character in word)
        return len(word) == 1 or (
            "'" in word and all(len(part) < 3 or part in self._listed for part in word.split("'"))
        )
