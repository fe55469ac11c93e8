"""Opinion models through the public interface, on tiny encoders."""

import asyncio
import json
import pickle

import httpx
import numpy as np
import pytest
from opinion_rows import TOPICS, pairs, reviews

from clausewise import InputError, TextClassifier
from clausewise.core.errors import DataWarning
from clausewise.data import write_rows

TEXTS, LABELS = reviews(160)
NEW, TRUTH = reviews(40, seed=1)
MIXED = "the meal was great. the hotel was awful."


def found(model, texts=NEW):
    return [pairs(row["opinions"]) for row in model.predict_rows(texts)]


def share_right(model):
    return np.mean([said == pairs(own) for said, own in zip(found(model), TRUTH, strict=True)])


@pytest.fixture(scope="module")
def model(backbone):
    return TextClassifier(backbone("bert"), sentiment=True).fit(TEXTS, LABELS)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("opinions") / "model")
    return path


def test_each_opinion_has_its_clause(model):
    (row,) = model.predict_rows([MIXED])
    assert row["prediction"] == ["hotel", "meal"]
    assert [(each["topic"], each["sentiment"], each["text"]) for each in row["opinions"]] == [
        ("meal", "positive", "the meal was great."),
        ("hotel", "negative", "the hotel was awful."),
    ]
    assert all(
        MIXED[each["start"] : each["end"]] == each["text"] and 0.5 < each["confidence"] <= 1 for each in row["opinions"]
    )
    assert share_right(model) >= 0.95


def test_a_text_may_have_no_topic(model):
    aside, blank = model.predict_rows(["we took the bus.", " "])
    assert (aside["prediction"], aside["opinions"]) == ([], [])
    assert (blank["prediction"], blank["opinions"], blank["abstain_reason"]) == (None, [], "blank")


def test_user_names_and_links_say_nothing(model):
    plain, dressed = model.predict_proba(["the meal was great.", "@hotel the meal was great. https://music.example"])
    assert dressed[1] == pytest.approx(plain[1], abs=0.01)
    assert max(dressed[0], dressed[2]) < 0.1


def test_every_method_gives_the_same_topics(model):
    rows = model.predict_rows(NEW)
    assert model.predict(NEW).tolist() == [row["prediction"] for row in rows]
    assert [row["prediction"] for row in rows] == [sorted({each["topic"] for each in row["opinions"]}) for row in rows]
    assert model.predict_proba(NEW) == pytest.approx(np.array([[*row["probabilities"].values()] for row in rows]))
    assert [row["found"] for row in model.predict_clauses(NEW)] == [row["prediction"] for row in rows]
    assert [each.prediction for each in model.explain(NEW)] == [row["prediction"] for row in rows]
    assert model.score(NEW, TRUTH) >= 0.95


def test_other_texts_of_a_batch_change_nothing(model):
    alone = np.vstack([model.predict_proba([text]) for text in NEW])
    assert model.predict_proba(NEW) == pytest.approx(alone, abs=1e-4)


def test_it_is_saved_and_pickled_whole_and_without_its_texts(model, folder):
    for copy in (TextClassifier.load(folder), pickle.loads(pickle.dumps(model))):
        assert copy.sentiment
        assert found(copy) == found(model)
        assert copy.predict_proba(NEW) == pytest.approx(model.predict_proba(NEW), abs=1e-5)
    assert not any(TEXTS[0].encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sanet", "textcnn"])
def test_a_backbone_from_scratch_learns_from_labelled_rows(backbone, name):
    model = TextClassifier(backbone(name, word_dropout=0.0), epochs=8, sentiment=True)
    assert share_right(model.fit(TEXTS, LABELS, reviews(20, 2))) >= 0.9


def test_a_backbone_from_scratch_cannot_learn_from_names(backbone):
    with pytest.raises(InputError, match="only a pretrained encoder learns from a name"):
        TextClassifier(backbone("textcnn"), sentiment=True).fit(TEXTS, classes=TOPICS)


def test_rows_with_topics_alone_teach_the_topics(backbone):
    topics = [[each["topic"] for each in row] for row in LABELS]
    assert TextClassifier(backbone("bert"), sentiment=True).fit(TEXTS, topics).score(NEW, TRUTH) >= 0.95


def test_names_alone_give_an_unmeasured_model(backbone):
    named = TextClassifier(backbone("bert"), sentiment=True).fit(TEXTS, classes=TOPICS)
    assert named.classes_.tolist() == named.training_["named_classes"] == TOPICS
    assert named.training_["held_out_accuracy"] is None
    assert any("unmeasured" in note for note in named.notes_)


def test_atmix_splices_in_the_opposite_opinion_of_another_topic(backbone):
    mixing = TextClassifier(backbone("bert"), "atmix:targets=all", epochs=4, sentiment=True).fit(
        TEXTS, LABELS, reviews(20, 2)
    )
    labels = dict(zip(TEXTS, LABELS, strict=True))
    assert len(mixing.mixes_) > 50
    for mix in mixing.mixes_:
        (topic, sentiment), own = mix["donor_label"], pairs(labels[mix["target"]])
        assert (topic, sentiment) in pairs(labels[mix["donor"]])
        assert f"the {topic} was" in mix["text"]
        assert topic not in {each for each, _ in own}
        assert {felt for _, felt in own} != {sentiment}
    assert share_right(mixing) >= 0.95


def test_evaluate_scores_the_pairs(model):
    right = [{"topic": "meal", "sentiment": "positive"}, {"topic": "hotel", "sentiment": "negative"}]
    wrong = [("meal", "negative"), ("hotel", "conflict"), ("price", "positive")]
    texts = [MIXED, f"{MIXED} we took the bus. it rained all day."]
    scores = model.evaluate(texts, [right, wrong])["opinions"]
    assert (scores["precision"], scores["recall"], scores["support"]) == pytest.approx((2 / 3, 2 / 4, 4))
    assert scores["f1"] == pytest.approx(4 / 7)
    assert scores["topics"]["price"]["recall"] == 0
    assert "opinions" not in model.evaluate(texts, [["meal"], ["hotel", "meal"]])


def test_the_evaluation_page_shows_the_pairs(model, tmp_path):
    model.evaluate(NEW, TRUTH, report=tmp_path / "page.html", explanations=True)
    assert "Opinion F1" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("label", "unit", "evidence"),
    [
        ("meal", "clause", "the meal was great."),
        ("negative", "clause", "the hotel was awful."),
        ("hotel", "word", "hotel"),
        ("positive", "word", "great"),
    ],
)
def test_explain_points_at_the_topic_or_the_sentiment(model, label, unit, evidence):
    explanation, blank = model.explain([MIXED, ""], label=label, unit=unit)
    assert (explanation.explained, explanation.evidence) == (label, evidence)
    assert explanation.opinions == model.predict_rows([MIXED])[0]["opinions"]
    assert "hotel</bdi>: negative" in explanation._repr_html_()
    assert (blank.spans, blank.abstain_reason) == ([], "blank")


def test_words_are_explained_without_what_predict_leaves_out(model):
    plain, marked = "the hotel was awful.", "@shop the ｈotel was https://example.com/a awful."
    expected, found = model.explain([plain, marked], unit="word", label="negative")
    assert [marked[start:end] for start, end, _ in found.spans] == ["the", "ｈotel", "was", "awful"]
    assert [span.score for span in found.spans] == pytest.approx([span.score for span in expected.spans], abs=1e-4)


def test_an_update_takes_a_correction_and_keeps_the_rest(model):
    text = "the cast was dreadful."
    newer = model.update([text, *TEXTS[:20]], [[("cast", "negative")], *LABELS[:20]])
    assert found(newer, [text]) == [{("cast", "negative")}]
    assert newer.training_["update"]["added_classes"] == ["cast"]
    assert share_right(newer) >= 0.9
    assert model.classes_.tolist() == TOPICS


def test_an_update_with_epochs_trains_the_encoder(model):
    newer = model.update(*reviews(120, 3), epochs=4)
    assert newer.training_["update"]["trained"] == "network"
    assert not np.allclose(newer.embed(NEW), model.embed(NEW))
    assert share_right(newer) >= 0.95


def test_calibrating_keeps_the_opinions(model):
    texts, labels = reviews(200, 4)
    calibrated = model.calibrate([f"{text} my sister came too. it rained all day." for text in texts], labels)
    assert calibrated.training_["held_out_kind"] == "calibration"
    assert found(calibrated) == found(model)


def test_fast_keeps_the_opinions(folder, model):
    texts = reviews(300, 5)[0]
    with pytest.warns(DataWarning, match="answers exactly until"):
        assert found(TextClassifier.load(folder).set_params(fast=True), texts) == found(model, texts)


@pytest.mark.slow
def test_an_export_gives_the_same_opinions_and_its_graph_answers_for_a_clause(model, tmp_path):
    import onnxruntime

    model.export(tmp_path / "onnx")
    assert found(TextClassifier.load(tmp_path / "onnx")) == found(model)
    tokenizer = model.predictor_.tokenizer
    ids = np.array([[*tokenizer.prefix, *tokenizer.tokenize(["the hotel was awful."])[0], *tokenizer.suffix]])
    graph = onnxruntime.InferenceSession(tmp_path / "onnx" / "model.onnx")
    _, (probabilities,) = graph.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids)})
    assert (probabilities[:6] > 0.5).tolist() == [True, False, False, True, False, False]
    with pytest.raises(InputError, match="cannot give opinions"):
        model.export(tmp_path / "modules", "sentence-transformers")


def test_the_server_gives_opinions(model):
    from clausewise.server.app import create_app
    from clausewise.server.limits import Limits

    async def ask():
        transport = httpx.ASGITransport(create_app(model.predictor_, Limits(), name="model", token=None, hosts=None))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            answers = [await client.post(route, json={"texts": [MIXED]}) for route in ("/predict", "/explain")]
            return [answer.json()["results"][0] for answer in answers], (await client.get("/info")).json()

    results, info = asyncio.run(ask())
    assert [pairs(each["opinions"]) for each in results] == [{("meal", "positive"), ("hotel", "negative")}] * 2
    assert info["sentiment"]


def test_the_commands_train_predict_evaluate_and_update(cli, encoder_folder, tmp_path):
    data, first, second = tmp_path / "reviews.csv", tmp_path / "first", tmp_path / "second"
    stars = [1 + 4 * all(each["sentiment"] == "positive" for each in row) for row in LABELS]
    write_rows(
        ({"review": text, "Stars": own, "opinions": row} for text, own, row in zip(TEXTS, stars, LABELS, strict=True)),
        data,
    )
    backbone = f"{encoder_folder('bert')}:learning_rate=0.003"
    assert cli("train", data, "--rating", "stars", "--backbone", backbone, "-o", first)[0] == 0
    assert pairs(json.loads(cli("predict", first, "--input", MIXED)[1])["opinions"]) == pairs(
        [{"topic": "meal", "sentiment": "positive"}, {"topic": "hotel", "sentiment": "negative"}]
    )
    write_rows(
        (
            {"review": f"{text} we took the bus. we took the bus.", "opinions": row}
            for text, row in zip(NEW, TRUTH, strict=True)
        ),
        data,
    )
    assert json.loads(cli("evaluate", first, data, "--json")[1])["opinions"]["f1"] >= 0.9
    assert cli("train", data, "--from", first, "-o", second)[0] == 0
    assert "opinion model" in cli("inspect", second)[1]


@pytest.mark.parametrize(
    ("settings", "arguments", "said"),
    [
        ({}, {"labels": LABELS}, "Only an opinion model learns from the labels' opinions"),
        ({}, {"classes": TOPICS, "rating": [1] * 160}, "Only an opinion model learns from rating"),
        (
            {"sentiment": True},
            {"labels": ["positive", "negative"] * 80},
            "are sentiments, and an opinion model needs topics",
        ),
        ({"sentiment": True}, {"labels": [[("meal", "tasty")]] * 160}, "Row 1: 'tasty' is no sentiment"),
        ({"sentiment": True}, {"labels": [[("meal", "pos", 0, 999)]] * 160}, "offsets 0 to 999"),
        ({"sentiment": True}, {"labels": LABELS, "rating": [1, 2]}, "160 texts but 2 ratings"),
        ({"sentiment": True}, {"labels": LABELS, "rationales": [None] * 160}, "no use for rationales"),
        ({"sentiment": True, "augment": "mixup"}, {"labels": LABELS}, "cannot train with mixup"),
    ],
)
def test_what_cannot_work_is_refused(backbone, settings, arguments, said):
    with pytest.raises(InputError, match=said):
        TextClassifier(backbone("bert"), **settings).fit(TEXTS, **arguments)
