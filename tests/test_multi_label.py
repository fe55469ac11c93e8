"""Several labels a row, from a file to an export."""

import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tiny
from scipy.sparse import csr_matrix
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import cross_validate
from sklearn.preprocessing import MultiLabelBinarizer

from clausewise import InputError, TextClassifier, TreeMix, audit, compare, read
from clausewise.data import write_rows
from clausewise.heads.probe import fit_probe
from clausewise.task import Task
from clausewise.task.examples import Examples

CUES = {"film": "the film was great", "meal": "the meal was dull", "music": "the music was lovely"}


def tagged(count, seed=0):
    rng = random.Random(seed)
    labels = [sorted(rng.sample(list(CUES), rng.choice([0, 1, 1, 2, 3]))) for _ in range(count)]
    return [
        ", ".join([rng.choice(tiny.ASIDES), *map(CUES.get, row), rng.choice(tiny.ASIDES)]) for row in labels
    ], labels


@pytest.fixture(scope="module")
def model(backbone):
    return TextClassifier(backbone("textcnn", dropout=0, word_dropout=0), epochs=10).fit(*tagged(240))


def test_predictions_are_lists_and_the_least_sure_decision_is_the_confidence(model):
    texts, labels = tagged(40, seed=1)
    assert model.predict(texts).tolist() == labels
    assert [] in labels
    assert model.score(texts, [*labels[:-1], [*labels[-1], "new"]]) == 39 / 40
    for row in model.predict_rows(texts):
        sure = [p if label in row["prediction"] else 1 - p for label, p in row["probabilities"].items()]
        assert row["confidence"] == pytest.approx(min(sure))
    assert model.predict_proba([", ".join(CUES.values())]).sum() > 2
    assert model.training_["augment"] == {"kind": "none"}


def test_scores_by_hand(model):
    scores = model.evaluate(
        [f"we took the bus, {CUES['film']}, it rained all day!"] * 3, [["film"], ["film", "meal"], ["new"]]
    )
    assert (scores["accuracy"], scores["unseen_labels"]) == (1 / 3, ["new"])
    assert scores["confusion"] == [[[0, 1], [0, 2]], [[2, 0], [1, 0]], [[3, 0], [0, 0]], [[2, 0], [1, 0]]]
    assert scores["macro_f1"] == pytest.approx(0.8 / 3)


@pytest.mark.parametrize("method", ["auto", "shapley", "occlusion", "alone", "gradients", "cam"])
def test_each_label_is_explained_by_its_own_clause(model, method):
    text = f"we took the bus, {CUES['film']}, {CUES['meal']}, it rained all day"
    for label in ("film", "meal"):
        (found,) = model.explain([text], method, label=label)
        start, end, _ = max(found.spans, key=lambda span: span.score)
        assert (found.prediction, found.explained) == (["film", "meal"], label)
        assert label in text[start:end]


@pytest.mark.parametrize("method", ["mixup", "tmix", "ssmix", "treemix"])
def test_the_soft_label_methods_train(backbone, method):
    augment = TreeMix(trees=tiny.tree, high=0.6) if method == "treemix" else method
    history = TextClassifier(backbone("bert"), augment, "balanced", epochs=3).fit(*tagged(160), tagged(20, 1)).history_
    assert history[-1]["mixed_rows"]
    assert history[-1]["valid_loss"] < history[0]["valid_loss"]


def test_a_small_file_is_read_by_the_models_labels(model, cli, tmp_path):
    model.save(tmp_path / "m")
    for name, cells in {"a.csv": ["film,meal", "music"], "b.jsonl": [[], ["film"]]}.items():
        write_rows(({"text": text, "label": y} for text, y in zip(CUES.values(), cells, strict=False)), tmp_path / name)
        scores = json.loads(cli("evaluate", tmp_path / "m", tmp_path / name, "--json")[1])
        assert (scores["rows"], scores["unseen_labels"]) == (2, [])


def test_lists_of_one_label_each_are_plain_labels(backbone):
    model = TextClassifier(backbone("sanet"), epochs=1).fit(["a", "b"], [["x"], ["y"]])
    assert model.predict(["a"])[0] in ("x", "y")


def test_what_needs_one_label_says_so(backbone, trained):
    for refused in (
        lambda: TextClassifier(backbone("sanet"), "atmix").fit(*tagged(20)),
        lambda: trained("sanet").evaluate(*tagged(20)),
    ):
        with pytest.raises(InputError, match="several"):
            refused()


def test_from_a_cell_with_separators_to_the_report_and_an_export(cli, browser, tmp_path):
    rows = [(text, "; ".join(row)) for text, row in zip(*tagged(240), strict=True) if row]
    file, saved, exported = tmp_path / "a.csv", tmp_path / "m", tmp_path / "onnx"
    write_rows(({"text": text, "tags": tags} for text, tags in rows), file)
    write_rows(({"text": f"{text}.", "tags": tags} for text, tags in rows), tmp_path / "new.csv")
    for command in (
        ("train", file, "-o", saved, "--backbone", "textcnn:embedding=16,filters=8,learning_rate=0.01", "--epochs", 8),
        ("evaluate", saved, tmp_path / "new.csv", "-o", tmp_path / "r.html", "--explanations"),
        ("explain", saved, file, "-o", tmp_path / "e.html"),
        ("predict", saved, file, "-o", tmp_path / "p.xlsx"),
        ("export", saved, file, "-o", exported),
    ):
        code, _, errors = cli(*command)
        assert code == 0, errors
    ours, theirs = ([json.loads(line) for line in cli("predict", m, file)[1].splitlines()] for m in (saved, exported))
    assert [(row["prediction"], row["abstain"]) for row in ours] == [(r["prediction"], r["abstain"]) for r in theirs]
    assert np.mean(["; ".join(row["prediction"]) == row["tags"] for row in ours]) > 0.9
    page = browser.new_page()
    page.goto((tmp_path / "r.html").as_uri())
    page.select_option("#label", label="meal")
    assert page.inner_text("#count").startswith(f"{sum('meal' in tags for _, tags in rows)} of ")
    assert "film, meal" in page.inner_text("#list")


def test_each_label_gets_a_probe_of_its_own():
    vectors = np.random.default_rng(0).normal(size=(200, 3))
    truth = np.stack([vectors[:, 0] > 0, vectors[:, 1] > 0.5, np.zeros(200, dtype=bool)], axis=1)
    weights, bias = fit_probe(Task.yes_or_no([0, 1, 2]), vectors, Examples([""] * 200, truth), 100)
    assert ((vectors @ weights.T + bias > 0) == truth).mean() > 0.98


def matrix(labels):
    return MultiLabelBinarizer(classes=list(CUES)).fit_transform(labels)


@pytest.mark.parametrize("form", [np.asarray, csr_matrix, np.ndarray.tolist, lambda values: values.astype(bool)])
def test_an_indicator_matrix_trains_as_lists_do_and_comes_back_as_one(backbone, form, tmp_path):
    texts, labels = tagged(20)
    lists, flags = (TextClassifier(backbone("sanet"), epochs=1).fit(texts, y) for y in (labels, form(matrix(labels))))
    flags.save(tmp_path / "m")
    assert flags.classes_.tolist() == [0, 1, 2]
    assert np.array_equal(TextClassifier.load(tmp_path / "m").predict(texts), matrix(lists.predict(texts)))
    assert flags.score(texts, form(matrix(labels))) == lists.score(texts, matrix(labels)) == lists.score(texts, labels)


def test_a_tables_columns_name_the_labels_and_an_unused_one_keeps_its_place(backbone):
    texts, labels = tagged(20)
    table = pd.DataFrame(matrix(labels), columns=list(CUES)).assign(never=0)
    model = TextClassifier(backbone("sanet"), epochs=1).fit(texts, table)
    assert (model.classes_.tolist(), model.predict(texts).shape) == ([*CUES, "never"], (20, 4))
    texts = [f"{text}." for text in texts]  # Training rows get no score.
    assert model.evaluate(texts, table[table.columns[::-1]]) == model.evaluate(texts, labels)
    with pytest.raises(InputError, match="3 columns, and the model has 4"):
        model.score(texts, matrix(labels))


@pytest.mark.parametrize("width", [2, 3])
def test_scikit_learns_scorers_work(backbone, width):
    texts, truth = tagged(30)[0], matrix(tagged(30)[1])[:, :width]
    model = TextClassifier(backbone("textcnn"), epochs=1)
    scorers = ["f1_micro", "accuracy", "roc_auc", "average_precision"]
    found = cross_validate(model, texts, truth, cv=2, scoring=scorers, error_score="raise", return_estimator=True)
    first, held, gold = found["estimator"][0], texts[:15], truth[:15]
    assert found["test_f1_micro"][0] == f1_score(gold, first.predict(held), average="micro")
    assert found["test_accuracy"][0] == first.score(held, gold)
    assert found["test_roc_auc"][0] == roc_auc_score(gold, first.predict_proba(held))


def test_audit_finds_a_missing_and_a_spurious_label(backbone):
    texts, labels = tagged(200)
    missing, spurious = labels.index(["film", "meal"]), labels.index(["film"])
    labels[missing], labels[spurious] = ["film"], ["film", "music"]
    found = audit(texts, labels, backbone=backbone("textcnn", batch_size=32, word_dropout=0, dropout=0))
    worst = {row["row"] - 1: row for row in found[:2]}
    assert (worst[missing]["suggested"], worst[spurious]["suggested"]) == (["film", "meal"], ["film"])
    assert ("meal" in worst[missing]["clause"], worst[spurious]["clause"]) == (True, None)
    assert [row["suspect"] for row in found[:2]] == [True, True]


def test_compare_scores_them_and_passes_over_atmix(backbone):
    options = {"augments": ["atmix", "mixup"], "controls": "repeat", "seeds": 1, "epochs": 2, "metric": "macro_f1"}
    results = compare(*tagged(80), backbones=backbone("textcnn"), class_weight="balanced", **options)["results"]
    assert [bool(line["refused"]) for line in results] == [False, True, False, False, False]
    assert results[-1]["mean"] > 0.9


def test_the_thresholds_are_shown(model, cli, tmp_path):
    model.save(tmp_path / "m")
    thresholds = model.evaluate(*tagged(10))["thresholds"]
    for row in model.predict_rows(tagged(30, seed=2)[0]):
        assert row["prediction"] == [label for label, p in row["probabilities"].items() if p >= thresholds[label]]
    assert f"meal {thresholds['meal']:.2f}" in cli("inspect", tmp_path / "m")[1]


def test_a_file_that_is_multi_label_trains_such_a_model_though_each_row_has_one_label(backbone):
    texts, labels = tiny.reviews(20)
    data = read([{"text": text, "label": [label]} for text, label in zip(texts, labels, strict=True)])
    data = replace(data, labels=[[label] for label in labels], multi_label=True)
    model = TextClassifier(backbone("textcnn"), epochs=1)
    assert model.fit(data.texts, data.labels).describe()["task"] == "multi-label"
    assert model.fit(data.texts, [*data.labels]).describe()["task"] == "single-label"
