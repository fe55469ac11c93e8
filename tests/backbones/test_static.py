"""The static backbone is fitted in one step, and is then a model like any other."""

import pickle
import random
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from fastapi.testclient import TestClient
from tokenizers import Tokenizer

import clausewise
from clausewise import InputError, Static, TextClassifier
from clausewise.model.engine.encoders import on_engine
from clausewise.server.app import create_app
from clausewise.server.limits import Limits

TEXTS, LABELS = tiny.reviews(400)
NEW, TRUTH = tiny.reviews(60, seed=1)
ODD = ["", "zebra", "great", " ".join(NEW * 20)]


@pytest.fixture(scope="module")
def static(encoder_folder):
    return Static(encoder_folder("bert"), width=16)


@pytest.fixture(scope="module")
def model(static):
    return TextClassifier(static).fit(TEXTS, LABELS)


def probabilities(model, texts):
    return np.array([[*row["probabilities"].values()] for row in model.predict_rows(texts)])


def test_it_learns_and_is_calibrated_on_held_out_rows(model):
    assert model.score(NEW, TRUTH) == 1
    assert model.training_["held_out_rows"] == model.training_["validation_rows"] > 30
    assert [epoch["valid_accuracy"] for epoch in model.history_] == [pytest.approx(1)]
    assert model.embed(NEW).shape == (60, 2 + 16)


def test_few_rows_are_calibrated_by_folds(static):
    few = TextClassifier(static).fit(TEXTS[:60], LABELS[:60])
    assert (few.training_["validation_rows"], few.training_["held_out_rows"]) == (0, 60)


def test_it_refuses_known_tokens_in_an_order_that_it_never_saw(model):
    rng = random.Random(0)
    jumbled = [" ".join(rng.sample(words := text.split(), len(words))) for text in NEW]
    assert np.mean([row["abstain_reason"] == "unfamiliar" for row in model.predict_rows(jumbled)]) > 0.8
    assert model.abstains(NEW).mean() < 0.25


def test_every_path_gives_the_same_answer_whatever_the_batch(model):
    texts, encoder = [*NEW, *ODD[1:]], model.predictor_.encoder
    together = model.predict_proba(texts)
    np.testing.assert_array_equal(together, np.vstack([model.predict_proba([text]) for text in texts]))
    np.testing.assert_allclose(probabilities(model, texts), together, atol=1e-5)
    np.testing.assert_allclose(
        encoder.in_torch().represent(ODD + NEW), encoder.represent(ODD + NEW), rtol=1e-3, atol=1e-3
    )


def test_unknown_tokens_are_skipped_by_the_tokenizer_and_by_the_graph_alike(model):
    tokenizer, backbone = model.predictor_.tokenizer, model.predictor_.encoder.in_torch().backbone
    plain, dressed = "the film was great.", "zzz the 😀 film was \ud800 great. zzz"
    ids, offsets = tokenizer.tokenize_with_offsets(dressed)
    assert ids.tolist() == tokenizer.tokenize([dressed])[0].tolist() == tokenizer.tokenize([plain])[0].tolist()
    assert [dressed[start:end] for start, end in offsets] == ["the", "film", "was", "great", "."]
    whole = torch.tensor([tokenizer.tokenizer.encode("zzz the zzz film was great. zzz").ids])
    assert tokenizer.unknown_id in whole
    np.testing.assert_allclose(backbone(whole, whole >= 0).detach(), model.embed([plain]), atol=1e-4)
    assert model.predict_rows(["😀 zzz"])[0]["abstain_reason"] == "unfamiliar"


@pytest.mark.parametrize("method", ["auto", "attention", "shapley", "gradients"])
def test_it_explains(model, method):
    (explanation,) = model.explain(["we took the bus, the film was awful, it rained all day."], method=method)
    best = max(explanation.spans, key=lambda span: span.score)
    assert "awful" in explanation.text[best.start : best.end]


def test_it_is_saved_and_pickled(model, tmp_path):
    model.save(tmp_path / "first")
    TextClassifier.load(tmp_path / "first").save(tmp_path / "second")
    opened = TextClassifier.load(tmp_path / "second")
    assert opened.backbone.width == 16
    for other in (opened, pickle.loads(pickle.dumps(opened))):
        assert other.predict_rows(NEW) == model.predict_rows(NEW)
    assert opened.explain(NEW[:1], method="gradients")[0].spans == model.explain(NEW[:1], method="gradients")[0].spans


@pytest.mark.slow
def test_the_command_predicts_without_torch_or_the_encoder(encoder_folder, cli, tmp_path):
    source = shutil.copytree(encoder_folder("bert"), tmp_path / "encoder")
    pd.DataFrame({"text": TEXTS, "label": LABELS}).to_csv(tmp_path / "rows.csv", index=False)
    assert cli("train", tmp_path / "rows.csv", "-o", tmp_path / "model", "--backbone", f"static:name={source}")[0] == 0
    shutil.rmtree(source)
    code = (
        "import sys; from clausewise.cli import run; run(['predict', 'model', 'rows.csv', '-o', 'said.csv']); "
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert pd.read_csv(tmp_path / "said.csv").prediction.tolist() == LABELS


def test_it_is_served_under_its_own_name(model):
    with TestClient(create_app(model.predictor_, Limits(), name="static")) as client:
        served = client.post("/predict", json={"texts": NEW}).json()["results"]
        assert client.get("/info").json()["backbone"].startswith("static:name=")
    assert [row["confidence"] for row in served] == [row["confidence"] for row in model.predict_rows(NEW)]


def test_weights_that_do_not_fit_are_refused(model):
    encoder = model.predictor_.encoder
    tensors = encoder.weights.tensors | {"vectors": encoder.vectors[:-1]}
    with pytest.raises(ValueError, match="do not fit together"):
        on_engine(replace(encoder.weights, tensors=tensors), encoder.tokenizer, encoder.in_torch)


@pytest.mark.slow
@pytest.mark.parametrize("format", ["onnx", "onnx-int8"])
def test_an_export_answers_and_abstains_alike(model, format, tmp_path):
    check = model.export(tmp_path, format, texts=NEW + ODD)
    assert check["largest_difference"] < (1e-4 if format == "onnx" else 0.05)
    exported, words = TextClassifier.load(tmp_path), Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert words.encode(NEW[0]).ids == model.predictor_.tokenizer.tokenize(NEW[:1])[0].tolist()
    assert exported.predict(NEW).tolist() == TRUTH
    assert (exported.abstains(NEW + ODD) == model.abstains(NEW + ODD)).mean() > 0.95


def test_every_kind_of_task(static):
    tagged = TextClassifier(static).fit(TEXTS, [*map(tiny.topics, TEXTS)])
    assert tagged.score(NEW, [*map(tiny.topics, NEW)]) > 0.9

    stars = TextClassifier(static, ordered=True).fit(*tiny.ratings(400))
    texts, given = tiny.ratings(50, seed=1)
    assert np.abs(stars.predict_expected(texts) - given).mean() < 0.6

    frame = pd.DataFrame({"mood": LABELS, "travel": ["bus" if "bus" in text else "none" for text in TEXTS]})
    frame.loc[::3, "travel"] = None
    both = TextClassifier(static).fit(TEXTS, frame)
    assert both.predict(["we took the bus, the meal was awful."]).tolist() == [["bad", "bus"]]


def test_a_row_with_a_parent_alone_teaches_its_words(static):
    rows = {f"the {thing} was great": ("good", f"good {thing}") for thing in ("film", "meal")}
    rows |= {f"the {thing} was dull": ("bad", f"bad {thing}") for thing in ("film", "meal")}
    rows |= {"the film was lovely": ("good", None), "the film was clumsy": ("bad", None)}
    texts = [f"{aside}, {text}" for text in rows for aside in tiny.ASIDES]
    cells = [row for row in rows.values() for _ in tiny.ASIDES]
    levels = TextClassifier(static).fit(texts, pd.DataFrame(cells, columns=["mood", "kind"]))
    assert levels.predict(["lovely", "clumsy"])[:, 0].tolist() == ["good", "bad"]
    assert levels.history_[1]["rows"] == len(texts)


@pytest.mark.parametrize(("favoured", "other"), [("good", "bad"), ("bad", "good")])
def test_weights_of_classes_and_rows_count(static, favoured, other):
    texts, labels = tiny.reviews(60, noise=0.3)
    by_class = TextClassifier(static, class_weight={favoured: 50, other: 1}).fit(texts, labels)
    by_row = TextClassifier(static).fit(texts, labels, sample_weight=[50 if each == favoured else 1 for each in labels])
    plain = TextClassifier(static).fit(texts, labels)
    for weighted in (by_class, by_row):
        assert (weighted.predict(NEW) == favoured).sum() > (plain.predict(NEW) == favoured).sum()


def test_it_learns_from_a_teacher_marks_and_mixes(static, model):
    rows = [row for row, text in enumerate(TEXTS) if "great" in text or "awful" in text]
    texts, labels = [TEXTS[row] for row in rows], [LABELS[row] for row in rows]
    assert TextClassifier(static).fit(texts, labels).score(NEW, TRUTH) < 0.8
    assert TextClassifier(static).fit(texts, labels, teacher=model, unlabelled=TEXTS).score(NEW, TRUTH) > 0.95

    marks = [[next(word for word in tiny.GOOD + tiny.BAD if word in text)] for text in TEXTS[:16]]
    plain, marked = (TextClassifier(static).fit(TEXTS[:16], LABELS[:16], rationales=each) for each in (None, marks))
    assert marked.score(NEW, TRUTH) > plain.score(NEW, TRUTH)

    mixed = TextClassifier(static, "atmix:targets=all").fit(TEXTS[:100], LABELS[:100])
    assert mixed.history_[1]["rows"] == mixed.history_[0]["rows"] + len(mixed.mixes_) > mixed.history_[0]["rows"]


def test_it_keeps_no_token_of_a_single_row(static):
    texts, labels = [*TEXTS[:40], *["the meal was great, dulls."] * 2], [*LABELS[:40], "good", "good"]
    marks = [None] * 40 + [["dulls"]] * 2
    encoder = TextClassifier(static).fit(texts, labels, rationales=marks).predictor_.encoder
    common, rare = map(encoder.tokenizer.tokenizer.token_to_id, ["the", "##s"])
    assert np.isin([common, rare], encoder.bag.keys).tolist() == [True, False]


def test_threads_share_many_texts(model, monkeypatch):
    texts = NEW * 120
    wanted = np.tile(model.predict_proba(NEW), (120, 1))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    np.testing.assert_array_equal(model.predict_proba(texts), wanted)
    assert model.predict_proba([]).shape == (0, 2)


def test_an_update_fits_it_afresh_only_with_the_old_rows(model):
    texts = [f"{aside}, {thing} {thing}s" for aside in tiny.ASIDES for thing in tiny.THINGS]
    alone = model.update(texts, ["things"] * len(texts))
    whole = model.update(TEXTS + texts, LABELS + ["things"] * len(texts))
    assert [each.training_["update"]["trained"] for each in (alone, whole)] == ["head", "network"]
    for updated in (alone, whole):
        assert updated.score(NEW + texts, TRUTH + ["things"] * len(texts)) > 0.95
    with pytest.raises(InputError, match="would forget the old rows"):
        model.update(NEW, TRUTH, epochs=1)


def test_audit_finds_a_wrong_label(static):
    found = clausewise.audit(TEXTS[:100], ["bad", *LABELS[1:100]], backbone=static)
    assert found[0]["text"] == TEXTS[0]


def test_what_it_cannot_do_is_refused(static, model, tmp_path):
    with pytest.raises(InputError, match="has no use for learning_rate"):
        Static(learning_rate=0.1)
    with pytest.raises(InputError, match="mixup blends the rows of a batch"):
        TextClassifier(static, "mixup").fit(NEW, TRUTH)
    with pytest.raises(InputError, match="which static cannot do"):
        TextClassifier(static, sentiment=True).fit(NEW, None, classes=["film", "meal"])
    with pytest.raises(InputError, match="learns from a name"):
        TextClassifier(static).fit(NEW, None, classes=["film", "meal"])
    with pytest.raises(InputError, match="takes only a transformer"):
        model.export(tmp_path, "sentence-transformers")
