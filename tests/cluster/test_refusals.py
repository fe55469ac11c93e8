"""What `predict --ray` refuses, before it starts or joins any cluster."""

import socket

import pytest

from clausewise.data import write_rows

ROWS = [{"id": 1, "text": "the film was great"}]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray was started"))
    for name in ("in/a.csv", "old/a.csv", "mixed/a.csv"):
        write_rows(ROWS, name)
    (tmp_path / "mixed" / "b.parquet").write_text("not Parquet")
    (tmp_path / "empty.csv").write_text("id,text\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in -o old --ray", "old already holds files"),
        ("in -o in/out --ray", "lies inside the input"),
        ("in/a.csv -o in --ray", "holds the input"),
        ("in -o out.html --ray --per-clause", "not a page"),
        ("in --ray", "name the output with -o"),
        ("--input text -o out --ray", "give DATA"),
        ("- -o out --ray", "give a file or a folder"),
        ("missing -o out --ray", "does not exist"),
        ("empty.csv -o out --ray", "has no rows"),
        ("mixed -o out --ray", "b.parquet cannot be read as Parquet"),
        ("in -o out --ray --text body", "body"),
        ("in -o out --ray --device cuda", "predict on CPUs"),
        ("in -o out --ray ray://127.0.0.1:10001", "Ray Client"),
        ("in -o out --ray=head", "HOST:PORT"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(arguments, cause, cli, model_folder, tmp_path):
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    code, _, errors = cli("predict", model_folder, *arguments.split())
    assert code == 2 and cause in errors
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_an_address_where_nothing_answers_is_named(cli, model_folder, monkeypatch, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RAY_ADDRESS", address := f"127.0.0.1:{unused.getsockname()[1]}")
        code, _, errors = cli("predict", model_folder, "in", "-o", "out", "--ray")
    assert code == 2 and f"at {address} cannot be joined" in errors
    assert not [*tmp_path.glob("*out*")]
