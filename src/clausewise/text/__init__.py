"""Clauses, words, synonyms and phrase trees: strings and offsets only, with no heavy import."""

from clausewise.text.characters import Span
from clausewise.text.clauses import split_clauses
from clausewise.text.language import foreign_language
from clausewise.text.link_grammar import LinkGrammar
from clausewise.text.phrases import Phrases, read_tree
from clausewise.text.splice import swap_clause
from clausewise.text.wordnet import WordNet
from clausewise.text.words import split_words

__all__ = [
    "LinkGrammar",
    "Phrases",
    "Span",
    "WordNet",
    "foreign_language",
    "read_tree",
    "split_clauses",
    "split_words",
    "swap_clause",
]
