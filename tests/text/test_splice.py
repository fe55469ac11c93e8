import pytest
from hypothesis import given, settings
from text.samples import PATHOLOGICAL, TEXTS

from clausewise.text import split_clauses, swap_clause


@pytest.mark.parametrize(
    ("text", "index", "donor", "expected"),
    [
        ("Slow, but lovely.", 0, "A fine cast!", "A fine cast, but lovely."),
        ("Slow, but lovely.", 1, "a fine cast,", "Slow, a fine cast."),
        ("Slow, but lovely", 1, "a fine cast?!", "Slow, a fine cast"),
        ("slow , but lovely ... .", 1, "a fine cast ;", "slow , a fine cast ... ."),
        ("Slow -- but lovely.", 0, "Fine.<br /><br />", "Fine -- but lovely."),
        ("Slow.<br />Lovely.", 0, "Fine :D", "Fine.<br />Lovely."),
        (r"Slow.\n\nlovely.", 0, r"Fine!\n\n", r"Fine.\n\nlovely."),
        ("Slow\nLovely", 0, "Fine,", "Fine\nLovely"),
        ("太慢，但是很美。", 0, "演员很好。", "演员很好，但是很美。"),
        ("Slow, lovely.", 0, "fine (mostly).", "fine (mostly), lovely."),
        ("Slow, lovely.", 0, "fine (mostly!)", "fine (mostly), lovely."),
        ("Slow, lovely.", 0, "it is &quot;fine&quot;.", "it is &quot;fine&quot;, lovely."),
        ('He said "dull." We left.', 0, "Fine,", "Fine. We left."),
        ('"Slow, dull." We left.', 1, "fine,", '"Slow, fine." We left.'),
    ],
)
def test_the_target_keeps_its_closing_punctuation(text, index, donor, expected):
    assert swap_clause(text, split_clauses(text)[index], donor) == expected


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(TEXTS)
def test_nothing_outside_the_span_changes(text):
    for start, end in split_clauses(text):
        mixed = swap_clause(text, (start, end), "donor,")
        assert mixed.startswith(text[:start] + "donor")
        assert mixed.endswith(text[end:])


@pytest.mark.parametrize("name", PATHOLOGICAL)
def test_a_huge_pathological_clause_is_swapped(name):
    clause = PATHOLOGICAL[name].removesuffix("z")
    assert swap_clause(clause, (0, len(clause)), "donor").startswith("donor")
