"""The reference names all that the product offers, and nothing that it lacks."""

import inspect
import re
from pathlib import Path

import pytest
from release import surface

import clausewise

REFERENCE = Path(__file__).parent.parent / "docs" / "reference"


def page(name):
    return (REFERENCE / f"{name}.md").read_text(encoding="utf-8")


def names_in(text):
    """The words in a text's code spans."""
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def test_every_command_and_flag_is_documented(tmp_path):
    shared, *parts = re.split(r"^## ([a-z]+)$", page("commands"), flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    facts = [fact.split() for fact in surface.command_facts(tmp_path)]
    assert set(sections) == {fact[1] for fact in facts if len(fact) == 2}
    for command, section in sections.items():
        flags = {fact[-1] for fact in facts if fact[1:3] == [command, "has"]} - {"-h"}
        assert flags - names_in(shared + section) == set(), command
        assert {name for name in names_in(section) if name.startswith("-")} - flags == set(), command


def test_every_public_name_and_argument_is_documented():
    members = [name for name in vars(clausewise.TextClassifier) if name[0] != "_" and not name.endswith("_request")]
    functions = [clausewise.TextClassifier, clausewise.read, clausewise.audit, clausewise.compare, clausewise.label]
    functions += [member for name in members if callable(member := getattr(clausewise.TextClassifier, name))]
    arguments = {name for function in functions for name in inspect.signature(function).parameters} - {"self"}
    assert {*clausewise.__all__, *members, *arguments} - names_in(page("python")) == set()


@pytest.mark.parametrize("name", ["Transformer", "SANet", "TextCNN", "ATMix", "Mixup", "TMix", "SSMix", "TreeMix"])
def test_every_setting_is_documented(name):
    assert set(getattr(clausewise, name)().get_params()) - {"name"} - names_in(page("settings")) == set()


def test_every_released_json_key_is_documented():
    released = (Path(surface.__file__).parent / "surface-0.1.0.txt").read_text(encoding="utf-8")
    keys = set(re.findall(r"^json \w+ \.(\w+)$", released, re.M)) - {"rationales"}  # That one is the input's column.
    assert len(keys) > 50
    assert keys - names_in(page("json")) == set()
