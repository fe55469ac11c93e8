"""The built wheel, and not only the source folder, works."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import tiny

import clausewise

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
USE = """
import json, sys
from importlib.metadata import distribution

import clausewise

texts, labels = json.load(sys.stdin)
backbone = clausewise.SANet(hidden=32, embedding=16, learning_rate=5e-3)
model = clausewise.TextClassifier(backbone, "none", epochs=8).fit(texts, labels)
model.save("model")
scores = model.evaluate([text[:-1] for text in texts[:20]], labels[:20], report="report.html")
(explanation,) = model.explain(["we took the bus, the film was great."])
print(json.dumps([clausewise.__file__, distribution("clausewise").version, scores["accuracy"], explanation.to_dict()]))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    return folder / f"clausewise-{clausewise.__version__}-py3-none-any.whl"


def test_the_wheel_holds_every_file_of_the_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    files = [file for file in (ROOT / "src").rglob("*") if file.is_file() and file.suffix != ".pyc"]
    assert {file.relative_to(ROOT / "src").as_posix() for file in files} <= packed


def test_the_installed_wheel_trains_explains_and_writes_pages(wheel, tmp_path):
    target = tmp_path / "installed"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--target", target, wheel]
    subprocess.run(install, check=True)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}, "text": True}

    printed = subprocess.check_output([sys.executable, "-c", USE], input=json.dumps(tiny.reviews(160)), **options)
    home, version, accuracy, explanation = json.loads(printed)
    assert Path(home).is_relative_to(target)
    assert version == clausewise.__version__
    assert accuracy > 0.9
    assert (explanation["prediction"], max(explanation["spans"], key=lambda span: span["score"])["start"]) == (
        "good",
        17,
    )
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")

    program = shutil.which("clausewise", path=target / "bin")
    subprocess.check_call([program, "explain", "model", "--input", "the plot was dull", "-o", "page.html"], **options)
    assert "the plot was dull" in (tmp_path / "page.html").read_text(encoding="utf-8")
