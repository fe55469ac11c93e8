"""The ways to cut texts into clauses, under the names that a model's manifest records.

A name stands for its cuts for good, so that a saved model keeps them: new weights or rules get a new name.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from clausewise.core.values import as_texts
from clausewise.text.characters import Span
from clausewise.text.clauses import split_clauses

Segmenter = Callable[[Sequence[str]], list[list[Span]]]
"""Texts to their clauses: ordered, disjoint spans, trimmed of white space. No text's cuts depend on another text."""


class Clause(NamedTuple):
    """A clause, and its place `[start, end)` in the characters of its text."""

    start: int
    end: int
    text: str


def _punctuation(texts: Sequence[str]) -> list[list[Span]]:
    return [split_clauses(text) for text in texts]


def _english_only(texts: Sequence[str], *, short_phrases: bool) -> list[list[Span]]:
    from clausewise.text.segmenter import joining, languages, pieces  # Importing this package must not import NumPy.

    return languages.english_only(texts, partial(joining.clause_starts, short_phrases=short_phrases, kind=pieces.Piece))


def _any_language(texts: Sequence[str]) -> list[list[Span]]:
    from clausewise.text.segmenter import joining, languages

    return languages.any_language(texts, joining.clause_starts)


SEGMENTERS: dict[str, Segmenter] = {
    "punctuation": _punctuation,
    "learned-1": partial(_english_only, short_phrases=False),
    "learned-2": partial(_english_only, short_phrases=True),
    "learned-3": _any_language,
}
DEFAULT_SEGMENTER = "learned-3"


def split(texts: Iterable[str]) -> list[list[Clause]]:
    """Cut texts into clauses. This needs no model, no download and no torch.

    Two small networks cut them, one for English and one for other languages, also without punctuation or case. What
    negates, reports or conditions a clause stays with it.

    Parameters
    ----------
    texts : list, array or column of str
        Each of at most 2,000,000 characters. A missing value counts as the empty text.

    Returns
    -------
    list of list of Clause
        For each text, its clauses in order, as named tuples `(start, end, text)`. They cover everything but the
        white space between them, so a blank text has none.

    Raises
    ------
    InputError
        If `texts` is a single string, is not one column of texts, or holds a text that is too long.

    Examples
    --------
    >>> review, place = split(["great food but the waiter was rude", "Paris, France"])
    >>> [clause.text for clause in review]
    ['great food', 'but the waiter was rude']
    >>> place
    [Clause(start=0, end=13, text='Paris, France')]
    """
    checked = as_texts(texts)
    return [
        [Clause(start, end, text[start:end]) for start, end in spans]
        for text, spans in zip(checked, SEGMENTERS[DEFAULT_SEGMENTER](checked), strict=True)
    ]
