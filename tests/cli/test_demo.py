import json

import pytest

from clausewise import TextClassifier

SMALL = "textcnn:filters=4,embedding=8,batch_size=128"


@pytest.mark.slow
def test_the_demo_runs_twice_without_a_download(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        code, out, err = cli("demo", "--backbone", SMALL)
        assert code == 0 and "model-written" in err and "The seats were a little narrow" in out
    folder = tmp_path / "clausewise-demo"
    assert {path.name for path in folder.iterdir()} == {"README.txt", "model", "explanations.html", "report.html"}
    assert TextClassifier.load(folder / "model").training_["augment"]["kind"] == "atmix"
    assert "model-written" in (folder / "explanations.html").read_text(encoding="utf-8")


def test_the_demo_leaves_a_users_own_files_alone(cli, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    code, _, err = cli("demo", "-o", tmp_path, "--backbone", SMALL)
    assert code == 2 and "the demo did not write it" in err
    assert (tmp_path / "report.html").read_text() == "mine"


@pytest.mark.download
def test_the_default_model_finds_the_deciding_clause(cli, tmp_path):
    assert cli("demo", "-o", tmp_path)[0] == 0
    text = "The seats were a little narrow, but the play was wonderful from start to finish."
    row = json.loads(cli("explain", tmp_path / "model", "--input", text)[1])
    top = max(row["spans"], key=lambda span: span["score"])
    assert row["prediction"] == "positive" and "wonderful" in text[top["start"] : top["end"]]
