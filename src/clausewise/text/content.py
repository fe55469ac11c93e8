"""What a passage says, without the links, user names and markup that would sway an encoder."""

import unicodedata
from collections.abc import Sequence

import regex

from clausewise.text.characters import ADDRESS, ENTITY, SPACELESS, WRITTEN_BREAK, Span

_NOT_CONTENT = regex.compile(rf"{ADDRESS}|(?<![a-zA-Z0-9_])@[\w--{SPACELESS}]++|{WRITTEN_BREAK}|{ENTITY}", regex.V1)
_MAY_BE_NOT_CONTENT = regex.compile(r"[@<&\\]|://|(?i:www\.)")
_CLUSTER = regex.compile(r"\X")


def content(passage: str) -> str:
    """The passage as the encoder reads it: with no link, address, user name or markup, and in plain letters.

    >>> content("@shop my parcel is late &amp; lost https://example.com/1")
    'my parcel is late lost'
    """
    return " ".join(unicodedata.normalize("NFKC", blanked(passage, " ")).split())


def placed_content(passage: str) -> tuple[str, list[Span]]:
    """`content`, and for each of its characters the span of the passage that it comes from.

    >>> placed_content("@shop ﬁt")
    ('fit', [(6, 7), (6, 7), (7, 8)])
    """
    found: list[tuple[str, Span]] = []
    for cluster in _CLUSTER.finditer(blanked(passage, " ")):
        for character in unicodedata.normalize("NFKC", cluster[0]):
            if not character.isspace() or (found and found[-1][0] != " "):
                found.append((" " if character.isspace() else character, cluster.span()))
    text = "".join(character for character, _ in found).rstrip()
    return text, [span for _, span in found[: len(text)]]


def contents(text: str, spans: Sequence[Span]) -> list[str]:
    """`content` of each span."""
    return [content(text[start:end]) for start, end in spans]


def blanked(passage: str, filler: str) -> str:
    """With a `filler` for each character that is no content, so that offsets stay."""
    if not _MAY_BE_NOT_CONTENT.search(passage):
        return passage
    return _NOT_CONTENT.sub(lambda match: filler * len(match[0]), passage)
