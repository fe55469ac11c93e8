"""The reference names all that the product offers, and no flag that it lacks."""

import inspect
import json
import re
from pathlib import Path

import pytest
import subjects
import tiny
import typer

import clausewise
from clausewise.cli import app

DOCS = Path(__file__).parent.parent / "docs"
SMALL = "--backbone sanet:hidden=8,embedding=8"
# Each command, after the section of json.md that describes its output.
OUTPUTS = [
    ("inspect", "inspect rows.jsonl --json"),
    ("inspect", "inspect model --json"),
    ("discover", "discover subjects.jsonl --backbone ./encoder --topics 3 --json"),
    ("audit", f"audit rows.jsonl {SMALL}"),
    ("train", f"train rows.jsonl -o new {SMALL} --epochs 2 --augment atmix:targets=all --json"),
    ("train", "train rows.jsonl --from model -o newer --json"),
    ("predict", "predict model rows.jsonl --per-clause"),
    ("explain", "explain model rows.jsonl"),
    ("suggest", "suggest model texts.jsonl -n 3"),
    ("summarize", "summarize model rows.jsonl --by date --json"),
    ("evaluate", "evaluate model rows.jsonl --explanations --attention --against model --by date --json"),
    ("evaluate", "evaluate model live.jsonl --out-of-scope other --json"),
    ("calibrate", "calibrate model live.jsonl -o tuned --out-of-scope other --json"),
    ("compare", f"compare rows.jsonl {SMALL} --epochs 2 --seeds 2 --json"),
    ("attention", "attention model --input great --json"),
    ("export", "export model rows.jsonl -o exported --json"),
]
# These keys hold objects that are keyed by the user's data, or that another section or page describes.
DESCRIBED_ELSEWHERE = {"augment", "backbone", "diagonality", "sample", "scores", "skipped", "training", "versions"}


def page(name):
    return (DOCS / "reference" / f"{name}.md").read_text(encoding="utf-8")


def sections(name):
    """A page's opening, and its sections that are named after a command."""
    opening, *parts = re.split(r"^## ([a-z]+)$", page(name), flags=re.M)
    return opening, dict(zip(parts[::2], parts[1::2], strict=True))


def names_in(text):
    """The words in a text's code spans."""
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def keys_in(value):
    """The keys of a JSON value, at any depth."""
    if isinstance(value, list):
        for item in value:
            yield from keys_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield key
            if key not in DESCRIBED_ELSEWHERE:
                yield from keys_in(item)


def test_every_command_and_flag_is_documented():
    shared, documented = sections("commands")
    commands = typer.main.get_command(app).commands
    assert set(documented) == set(commands)
    for name, command in commands.items():
        flags = {flag for one in command.params for flag in [*one.opts, *one.secondary_opts] if flag.startswith("-")}
        assert flags - names_in(shared + documented[name]) == set(), name
        assert {word for word in names_in(documented[name]) if word.startswith("-")} - flags == set(), name


def test_every_public_name_and_argument_is_documented():
    own = [kind for kind in clausewise.TextClassifier.__mro__ if kind.__module__.startswith("clausewise")]
    members = [name for kind in own for name in vars(kind) if name[0] != "_" and not name.endswith("_request")]
    functions = [value for name in clausewise.__all__ if inspect.isfunction(value := getattr(clausewise, name))]
    functions += [member for name in members if callable(member := getattr(clausewise.TextClassifier, name))]
    functions.append(clausewise.TextClassifier)
    arguments = {name for function in functions for name in inspect.signature(function).parameters} - {"self"}
    assert {*clausewise.__all__, *members, *arguments} - names_in(page("python")) == set()


@pytest.mark.parametrize(
    "name", ["Transformer", "SANet", "TextCNN", "Static", "ATMix", "Mixup", "TMix", "SSMix", "TreeMix"]
)
def test_every_setting_is_documented(name):
    assert set(getattr(clausewise, name)().get_params()) - {"name"} - names_in(page("settings")) == set()


@pytest.fixture
def users_words(tmp_path, monkeypatch, model_folder, encoder_folder):
    """Writes the files that OUTPUTS read, and gives their columns and values, which become keys too."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").symlink_to(model_folder)
    (tmp_path / "encoder").symlink_to(encoder_folder("bert"))
    years = [str(year) for year in range(2020, 2026)]
    rows = [
        {"text": text, "label": label, "rationales": text.split(", ")[0], "date": f"{years[row % 6]}-01-01"}
        for row, (text, label) in enumerate(zip(*tiny.reviews(48, 5, noise=0.2), strict=True))
    ]
    tables = {
        "rows": rows,
        "texts": [{"text": row["text"]} for row in rows],
        "subjects": [{"text": text} for text in subjects.texts_and_subjects()[0]],
        "live": [*rows, {"text": "hotel hotel", "label": "other"}],
    }
    for name, table in tables.items():
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in table))
    return {*rows[0], "good", "bad", "other", *years, *(row["date"] for row in rows)}


@pytest.mark.slow
@pytest.mark.parametrize(("section", "command"), OUTPUTS)
def test_every_json_key_is_documented(section, command, cli, users_words):
    code, output, errors = cli(*command.split())
    assert code == 0, errors
    result = json.loads(output) if "--json" in command else [json.loads(line) for line in output.splitlines()]
    keys, documented = set(keys_in(result)) - users_words, sections("json")[1]
    if section == "compare":  # A run's history is that of `train`.
        keys -= names_in(documented["train"].partition("### History")[2].partition("###")[0])
    assert keys
    assert keys - names_in(documented[section]) == set()


def test_every_json_section_is_checked():
    assert set(sections("json")[1]) == {section for section, _ in OUTPUTS}
