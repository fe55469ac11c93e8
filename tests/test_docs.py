"""The pages' examples run and give what they promise, and the pages' links lead somewhere."""

import json
import re
import shlex
from pathlib import Path

import pytest
import tiny

from clausewise import TextClassifier, read
from clausewise.data import write_rows
from clausewise.training.recipe import PRESETS, Preset

ROOT = Path(__file__).parent.parent
PAGES = sorted(page.relative_to(ROOT).as_posix() for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")])
# Their own tests start these, on a free port and in a folder of their own.
ELSEWHERE = ("clausewise serve", "clausewise demo", "clausewise label")


def examples(page):
    """The page's commands of ours, and its Python, in their order."""
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M):
        if language == "python":
            yield block
        for line in block.splitlines():
            if line.startswith("clausewise ") and not line.startswith(ELSEWHERE):
                yield shlex.split(line, comments=True)[1:]


@pytest.fixture
def folder(tmp_path, monkeypatch, trained, encoder_folder):
    """The files that the examples speak of. A tiny encoder stands in for the default one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(PRESETS, "balanced", Preset(english=str(encoder_folder("bert"))))
    for name, (texts, labels) in {"reviews.csv": tiny.reviews(24), "test.csv": tiny.reviews(24, 1)}.items():
        write_rows(({"text": t, "label": y} for t, y in zip(texts, labels, strict=True)), tmp_path / name)
    write_rows(({"text": text} for text in texts), tmp_path / "new.xlsx")
    rows = [{"text": t, "label": y, "channel": "ab"[len(t) % 2]} for t, y in zip(*tiny.reviews(24, 3), strict=True)]
    write_rows(rows[:4], tmp_path / "new.csv")
    write_rows([row | {"rationales": row["text"].split(", ")[0]} for row in rows[4:8]], tmp_path / "fixes.csv")
    write_rows([*rows, {"text": "hotel hotel", "label": "other", "channel": "a"}], tmp_path / "live.csv")
    (tmp_path / "more.txt").write_text("\n".join(tiny.reviews(6, 2)[0]))
    trained("bert").save(tmp_path / "model")


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))])
def test_the_examples_run(page, cli, folder):
    names = {"model": TextClassifier.load("model"), "texts": tiny.reviews(2)[0]}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            code, output, errors = cli(*example)
            assert code == 0, f"{example}: {errors}"
            check_result(example, output)


def check_result(example, output):
    """What the command printed or wrote is of the kind that its page says."""
    command, written = example[0], Path(example[example.index("-o") + 1]) if "-o" in example else None
    if command in ("train", "export", "calibrate"):
        assert set(TextClassifier.load(written).classes_) == set(read("reviews.csv").labels)
    elif written and written.suffix == ".html":
        page = written.read_text(encoding="utf-8")
        assert "</html>" in page
        assert not re.search(r"""(src|href)=["']https?:""", page)
    elif command == "suggest":
        assert len(read(written, label="guess")) == int(example[example.index("-n") + 1])
    elif written:
        labels = read(written, text="text", label={"predict": "prediction", "audit": "suggested"}[command]).labels
        assert len(labels) == len(read("reviews.csv"))  # new.xlsx has as many texts.
        assert set(labels) <= set(read("reviews.csv").labels)
    elif command == "explain":
        (row,) = map(json.loads, output.splitlines())
        assert " ".join(row["text"][span["start"] : span["end"]] for span in row["spans"]) == row["text"]
    elif command == "audit":
        assert len(output.splitlines()) == len(read("reviews.csv"))
    else:
        assert all(label in output for label in read("reviews.csv").labels)
    if "--save-mixes" in example:
        assert read(example[example.index("--save-mixes") + 1], text="text", label="label").texts


def test_links_lead_to_files_and_headings():
    for page in map(ROOT.joinpath, PAGES):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_every_page_is_linked_from_another():
    linked = {
        (ROOT / page).parent.joinpath(name).resolve()
        for page in PAGES
        for name in re.findall(r"\]\(([^)#]+\.md)", (ROOT / page).read_text(encoding="utf-8"))
    }
    assert [page for page in PAGES if page != "README.md" and (ROOT / page).resolve() not in linked] == []
