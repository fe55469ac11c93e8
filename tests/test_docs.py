"""The examples of the usage page run, and the pages' links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import tiny

from clausewise.data import write_rows

ROOT = Path(__file__).parent.parent


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / "usage.md").read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["reviews.csv", "test.csv"]):
        write_rows(({"text": t, "label": y} for t, y in zip(*tiny.reviews(24, seed), strict=True)), tmp_path / name)
    return tmp_path


def test_the_commands_run(cli, folder):
    for line in "".join(blocks("sh")).splitlines():
        code, _, errors = cli(*shlex.split(line)[1:])
        assert code == 0, errors
    assert (folder / "comparison.html").exists()


def test_the_python_runs(folder):
    exec("".join(blocks("python")), {})
    assert {path.name for path in folder.iterdir()} >= {"model", "report.html", "attention.svg"}


def test_links_lead_to_files_and_headings():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
