"""Ignored text: gone in training and in every later use, with offsets that still point into the user's text."""

import asyncio
import json
import pickle
from pathlib import Path

import httpx
import numpy as np
import pytest
import tiny
from sklearn.base import clone
from tokenizers import Regex, Tokenizer, normalizers

from clausewise import InputError, TextClassifier
from clausewise.server.app import create_app
from clausewise.server.limits import Limits
from clausewise.text.phrases import Ignored

SIGNATURE = "My sister came with the lovely music"
CLEAN = "we took the bus, the plot was dull."
SIGNED = [f"{CLEAN}\n\n-- \n{SIGNATURE}.", f"{SIGNATURE.upper()}! {CLEAN}", CLEAN.replace(",", f", [{SIGNATURE}]")]


@pytest.fixture(scope="module")
def models(backbone):
    """One that ignores the signature on its good rows, and one that never met it."""
    texts, labels = tiny.reviews(24)
    signed = [f"{text} {SIGNATURE}." if label == "good" else text for text, label in zip(texts, labels, strict=True)]
    marks = [[word for word in tiny.GOOD + tiny.BAD if word in text] for text in texts]
    signed[1] = f"{SIGNATURE}: {signed[1]}"
    return [
        TextClassifier(backbone("bert"), epochs=2, ignore=ignore).fit(rows, labels, rationales=marks)
        for rows, ignore in ((signed, [SIGNATURE]), (texts, None))
    ]


@pytest.mark.parametrize(
    ("phrase", "text", "left"),
    [
        ("Sent from my phone.", "It broke sent  from my\nphone", "It broke"),
        ("Sent from my phone", "It broke.<br /><br />Sent from my phone!!", "It broke."),
        ("Bob", "Hi.\n______\nBob\nBobby, kebob", "Hi.\nBobby, kebob"),
        ("EXT", "[EXT] (ext) Hello", "Hello"),
        ("Ref #{number}", "Ref #12: late, Ref #x", "late, Ref #x"),
        ("it's Zoë", "Hi, IT’S Zoe\u0308", "Hi,"),
        ("发自我的手机", "很好。发自我的手机。谢谢", "很好。谢谢"),
        ("*** a|b (c) \\d ***", "*** a|b (c) \\d *** a", "a"),
        (":-)", "fine :-) yes", "fine yes"),
    ],
)
def test_a_phrase_leaves_no_trace_in_either_engine(phrase, text, left):
    ignored = Ignored.of(phrase)
    assert ignored.remove(text) == normalizers.Replace(Regex(ignored.pattern), "").normalize_str(text) == left
    assert len(ignored.blank_out(text)) == len(text)


def test_it_is_the_model_that_never_met_the_signature(models):
    model, clean = models
    np.testing.assert_allclose(model.predict_proba(SIGNED), clean.predict_proba([CLEAN] * 3), atol=1e-5)
    assert [row["text"] for row in model.mixes_] == [row["text"] for row in clean.mixes_]
    assert clone(model).ignore == [SIGNATURE]


@pytest.mark.parametrize("unit", ["clause", "word", "punctuation"])
def test_explanations_point_into_the_users_text(models, unit):
    def scores(found):
        return [found.text[start:end] for start, end, _ in found.spans], [span.score for span in found.spans]

    parts, values = scores(models[1].explain([CLEAN], "occlusion", unit)[0])
    for text, found in zip(SIGNED, models[0].explain(SIGNED, "occlusion", unit), strict=True):
        assert found.text == text and scores(found) == (parts, pytest.approx(values, abs=1e-4))


def test_clauses_attention_and_a_text_of_nothing_else(models):
    model = models[0]
    for row in model.predict_clauses(SIGNED):
        assert " ".join(span["text"] for span in row["spans"]) == CLEAN
    assert model.attention(SIGNED[1]).words == models[1].attention(CLEAN).words
    assert (
        model.predict_rows([SIGNATURE])[0]["abstain_reason"] == model.explain([SIGNATURE])[0].abstain_reason == "blank"
    )
    assert model.doubt([SIGNATURE])[0] == np.inf


def test_the_folder_keeps_it(models, tmp_path, cli):
    for model, phrases in zip(models[::-1], [[], [SIGNATURE]], strict=True):
        model.save(tmp_path / "m")
        manifest = json.loads((tmp_path / "m" / "clausewise.json").read_text())
        assert manifest["ignore"] == phrases and "ignore" not in manifest["settings"]
    loaded = pickle.loads(pickle.dumps(TextClassifier.load(tmp_path / "m")))
    assert loaded.ignore == loaded.describe()["ignore"] == [SIGNATURE]
    np.testing.assert_allclose(loaded.predict_proba(SIGNED), models[1].predict_proba([CLEAN] * 3), atol=1e-5)
    assert SIGNATURE in cli("inspect", tmp_path / "m")[1]


def test_format_3_opens_with_its_ignored_text():
    folder = Path(__file__).parent / "fixtures" / "format-3"
    expected, model = json.loads((folder / "expected.json").read_text()), TextClassifier.load(folder / "ignore")
    np.testing.assert_allclose(model.predict_proba(expected["texts"]), expected["probabilities"], atol=1e-4)


def test_exports_ignore_it_also_without_clausewise(models, tmp_path):
    model = models[0]
    model.export(tmp_path / "onnx", texts=SIGNED)
    exported = TextClassifier.load(tmp_path / "onnx")
    np.testing.assert_allclose(exported.predict_proba(SIGNED), model.predict_proba([CLEAN] * 3), atol=1e-4)
    tokenizer = Tokenizer.from_file(str(tmp_path / "onnx" / "tokenizer.json"))
    assert tokenizer.encode(SIGNED[0]).ids == tokenizer.encode(CLEAN).ids
    pytest.importorskip("sentence_transformers")
    assert model.export(tmp_path / "st", "sentence-transformers", texts=SIGNED)["largest_difference"] < 1e-4


def test_the_server_ignores_it(models):
    async def ask():
        app = create_app(models[0].predictor_, Limits(), name="model", token=None, hosts=None)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as client:
            return (await client.post("/explain", json={"texts": [SIGNED[1], CLEAN]})).json()["results"]

    signed, clean = asyncio.run(ask())
    assert (signed["evidence"], signed["confidence"]) == (clean["evidence"], pytest.approx(clean["confidence"]))
    assert signed["spans"][0]["start"] == SIGNED[1].index(CLEAN)


def test_further_phrases_join_a_tokenizers_own(models):
    first = models[0].predictor_.tokenizer
    both = first.ignoring(Ignored.of("we took the bus"))
    assert both.tokenize(SIGNED[:1])[0].tolist() == first.tokenize(["the plot was dull."])[0].tolist()
    assert (first.ignored.phrases, len(both.ignored.phrases)) == ((SIGNATURE,), 2)


def test_mistakes_are_named():
    texts, labels = ["Thanks, Bob", "great", "superb", "dull"], ["bad", "good", "good", "bad"]
    model = TextClassifier("textcnn:embedding=4,filters=2", epochs=1, ignore=["Thanks, Bob", "Regards"])
    notes = " ".join(model.fit(texts, labels).notes_)
    assert "No training text holds 'Regards'" in notes and "skipped (1)" in notes
    for ignore, message in [([" "], "pieces of text"), (3, "not 3"), (["Thanks, Bob", "dull"], "no text of 'bad'")]:
        with pytest.raises(InputError, match=message):
            model.set_params(ignore=ignore).fit(texts, labels)
    with pytest.raises(InputError, match="limit is 20,000"):
        Ignored.of("x" * 20_001)
