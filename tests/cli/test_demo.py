import json
import re

import pytest

from clausewise import TextClassifier
from clausewise.data import write_rows

SMALL = "textcnn:filters=4,embedding=8,batch_size=128"


@pytest.mark.slow
def test_the_demo_runs_twice_without_a_download(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        code, out, err = cli("demo", "--backbone", SMALL)
        assert code == 0 and "model-written" in err and "The seats were a little narrow" in out
    folder, pages = tmp_path / "clausewise-demo", ["report.html", "explanations.html", "evaluation.html"]
    assert {path.name for path in folder.iterdir()} == {"README.txt", "model", "reviews.xlsx", *pages}
    assert TextClassifier.load(folder / "model").training_["augment"]["kind"] == "atmix"
    assert all("model-written" in (folder / page).read_text(encoding="utf-8") for page in pages)


def test_the_demo_leaves_a_users_own_files_alone(cli, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    code, _, err = cli("demo", "-o", tmp_path, "--backbone", SMALL)
    assert code == 2 and "the demo did not write it" in err
    assert (tmp_path / "report.html").read_text() == "mine"


def test_the_demo_leaves_a_users_reviews_in_its_own_folder_alone(cli, tmp_path):
    (tmp_path / "README.txt").write_text("`clausewise demo` wrote this folder")
    write_rows([{"text": "These are my own reviews."}], tmp_path / "reviews.xlsx")
    mine = (tmp_path / "reviews.xlsx").read_bytes()
    code, _, err = cli("demo", "-o", tmp_path, "--backbone", SMALL)
    assert code == 2 and "does not hold the demo's reviews" in err
    assert (tmp_path / "reviews.xlsx").read_bytes() == mine


@pytest.mark.download
def test_the_default_models_find_the_changes_in_the_reviews_and_the_deciding_clause(cli, tmp_path):
    assert cli("demo", "-o", tmp_path)[0] == 0
    changes = re.findall("<h3>(.*starting in.*)</h3>", (tmp_path / "report.html").read_text(encoding="utf-8"))
    assert any(re.search("(nois|drill).* rose .* September 2025", change) for change in changes)
    assert any(re.search("wifi.* fell .* May 2025", change) for change in changes)
    text = "The seats were a little narrow, but the play was wonderful from start to finish."
    row = json.loads(cli("explain", tmp_path / "model", "--input", text)[1])
    top = max(row["spans"], key=lambda span: span["score"])
    assert row["prediction"] == "positive" and "wonderful" in text[top["start"] : top["end"]]
