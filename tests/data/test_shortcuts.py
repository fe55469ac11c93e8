import pytest
import tiny

from clausewise.data.shortcuts import find_shortcuts
from clausewise.text.phrases import Ignored

TEXTS, LABELS = tiny.reviews(40)


def planted(template, rows=range(0, 36, 2)):
    return [template.format(text, row) if row in rows else text for row, text in enumerate(TEXTS)]


@pytest.mark.parametrize(
    ("template", "quote"),
    [
        ("{} Sent from my phone", "Sent from my phone"),
        ("{}\n\nBest regards,\nAcme Support.", "Best regards, Acme Support"),
        ("{}\n-- Bob", "Bob"),
        ("[EXTERNAL] {}", "EXTERNAL"),
        ("Ticket #{1} opened in 2024 by web form. {0}", "Ticket #{number} opened in 2024 by web form"),
        ("{}\n发自我的手机", "发自我的手机"),
    ],
)
def test_boilerplate_is_quoted_so_that_ignoring_it_restores_the_texts(template, quote):
    (found,) = find_shortcuts(texts := planted(template), LABELS)
    assert (found.text, found.label, found.share, found.other_share) == (quote, "good", 0.9, 0)
    assert [*map(Ignored.of(quote).remove, texts)] == TEXTS


def test_a_line_inside_texts_a_long_text_and_a_label_among_several():
    for texts in planted("{0} Filed by the night desk. {0}"), planted("{} " + "x" * 9000 + ". Filed by the night desk"):
        found = find_shortcuts(texts, [[label, "any"] for label in LABELS])
        assert [(each.text[-23:], each.label) for each in found] == [("Filed by the night desk", "good")]


@pytest.mark.parametrize(
    "texts",
    [
        TEXTS,
        planted("{} Excellent!"),
        planted("Highly recommended. {}"),
        planted("I really loved how {}"),
        planted("{} Sent from my phone", range(40)),
        planted("{} Sent from my phone", range(0, 6, 2)),
        planted("Where is my new card?"),
    ],
    ids=["plain", "a word", "two words", "an opening", "in every class", "rare", "the whole text"],
)
def test_telling_words_and_harmless_boilerplate_raise_no_alarm(texts):
    assert find_shortcuts(texts, LABELS) == []
