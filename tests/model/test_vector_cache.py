"""`Vectors` reads each text once, and `with_head` drops what a new head makes stale."""

import numpy as np
import pytest

from clausewise.core.progress import Reporter
from clausewise.model.predictor import Head
from clausewise.model.vectors import Vectors

TEXTS = ["the film was great", "a private word", "the film was great"]


class Counting(Reporter):
    read = 0

    def stage(self, description, total):
        self.read += total
        return super().stage(description, total)


@pytest.fixture
def encoder(trained):
    return trained("textcnn").predictor_.encoder


def test_a_text_is_read_once_with_progress(encoder):
    vectors = Vectors(encoder, reporter := Counting())
    np.testing.assert_allclose(vectors.of(TEXTS), encoder.represent(TEXTS), atol=1e-6)
    vectors.of([*TEXTS, "new"])
    assert reporter.read == 3
    vectors.forget(["new"])
    assert vectors.has(["new", TEXTS[0]]).tolist() == [False, True]


def test_the_store_serves_only_its_own_encoder_and_holds_no_text(encoder, trained, tmp_path):
    expected = Vectors(encoder, store=(file := tmp_path / "vectors")).of(TEXTS)
    assert b"private" not in file.read_bytes()
    np.testing.assert_array_equal(Vectors(encoder, reporter := Counting(), file).of(TEXTS), expected)
    assert reporter.read == 0
    assert not Vectors(trained("sanet").predictor_.encoder, store=file).has(TEXTS).any()


def test_a_damaged_store_is_started_afresh(encoder, tmp_path):
    (file := tmp_path / "vectors").write_bytes(b"not a database" * 100)
    Vectors(encoder, store=file).of(TEXTS)
    assert Vectors(encoder, store=file).has(TEXTS).all()


def test_a_new_head_drops_the_measured_errors_and_the_fast_path(trained):
    model = trained("textcnn").predictor_
    changed = model.with_head(Head.of(-model.head.weight, model.head.bias))
    assert model.calibration.errors
    assert (changed.calibration.errors, changed.calibration.fast) == (None, None)
