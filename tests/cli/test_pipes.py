"""A reader that leaves ends a command quietly, and never a training."""

import os
import subprocess
import sys

import pytest
import tiny

from clausewise import TextClassifier
from clausewise.data import write_rows

pytestmark = pytest.mark.slow


@pytest.fixture
def closed():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.fixture
def run(tmp_path):
    write_rows(({"text": t, "label": y} for t, y in zip(*tiny.reviews(40), strict=True)), tmp_path / "d.csv")
    return lambda *words, **streams: subprocess.run(
        [sys.executable, "-m", "clausewise", *words], cwd=tmp_path, **streams
    )


@pytest.mark.parametrize("words", [["--help"], ["inspect", "d.csv"], ["inspect", "d.csv", "--json"]])
def test_closed_output_ends_a_command_quietly(run, closed, words):
    child = run(*words, stdout=closed, stderr=subprocess.PIPE)
    assert (child.returncode, child.stderr) == (0, b"")


@pytest.mark.parametrize("words", [["inspect", "absent.csv"], ["--no-such-flag"]])
def test_a_mistake_keeps_its_exit_code(run, closed, words):
    assert run(*words, stdout=closed, stderr=closed).returncode == 2


def test_training_outlives_its_reader(run, closed, tmp_path):
    words = ["train", "d.csv", "-o", "m", "--backbone", "sanet:hidden=8", "--epochs", "2"]
    assert run(*words, stdout=closed, stderr=closed).returncode == 0
    assert len(TextClassifier.load(tmp_path / "m").history_) == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["d.csv", "m"]
