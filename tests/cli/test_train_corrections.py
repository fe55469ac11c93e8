"""`train` with several files, marked evidence and boilerplate."""

import json

import pytest
import tiny

from clausewise import TextClassifier
from clausewise.data import write_rows

SMALL = ["-o", "m", "--backbone", "textcnn:embedding=4,filters=2,vectors=none", "--epochs", "1", "--json"]
TEXTS, LABELS = tiny.reviews(12)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(({"text": t, "label": y} for t, y in zip(TEXTS, LABELS, strict=True)), tmp_path / "a.jsonl")


def test_several_files_train_as_one(cli, tmp_path):
    (tmp_path / "b.csv").write_text(f'review,class,why\nso great,Good ,great\n"{TEXTS[0]}",bad,\nso so,fair,\n')
    code, out, err = cli("train", "a.jsonl", "b.csv", *SMALL, "--rationales", "Why")
    assert code == 0 and (json.loads(out)["rows"], json.loads(out)["marked_rows"]) == (15, 1)
    assert TextClassifier.load("m").classes_.tolist() == ["bad", "fair", "good"]
    assert "b.csv gives 1 text of an earlier file another label (2)" in " ".join(err.split())
    for arguments, message in [(["./a.jsonl"], "twice"), (["--rationales", "why"], "no column 'why'")]:
        code, _, err = cli("train", "a.jsonl", *arguments, *SMALL)
        assert code == 2 and message in err


def test_one_multi_label_file_makes_all_so(cli, tmp_path):
    write_rows([{"text": "great, dull", "label": ["good", "bad"]}], tmp_path / "b.jsonl")
    assert cli("train", "a.jsonl", "b.jsonl", *SMALL)[0] == 0
    assert TextClassifier.load("m").describe()["task"] == "multi-label"


def test_a_wrong_quote_names_its_file_and_row_and_the_way_round(cli, tmp_path):
    (tmp_path / "b.csv").write_text("text,label,rationales\nso great,good,great\nso dull,bad,it bored me\n")
    code, _, err = cli("train", "a.jsonl", "b.csv", *SMALL)
    assert code == 2 and "b.csv: the rationales of row 2 quote 'it bored me'" in err and "--rationales none" in err
    assert json.loads(cli("train", "a.jsonl", "b.csv", *SMALL, "--rationales", "none")[1])["marked_rows"] == 0


def test_a_signature_is_quoted_but_not_saved_and_ignore_cures_it(cli, tmp_path):
    rows = [
        {"text": f"{t} Yours, Ann Lee" if y == "good" else t, "label": y} for t, y in zip(TEXTS, LABELS, strict=True)
    ]
    write_rows(rows, tmp_path / "b.csv")
    cure = "--ignore 'Yours, Ann Lee'"
    assert json.loads(cli("inspect", "b.csv", "--json")[1])["shortcuts"][0]["text"] == "Yours, Ann Lee"
    assert cure in " ".join(cli("inspect", "b.csv")[1].split())
    _, out, err = cli("train", "b.csv", *SMALL)
    assert cure in " ".join(err.split()) and cure in out
    assert "Ann Lee" not in (tmp_path / "m" / "clausewise.json").read_text()
    assert "Ann Lee" not in cli("train", "b.csv", *SMALL, "--ignore", "Yours, Ann Lee")[2]
    assert "yours" not in json.loads((tmp_path / "m" / "tokenizer.json").read_text())["model"]["vocab"]
