"""Choosing the rows to label next, and reading them back once they are labelled."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import tiny

from clausewise import InputError, read
from clausewise.analysis.suggest import choose
from clausewise.api.suggest import suggest
from clausewise.core.errors import DataWarning
from clausewise.data import stream, write_rows
from clausewise.model.predictor import Head, Predictor
from clausewise.model.trained_rows import TrainedRows
from clausewise.task import Task


@pytest.mark.parametrize("task", [Task.choice(["a", "b"]), Task.yes_or_no(["a", "b"])])
def test_each_unsure_cluster_gives_a_row_before_any_gives_two(task):
    """The head reads the first axis. Three clusters lie on its boundary, and a larger one far from it."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(4), [300, 30, 30, 400])
    vectors = 5 * np.eye(4)[[1, 2, 3, 0]][groups] + rng.normal(0, 0.02, (len(groups), 4))
    model = Predictor(None, Head.of(np.array([[2.0, 0, 0, 0], [-2, 0, 0, 0]]), np.zeros(2)), task)
    chosen = groups[choose(model, vectors, 4, rng)]
    assert (chosen[0], sorted(chosen)) == (0, [0, 1, 2, 3])
    turned = replace(model, head=Head.of(model.head.weight[:, [1, 0, 2, 3]], np.zeros(2)))
    assert groups[choose(turned, vectors, 4, rng)][0] == 3


def test_a_class_with_few_labelled_rows_gets_more_of_the_suggestions():
    rng = np.random.default_rng(0)
    classes = np.repeat([0, 1], 300)
    vectors = 5 * np.eye(4)[classes] + rng.normal(size=(600, 4))
    model = Predictor(None, Head.of(9 * np.eye(4)[:2], np.zeros(2)), Task.choice(["a", "b"]))
    assert 8 <= classes[choose(model, vectors, 24, rng)].sum() <= 16
    lopsided = replace(model, trained_rows=TrainedRows.none(np.array([40, 1]), complete=True))
    assert classes[choose(lopsided, vectors, 24, rng)].sum() >= 18


def test_no_row_is_a_copy_a_blank_or_a_training_row(trained):
    model, known = trained("sanet"), tiny.reviews(160)[0]
    new = [text for text in dict.fromkeys(tiny.reviews(60, seed=5)[0]) if text not in known]
    texts = [*new, "", *(text.upper() for text in new)]
    found = model.suggest(texts, 12)
    assert len({row["text"].lower() for row in found}) == len(found) == 12
    assert [texts[row["row"] - 1] for row in found] == [row["text"] for row in found]
    assert [row["guess"] for row in found] == model.predict([row["text"] for row in found]).tolist()
    assert [row["clause"] for row in found] == [each.evidence for each in model.explain([r["text"] for r in found])]
    assert found == model.suggest(texts, 12)
    assert len(model.suggest(texts + known, 500)) <= len(new) + model.training_["validation_rows"]


@pytest.mark.parametrize(
    ("texts", "count", "message"), [(["a"], 0, "whole number"), (["a"], 10**6, "At most"), ([" "], 1, "no text")]
)
def test_mistakes_are_named(trained, texts, count, message):
    with pytest.raises(InputError, match=message):
        trained("sanet").suggest(texts, count)


@pytest.mark.parametrize("extension", [".csv", ".xlsx", ".jsonl"])
def test_the_filled_in_file_reads_as_training_rows(cli, model_folder, tmp_path, extension):
    texts = [f"={text}" for text in tiny.reviews(40, seed=5)[0]]
    rows = [{"id": f"t{row}", "comment": text, "confidence": "x"} for row, text in enumerate(texts)]
    write_rows(rows, tmp_path / "all.jsonl")
    out = tmp_path / f"next{extension}"
    assert cli("suggest", model_folder, tmp_path / "all.jsonl", "-n", 6, "-o", out)[0] == 0
    with pytest.raises(InputError, match="all 6 texts are unlabelled"):
        read(out)
    written = [row.columns for row in stream(out)]
    assert [*written[0]][:5] == ["id", "comment", "confidence", "label", "suggest_row"]
    assert [texts[int(row["suggest_row"]) - 1] for row in written] == [row["comment"] for row in written]
    write_rows([row | {"label": label} for row, label in zip(written, ["good", "bad", None] * 2, strict=True)], out)
    filled = read(out)
    assert (filled.labels, filled.text_columns, filled.rationale_columns) == (["good", "bad"] * 2, ["comment"], [])
    assert set(filled.texts + filled.unlabelled) <= set(texts)


def test_labelled_rows_are_passed_over_and_their_column_is_the_one_to_fill(cli, model_folder, tmp_path):
    texts, labels = tiny.reviews(30, seed=5)
    with (tmp_path / "all.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "Verdict"), *zip(texts, labels[:26] + [""] * 4, strict=True)])
    code, output, error = cli("suggest", model_folder, tmp_path / "all.csv")
    rows = [json.loads(line) for line in output.splitlines()]
    assert (code, sorted(row["row"] for row in rows)) == (0, [27, 28, 29, 30])
    assert [*rows[0]] == ["text", "Verdict", "row", "guess", "confidence", "clause"]
    assert "26 texts with a label in Verdict" in error


def test_with_missing_label_none_every_value_is_a_label(cli, model_folder, tmp_path):
    rows = zip(tiny.reviews(6, seed=5)[0], ["good", "none", "-1", "None", "", ""], strict=True)
    write_rows(({"text": text, "label": label} for text, label in rows), tmp_path / "all.csv")
    output = cli("suggest", model_folder, tmp_path / "all.csv", "--label", "label", "--missing-label", "none")[1]
    assert sorted(json.loads(line)["row"] for line in output.splitlines()) == [5, 6]


def test_python_passes_over_labelled_rows_and_their_copies(trained):
    texts, labels = tiny.reviews(30, seed=5)

    def rows(texts, labels):
        found = suggest(trained("sanet").predictor_, texts, 20, labels=labels, random_state=0, verbose=False)
        return sorted(row.row for row in found.rows)

    assert rows([*texts, texts[0].upper()], [*labels[:26], None, "", -1, np.nan, None]) == [27, 28, 29, 30]
    with pytest.warns(DataWarning, match="Every row has a label"):
        assert rows(texts[26:], labels[26:]) == [1, 2, 3, 4]
    with pytest.raises(InputError, match="one value for each of the 30 texts, but has 2"):
        rows(texts, labels[:2])
