"""No accuracy, confidence or limit of abstention rests on rows that the model trained on."""

import shutil

import numpy as np
import pytest
import tiny

from clausewise import InputError, TextClassifier, Transformer
from clausewise.calibration.unseen import trained_on
from clausewise.core.errors import DataWarning


def arbitrary(count, seed):
    """Texts whose labels can only be learned by heart, so that any honest accuracy is near one half."""
    rng = np.random.default_rng(seed)
    words = [*tiny.GOOD, *tiny.BAD, *tiny.THINGS]
    return [" ".join(rng.choice(words, 6)) for _ in range(count)], rng.permutation(["a", "b"] * (count // 2)).tolist()


TEXTS, LABELS = arbitrary(90, 0)
MARKS = [[text.split()[0]] for text in TEXTS[:6]] + [None] * 84


@pytest.fixture(scope="module")
def by_heart(backbone):
    model = TextClassifier(backbone("textcnn", filters=40, word_dropout=0.0), "none", epochs=20).fit(TEXTS, LABELS)
    assert model.predict(TEXTS).tolist() == LABELS
    return model


def test_an_update_on_the_old_rows_is_measured_by_models_that_never_saw_them(by_heart):
    newer = by_heart.update(TEXTS, LABELS, rationales=MARKS, epochs=10)
    assert (newer.training_["update"]["trained"], newer.training_["held_out_rows"]) == ("network", 90)
    assert newer.training_["held_out_accuracy"] < 0.7
    assert newer.predict_proba(arbitrary(200, 1)[0]).max(1).mean() < 0.7


def test_where_the_first_encoder_is_gone_an_update_claims_no_accuracy(encoder_folder, tmp_path):
    shutil.copytree(encoder_folder("bert"), tmp_path / "first")
    old = TextClassifier(Transformer(tmp_path / "first"), epochs=2).fit(TEXTS, LABELS)
    shutil.rmtree(tmp_path / "first")
    newer = old.update(TEXTS, LABELS, epochs=2)
    assert (newer.training_["held_out_rows"], newer.training_["held_out_accuracy"]) == (0, None)
    assert newer.describe()["temperature"] == old.describe()["temperature"]
    assert not newer.summarize(TEXTS)["corrected"]


def test_calibrating_leaves_the_training_rows_out(by_heart):
    texts, labels = arbitrary(60, 2)
    tuned = by_heart.calibrate(TEXTS + texts, LABELS + labels)
    assert tuned.training_["held_out_rows"] == pytest.approx(60, abs=1)
    assert tuned.training_["held_out_accuracy"] < 0.7
    with pytest.raises(InputError, match="trained on 90 of these 93 rows"):
        by_heart.calibrate(TEXTS + texts[:3], LABELS + labels[:3])


def test_validation_rows_that_train_are_left_out(by_heart, backbone):
    texts, labels = arbitrary(30, 3)
    both = TEXTS + texts, LABELS + labels
    assert TextClassifier(backbone("textcnn"), epochs=1).fit(TEXTS, LABELS, both).training_["validation_rows"] == 30
    assert by_heart.update(*arbitrary(10, 4), both).training_["update"]["old_classes"]["rows"] == 30


def test_a_chance_match_of_a_checksum_is_not_taken_for_a_training_row_but_relabelled_rows_are(by_heart):
    texts, labels = arbitrary(4000, 5)
    assert by_heart.predictor_.trained_rows.trained_on(texts).any()
    assert not trained_on(by_heart.predictor_, texts, labels).any()
    assert trained_on(by_heart.predictor_, TEXTS[:3], ["c"] * 3).all()


@pytest.fixture(scope="module")
def live(trained):
    texts, labels = tiny.reviews(200, 7, noise=0.3)
    return trained("textcnn").calibrate(texts, labels, target_accuracy=0.8)


def test_an_update_of_the_head_keeps_a_live_calibration_even_beside_easier_rows(live):
    newer = live.update(*tiny.reviews(10, 8), tiny.reviews(100, 9))
    assert newer.training_["calibration"] == live.training_["calibration"]
    assert newer.describe()["temperature"] == live.describe()["temperature"]
    assert newer.training_["held_out_accuracy"] == pytest.approx(live.training_["held_out_accuracy"], abs=0.03)


def test_an_update_of_the_encoder_drops_the_target_with_the_calibration(live):
    with pytest.warns(DataWarning, match="calibration is dropped, and so is its target"):
        newer = live.update(*tiny.reviews(160, 8), epochs=2)
    assert (newer.target_accuracy, newer.describe()["target_accuracy"]) == (None, None)
