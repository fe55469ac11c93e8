import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text.samples import PATHOLOGICAL, TEXTS, assert_ordered_trimmed_and_covering

from clausewise.core.errors import InputError
from clausewise.text import DEFAULT_SEGMENTER, SEGMENTERS, Clause, split, split_clauses
from clausewise.text.segmenter import network
from clausewise.text.segmenter.tokens import tokenize

segment = SEGMENTERS["learned-2"]
examples = settings(derandomize=True, max_examples=200, deadline=None, database=None)

# Each case is a text with a bar after every clause but the last.
CUTS = [
    "great food| but the waiter was rude",
    "Paris, France",
    "I bought apples, pears, and bananas.",
    "The battery lasts long,| the screen is sharp,| and the camera is awful.",
    "Although the plot is thin,| the acting is superb.",
    # Opinions without a verb.
    "good| but slow",
    "great food| terrible service",
    "We had nothing but trouble",
    # What negates or reports.
    "I don't think it is worth it",
    "i dont think it is worth it",
    "I do n't think it 's worth it .",
    "I never thought for a second that it would be this good.",
    "I do not think, however, that it is worth it.",
    "I don't think the people who run this place really want to help you.",
    "I would not, under any circumstances, recommend this place.",
    "We will never, ever, come back to this hotel.",
    "There is no way I would recommend this place.",
    "Nobody who eats here is happy.",
    "It isn't fresh or worth the price",
    "They claim it is waterproof,| but it leaked on the first day.",
    '"It is wonderful," she said.',
    '"Is it good?" she asked.',
    "According to the waiter, the fish was fresh.",
    # Conditions.
    "If you like cold soup, you will love this place.",
    "if you like cold soup you will love this place",
    "Don't buy it unless you like wasting money.",
    "The room was fine,| but if you want quiet, go elsewhere.",
    "Had it been cheaper, I would have loved it.",
    "It is fine as long as you don't drop it.",
    # Fragments.
    "Well, I mean, it was fine.",
    "i don't care, olly.",
    "The soup was cold, unfortunately.",
    "I like it| but it is slow",
    "it is ok| but the screen is dim",
    "a great place to eat",
    "The hotel, which we booked in May, was dirty.",
    "It works [17], [18].",
    "@bob_s thanks for the help| but the app still crashes! http://t.co/x1",
    # Requests.
    "wake me up at seven| and play some jazz",
    "wake me up at seven| play some jazz",
    "tell me what time it is in paris",
    "remind me to call mum when I get home",
    "my card hasnt arrived| and i want to change my pin",
    # Where the marks go.
    "loved it 😍😍| gonna buy again",
    "I ❤️ this place",
    "The food was good| (though a bit cold)| and the staff were nice.",
    "Dr. Who met Mrs. J. K. Rowling in the U.S. last year.| It rained.",
    "It was good.|The end came,|and we left.",
    "It is cheap.<br /><br />|It is light &amp; small",
    "Pros:|\n- cheap|\r\n- light|\n\n1. Buy it|\n2. Use it",
    "We were all very happy with the long and careful answer from the\nteam at the front desk.",
]


@pytest.mark.parametrize("marked", CUTS)
def test_cuts(marked):
    (clauses,) = split([marked.replace("|", "")])
    assert [clause.text for clause in clauses] == [clause.strip() for clause in marked.split("|")]


WHOLE = [
    "https://example.com/a,b?x=1;y=2&but=it.Was",
    "Jo.Smith@example.co.uk",
    "$1,299.50",
    "10:30",
    "5 - 10",
    "`it is good, but it fails. Why?`",
    "```\nif x:\n    print(1, 2)\n```",
    "client.Fetch(url, retries=3)",
    "std::vector",
    '{"it": "is", "but": 1}',
    "👩🏽‍🚀🇫🇷",
    "well-but-not-so",
    ":-D",
]
PHRASES = ["I loved it", "but the room was dirty", "and", "we left because it rained.", "play some jazz", "wow!", ","]
PROSE = st.lists(st.sampled_from(PHRASES), max_size=4).map(" ".join)
# The awkward samples alone would mostly count as another language, and never reach the network's cuts.
MIXED = st.lists(TEXTS | PROSE | st.sampled_from(PHRASES + WHOLE), max_size=8).map("".join)


@examples
@given(PROSE, st.sampled_from(WHOLE), PROSE)
def test_addresses_numbers_code_and_emoji_stay_whole(before, whole, after):
    (clauses,) = split([f"It is what they said {before} {whole} {after}"])
    assert any(whole in clause.text for clause in clauses)


@examples
@given(TEXTS | MIXED)
def test_clauses_are_ordered_trimmed_and_cover_the_text(text):
    assert_ordered_trimmed_and_covering(text, segment([text])[0])


@examples
@given(st.lists(TEXTS | MIXED, max_size=5))
def test_cuts_do_not_depend_on_the_batch(texts):
    assert segment(texts) == [segment([text])[0] for text in texts]


def test_scores_are_the_same_to_the_last_bit_in_any_batch():
    text, score = "we left early because the music was too loud", network.shipped_network().score
    alone, among = score(tokenize([text])), score(tokenize([*PHRASES * 40, text]))
    assert np.array_equal(alone.unit, among.unit[-len(alone.unit) :])


def test_a_word_has_the_same_scores_wherever_a_block_ends():
    score, sentence = network.shipped_network().score, "we left early because the music was too loud and "
    repeats = score(tokenize([sentence * 200])).unit.reshape(200, -1)[5:-5]
    assert (repeats == repeats[0]).all()


def test_no_sum_in_the_network_can_outgrow_the_whole_numbers_of_float32():
    net = network.shipped_network()
    below = above = np.abs(net.contexts).max() + 127  # The state lies between -below and above.
    for kernel in [*net.kernels, net.head]:
        positive, negative = kernel.clip(min=0).sum(0), -kernel.clip(max=0).sum(0)
        assert np.max([above * positive + below * negative, above * negative + below * positive]) < 2**24
        above = above + network.MAX_ACTIVATION


FOREIGN = [
    "Das Essen war gut, aber der Kellner war unhöflich, und wir mussten lange warten.",
    "La comida estaba buena, pero el camarero fue muy grosero.",
    "Le repas était bon, mais le serveur était impoli.",
    "Ruoka oli hyvää, mutta tarjoilija oli töykeä.",
    "Makanannya enak, tapi pelayannya kasar.",
    "Еда была вкусной, но официант грубил.",
    "画面很美，但是故事太慢。",
    "Super Service, schnelle Lieferung, gerne wieder",
]


def test_other_languages_are_cut_at_punctuation_text_by_text():
    english = "great food but the waiter was rude"
    found = segment([text for foreign in FOREIGN for text in (foreign, english)])
    assert found[::2] == [split_clauses(text) for text in FOREIGN]
    assert found[1::2] == [[(0, 10), (11, 34)]] * len(FOREIGN)


@pytest.mark.parametrize("name", PATHOLOGICAL)
def test_a_huge_pathological_text_is_covered(name):
    text = PATHOLOGICAL[name]
    assert "".join("".join(text[start:end] for start, end in segment([text])[0]).split()) == "".join(text.split())


def test_a_long_text_is_cut_like_its_sentences_in_little_memory():
    sentence = "The food was great but the waiter was really unfriendly. "
    text = sentence * 4000
    segment([sentence])
    tracemalloc.start()
    (spans,) = segment([text])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [text[start:end] for start, end in spans] == [clause.text for clause in split([sentence])[0]] * 4000
    assert peak < 25e6


def test_split_gives_named_clauses_and_none_for_a_blank_text():
    assert split(np.array([" Fine ", "", " \n", "?!"])) == [[Clause(1, 5, "Fine")], [], [], [Clause(0, 2, "?!")]]
    assert split([]) == []
    assert split([None]) == [[]]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [("one text", "single str"), (None, "NoneType"), ([["a", "b"]], "one string"), (["a" * 2_000_001], "limit")],
    ids=["string", "none", "nested", "long"],
)
def test_split_refuses_what_is_no_list_of_texts(texts, cause):
    with pytest.raises(InputError, match=cause):
        split(texts)


def test_the_punctuation_segmenter_is_split_clauses():
    assert DEFAULT_SEGMENTER == "learned-2"
    assert SEGMENTERS["punctuation"](["Paris, France", ""]) == [[(0, 6), (7, 13)], []]


def test_threads_share_one_reading_of_the_weights():
    network._read.cache_clear()
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(segment, [PHRASES] * 16))
    assert found == [segment(PHRASES)] * 16
    assert network._read.cache_info().misses == 1


def test_the_weights_are_small_and_credited():
    folder = files("clausewise.text.segmenter")
    assert len((folder / "learned-1.npz").read_bytes()) <= 2_000_000
    assert "GUM" in (folder / "NOTICE.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_split_imports_no_torch():
    code = "import sys, clausewise.text as t; t.split(['Good but slow']); print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"


@pytest.mark.parametrize("clauses", [["Good food,", "bad service."], ["Great doctor,", "unhelpful staff."]])
def test_short_opinions_part_at_a_comma_but_not_for_a_model_of_the_first_segmenter(clauses):
    text = " ".join(clauses)
    assert [clause.text for clause in split([text])[0]] == clauses
    assert SEGMENTERS["learned-1"]([text]) == [[(0, len(text))]]


@pytest.mark.parametrize("text", ["John Smith, chief executive", "A big, red car.", "New York, New York"])
def test_short_phrases_that_are_one_thing_stay_whole(text):
    assert segment([text]) == [[(0, len(text))]]
