"""The scikit-learn contract, labels, and refusals."""

import gc
import itertools
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import clausewise
from clausewise import ATMix, InputError, SANet, TextClassifier


@pytest.fixture
def model(backbone):
    return TextClassifier(backbone("textcnn", dropout=0, word_dropout=0, learning_rate=0.02), "none", epochs=6)


def test_every_exported_name_exists():
    assert all(getattr(clausewise, name).__name__ == name for name in clausewise.__all__)


@pytest.mark.slow
def test_the_light_parts_import_no_torch():
    code = (
        "import sys, clausewise.text, clausewise.data, clausewise.cli, clausewise.model.predictor;"
        "clausewise.cli.run(['--help']); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_scikit_learns_tools_work(model):
    texts, labels = tiny.reviews(80)
    assert cross_val_score(model, texts, labels, cv=2, scoring="roc_auc").min() > 0.9
    assert cross_val_predict(model, texts, labels, cv=2, method="predict_proba").shape == (80, 2)
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame["body"]), model)
    frame = pd.DataFrame({"body": texts})
    assert pipeline.fit(frame, pd.Series(labels)).score(frame, labels) > 0.9


def test_grid_search_reaches_a_methods_settings(model):
    model.set_params(augment=ATMix(), epochs=2)
    search = GridSearchCV(model, {"augment__mixnum": [3], "backbone__filters": [4]}, cv=2).fit(*tiny.reviews(40))
    assert search.best_estimator_.training_["augment"]["mixnum"] == 3
    assert search.best_estimator_.embed(["great"]).shape == (1, 12)
    assert model.augment == ATMix()
    assert clone(model).get_params()["backbone"] == model.backbone


@pytest.mark.parametrize("pair", [(0, 7), (False, True), (0.5, 2.5), ("None", "NA"), ("好", "<b>"), (1, "one")])
def test_labels_come_back_as_they_went_in(model, pair, tmp_path):
    texts, labels = tiny.reviews(60)
    labels = [pair[label == "good"] for label in labels]
    model.fit(texts, labels).save(tmp_path / "m")
    for each in (model, TextClassifier.load(tmp_path / "m")):
        predicted = each.predict(texts[:4]).tolist()
        assert [(type(label), label) for label in predicted] == [(type(label), label) for label in labels[:4]]


def test_settings_survive_saving(model, tmp_path):
    model.set_params(augment=ATMix(mixnum=3), class_weight={"good": 2}, epochs=2).fit(*tiny.reviews(20))
    model.save(tmp_path / "m")
    assert TextClassifier.load(tmp_path / "m").get_params() == model.get_params()


def test_an_untrained_model_says_so(model):
    with pytest.raises(NotFittedError, match="not trained"):
        model.predict(["great"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"augment": "eda"}, "augment must be auto, none, atmix"),
        ({"augment": "atmix:mixnun=3"}, "no setting 'mixnun'.*mixnum"),
        ({"augment": "atmix:mixnum=0"}, "mixnum must be a whole number of at least 1, not 0"),
        ({"augment": "atmix", "epochs": 1}, "ATMIX needs two epochs"),
        ({"backbone": "sanet:dropout=high"}, "dropout must be a number"),
        ({"backbone": 3}, "backbone must be a name"),
        ({"backbone": "no such/../folder"}, "neither a folder nor.*sanet"),
        ({"epochs": 0}, "epochs must be a whole number"),
        ({"random_state": -1}, "seed"),
        ({"precision": "fp8"}, "precision must be one of"),
        ({"class_weight": {"ugly": 2}}, "names 'ugly'"),
    ],
)
def test_bad_settings_name_the_cause(model, settings, message):
    with pytest.raises(InputError, match=message):
        model.set_params(**settings).fit(*tiny.reviews(20))


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], ["x", "x"], "at least two classes"),
        ([], [], "no row"),
        (["a", "b"], ["x"], "2 texts but 1 labels"),
        (["a", "b"], [["x", "y"], ["x", "y"]], "the same labels"),
        (["a", "b"], [[["x"]], ["y"]], "nested"),
        (["a", "b"], [1, "1"], "both as text and as a number"),
        (["a"] * 10_001, range(10_001), "limit is 10,000"),
    ],
)
def test_bad_data_names_the_cause(model, texts, labels, message):
    with pytest.raises(InputError, match=message):
        model.fit(texts, labels)


def test_a_settings_object_checks_itself_at_once():
    with pytest.raises(InputError, match="blocks"):
        SANet(blocks=0)


def test_memory_is_flat_over_repeated_calls(trained):
    model = trained("bert")

    def call_and_count(seeds):
        for seed in seeds:
            texts = [f"{text} {seed}" for text in tiny.reviews(20, seed)[0]]
            model.predict(texts)
            model.explain(texts[:3])
        gc.collect()
        return tracemalloc.get_traced_memory()[0], sum(type(item) is torch.Tensor for item in gc.get_objects())

    tracemalloc.start()
    try:
        before, after = call_and_count(range(5)), call_and_count(range(5, 35))
    finally:
        tracemalloc.stop()
    assert after[1] == before[1]
    assert after[0] - before[0] < 100_000


def test_bfloat16_predicts_only_where_the_engine_cannot(trained, tmp_path, monkeypatch):
    trained("bert").save(tmp_path / "m")
    model, texts = TextClassifier.load(tmp_path / "m", device="cpu"), tiny.reviews(20)[0]
    exact = model.embed(texts)
    np.testing.assert_array_equal(model.set_params(precision="bf16").embed(texts), exact)
    monkeypatch.setattr("clausewise.model.engine.stack.Stack.of", lambda _: None)
    rough = TextClassifier.load(tmp_path / "m", device="cpu").set_params(precision="bf16").embed(texts)
    assert 1e-4 < np.abs(exact - rough).max() < 0.1


def test_spellings_of_a_label_are_merged_and_unlabelled_rows_are_not_scored(model):
    texts, labels = tiny.reviews(60)
    with pytest.warns(UserWarning, match="merged: 'Good '"):
        model.fit(texts, ["Good ", *labels[1:]])
    assert model.classes_.tolist() == ["bad", "good"]
    texts, labels = tiny.reviews(60, seed=7, noise=0.2)
    texts = [f"well, {text}" for text in texts]  # `evaluate` scores only rows that the model did not train on.
    assert model.score([*texts, "great"], [*labels, None]) == model.evaluate(texts, labels)["accuracy"]


def test_numpy_numbers_in_settings_can_be_saved(model, tmp_path):
    model.set_params(backbone__embedding=np.int64(8), backbone__max_length=np.int64(9), epochs=np.int64(1))
    model.fit(*tiny.reviews(20)).save(tmp_path / "m")
    assert TextClassifier.load(tmp_path / "m").backbone.max_length == 9


def test_a_stream_without_an_end_is_read_only_as_far_as_needed(trained):
    model, numbers = trained("textcnn"), itertools.count()
    rows = model.predict_stream(f"film {number} was great" for number in numbers)
    first = next(rows)
    assert next(numbers) < 5000
    assert (first["text"], first["prediction"]) == ("film 0 was great", model.predict(["film 0 was great"])[0])


@pytest.mark.parametrize("source", ["reviews.csv", Path("reviews.csv"), {"text": ["fine"]}, None])
def test_a_stream_refuses_at_once_what_is_no_iterable_of_texts(trained, source):
    with pytest.raises(InputError, match=r"clausewise\.stream"):
        trained("textcnn").predict_stream(source)


def test_a_stream_names_the_row_of_an_item_that_is_no_text(trained):
    with pytest.raises(InputError, match="row 2: the text is a dict"):
        list(trained("textcnn").predict_stream(["fine", {"text": "fine"}]))


def test_summarize_takes_the_order_of_ambiguous_dates(trained):
    model, texts = trained("textcnn"), tiny.reviews(60, seed=8)[0]
    written = [f"02/{month:02}/2024" for month in range(1, 7)] * 10
    with pytest.raises(InputError, match="date_order="):
        model.summarize(texts, by=written)
    plain = [f"2024-{month:02}-02" for month in range(1, 7)] * 10
    assert model.summarize(texts, by=written, date_order="dmy")["by"] == model.summarize(texts, by=plain)["by"]
