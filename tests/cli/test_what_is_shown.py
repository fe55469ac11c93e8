"""What the commands show: one accuracy, readable evidence, every class asked for, and what a model is."""

import csv
import json
import re
from pathlib import Path

import pytest
import tiny

from clausewise import TextClassifier
from clausewise.data import write_rows

TEXT = "the film was superb, the plot was dull, the cast was lovely."
FIXTURES = Path(__file__).parent.parent / "fixtures"


def test_train_prints_one_accuracy_with_its_interval(cli, tmp_path):
    rows = zip(*tiny.reviews(300, noise=0.2), strict=True)
    write_rows(({"text": text, "label": label} for text, label in rows), tmp_path / "a.csv")
    options = "--backbone", "textcnn:embedding=8,filters=4", "--epochs", 2
    _, output, _ = cli("train", tmp_path / "a.csv", "-o", tmp_path / "m", *options)
    accuracy, low, high = map(float, re.findall(r"(\d+\.\d)%", output))
    assert low < accuracy < high
    assert f"{accuracy}% accurate" in cli("inspect", tmp_path / "m")[1]


def test_inspect_says_what_a_model_is(cli, model_folder):
    found = json.loads(cli("inspect", model_folder, "--json")[1])
    assert (found["task"], found["labels"], found["backbone"]) == ("single-label", ["bad", "good"], "sanet")
    assert found["abstention"] == TextClassifier.load(model_folder).describe()["abstention"] is not None


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("*/*/clausewise.json")), ids=lambda file: file.parent.name)
def test_inspect_shows_what_each_released_folder_holds(cli, file, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    stored = json.loads(file.read_text(encoding="utf-8"))
    code, output, _ = cli("inspect", file.parent)
    facts, training = dict(re.findall(r"^([A-Z][\w -]*?)  +(.*?) *$", output, re.M)), stored["training"]
    assert code == 0
    assert facts["Kind"] == stored["task"] + (
        f" {stored['export']['format']} export" if "export" in stored else " model"
    )
    assert facts["Labels"].startswith(f"{len(stored['labels'])}: ")
    assert [label for label in stored["labels"] if repr(label) not in facts["Labels"]] == []
    assert ("Thresholds" in facts) == (stored["task"] == "multi-label")
    assert ("Updated" in facts) == ("update" in training)
    accuracy = training.get("held_out_accuracy")
    assert facts["Accuracy"].startswith("not measured" if accuracy is None else f"{accuracy:.1%} accurate")
    least = (stored["abstention"] or {}).get("least_confidence")
    assert ("blank texts only" if least is None else f"a confidence of {least:.1%}") in facts["Abstains"]
    assert [note for note in stored["notes"] if note not in output] == []


def test_help_groups_the_commands_in_the_order_of_the_work_and_shows_plain_usage_lines(cli):
    overview = cli("--help")[1]
    assert re.findall(r"^(\w.*):\n  ([a-z]+)", overview, re.M)[:3] == [
        ("Try it", "demo"),
        ("Prepare your data", "inspect"),
        ("Train and test a model", "train"),
    ]
    assert "..." not in overview.partition("\n")[2]
    usage, _, rest = cli("predict", "--help")[1].partition("\n")
    own, _, reading = rest.partition("If DATA is not read as you meant:")
    assert usage == "Usage: clausewise predict [OPTIONS] MODEL [DATA]"
    assert ("--per-clause" in own, "--encoding" in own, "--encoding" in reading) == (True, False, True)


def test_inspect_takes_somebody_elses_classifier_and_a_missing_file_stays_one(cli, encoder_folder):
    assert json.loads(cli("inspect", encoder_folder("bert", ("no", "yes")), "--json")[1])["labels"] == ["no", "yes"]
    assert "model" not in cli("inspect", "nowhere/reviews.csv")[2]


def test_spans_have_their_text_and_the_top_one_is_the_evidence(cli, model_folder):
    row = json.loads(cli("explain", model_folder, "--input", TEXT, "--class", "bad")[1])
    assert [span["text"] for span in row["spans"]] == [TEXT[span["start"] : span["end"]] for span in row["spans"]]
    assert row["evidence"] == "the plot was dull,"
    assert json.loads(cli("explain", model_folder, "--input", " ")[1])["evidence"] is None


def test_each_class_asked_for_gets_a_row_with_readable_columns(cli, model_folder, tmp_path):
    texts, classes = ("--input", TEXT, "--input", ""), ("--class", "bad", "--class", "GOOD")
    assert cli("explain", model_folder, *texts, *classes, "-o", tmp_path / "a.csv")[0] == 0
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        bad, good, *blank = csv.DictReader(file)
    assert (bad["explained"], good["explained"], len(blank)) == ("bad", "good", 2)
    assert bad["evidence"] == good["counter_evidence"] == "the plot was dull,"
    assert float(bad["evidence_score"]) == pytest.approx(-float(good["counter_evidence_score"]))


def test_a_list_of_labels_gives_what_each_gives_alone(trained):
    model, texts = trained("textcnn"), [TEXT, "great"]
    together = model.explain(texts, label=["good", "bad"])
    for found, label in zip((together[::2], together[1::2]), ["good", "bad"], strict=True):
        for one, other in zip(found, model.explain(texts, label=label), strict=True):
            assert (one.text, one.explained) == (other.text, label)
            assert [span.score for span in one.spans] == pytest.approx([span.score for span in other.spans], abs=1e-4)
