import json
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text.samples import PATHOLOGICAL, TEXTS, assert_ordered_trimmed_and_covering

from clausewise.core.errors import InputError
from clausewise.text import DEFAULT_SEGMENTER, SEGMENTERS, Clause, split, split_clauses
from clausewise.text.segmenter import network
from clausewise.text.segmenter.english import English
from clausewise.text.segmenter.multilingual import Multilingual
from clausewise.text.segmenter.tokens import tokenize

segment = SEGMENTERS[DEFAULT_SEGMENTER]
NETWORKS = {"learned-1": English, "learned-3-english": English, "learned-3-multilingual": Multilingual}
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
    "Good food,| bad service.",
    "friendly staff| but tiny rooms",
    "cheap, tasty and quick",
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
    "The chef, who trained in Lyon, cooks very well.",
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


FOREIGN_CUTS = [
    "Das Essen war gut| aber der Kellner war unhöflich",
    "Ich glaube nicht, dass er ein Idiot ist.",
    "Der Mann, der gestern hier war, ist ein Idiot.",
    "Am 3. Oktober kostete es 2,5 Mio. Euro.",
    "Gutes Essen,| schlechter Service.",
    "Super Service,| schnelle Lieferung,| gerne wieder",
    "1. Das Essen war kalt.|\n2. Der Wein war warm.",
    "La comida estaba buena| pero el camarero fue muy grosero.| ¿Por qué?",
    "@bahn_info @zdf Das Essen war gut| aber der Zug kam zu spät",
    "Algunos platos no tenían la calidad que esperábamos",
    "Si llueve, nos quedamos en casa.",
    "Service excellent,| cuisine décevante.",
    "Ruoka oli hyvää,| mutta tarjoilija oli töykeä.",
    "Я не думаю, что это хорошая идея.",
    "खाना अच्छा था| लेकिन सेवा खराब थी।",
    # Languages of which there are no model-written phrases.
    "Їжа була смачна,| але офіціант грубіянив.",
    "Ne mislim, da je to dobra ideja.",
    "Hrana je bila dobra| ali konobar je bio nepristojan",
    # Scripts without spaces.
    "菜很好吃|但是服务太差",
    "画面很美，|但是故事太慢。|“下次不看了。”",
    "我们2024年1月5日10：30到的。",
    "料理は美味しかったが、|店員の態度が悪かった。",
    "อาหารอร่อย|แต่บริการแย่มาก",
    # Several languages in one text.
    "The room was clean| but the bed was too hard for us.| Ich glaube nicht, dass sich das lohnt.| We will not return.",
    "The room was clean| but the bed was too hard for us.| 菜很好吃|但是服务太差",
]


@pytest.mark.parametrize("marked", CUTS + FOREIGN_CUTS)
def test_cuts(marked):
    (clauses,) = split([marked.replace("|", "")])
    assert [clause.text for clause in clauses] == [clause.strip() for clause in marked.split("|")]


@pytest.mark.parametrize("name", ["learned-1", "learned-2"])
def test_the_segmenters_of_released_models_cut_as_they_did(name):
    cases = json.loads(Path(__file__).with_name("released_cuts.json").read_text(encoding="utf-8"))
    found = SEGMENTERS[name]([case["text"] for case in cases])
    assert [[list(span) for span in spans] for spans in found] == [case[name] for case in cases]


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
FOREIGN_PHRASES = [
    "das Essen war gut",
    "aber der Kellner nicht",
    "und",
    "es hat geregnet.",
    "但是服务太差",
    "¡qué mal!",
    ",",
]
FOREIGN_PROSE = st.lists(st.sampled_from(FOREIGN_PHRASES), max_size=4).map(" ".join)
# The awkward samples alone would give the networks little to cut.
MIXED = st.lists(TEXTS | PROSE | FOREIGN_PROSE | st.sampled_from(PHRASES + WHOLE), max_size=8).map("".join)


@examples
@given(PROSE, st.sampled_from(WHOLE), PROSE)
def test_addresses_numbers_code_and_emoji_stay_whole(before, whole, after):
    (clauses,) = split([f"It is what they said {before} {whole} {after}"])
    assert any(whole in clause.text for clause in clauses)


@examples
@given(FOREIGN_PROSE, st.sampled_from([*WHOLE, "1.250,50", "z. B. 3", "Dr. Weber"]), FOREIGN_PROSE)
def test_they_stay_whole_in_other_languages(before, whole, after):
    (clauses,) = split([f"Das ist nicht sehr schön und auch nicht neu {before} {whole} {after}"])
    assert any(whole in clause.text for clause in clauses)


@examples
@given(TEXTS | MIXED)
def test_clauses_are_ordered_trimmed_and_cover_the_text(text):
    assert_ordered_trimmed_and_covering(text, segment([text])[0])


@examples
@given(st.lists(TEXTS | MIXED, max_size=5))
def test_cuts_do_not_depend_on_the_batch(texts):
    assert segment(texts) == [segment([text])[0] for text in texts]


def scores(name, texts):
    reader = network.shipped(NETWORKS[name], name)
    if isinstance(reader, English):
        tokens = tokenize(texts)
        return reader.network.logits(reader.rows(tokens), tokens)
    tokens = reader.vocabulary.tokenize(texts)
    return reader.network.logits(reader.vocabulary.rows(tokens), tokens)


@pytest.mark.parametrize("name", NETWORKS)
def test_scores_are_the_same_to_the_last_bit_in_any_batch(name):
    text = "we left early because the music was too loud"
    alone, among = scores(name, [text]), scores(name, [*PHRASES * 40, text])
    assert np.array_equal(alone, among[-len(alone) :])


@pytest.mark.parametrize("name", NETWORKS)
def test_a_word_has_the_same_scores_wherever_a_block_ends(name):
    repeats = scores(name, ["we left early because the music was too loud and " * 200]).reshape(200, -1)[5:-5]
    assert (repeats == repeats[0]).all()


@pytest.mark.parametrize("name", NETWORKS)
def test_no_sum_in_the_network_can_outgrow_the_whole_numbers_of_float32(name):
    net = network.shipped(NETWORKS[name], name).network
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


def test_earlier_models_cut_other_languages_at_punctuation_text_by_text():
    english = "great food but the waiter was rude"
    found = SEGMENTERS["learned-2"]([text for foreign in FOREIGN for text in (foreign, english)])
    assert found[::2] == [split_clauses(text) for text in FOREIGN]
    assert found[1::2] == [[(0, 10), (11, 34)]] * len(FOREIGN)


@pytest.mark.parametrize("name", PATHOLOGICAL)
def test_a_huge_pathological_text_is_covered(name):
    text = PATHOLOGICAL[name]
    assert "".join("".join(text[start:end] for start, end in segment([text])[0]).split()) == "".join(text.split())


@pytest.mark.parametrize("unit", ["好", "菜很好吃但是服务太差", "das essen war gut aber teuer ", "ä", "ก้"])
def test_a_huge_foreign_text_without_punctuation_is_covered(unit):
    text = unit * (60_000 // len(unit))
    assert "".join(text[start:end] for start, end in segment([text])[0]).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    "sentence", ["The food was great but the waiter was really unfriendly. ", "画面很美，但是故事太慢。"]
)
def test_a_long_text_is_cut_like_its_sentences_in_little_memory(sentence):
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
    assert DEFAULT_SEGMENTER == "learned-3"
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
    assert len((folder / "learned-3-english.npz").read_bytes()) <= 2_000_000
    assert len((folder / "learned-3-multilingual.npz").read_bytes()) <= 8_000_000
    assert "GUM" in (folder / "NOTICE.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_split_imports_no_torch():
    code = (
        "import sys, clausewise.text as t; t.split(['Good but slow', 'Gut aber teuer']); print('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"


@pytest.mark.parametrize("clauses", [["Good food,", "bad service."], ["Great doctor,", "unhelpful staff."]])
def test_short_opinions_part_at_a_comma_but_not_for_a_model_of_the_first_segmenter(clauses):
    text = " ".join(clauses)
    assert [clause.text for clause in split([text])[0]] == clauses
    assert SEGMENTERS["learned-1"]([text]) == [[(0, len(text))]]


@pytest.mark.parametrize("text", ["John Smith, chief executive", "A big, red car.", "New York, New York"])
def test_short_phrases_that_are_one_thing_stay_whole(text):
    assert segment([text]) == [[(0, len(text))]]
