"""The real path. Start `make teacher`, and set CLAUSEWISE_TEST_TEACHER to its address."""

import os

import pytest
import tiny

ADDRESS = os.environ.get("CLAUSEWISE_TEST_TEACHER")


@pytest.mark.slow
@pytest.mark.skipif(not ADDRESS, reason="CLAUSEWISE_TEST_TEACHER names no running teacher")
def test_a_language_model_labels_and_quotes(student):
    texts, labels = tiny.reviews(16)
    classes = {"good": "the writer praises something", "bad": "the writer complains"}
    model = student().fit(texts, labels[:8] + [None] * 8, classes=classes, teacher=ADDRESS, teacher_model="local")
    assert model.training_["teacher"]["against_labels"]["share"] >= 0.75
    assert model.training_["teacher_rows"] == 8
    assert model.training_["marked_rows"] > 0
