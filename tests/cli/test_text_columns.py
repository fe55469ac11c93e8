"""A model remembers its text columns, and every command reads a file by them."""

import json
from pathlib import Path

import pandas as pd
import pytest
import tiny

import clausewise
from clausewise import InputError, TextClassifier
from clausewise.cli import run
from clausewise.data import write_rows

REPLY = "Thank you for writing to us, we will answer soon."
TRAIN = ["--backbone", "textcnn:embedding=8,filters=4", "--epochs", "1"]
COMMANDS = [
    "predict MODEL FILE",
    "explain MODEL FILE",
    "evaluate MODEL FILE",
    "calibrate MODEL FILE -o out",
    "summarize MODEL FILE",
    "summarize MODEL tickets.csv --labelled FILE",
    "suggest MODEL FILE",
    "export MODEL FILE -o out",
    "train FILE --from MODEL -o out",
    "train tickets.csv --from MODEL --valid FILE -o out",
]


def tickets(seed):
    texts, labels = tiny.reviews(60, seed=seed)
    subjects = [f"{aside} {number}" for number, aside in enumerate(tiny.ASIDES * 60)]
    return [
        {"subject": s, "body": text, "label": label} for s, text, label in zip(subjects, texts, labels, strict=False)
    ]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("columns")
    write_rows(tickets(0), folder / "train.csv")
    write_rows(tickets(1), folder / "tickets.csv")
    write_rows(({"text": REPLY, **row} for row in tickets(2)), folder / "export.csv")
    write_rows(({"text": row["body"], "label": row["label"]} for row in tickets(2)), folder / "other.csv")
    assert run(["train", str(folder / "train.csv"), "-o", str(folder / "two"), *TRAIN]) == 0
    assert run(["train", str(folder / "train.csv"), "-o", str(folder / "one"), "--text", "body", *TRAIN]) == 0
    return folder


@pytest.fixture(autouse=True)
def among_the_inputs(inputs, tmp_path, monkeypatch):
    for path in inputs.iterdir():
        (tmp_path / path.name).symlink_to(path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_reads_the_models_columns_or_refuses(cli, line):
    code, _, errors = cli(*line.replace("MODEL", "two").replace("FILE", "other.csv").split())
    assert (code, "'subject' and 'body'" in errors, "--text" in errors) == (2, True, True)
    code, _, errors = cli(*line.replace("MODEL", "two").replace("FILE", "export.csv").split())
    assert (code, "export.csv. The texts are in the column subject + body" in errors) == (0, True)
    if "-o out" in line:  # The new model remembers them too.
        assert json.loads(cli("inspect", "out", "--json")[1])["training"]["text_columns"] == ["subject", "body"]


def test_inspect_shows_them_and_text_overrides_them(cli):
    assert "subject + body" in cli("inspect", "two")[1]
    assert json.loads(cli("explain", "two", "export.csv", "--text", "text")[1].splitlines()[0])["text"] == REPLY
    assert cli("predict", "two", "--input", "great")[0] == 0


def test_a_model_of_one_column_reads_another_only_if_nothing_else_could_be_the_text(cli):
    texts = tiny.reviews(20)[0]
    Path("lines.txt").write_text("It was great\nbody\nIt was dull\n")
    write_rows(({"id": n, "remark": text, "shop": "ab"[n % 2]} for n, text in enumerate(texts)), Path("named.csv"))
    write_rows(({"text": REPLY, "remark": text} for text in texts), Path("both.csv"))
    assert "in the column body." in cli("predict", "one", "export.csv")[2]
    assert "in the column remark." in cli("predict", "one", "named.csv")[2]
    assert len(cli("predict", "one", "lines.txt")[1].splitlines()) == 3
    code, _, errors = cli("predict", "one", "both.csv")
    assert (code, "'body'" in errors, "'text' and 'remark'" in errors, "--text" in errors) == (2, True, True, True)


def test_a_model_without_columns_guesses(cli, model_folder):
    assert "in the column text." in cli("predict", model_folder, "export.csv")[2]


def test_columns_without_a_header_are_not_remembered():
    Path("bare.csv").write_text("".join(f'{row["label"]},"{row["body"]}"\n' for row in tickets(0)))
    data = clausewise.read("bare.csv")
    assert TextClassifier(TRAIN[1], epochs=1).fit(data.texts, data.labels).text_columns_ == []


@pytest.mark.parametrize("content", ["wording\nfine\nawful\n", "wording,shop\nfine,Rome\nawful,Oslo\n"])
def test_a_remembered_name_shows_that_a_row_is_the_header(content):
    Path("odd.csv").write_text(content)
    assert [row.text for row in clausewise.stream("odd.csv", trained_on=["wording"])] == ["fine", "awful"]


def test_python_remembers_and_reads_as_the_commands_do(cli):
    data = clausewise.read("train.csv")
    model = TextClassifier(TRAIN[1], epochs=1).fit(data.texts, data.labels)
    assert model.text_columns_ == model.update(["great"], ["good"]).text_columns_ == ["subject", "body"]
    assert clausewise.read("export.csv", trained_on=model.text_columns_).text_columns == ["subject", "body"]
    written = [*map(json.loads, cli("predict", "two", "export.csv")[1].splitlines())]
    assert [*TextClassifier.load("two").predict_stream(clausewise.stream("export.csv"))] == written
    with pytest.raises(InputError, match=r"'subject' and 'body'.*text="):
        model.predict_stream(clausewise.stream("other.csv"))
    assert len([*model.predict_stream(clausewise.stream("other.csv", text="text"))]) == 60
    frame = pd.read_csv("train.csv")
    assert model.fit(frame.body, frame.label).text_columns_ == ["body"]


@pytest.mark.parametrize("words", [("good", "bad"), (1, 0)])
def test_a_model_prefers_its_label_column_where_that_has_labels(cli, words):
    def write(name, seed, own):
        rows = [row | {"verdict": words[row["label"] == "bad"]} for row in tickets(seed)]
        write_rows((own(row) | {"seen": at % 3 // 2, "paid": at % 5 // 4} for at, row in enumerate(rows)), name)

    write("judged.csv", 0, lambda row: {key: row[key] for key in ("body", "verdict")})
    write("both.csv", 1, lambda row: row | {"label": row["subject"][:2]})
    write("blank.csv", 1, lambda row: row | {"label": row["verdict"], "verdict": None})
    assert cli("train", "judged.csv", "--label", "verdict", "-o", "m", *TRAIN)[0] == 0
    assert cli("train", "both.csv", "--from", "m", "-o", "newer")[0] == 0
    write("both.csv", 2, lambda row: row | {"label": row["subject"][:2]})
    for model, file in [("m", "both.csv"), ("newer", "both.csv"), ("m", "blank.csv")]:
        assert set(json.loads(cli("evaluate", model, file, "--json")[1])["labels"]) == set(words)
