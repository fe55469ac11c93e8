"""A model's measured errors follow it through saving, calibration and updates."""

import json
from dataclasses import replace

import fresh
import numpy as np
import pytest
import tiny
from tiny import topics

from clausewise import InputError, TextClassifier
from clausewise.calibration.carry import carried
from clausewise.model.held_out import UNKNOWN, HeldOut
from clausewise.model.predictor import Head
from clausewise.persistence import store

TEXTS, LABELS = fresh.reviews(120, 3, trained=tiny.reviews(200)[0])


@pytest.fixture(scope="module")
def model(backbone):
    return TextClassifier(backbone("textcnn"), epochs=4).fit(*tiny.reviews(160), (TEXTS, LABELS))


def errors_of(model):
    return model.predictor_.calibration.errors


def logits_of(model, texts):
    return model.predictor_.logits(model.embed(texts))


def test_they_are_the_held_out_rows_as_the_model_reads_them_also_after_saving(model, tmp_path):
    model.save(tmp_path / "saved")
    for each in (model, TextClassifier.load(tmp_path / "saved")):
        np.testing.assert_allclose(errors_of(each).logits, logits_of(model, TEXTS), atol=1e-4)
        assert model.classes_[errors_of(each).labels].tolist() == LABELS
    manifest = json.loads((tmp_path / "saved" / "clausewise.json").read_text())
    assert "errors.safetensors" in manifest["files"]


def test_errors_of_other_classes_are_damage(model, tmp_path):
    old = model.predictor_
    wrong = HeldOut.of(np.zeros((3, 2)), np.arange(3))
    store.save(replace(old, calibration=replace(old.calibration, errors=wrong)), tmp_path / "model")
    with pytest.raises(InputError, match=r"damaged: errors\.safetensors does not fit its labels"):
        TextClassifier.load(tmp_path / "model")


def test_calibrating_measures_them_again_on_the_rows_in_scope(model):
    texts, labels = fresh.reviews(30, 4, noise=0.3)
    tuned = model.calibrate([*texts, "hotel"], [*labels, "other"], out_of_scope="other")
    np.testing.assert_allclose(errors_of(tuned).logits, logits_of(tuned, texts), atol=1e-4)
    assert tuned.summarize(texts)["errors"] == {"source": "held-out", "rows": 30, "simulated_rows": 0}


def test_what_the_old_logits_decide_of_a_new_head_is_carried_exactly(model):
    old = model.predictor_
    new = replace(old, head=Head.of(2 * old.head.weight[::-1], old.head.bias + 1))
    found = carried(old, new, old.calibration.abstention.familiarity)
    np.testing.assert_allclose(found.logits, new.logits(model.embed(TEXTS)), atol=1e-2)
    assert found.simulated.all() and (found.labels == errors_of(model).labels).all()


def test_a_new_class_brings_its_own_rows_to_the_old_ones(model):
    asides = [f"{first}, {second}." for first in tiny.ASIDES for second in tiny.ASIDES]
    newer = model.update(asides, ["none"] * 25)
    summary = newer.summarize([*tiny.reviews(75, seed=8)[0], *asides])
    assert summary["errors"] == {"source": "held-out", "rows": 120 + 25, "simulated_rows": 120}
    assert summary["classes"]["none"]["share"] == pytest.approx(0.25, abs=0.08)
    assert any("measured before the model was updated" in note for note in summary["notes"])


def test_several_labels_a_row_and_a_new_label_that_the_old_rows_were_not_asked_about(backbone):
    texts = tiny.reviews(200)[0]
    old = TextClassifier(backbone("textcnn"), epochs=8).fit(
        texts, [*map(topics, texts)], (TEXTS, [*map(topics, TEXTS)])
    )
    live = [text for text in tiny.reviews(200, seed=6)[0] if "bus" in text or "great" in text]
    classes = old.summarize(live)["classes"]
    for label, found in classes.items():
        assert found["share"] == pytest.approx(np.mean([label in topics(text) for text in live]), abs=0.05)
    assert "bus" in classes["bus"]["reasons"][0]["title"]
    more = tiny.reviews(30, seed=7)[0]
    errors = errors_of(old.update(more, [topics(text) + ["rain"] * ("rained" in text) for text in more]))
    assert errors.simulated.sum() == 120
    assert ((errors.labels[:, -1] == UNKNOWN) == errors.simulated).all()
