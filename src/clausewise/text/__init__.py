"""Clauses and words: strings and offsets only, with no heavy import."""

from clausewise.text.characters import Span
from clausewise.text.clauses import split_clauses
from clausewise.text.language import foreign_language
from clausewise.text.segmenters import DEFAULT_SEGMENTER, SEGMENTERS, Clause, Segmenter, split
from clausewise.text.splice import swap_clause
from clausewise.text.words import split_words

__all__ = [
    "DEFAULT_SEGMENTER",
    "SEGMENTERS",
    "Clause",
    "Segmenter",
    "Span",
    "foreign_language",
    "split",
    "split_clauses",
    "split_words",
    "swap_clause",
]
