"""The kinds of character that the splitters agree on, as fragments of `regex.V1` patterns.

Every repetition here is possessive, bounded, or can start only at the head of a run, which keeps a scan linear.
"""

Span = tuple[int, int]
"""`[start, end)` in code points of the text exactly as given."""

# Unicode's own list covers the CJK, Arabic, Indic, Armenian and Ethiopic marks.
MARK = r"[\p{Terminal_Punctuation}…‥]"
LONG_DASH = r"[—―⸺⸻]"
DASH = r"[\-–—―⸺⸻]"
CLOSER = r"""[\p{Pe}\p{Pf}"'“‘«]"""  # German closes with the quotes that English and French open with.
EMOTICON = r"[:;]-?(?:[()]{1,16}|[DPp/](?![\w/]))"

# What continues a grapheme cluster: accents, vowel signs, variation selectors, skin tones, joiners.
EXTEND = r"[\p{GCB=Extend}\p{GCB=SpacingMark}\u200d]"
PICTURE = r"[[\p{Extended_Pictographic}\p{Regional_Indicator}★☆]--[‼⁉]]"
SPACELESS = r"[[\p{L}\p{Nl}]&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}\p{Line_Break=Complex_Context}ー]]"

# A line break as web pages and careless exports leave it. A lone `\n` before a small letter is a path.
WRITTEN_BREAK = rf"(?:<(?i:br ?/?|/?p)>|(?:\\r)?\\n(?:(?<=\\n\\n)|(?!\p{{Ll}})))(?!{EXTEND})"
LINE_BREAK = r"[\n\r\v\f\x85\u2028\u2029]"

ENTITY = r"&(?:[a-zA-Z]{2,8}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
_IN_URL = rf"""[[\w!-~]--["<>\\]--{SPACELESS}]"""
_URL = rf"(?i:https?://|ftp://|\bwww\.){_IN_URL}{{0,2000}}[[\w/=#]--{SPACELESS}]"
_EMAIL = r"(?<![a-zA-Z0-9_.+\-])[a-zA-Z0-9_.+\-]++@[a-zA-Z0-9\-]++(?:\.[a-zA-Z0-9\-]++)++"
ADDRESS = rf"(?:{_URL}|{_EMAIL})"


def may_hold_address(text: str) -> bool:
    """A quick test that spares most texts the search for URLs and e-mail addresses."""
    return "@" in text or "://" in text or "ww." in text or "WW." in text
