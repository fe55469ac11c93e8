"""The pages' examples run and give what they promise, their links lead somewhere, and the guides stay short."""

import json
import os
import re
import shlex
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
import subjects
import tickets
import tiny
from openpyxl import load_workbook

from clausewise import TextClassifier, read
from clausewise.data import write_rows
from clausewise.data.class_list import read_classes
from clausewise.discovery import encoders
from clausewise.training.recipe import PRESETS, Preset

ROOT = Path(__file__).parent.parent
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
}
TUTORIAL = "docs/tutorial.md"
MARKS = {"docs/reference/hugging-face.md": pytest.mark.download}
CLASSES = {"docs/guides/ratings.md": {1, 2, 3, 4, 5}, "docs/guides/opinions.md": {"staff", "food", "room", "price"}}
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)
# These install, serve until stopped, or need a language model, public data or several processes. The features have
# tests of their own.
NOT_RUN = re.compile(
    r"clausewise (predict .* --ray|summarize model labelled/)|"
    r"clausewise (serve|label) |(make|pip|curl|torchrun|docker|prometheus|ln|\.) |"
    r"(\w+=\S+ )?python (-m (benchmarks|scripts)\.|examples/)"
    r"|.* --teacher http"
)


def examples(page):
    """The page's Python blocks as strings and its shell commands as lists of words, in their order."""
    for language, block in CODE_BLOCK.findall(PAGES[page]):
        if language == "python":
            yield block
        elif language in ("sh", "bash"):
            yield from (shlex.split(line, comments=True) for line in block.splitlines() if not NOT_RUN.match(line))


def links(page):
    """The file and the anchor of each link within the project."""
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        yield ((ROOT / page).parent / name if name else ROOT / page).resolve(), anchor


@pytest.fixture
def folder(tmp_path, monkeypatch, encoder_folder):
    """An empty working folder. A tiny encoder stands in for the default one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(PRESETS, "balanced", Preset(english=str(encoder_folder("bert"))))
    for name in ("ENGLISH", "MULTILINGUAL"):
        monkeypatch.setattr(encoders, name, str(encoder_folder("bert")))
    return tmp_path


@pytest.fixture
def files(folder, trained):
    """The files that the examples speak of."""
    for name, (texts, labels) in {"reviews.csv": tiny.reviews(24), "test.csv": tiny.reviews(24, 1)}.items():
        write_rows(({"text": t, "label": y} for t, y in zip(texts, labels, strict=True)), folder / name)
    write_rows(({"text": text} for text in texts), folder / "new.xlsx")
    rows = [{"text": t, "label": y, "channel": "ab"[len(t) % 2]} for t, y in zip(*tiny.reviews(24, 3), strict=True)]
    write_rows(rows[:4], folder / "new.csv")
    write_rows(rows, folder / "orders.csv")
    write_rows(rows, folder / "labelled.csv")
    write_rows(({"text": row["text"], "channel": row["channel"]} for row in rows), folder / "new-orders.csv")
    write_rows([row | {"rationales": row["text"].split(", ")[0]} for row in rows[4:8]], folder / "fixes.csv")
    write_rows([*rows, {"text": "hotel hotel", "label": "other", "channel": "a"}], folder / "live.csv")
    write_rows(({"text": text} for text in subjects.texts_and_subjects()[0]), folder / "tickets.csv")
    for name, rows in {"routes.csv": tickets.tickets(48), "routes-test.csv": tickets.tickets(24, 1)}.items():
        rows.to_csv(folder / name, index=False)
    hotel = read(ROOT / "src/clausewise/demo_data/hotel.csv", label="stars")
    write_rows(hotel.records[::3], folder / "reviews.xlsx")
    for name, (texts, stars) in {"stars.csv": tiny.ratings(25), "stars-test.csv": tiny.ratings(25, 1)}.items():
        write_rows(({"text": t, "stars": y} for t, y in zip(texts, stars, strict=True)), folder / name)
    asked = enumerate(tiny.reviews(120, 4)[0])
    log = ({"time": f"2026-03-{1 + at % 28:02}T09:00:00+00:00", "text": text} for at, text in asked)
    write_rows(log, folder / "requests.jsonl")
    (folder / "more.txt").write_text("\n".join(tiny.reviews(6, 2)[0]))
    trained("bert").save(folder / "model")
    trained("bert").save(folder / "clausewise-demo" / "model")


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=MARKS.get(page, ())) for page in PAGES if page != TUTORIAL and any(examples(page))],
)
def test_the_examples_run(page, cli, files):
    names = {"model": TextClassifier.load("model"), "texts": tiny.reviews(2)[0]}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            run_command(cli, example, classes=CLASSES.get(page, {"good", "bad"}), rows=24)


@pytest.mark.slow
def test_the_tutorial_runs_on_the_bundled_reviews(cli, folder):
    (folder / "src").symlink_to(ROOT / "src")
    assert cli("demo")[0] == 0  # This is what `make demo` runs.
    for words in examples(TUTORIAL):
        if words[0] == "clausewise":
            run_command(cli, words, classes={"positive", "negative"}, rows=6)
        elif words[0] == "cd":
            os.chdir(words[1])
        else:
            subprocess.run(" ".join(words), shell=True, check=True)
    assert not set(read("train.jsonl").texts) & set(read("test.jsonl").texts)


def run_command(cli, words, classes, rows):
    """The command succeeds, and what it prints or writes is of the kind that its page says."""
    program, command, *arguments = words
    assert program == "clausewise", f"{words} is neither run nor listed in NOT_RUN"
    code, output, errors = cli(command, *arguments)
    assert code == 0, f"{words}: {errors}"
    after = dict(pairwise(arguments))
    written = Path(after["-o"]) if "-o" in after else None
    if after.get("--classes") == "topics.csv":
        classes = set(read_classes("topics.csv"))
    if "router" in arguments:
        classes = {" > ".join(path) for path in tickets.PATHS}
    if command in ("train", "export", "calibrate"):
        assert set(TextClassifier.load(written).classes_) == classes
    elif written and written.suffix == ".html":
        page = written.read_text(encoding="utf-8")
        assert "</html>" in page
        assert not re.search(r"""(src|href)=["']https?:""", page)
    elif command == "summarize" and written and written.suffix == ".xlsx":
        assert len(load_workbook(written).sheetnames) > 2
    elif command == "discover":
        assert all(name in output for name in (read_classes(str(written)) if written else ["topic"]))
    elif command == "suggest":
        assert len(read(written, label="guess")) == int(after["-n"])
    elif written:
        labels = read(written, text="text", label={"predict": "prediction", "audit": "suggested"}[command]).labels
        assert len(labels) == rows
        assert set(labels) <= classes
    elif command == "explain":
        (row,) = map(json.loads, output.splitlines())
        assert " ".join(row["text"][span["start"] : span["end"]] for span in row["spans"]) == row["text"]
    else:
        assert all(str(label) in output for label in classes)
    if "--save-mixes" in after:
        assert read(after["--save-mixes"], text="text", label="label").texts


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in links(page):
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", target.read_text(encoding="utf-8")), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], target


def test_every_page_is_linked_from_another():
    linked = {target for page in PAGES for target, _ in links(page) if target != (ROOT / page).resolve()}
    assert [page for page in PAGES if page != "README.md" and (ROOT / page).resolve() not in linked] == []


@pytest.mark.parametrize("page", [page for page in PAGES if page.startswith("docs/guides/")])
def test_a_guide_has_under_700_words(page):
    assert len(PAGES[page].split()) < 700
