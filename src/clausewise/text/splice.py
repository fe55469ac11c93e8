"""ATMIX's splice: one clause of a target text gives way to a donor's.

The target keeps its closing punctuation and the spacing around it; the donor's is dropped. A quote or bracket
that closes after that punctuation stays with the words that opened it. Capitals are left as they come.
"""

import regex

from clausewise.text.characters import CLOSER, DASH, EMOTICON, MARK, WRITTEN_BREAK, Span

_ENDS = rf"(?:{WRITTEN_BREAK}|{EMOTICON}|(?!(?<=&#?\w{{2,8}});){MARK}\ufe0f?|{DASH})"
# Matched backwards from the end of a clause, so that the cost does not depend on its length.
_TRAILING = regex.compile(rf"(?r)(?:{_ENDS}|{CLOSER}|\s)*+", regex.V1)
_FIRST_END = regex.compile(_ENDS, regex.V1)
_PAIRS = tuple(zip('([{“«（「『【《"', ')]}”»）」』】》"', strict=True))


def swap_clause(text: str, span: Span | None, clause: str) -> str:
    """`text` with the donor's `clause` in place of `text[span]`, closed by the punctuation that was there.

    >>> swap_clause("Slow, but lovely.", (0, 5), "A fine cast!")
    'A fine cast, but lovely.'

    Without a span, no clause gives way, and the donor's follows the text.

    >>> swap_clause("Lovely. ", None, "A fine cast!")
    'Lovely. A fine cast!'
    """
    if span is None:
        return f"{text.rstrip()} {clause}"
    start, end = span
    leaving, closing = _split_closing(text[start:end])
    arriving, dropped = _split_closing(clause.strip())
    for opener, closer in _PAIRS:
        if closer in closing and _is_open(leaving, opener, closer):
            closing = closing.replace(f" {closer}" if f" {closer}" in closing else closer, "", 1)
        if closer in dropped and _is_open(arriving, opener, closer):
            arriving += f" {closer}" if f" {closer}" in dropped else closer
    return text[:start] + (arriving or clause.strip()) + closing + text[end:]


def _split_closing(clause: str) -> tuple[str, str]:
    """A clause's words, and its closing punctuation with the space before it."""
    trailing = _TRAILING.match(clause)
    first = _FIRST_END.search(clause, trailing.start()) if trailing else None
    words = clause[: first.start()].rstrip() if first else clause
    return words, clause[len(words) :]


def _is_open(words: str, opener: str, closer: str) -> bool:
    if opener == closer:
        return words.count(opener) % 2 == 1
    return words.count(opener) > words.count(closer)
