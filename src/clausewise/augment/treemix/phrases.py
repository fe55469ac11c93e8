"""Phrase trees as offsets, and the reader of bracketed trees (CoreNLP, benepar, the Stanford Sentiment Treebank).

Only the shape of a tree is kept; its labels are dropped. The leaves must spell out the text, apart from white
space, case, Penn Treebank escapes (`-LRB-`, `\\/`) and the tokeniser's rewriting of quotes, dashes and ellipses.
Empty elements (`-NONE-`) are skipped. Several trees in one string are the text's sentences, in order.
Nothing recurses, so a tree may be of any depth.
"""

import re
from dataclasses import dataclass

from clausewise.core.errors import InputError
from clausewise.text.characters import Span

# ASCII white space only: the treebank keeps "2 1/2" as one leaf by means of a no-break space.
_TOKEN = re.compile(r"[()]|[^()\s]+", re.ASCII)
_SPACE = re.compile(r"[\s\u200b\ufeff]*")

_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "\\/": "/", "\\*": "*"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)), re.IGNORECASE)
_ALIKE = str.maketrans("‘’`“”„«»\xa0", '\'\'\'""""" ')
_REWRITTEN = {"''": ['"'], '"': ["''"], "--": ["—", "–", "―"], "...": ["…", ". . ."], "&": ["&amp;"]}


@dataclass(frozen=True)
class Phrases:
    """The phrases of one text."""

    words: tuple[Span, ...]
    """The character offsets of the leaves, in order."""
    phrases: tuple[tuple[int, int], ...]
    """Half-open ranges of indices into `words`, one for each subtree with more than one child, sorted."""


def read_tree(text: str, bracketed: str) -> Phrases:
    """The phrases of `text`, from its bracketed tree or trees.

    >>> read_tree("It works.", "(S (NP It) (VP works) (. .))")
    Phrases(words=((0, 2), (3, 8), (8, 9)), phrases=((0, 3),))
    """
    if not isinstance(bracketed, str):
        raise _malformed(f"it is {type(bracketed).__name__}, not a string")
    leaves, phrases = read_brackets(bracketed)
    words: list[Span] = []
    position = 0
    for leaf in leaves:
        word = find_leaf(text, position, _spellings(leaf))
        if word is None and leaf == "." and text[position - 1 : position] == ".":
            word = (position, position)  # CoreNLP repeats the full stop of an abbreviation that ends a sentence.
        if word is None:
            raise InputError(
                f"This is not the text's tree: it has {leaf[:40]!r} where the text has "
                f"{text[position : position + 40].strip()!r}. Give each text the tree that was parsed from it."
            )
        words.append(word)
        position = word[1]
    if skip_space(text, position) < len(text):
        raise InputError(
            f"This is not the text's whole tree: it ends before {text[position : position + 40].strip()!r}. "
            "Give the trees of all the text's sentences, one after another."
        )
    return _without_empty_words(words, phrases)


def read_brackets(bracketed: str) -> tuple[list[str], list[tuple[int, int]]]:
    """The leaves of some bracketed trees, and the range of leaves under each node that has several children."""
    leaves: list[str] = []
    phrases: set[tuple[int, int]] = set()
    open_nodes: list[int] = []  # The index of each one's first leaf.
    previous = label = ""
    for token in _TOKEN.findall(bracketed):
        if token == "(":
            open_nodes.append(len(leaves))
        elif not open_nodes:
            raise _malformed(f"{token[:40]!r} is outside every bracket")
        elif token == ")":
            first = open_nodes.pop()
            label = ""
            # A chain of only children covers the same leaves as the branching node at its foot.
            if len(leaves) - first > 1:
                phrases.add((first, len(leaves)))
        elif previous == "(":
            label = token
        elif label != "-NONE-":
            leaves.append(token)
        previous = token
    if open_nodes:
        raise _malformed("a bracket is never closed")
    if not leaves:
        raise _malformed("it has no words")
    return leaves, sorted(phrases)


def find_leaf(text: str, position: int, spellings: list[str]) -> Span | None:
    """The span of the first of the spellings that comes next in the text, whatever its case and style of quote."""
    start = skip_space(text, position)
    for spelling in spellings:
        if spelling and _plain(text[start : start + len(spelling)]) == _plain(spelling):
            return start, start + len(spelling)
    return None


def skip_space(text: str, position: int) -> int:
    """The first offset from `position` on that is not white space."""
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _plain(word: str) -> str:
    return word.translate(_ALIKE).lower()


def _spellings(leaf: str) -> list[str]:
    """What a tokeniser may have read when it wrote this leaf."""
    unescaped = _ESCAPE.sub(lambda escape: _ESCAPES[escape[0].upper()], leaf)
    return [leaf, unescaped, *_REWRITTEN.get(_plain(leaf), [])]


def _without_empty_words(words: list[Span], phrases: list[tuple[int, int]]) -> Phrases:
    kept_before = [0]
    for start, end in words:
        kept_before.append(kept_before[-1] + (start < end))
    ranges = {(kept_before[first], kept_before[last]) for first, last in phrases}
    return Phrases(
        words=tuple((start, end) for start, end in words if start < end),
        phrases=tuple(sorted((first, last) for first, last in ranges if last - first > 1)),
    )


def _malformed(reason: str) -> InputError:
    return InputError(f"The tree is malformed: {reason}. A tree looks like (S (NP It) (VP works) (. .)).")
