"""Which of the network's cuts are kept: those after which each clause, read alone, means what it did in the text.

Linguists cut "I don't think | it is worth it", and so does the network. These rules take such cuts back.
"""

from itertools import pairwise

import numpy as np

from clausewise.text.segmenter import lexicon
from clausewise.text.segmenter.english import WordScores
from clausewise.text.segmenter.pieces import Piece, RevisedPiece
from clausewise.text.segmenter.tokens import COMMA, ELLIPSIS, EMOJI, GLUED, LINE, NEITHER, SPACE, START, STOP, Tokens

# Thresholds, in log-odds.
_UNIT, _UNIT_AT_MARK, _SENTENCE = 0.0, -0.5, -0.5
_UNIT_IN_NOTES = -2.5
_LONGEST_INTERRUPTION, _LONGEST_PHRASE = 8, 4


def unit_starts(tokens: Tokens, scores: WordScores) -> list[int]:
    """The network's own cuts, as the numbers of the words that start a discourse unit."""
    threshold = np.where(tokens.marks == SPACE, _UNIT, _UNIT_AT_MARK)
    return np.flatnonzero(((scores.unit > threshold) & (tokens.marks != GLUED)) | (tokens.marks >= STOP)).tolist()


def clause_starts(
    tokens: Tokens, scores: WordScores, *, short_phrases: bool = True, kind: type[Piece] = RevisedPiece
) -> list[int]:
    """The final cuts, as the numbers of the words that start a clause. The options give those of earlier models."""
    proposed = {*unit_starts(tokens, scores), *_contrasts(tokens), *(_phrases(tokens, scores) if short_phrases else ())}
    firsts = sorted(proposed - _interrupted_negations(tokens))
    # A bracket sets words apart as a comma does.
    marks = np.where((tokens.marks == SPACE) & (tokens.brackets != NEITHER), COMMA, tokens.marks)[firsts]
    spoken = _without_addresses(tokens)
    words = [spoken[first:end] for first, end in pairwise([*firsts, len(spoken)])]
    pieces = list(map(kind, firsts, words, marks.tolist(), scores.sentence[firsts].tolist()))
    starts: list[int] = []
    waits = False  # Whether the last sentence said nothing, and so opens this one's clause.
    for first, end in pairwise([*np.flatnonzero(marks >= STOP).tolist(), len(pieces)]):
        opener, is_whole = pieces[first], end - first == 1
        ends_line = end == len(pieces) or pieces[end].mark >= LINE
        is_empty = is_whole and (opener.is_empty() or (opener.is_list_number() and not ends_line))
        trails = (is_empty and ends_line) or (is_whole and opener.is_tag() and tokens.quotes[opener.first] != NEITHER)
        if opener.mark >= LINE or not (waits or trails):
            starts.append(opener.first)
        if not is_whole:
            starts += _cuts_inside(pieces[first:end], spoken)
        waits = is_empty
    return starts


def _without_addresses(tokens: Tokens) -> list[str]:
    """The words, with "@" for each part of a user's name and for whatever is masked: alone, these say nothing."""
    if "@" not in tokens.text and "xxxx" not in tokens.text:
        return tokens.words
    words: list[str] = []
    for gap, word in zip(tokens.gaps, tokens.words, strict=True):
        is_name = gap.endswith("@") or (gap == "_" and words[-1:] == ["@"])
        words.append("@" if is_name or word.startswith("xxxx") else word)
    return words


def _contrasts(tokens: Tokens) -> list[int]:
    """Linguists leave "good but slow" whole, for want of a second verb, but its halves are two opinions."""
    words, marks = tokens.words, tokens.marks
    return [
        number
        for number, word in enumerate(words)
        if word in ("but", "tho")
        and GLUED < marks[number] < START
        and (marks[number] != SPACE or words[number - 1] not in lexicon.NO_CONTRAST_AFTER)
    ]


def _phrases(tokens: Tokens, scores: WordScores) -> list[int]:
    """A sentence of short phrases without small words is in the style of notes: "Good food, bad service".

    There a comma needs less support from the network, which learned mostly from whole sentences.
    """
    words, marks, found = tokens.words, tokens.marks, []
    doubtful = np.flatnonzero((marks == COMMA) & (scores.unit > _UNIT_IN_NOTES) & (scores.unit <= _UNIT_AT_MARK))
    bounds = np.append(np.flatnonzero(marks >= STOP), len(words))
    for sentence in np.unique(bounds.searchsorted(doubtful)).tolist():
        first, end = bounds[sentence - 1 : sentence + 1].tolist()
        starts = (first + np.flatnonzero(marks[first:end] >= COMMA)).tolist()
        short = all(1 < after - start <= _LONGEST_PHRASE for start, after in pairwise([*starts, end]))
        if (
            short
            and (tokens.brackets[first + 1 : end] == NEITHER).all()
            and lexicon.OF_SENTENCES.isdisjoint(words[first:end])
        ):
            found += [start for start in starts if scores.unit[start] > _UNIT_IN_NOTES]
    return found


def _interrupted_negations(tokens: Tokens) -> set[int]:
    """In "I would not, under any circumstances, recommend it", no word up to the verb may start a clause."""
    words, marks, found = tokens.words, tokens.marks, set[int]()
    for first in np.flatnonzero(marks == COMMA).tolist():
        if words[first - 1] in lexicon.VERB_NEGATIONS and words[first] in lexicon.INTERRUPTIONS:
            last = next(
                (at for at in range(first + 1, len(words))[:_LONGEST_INTERRUPTION] if marks[at] >= COMMA), first
            )
            if last > first and marks[last] == COMMA and words[last] not in lexicon.LINKS | lexicon.PRONOUNS:
                found.update(range(first, last + 1))
    return found


def _cuts_inside(sentence: list[Piece], words: list[str]) -> list[int]:
    """The cuts of one sentence that are kept."""
    kept: list[Piece] = []
    opener = sentence[0]
    # The clause so far: says nothing; is a condition without its consequence; takes in all that hangs on it,
    # as a request and a denied report do.
    empty, waiting, whole = opener.is_empty(), opener.is_condition(), opener.is_request()
    for before, piece in pairwise(sentence):
        if piece.words == ["however"] and before.reports():  # I do not think, however, that ...
            waiting = True
            continue
        is_last, is_condition = piece is sentence[-1], piece.is_condition()
        if empty or waiting or (is_last and (piece.is_empty() or piece.is_tag())):
            joins = True
        elif is_condition:
            joins = is_last or not piece.leads()
        else:
            joins = _needs(piece, before) or (whole and _hangs_on(piece))
        if piece.is_predicate(before) and before.sentence < 0 and before.words[0] not in lexicon.LINKS:
            joins = True
            if kept and kept[-1] is before:
                kept.pop()
        if not joins:
            kept.append(piece)
        if empty or not joins:
            empty, waiting, whole = piece.is_empty(), is_condition, piece.sentence > 0 and piece.is_request()
        elif waiting:
            waiting = piece.mark == SPACE and piece.is_subordinate()
        else:
            whole = whole or (before.reports() and not lexicon.NEGATIONS.isdisjoint(before.words))
    return _without_fragments(kept[:-1] if empty else kept, words, sentence[-1].first + len(sentence[-1].words))


def _without_fragments(openers: list[Piece], words: list[str], end: int) -> list[int]:
    bounds = pairwise([*(piece.first for piece in openers), end])
    return [
        first
        for piece, (first, end) in zip(openers, bounds, strict=True)
        if end - first > 3 or not piece._replace(words=words[first:end]).is_fragment()
    ]


def _hangs_on(piece: Piece) -> bool:
    return piece.mark == SPACE and piece.sentence < _SENTENCE and piece.words[0] not in lexicon.TURNS


def _needs(piece: Piece, before: Piece) -> bool:
    """Whether one of two neighbours cannot do without the other."""
    return _is_governed(piece, before) or (piece.describes() and before.is_subject())


def _is_governed(piece: Piece, before: Piece) -> bool:
    """Whether the piece before reports or negates this one."""
    opener, last = piece.words[0], before.words[-1]
    if opener in lexicon.LINKS:
        if opener in ("or", "nor") or piece.words[:2] == ["as", "to"]:
            return not lexicon.NEGATIONS.isdisjoint(before.words)
        return last == "not" and piece.mark == SPACE and opener not in lexicon.TURNS
    if piece.mark not in (ELLIPSIS, EMOJI) and before.reports(opener in lexicon.COMPLEMENTS and piece.mark == SPACE):
        return True
    if piece.mark != SPACE:
        return False
    if piece.sentence > 0 and opener not in lexicon.DEPENDENT:
        return opener in lexicon.PRONOUNS and before.denies_noun()
    return not lexicon.NEGATIONS.isdisjoint(before.words[-8:]) or (opener == "to" and "too" in before.words[-3:])
