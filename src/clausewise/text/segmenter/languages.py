"""Which network cuts a passage: the English one, or else the multilingual one or, for earlier models, none."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from clausewise.text.characters import Span
from clausewise.text.clauses import split_clauses
from clausewise.text.segmenter import any_script
from clausewise.text.segmenter.abbreviations import has_no_vowel
from clausewise.text.segmenter.cutting import (
    LAST_SPACE,
    PASSAGE_CHARS,
    SENTENCE_END,
    Passage,
    clauses,
    segment,
    totals,
)
from clausewise.text.segmenter.english import English, WordScores
from clausewise.text.segmenter.multilingual import Multilingual
from clausewise.text.segmenter.network import shipped
from clausewise.text.segmenter.tokens import CLITIC, LOWER, NUMBER, SPACE, STOP, Tokens, cut_in, tokenize

Decide = Callable[[Tokens, WordScores], list[int]]
"""Gives the numbers of the English words that start a clause, in order, each text's first word among them."""

_SPACELESS_ENDS = [re.compile(r"(?s).*[。！？][”」』）]*"), re.compile(r"(?s).*[，、]")]
_FOREIGN_SENTENCE = 12
"""So much evidence makes one sentence of an English passage foreign."""
_LETTERS_A_WORD = 4


def english_only(texts: Sequence[str], decide: Decide) -> list[list[Span]]:
    """The clauses by the network learned-1. A passage that is not English is cut at its punctuation."""
    return segment(texts, partial(_english_or_punctuation, decide=decide), [SENTENCE_END, LAST_SPACE])


def any_language(texts: Sequence[str], decide: Decide) -> list[list[Span]]:
    """The clauses by the two networks of learned-3."""
    return segment(
        texts, partial(_english_or_multilingual, decide=decide), [SENTENCE_END, *_SPACELESS_ENDS, LAST_SPACE]
    )


def _at_punctuation(passage: Passage) -> list[Span]:
    return passage.placed(split_clauses(passage.text))


def _english_or_punctuation(batch: list[Passage], decide: Decide) -> list[list[Span]]:
    # So long a run without a space is no English.
    tokens = tokenize([passage.masked if len(passage.masked) <= PASSAGE_CHARS else "" for passage in batch])
    english = shipped(English, "learned-1")
    rows = english.rows(tokens)
    found = clauses(batch, tokens, decide(tokens, english.score(rows, tokens)), cut_in)
    return [
        spans if spans and evidence <= 0 else _at_punctuation(passage)
        for passage, spans, evidence in zip(batch, found, totals(english.foreign[rows], tokens.firsts), strict=True)
    ]


def _english_or_multilingual(batch: list[Passage], decide: Decide) -> list[list[Span]]:
    english = shipped(English, "learned-3-english")
    tokens = tokenize([passage.masked for passage in batch])
    rows = english.rows(tokens)
    evidence = english.foreign[rows].astype(np.intp)
    for word in np.flatnonzero(rows == english.vocabulary["<script>"]).tolist():  # It may be many words without spaces.
        evidence[word] *= 1 + len(tokens.words[word]) // _LETTERS_A_WORD
    is_foreign = (totals(evidence, tokens.firsts) > 0).tolist()
    if any(is_foreign):
        foreign = iter(_multilingual([passage for passage, is_so in zip(batch, is_foreign, strict=True) if is_so]))
        others = [passage for passage, is_so in zip(batch, is_foreign, strict=True) if not is_so]
        rest = iter(_english_or_multilingual(others, decide) if others else [])
        return [next(foreign if is_so else rest) for is_so in is_foreign]
    _pass_over_abbreviations(tokens)
    found = clauses(batch, tokens, decide(tokens, english.score(rows, tokens)), cut_in)
    for number, sentences in _foreign_sentences(tokens, evidence).items():
        found[number] = _cut_again(batch[number], found[number], sentences)
    return [spans or _at_punctuation(passage) for passage, spans in zip(batch, found, strict=True)]


def _pass_over_abbreviations(tokens: Tokens) -> None:
    """Read the stop of "sq. m" or "pkg. 2" as a space, at which the network may still cut."""
    for word in np.flatnonzero((tokens.marks == STOP) & np.isin(tokens.shapes, (LOWER, NUMBER, CLITIC))).tolist():
        before = tokens.words[word - 1]
        if tokens.gaps[word] == ". " and len(before) > 1 and has_no_vowel(before):
            tokens.marks[word] = SPACE


def _multilingual(batch: list[Passage]) -> list[list[Span]]:
    network = shipped(Multilingual, "learned-3-multilingual")
    tokens = network.vocabulary.tokenize([passage.masked for passage in batch])
    found = clauses(batch, tokens, network.clause_starts(tokens), any_script.cut_in)
    return [spans or _at_punctuation(passage) for passage, spans in zip(batch, found, strict=True)]


def _foreign_sentences(tokens: Tokens, evidence: np.ndarray) -> dict[int, list[int]]:
    """For each passage that has some, the offsets at which they start and end, by turns."""
    bounds = np.append(np.flatnonzero(tokens.marks >= STOP), len(tokens.words))
    found: dict[int, list[int]] = {}
    for sentence in np.flatnonzero(totals(evidence, bounds) >= _FOREIGN_SENTENCE).tolist():
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        number = int(tokens.firsts.searchsorted(first, "right")) - 1
        ends = tokens.starts[[first, last]] + [0, len(tokens.words[last])] - tokens.offsets[number]
        found.setdefault(number, []).extend(ends.tolist())
    return found


def _cut_again(passage: Passage, spans: list[Span], sentences: list[int]) -> list[Span]:
    """The spans, with each run of those that lie in foreign sentences cut by the multilingual network instead."""

    def is_foreign(span: Span) -> bool:
        return bisect_right(sentences, (span[0] + span[1]) // 2 - passage.start) % 2 == 1

    runs = [(foreign, list(run)) for foreign, run in groupby(spans, is_foreign)]
    parts = [passage.part(run[0][0] - passage.start, run[-1][1] - passage.start) for foreign, run in runs if foreign]
    again = iter(_multilingual(parts) if parts else [])
    return [span for foreign, run in runs for span in (next(again) if foreign else run)]
