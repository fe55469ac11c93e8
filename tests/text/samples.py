"""Awkward texts for the splitters."""

from hypothesis import strategies as st

_PIECES = [
    *".,;:!?-–—…\"'()“”»。，「」،؟।‼ \n\r\t\x1c\xa0@&<\\#",
    *["a", "I", "The", "word", "Dr", "etc", "3", "10", "好", "か", "ก", "ำ", "क", "्", "ि", "م", "한"],
    *["\u0301", "\u200d", "\ufe0f", "\u20e3", "👩", "🏽", "🇫", "🇷"],
    *["<br />", "\\n", "&amp;", ":)", ":D", "http://", "www.", "a@b.co", " . ", ' " ', "--"],
]
TEXTS = st.lists(st.sampled_from(_PIECES), max_size=25).map("".join) | st.text(max_size=40)

# At these sizes a linear scan takes a blink, and a quadratic one takes minutes.
_UNITS = [".", " ", "a", "-", ". ", "a.", "1,", '"', ', "', ")", "\u0301", "🇫", "👩\u200d", "a@", "a-", "www.", "\n-"]
PATHOLOGICAL = {ascii(unit): f"a@b.co,{unit * (60_000 // len(unit))}z" for unit in _UNITS}
