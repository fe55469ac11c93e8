import csv
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import tiny

from clausewise import TextClassifier
from clausewise.data import write_rows

SMALL = ["--backbone", "sanet:hidden=16,embedding=8", "--epochs", "2"]


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"text": t, "label": y, "tree": tiny.tree(t)} for t, y in zip(*tiny.reviews(40, noise=0.3), strict=True)]
    write_rows(rows, tmp_path / "d.jsonl")
    unseen = zip(*tiny.reviews(6, seed=5), strict=True)
    write_rows([{"text": text, "label": label} for text, label in unseen], tmp_path / "valid.csv")
    write_rows([row for row in rows if row["label"] == "good"], tmp_path / "one.csv")


def test_it_trains_and_writes_its_mixes(cli, tmp_path):
    options = ["--augment", "atmix:mixnum=1,targets=all", "--valid", "valid.csv", "--save-mixes", "mixes.csv", "--json"]
    code, output, errors = cli("train", "d.jsonl", "-o", "new/m", *SMALL, *options)
    result = json.loads(output)
    assert (code, result["rows"], result["validation_rows"], result["best_epoch"]) == (0, 40, 6, 2)
    assert "The texts are in the column text, and the labels in label" in errors
    with (tmp_path / "mixes.csv").open(encoding="utf-8-sig") as stream:
        mixes = list(csv.DictReader(stream))
    assert len(mixes) == result["history"][1]["mixed_rows"] > 0
    assert all(mix["target"] != mix["text"] and mix["donor"] and -1 <= float(mix["score"]) <= 1 for mix in mixes)
    assert TextClassifier.load("new/m").history_ == result["history"]


def test_treemix_takes_trees_from_the_data_and_the_model_does_not_keep_them(cli, tmp_path):
    code, _, errors = cli("train", "d.jsonl", "-o", "m", *SMALL, "--augment", "treemix:high=0.5")
    assert code == 0
    assert "no tree from the data" in errors
    assert "friday" not in (tmp_path / "m" / "clausewise.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["gone.csv", "-o", "m"], ["gone.csv"]),
        (["d.jsonl", "-o", "m", "--label", "class"], ["class", "label"]),
        (["one.csv", "-o", "m"], ["one.csv", "two classes"]),
        (["d.jsonl", "-o", "m", "--backbone", "./no/such/folder"], ["no/such/folder", "sanet"]),
        (["d.jsonl", "-o", "m", "--augment", "atmix", "--epochs", "1"], ["two epochs", "--augment none"]),
        (["d.jsonl", "-o", "m", "--backbone", "textcnn", "--augment", "tmix"], ["TextCNN", "mixup"]),
        (["d.jsonl", "-o", "m", "--save-mixes", "d.jsonl"], ["input"]),
        (["d.jsonl", "-o", "."], ["holds no clausewise model"]),
        (["d.jsonl", "-o", "valid.csv"], ["is a file"]),
        (["d.jsonl", "-o", "valid.csv/m"], ["cannot be written"]),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_changes_nothing(cli, tmp_path, arguments, words):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, output, errors = cli("train", *arguments)
    assert (code, output) == (2, "")
    assert all(word in errors.splitlines()[-1] for word in words)
    assert "Epoch" not in errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


class NoSuchModel(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()

    def log_message(self, *_):
        pass


def train_with_hub_at(port, tmp_path, *arguments):
    local = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(tmp_path / "cache"), "NO_PROXY": "127.0.0.1"}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | local
    command = [sys.executable, "-m", "clausewise", "train", "d.jsonl", "-o", "m", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_no_network_exits_2_and_names_what_needs_none(tmp_path):
    with socket.socket() as closed:  # Bound but not listening, so connections are refused.
        closed.bind(("127.0.0.1", 0))
        child = train_with_hub_at(closed.getsockname()[1], tmp_path)
    assert child.returncode == 2
    assert "Traceback" not in child.stderr
    assert all(word in child.stderr for word in ("e5-small-v2", "network", "sanet"))


@pytest.mark.slow
def test_an_unknown_backbone_exits_2(tmp_path):
    with HTTPServer(("127.0.0.1", 0), NoSuchModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        child = train_with_hub_at(server.server_port, tmp_path, "--backbone", "sanett")
        server.shutdown()
    assert child.returncode == 2
    assert all(word in child.stderr for word in ("'sanett' is neither a folder nor a model", "sanet, sanet-big"))
