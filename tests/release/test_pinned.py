"""The folders that releases wrote open whole, answer as they did, survive a new save, and can be updated."""

import json
import shutil

import numpy as np
import pytest
import tiny
from release import answers
from release.answers import FIXTURES, as_json, assert_keeps

from clausewise import TextClassifier

PINS = {
    f"{pin['model']} by {file.parent.name}": pin
    for file in sorted(FIXTURES.glob("release-*/answers.jsonl"))
    for pin in map(json.loads, file.read_text().splitlines())
}
FOLDERS = sorted(file.parent.relative_to(FIXTURES).as_posix() for file in FIXTURES.glob("*/*/clausewise.json"))
TRAINED = [name for name in FOLDERS if "onnx" not in name]
ONLY_WHERE_THEY_APPLY = {"update", "calibration", "named_classes", "revision", "held_out_kind", "indicator_matrix"}
"""A record may gain keys, but not these: a program reads something from their being there."""
ROUGH = 0.05
"""Processors differ in how their int8 and bfloat16 kernels round."""
LAST_DIGITS = 1e-12
"""They also differ in the last digit of a logarithm, from which the limits of abstention are computed."""


def by_label(record):
    """Releases gave `classes_` in the head's order. It is now sorted, but for the columns of an indicator matrix."""
    return record if record["training"].get("indicator_matrix") else record | {"classes": sorted(record["classes"])}


def assert_summary_agrees(now, then):
    """Shares are now corrected more cautiously, and count known rows by their labels, so the intervals only overlap."""
    counts = {label: {"predicted": each["predicted"]} for label, each in then["shares"].items()}
    assert_keeps(now, then | {"shares": counts})
    for label, each in then["shares"].items():
        new, old = now["shares"][label]["interval"], each["interval"]
        assert new is None if old is None else max(new[0], old[0]) <= min(new[1], old[1])


def assert_answers_as_pinned(model, pin):
    assert_keeps(as_json(answers.record(model)), by_label(pin["record"]), LAST_DIGITS)
    assert model.training_.keys() & ONLY_WHERE_THEY_APPLY == pin["record"]["training"].keys() & ONLY_WHERE_THEY_APPLY
    expected = pin["predictions"]
    if pin["model"].endswith(("int8", "bf16")):
        probabilities = [{"probabilities": row["probabilities"]} for row in expected["rows"]]
        assert_keeps(as_json(model.predict_rows(answers.TEXTS)), probabilities, ROUGH)
    else:
        found = as_json(answers.predictions(model))
        assert_keeps(found, {key: value for key, value in expected.items() if key != "summary"}, 1e-3)
        if "summary" in expected:
            assert_summary_agrees(found["summary"], expected["summary"])
    if "fast" in pin:
        quick = model.set_params(fast=True).predict_proba(answers.TEXTS[:-1])
        columns = [pin["record"]["classes"].index(label) for label in by_label(pin["record"])["classes"]]
        np.testing.assert_allclose(quick, np.array(pin["fast"])[:, columns], atol=ROUGH)
        model.set_params(fast=False)


def test_every_folder_is_pinned_and_so_is_every_format():
    assert {pin["model"] for pin in PINS.values()} == set(FOLDERS)
    assert {json.loads((FIXTURES / name / "clausewise.json").read_text())["format"] for name in FOLDERS} >= {1, 2, 3}


@pytest.mark.parametrize("name", PINS)
def test_a_model_answers_as_it_did_before_and_after_a_new_save(name, tmp_path):
    pin = PINS[name]
    model = TextClassifier.load(FIXTURES / pin["model"])
    assert_answers_as_pinned(model, pin)
    if pin["model"] in TRAINED:
        model.save(tmp_path / "again")
        again = TextClassifier.load(tmp_path / "again")
        assert_answers_as_pinned(again, pin)
        for fast in {False, "fast" in pin}:
            before, after = (each.set_params(fast=fast).predict_rows(answers.TEXTS) for each in (model, again))
            assert_keeps(after, before, 1e-6)


@pytest.mark.parametrize("name", [name for name, pin in PINS.items() if "description" in pin["record"]])
def test_inspect_says_what_it_did(name, cli):
    folder = FIXTURES / PINS[name]["model"]
    stored = json.loads((folder / "clausewise.json").read_text())
    expected = PINS[name]["record"]["description"] | {key: stored[key] for key in ("format", "versions")}
    expected["export"] = stored.get("export", {}).get("format")
    assert_keeps(json.loads(cli("inspect", folder, "--json")[1]), expected)


@pytest.mark.parametrize("name", TRAINED)
def test_a_model_can_be_updated_and_saved(name, tmp_path):
    old, texts = TextClassifier.load(FIXTURES / name), tiny.reviews(12, seed=12)[0]
    is_multi_label = old.describe()["task"] == "multi-label"
    labels = np.roll(old.predict(texts), 1, axis=0) if is_multi_label else np.resize(old.classes_, len(texts))
    old.update(texts, labels).save(tmp_path / "new")
    new = TextClassifier.load(tmp_path / "new")
    assert new.classes_.tolist() == old.classes_.tolist()
    assert new.training_["update"]["number"] == old.training_.get("update", {}).get("number", 0) + 1
    assert new.training_.get("backbone") == old.training_.get("backbone")


@pytest.mark.parametrize(
    "name",
    [
        "format-1/bert",
        "format-1/sanet",
        "format-2/dense",
        "release-c134117/student",
        "release-2763d1d/from-names",
        "release-2763d1d/ignore",
        "release-2763d1d/updated-foreign",
    ],
)
def test_a_models_encoder_can_train_further_and_learn_a_class(name):
    old, (texts, labels) = TextClassifier.load(FIXTURES / name), tiny.reviews(24, seed=13)
    labels = [old.classes_[int(label == "good")] for label in labels]
    new = old.update([*texts, *tiny.ASIDES], [*labels, *["aside"] * len(tiny.ASIDES)], epochs=2)
    assert new.classes_.tolist() == sorted([*old.classes_, "aside"], key=str)
    assert new.training_["update"]["trained"] == "network"
    assert new.describe()["ignore"] == old.describe()["ignore"]
    assert not np.allclose(new.embed(texts), old.embed(texts))


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("release-*/project-*")), ids=lambda folder: folder.name)
def test_a_project_opens_whole_and_its_steps_can_be_undone(folder, encoder_folder, tmp_path):
    (tmp_path / "project").mkdir()
    shutil.copy(folder / "project.sqlite", tmp_path / "project")
    found = answers.with_page(answers.contents_and_undoing, None, tmp_path / "project", backbone=encoder_folder("bert"))
    assert_keeps(found, json.loads((folder / "answers.json").read_text()))
