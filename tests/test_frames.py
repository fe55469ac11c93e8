"""Data frames in and out, the estimator as a step of a pipeline, and results in a notebook."""

import copy
import json
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tiny
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import clausewise
from clausewise import InputError, TextClassifier
from clausewise.core.errors import DataWarning

TABLES = {
    "pandas": lambda frame: frame,
    "polars": lambda frame: pl.DataFrame(frame.to_dict("list")),
    "arrow": lambda frame: pa.table(frame.to_dict("list")),
    "dicts": lambda frame: frame.to_dict("records"),
}
ADDED = ["prediction", "confidence", "probabilities.bad", "probabilities.good", "abstain", "abstain_reason", "doubt"]


def tickets(count, seed):
    texts, labels = tiny.reviews(count, seed)
    subjects, bodies = zip(*(text.split(", ", 1) for text in texts), strict=True)
    columns = {"subject": subjects, "body": bodies, "channel": [["chat", "mail"][len(text) % 2] for text in texts]}
    index = [f"T{seed}-{number}" for number in range(count, 0, -1)]
    return pd.DataFrame({"id": index, **columns, "price": np.arange(count) / 7, "mood": labels}, index=index)


def joined(frame):
    return (frame.subject + "\n" + frame.body).tolist()


TRAIN, NEW = tickets(120, 0), tickets(24, 1)


@pytest.fixture(scope="module")
def model(backbone):
    return TextClassifier(backbone("textcnn"), epochs=8).fit(TRAIN[["subject", "body"]], TRAIN.mood)


@pytest.mark.parametrize("kind", TABLES)
def test_every_method_reads_a_table_by_the_models_columns(model, kind):
    table, texts = TABLES[kind](NEW.assign(text="an automatic reply").iloc[:, ::-1]), joined(NEW)
    assert model.text_columns_ == ["subject", "body"]
    assert model.predict(table).tolist() == NEW.mood.tolist()
    for method in (model.predict_proba, model.transform, model.embed, model.doubt, model.abstains):
        np.testing.assert_array_equal(method(table), method(texts))
    for method in (model.predict_rows, model.predict_clauses, model.explain, model.suggest, model.summarize):
        assert method(table) == method(texts)
    for method in (model.score, model.evaluate):
        assert method(table, NEW.mood) == method(texts, NEW.mood)
    for method in (model.update, model.calibrate):
        assert method(table, NEW.mood).predict_rows(texts) == method(texts, NEW.mood).predict_rows(texts)
    assert [(row["id"], row["prediction"]) for row in model.predict_stream(table)] == [*NEW.mood.items()]


@pytest.mark.parametrize("kind", TABLES)
def test_fit_reads_only_the_columns_of_text_and_names_the_others(backbone, kind):
    whole = TRAIN.assign(rationales=TRAIN.body, agent_reply="sorry that it was so " + TRAIN.mood + " for " + TRAIN.id)
    table, valid = TABLES[kind](whole), (TABLES[kind](NEW), NEW.mood)
    with pytest.warns(DataWarning, match="leaves out 'id', 'channel', 'price', 'rationales' and 'agent_reply'"):
        model = TextClassifier(backbone("textcnn"), epochs=1).fit(table, TRAIN.mood.to_numpy(), valid)
    plain = TextClassifier(backbone("textcnn"), epochs=1).fit(joined(TRAIN), TRAIN.mood, (joined(NEW), NEW.mood))
    assert model.text_columns_ == ["subject", "body"]
    assert model.predict_rows(NEW) == plain.predict_rows(joined(NEW))


@pytest.mark.parametrize("form", [lambda labels: labels, pd.Series.tolist, pd.Series.to_frame])
def test_labels_that_read_like_texts_never_become_part_of_the_text(backbone, form):
    frame = TRAIN[["body"]].assign(answer="all in all it seems to have been rather " + TRAIN.mood)
    assert TextClassifier(backbone("textcnn"), epochs=1).fit(frame, form(frame.answer)).text_columns_ == ["body"]


def test_a_missing_column_and_a_bad_cell_are_named(model, trained):
    with pytest.raises(InputError, match="lacks 'subject'"):
        model.predict(NEW.drop(columns="subject"))
    with pytest.raises(InputError, match="row 2: the text is a list"):
        model.predict(NEW[:2].assign(body=["fine", ["not", "fine"]]))
    with pytest.raises(InputError, match=r"as in frame\['mood'\]"):
        TextClassifier("textcnn").fit(TRAIN, "mood")
    with pytest.raises(InputError, match="No column of the DataFrame holds texts"):
        TextClassifier("textcnn").fit(TRAIN[["id", "channel", "price"]], TRAIN.mood)
    with pytest.raises(InputError, match=r"'first' and 'second' could each be the text. Choose .* with frame\["):
        trained("textcnn").predict(pd.DataFrame({"first": NEW.body, "second": NEW.body}))


def test_one_column_is_the_text_whatever_its_name(backbone):
    model = TextClassifier(backbone("textcnn"), epochs=1).fit(TRAIN[["body"]], TRAIN.mood)
    for frame in (NEW.body.to_frame("key"), pd.DataFrame(NEW.body.tolist())):
        assert model.predict_rows(frame) == model.predict_rows(NEW.body)
    with pytest.raises(InputError, match="lacks 'body'"):
        model.predict(NEW[["id", "channel"]])


def test_predict_frame_keeps_the_index_and_has_the_commands_columns(model, cli, tmp_path):
    frame = NEW.copy()
    frame.loc[frame.index[0], ["subject", "body"]] = None
    found = model.predict_frame(frame)
    assert list(found) == ADDED
    assert frame.join(found).query("prediction == mood").index.tolist() == frame.index[1:].tolist()
    model.save(tmp_path / "model")
    frame.to_csv(tmp_path / "new.csv", index=False)
    assert cli("predict", tmp_path / "model", tmp_path / "new.csv", "-o", tmp_path / "out.csv")[0] == 0
    written = pd.read_csv(tmp_path / "out.csv").set_axis(frame.index).drop(columns=frame.columns)
    pd.testing.assert_frame_equal(found, written)


@pytest.mark.parametrize("index", [[7, 7, 3], pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)])])
def test_predict_frame_keeps_any_index_of_a_series(model, index):
    texts = pd.Series(joined(NEW[:3]), index=index)
    pd.testing.assert_index_equal(model.predict_frame(texts).index, texts.index)


@pytest.mark.parametrize(("kind", "made"), [("polars", pl.DataFrame), ("arrow", pa.Table), ("dicts", pd.DataFrame)])
def test_predict_frame_gives_the_kind_of_frame_that_it_got(model, kind, made):
    found = model.predict_frame(TABLES[kind](NEW))
    assert isinstance(found, made)
    assert np.array(found["prediction"]).tolist() == NEW.mood.tolist()


@pytest.mark.parametrize("frame", [NEW[:0], pl.DataFrame(NEW.to_dict("list"))[:0], [""]])
def test_predict_frame_has_its_columns_without_a_prediction(model, frame):
    found = model.predict_frame(frame)
    assert (list(found.columns), len(found)) == (ADDED, len(frame))


def test_predict_frame_has_the_same_types_whether_or_not_a_row_abstains(model):
    parts = [model.predict_frame(pl.Series(texts, dtype=pl.String)) for texts in (joined(TRAIN[:1]), [""], [])]
    assert pl.concat(parts)["abstain_reason"].to_list() == [None, "blank"]
    assert model.predict_frame(["great", "dull"]).index.tolist() == [0, 1]


def test_set_output_names_the_columns_and_keeps_the_index(model):
    found = copy.deepcopy(model).set_output(transform="pandas").transform(NEW)
    pd.testing.assert_frame_equal(found, model.predict_frame(NEW)[model.get_feature_names_out()])
    assert copy.deepcopy(model).set_output(transform="polars").transform(NEW).columns == ADDED[2:4]
    with pytest.raises(NotFittedError):
        TextClassifier().get_feature_names_out()


def test_a_column_transformer_cross_validates(backbone):
    text = TextClassifier(backbone("textcnn"), epochs=8, folds=2)
    steps = [("text", text, ["subject", "body"]), ("channel", OneHotEncoder(sparse_output=False), ["channel"])]
    pipeline = make_pipeline(ColumnTransformer(steps).set_output(transform="pandas"), LogisticRegression())
    assert cross_val_score(pipeline, TRAIN, TRAIN.mood, cv=2, error_score="raise").min() > 0.9
    names = ["text__probabilities.bad", "text__probabilities.good", "channel__channel_chat", "channel__channel_mail"]
    assert pipeline.fit(TRAIN, TRAIN.mood)[-1].feature_names_in_.tolist() == names


def test_fit_transform_gives_no_label_away_even_through_copies(backbone):
    """The labels are random, so only a model that saw a row or its copy can tell its label."""
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{row}{part}" for part in "abc") for row in range(80)] * 2
    labels = np.tile(rng.permutation(80) % 2, 2)
    model = TextClassifier(backbone("textcnn", min_count=1), epochs=8)
    assert roc_auc_score(labels, model.fit_transform(texts, labels)[:, 1]) < 0.65
    with pytest.warns(DataWarning, match="give their labels away"):
        assert roc_auc_score(labels, model.transform(texts)[:, 1]) > 0.9
    np.testing.assert_array_equal(model.predict_proba(texts), model.fit(texts, labels).predict_proba(texts))


def test_fit_transform_keeps_its_columns_with_a_rare_class_and_unlabelled_rows(backbone):
    texts, labels = [*joined(TRAIN), "when does it start", "great", ""], [*TRAIN.mood, "ask", None, "bad"]
    model = TextClassifier(backbone("textcnn"), epochs=8, folds=2)
    found = model.fit_transform(texts, labels)
    assert (model.classes_[found[:120].argmax(1)] == TRAIN.mood).mean() > 0.9
    assert found[120, 0] == 0  # No other row could have taught "ask".
    np.testing.assert_allclose(found.sum(1), 1)
    np.testing.assert_allclose(found[121], model.predict_proba(["great"])[0], atol=1e-6)


def test_fit_transform_takes_several_labels_a_row(backbone):
    matrix = pd.DataFrame({word: [word in text for text in joined(TRAIN)] for word in ("rained", "bus")})
    model = TextClassifier(backbone("textcnn"), epochs=20, folds=2).set_output(transform="pandas")
    found = model.fit_transform(TRAIN[["subject", "body"]], matrix)
    assert found.index.equals(TRAIN.index)
    assert all(roc_auc_score(matrix[word], found[f"probabilities.{word}"]) > 0.9 for word in matrix)


def test_fit_transform_says_why_a_fold_cannot_train():
    with pytest.raises(InputError, match=r"without each of 3 folds.*two classes|without each of 3 folds.*same labels"):
        TextClassifier("textcnn", epochs=1).fit_transform(["great", "lovely", "dull"], ["good", "good", "bad"])
    with pytest.raises(InputError, match="folds"):
        TextClassifier(folds=1).fit_transform(NEW.body, NEW.mood)


def test_fit_transform_refuses_a_fold_that_rounds_the_ratings_otherwise(backbone):
    """With the one 4.1 the steps are whole stars, and without it they are finer."""
    ratings = [*np.linspace(1, 3.9, 23).round(2), 4.1]
    with pytest.raises(InputError, match="cannot line up its columns"):
        TextClassifier(backbone("textcnn"), epochs=1, ordered=True).fit_transform(joined(NEW), ratings)


def test_new_texts_are_transformed_without_a_warning(model):
    with warnings.catch_warnings(action="error"):
        assert model.transform(NEW).shape == (len(NEW), 2)


def test_the_functions_take_a_frame(backbone):
    frame, small = NEW[["subject", "body", "mood"]], backbone("textcnn")
    assert clausewise.audit(frame, NEW.mood, backbone=small) == clausewise.audit(joined(NEW), NEW.mood, backbone=small)
    options = {"backbones": small, "augments": "none", "seeds": 1, "epochs": 1}
    found = clausewise.compare(frame, NEW.mood, test=(TRAIN, TRAIN.mood), **options)
    plain = clausewise.compare(joined(NEW), NEW.mood, test=(joined(TRAIN), TRAIN.mood), **options)
    assert [line["scores"] for line in found["results"]] == [line["scores"] for line in plain["results"]]
    assert "TF-IDF" in found._repr_html_()


def test_every_result_shows_itself_and_stays_plain_data(model, trained):
    texts = [f"{text} <script>" for text in joined(NEW)]
    labels = [*NEW.mood[1:], "<script>"]
    data = clausewise.read([{"text": text, "label": label} for text, label in zip(texts, labels, strict=True)])
    results = [
        ("Macro F1", model.evaluate(texts, labels)),
        ("good", model.summarize(texts)),
        ("subject + body", model.describe()),
        ("guess", model.suggest(texts)),
        ("probabilities", model.predict_rows(texts)[:2]),
        ("[good]", model.predict_clauses(texts)),
        ("Text column", data.describe()),
    ]
    for words, result in [*results, ("Text column", data), ("<svg", trained("sanet").attention(texts[0]))]:
        assert words in result._repr_html_()
        assert "<script" not in result._repr_html_()
    for _, result in results:
        copied = pickle.loads(pickle.dumps(result))
        assert type(copied) in (dict, list)
        assert json.dumps(copied) == json.dumps(result)


def test_rows_are_shown_as_they_are_now(model):
    rows = model.predict_rows(["great"] * 200 + ["dull"])
    assert "first 200 of 201 rows" in rows._repr_html_()
    assert ">bad<" not in rows._repr_html_()
    rows.reverse()
    assert ">bad<" in rows._repr_html_()
