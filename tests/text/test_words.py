import pytest
import regex
from hypothesis import given, settings
from text.samples import PATHOLOGICAL, TEXTS

from clausewise.text import split_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's a well-made film, isn’t it?", "It's a well-made film isn’t it"),
        ("'Good'--not great—ever...really", "Good not great ever really"),
        ("$1,299.50 at 10:30 in the U.S. gets 8/10.", "1,299.50 at 10:30 in the U.S gets 8/10"),
        ("See https://example.com/a?b=1, or jo@example.org.", "See https://example.com/a?b=1 or jo@example.org"),
        (r"Fish &amp; chips<br />good\n\nYes", "Fish chips good Yes"),
        ("cafe\u0301 nai\u0308ve", "cafe\u0301 nai\u0308ve"),
        ("wow😍😍👩🏽\u200d🚀🇫🇷🇩🇪1\ufe0f\u20e3", "wow 😍 😍 👩🏽\u200d🚀 🇫🇷 🇩🇪 1\ufe0f\u20e3"),
        ("iPhone很好，ラーメン", "iPhone 很 好 ラ ー メ ン"),
        ("ดีมาก", "ดี ม า ก"),
        ("फ़िल्म अच्छी है।", "फ़िल्म अच्छी है"),
        ("الفيلم جميلٌ، جدا", "الفيلم جميلٌ جدا"),
        ("영화가 좋아요.", "영화가 좋아요"),
        (" ?! ... ", "?! ..."),
        (" \n", ""),
    ],
)
def test_words(text, expected):
    assert [text[start:end] for start, end in split_words(text)] == expected.split()


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(TEXTS)
def test_words_are_ordered_and_end_with_a_whole_grapheme(text):
    spans = split_words(text)
    assert bool(spans) == bool(text.strip())
    position = 0
    for start, end in spans:
        assert position <= start < end <= len(text)
        assert len(text[start:end].split()) == 1
        assert not regex.match(r"[\p{GCB=Extend}\u200d]", text, pos=end)
        position = end


@pytest.mark.parametrize("name", PATHOLOGICAL)
def test_a_huge_pathological_text_is_read_to_its_end(name):
    text = PATHOLOGICAL[name]
    assert split_words(text)[-1][1] == len(text)
