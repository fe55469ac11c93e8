"""Folders saved by release 0.1.0 open, and answer as they did."""

import json
from pathlib import Path

import numpy as np
import pytest
from release.models import TEXTS, answers

from clausewise import TextClassifier

MODELS = Path(__file__).parent.parent / "fixtures" / "release-0.1.0"
EXPECTED = {row["model"]: row for row in map(json.loads, (MODELS / "expected.jsonl").read_text().splitlines())}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_folder_answers_as_it_did(name):
    expected = EXPECTED[name]
    found = answers(TextClassifier.load(MODELS / name), [method for method in expected["spans"] if " " not in method])
    # Processors differ in how their int8 kernels round and saturate.
    tolerance = 0.05 if name == "onnx-int8" else 1e-4
    assert found["classes"] == expected["classes"]
    assert found["predictions"] == expected["predictions"] or name == "onnx-int8"
    assert found["abstains"] == [*(doubt > 0 for doubt in found["doubt"]), True]
    np.testing.assert_allclose(found["probabilities"], expected["probabilities"], atol=tolerance)
    np.testing.assert_allclose(found["doubt"], expected["doubt"], atol=10 * tolerance, rtol=10 * tolerance)
    for method, spans in expected["spans"].items():
        np.testing.assert_allclose(found["spans"][method], spans, atol=10 * tolerance, err_msg=method)


@pytest.mark.parametrize("name", ["bert", "textcnn", "multi-label"])
def test_a_released_folder_can_be_saved_again(name, tmp_path):
    TextClassifier.load(MODELS / name).save(tmp_path / "again")
    again = TextClassifier.load(tmp_path / "again")
    np.testing.assert_allclose(again.predict_proba(TEXTS), EXPECTED[name]["probabilities"], atol=1e-4)
    np.testing.assert_allclose(again.doubt(TEXTS[:-1]), EXPECTED[name]["doubt"], atol=1e-3, rtol=1e-3)
