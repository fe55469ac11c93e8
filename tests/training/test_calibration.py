"""The temperature, thresholds and abstention, by hand and on simulated rows."""

from dataclasses import replace

import numpy as np
import pytest
import tiny
from scipy.special import expit

from clausewise import InputError, TextClassifier
from clausewise.api.predict import predict
from clausewise.calibration.calibrate import abstention_of, fit_temperature, fit_thresholds, with_small_classes_lifted
from clausewise.core.arrays import softmax
from clausewise.core.errors import DataWarning
from clausewise.core.progress import Reporter
from clausewise.model.abstention import Abstention, Familiarity
from clausewise.model.calibration import Calibration
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Head, Predictor
from clausewise.task import Task
from clausewise.task.examples import Examples
from clausewise.task.labels import class_numbers
from clausewise.task.splits import even_sample, folds
from clausewise.training.train import build, train

FOREIGN = ["zebra quark 17 ### xylophone", "hotel hotel hotel hotel hotel hotel", "the"]


def test_the_temperature_undoes_a_known_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 3))
    labels = (softmax(logits).cumsum(1) < rng.random((5000, 1))).sum(1)
    assert fit_temperature(Task.choice([*"abc"]), 2.5 * logits, labels) == pytest.approx(2.5, rel=0.07)
    assert fit_temperature(
        Task.yes_or_no([*"abc"]), 0.5 * logits, rng.random(logits.shape) < expit(logits)
    ) == pytest.approx(0.5, rel=0.07)


def test_a_few_right_answers_do_not_mean_certainty():
    logits = np.tile([3.0, 0.0], (10, 1))
    assert softmax(logits / fit_temperature(Task.choice([*"ab"]), logits, np.zeros(10, dtype=int)))[
        0, 0
    ] == pytest.approx(0.93, abs=0.025)


def test_each_label_gets_the_threshold_that_parts_its_rows():
    truth = np.arange(4000)[:, None] < [2000, 1000]
    low, high = fit_thresholds(np.where(truth, [0.3, 0.9], [0.15, 0.7]), truth)
    assert 0.15 < low <= 0.3
    assert 0.7 < high <= 0.9


def test_few_rows_give_thresholds_near_one_value():
    def spread(rows):
        truth = np.arange(rows)[:, None] < [rows / 2, rows / 4]
        return np.ptp(fit_thresholds(np.where(truth, [0.3, 0.9], [0.15, 0.7]), truth))

    assert spread(70) < 0.15 < 0.35 < spread(2000)


def test_abstaining_has_a_reason_and_a_doubt(trained, backbone):
    ordinary, foreign, blank = trained("textcnn").predict_rows([tiny.reviews(160)[0][0], FOREIGN[0], " "])
    assert [row["abstain_reason"] for row in (ordinary, foreign, blank)] == [None, "unfamiliar", "blank"]
    assert (
        ordinary["doubt"] <= 0 < foreign["doubt"] == pytest.approx(trained("textcnn").doubt(FOREIGN[:1])[0], abs=1e-3)
    )
    assert blank["doubt"] is None
    strict = trained("textcnn").predictor_.with_options(precision="fp32", target_accuracy=0.9999999)
    assert "unsure" in {row.abstain_reason for row in predict(strict, tiny.reviews(20)[0])}
    assert [each.abstain_reason for each in trained("textcnn").explain([FOREIGN[0], ""])] == ["unfamiliar", "blank"]


def test_small_classes_are_lifted_until_they_are_predicted():
    logits = np.stack([np.arange(1.0, 41), np.zeros(40)], axis=1)
    labels, small = (np.arange(40) < 2).astype(int), np.array([False, True])
    model = Predictor(None, Head.of(np.eye(2), np.zeros(2)), Task.choice([*"ab"]))
    lifted, held = with_small_classes_lifted(model, HeldOut.of(logits, labels), small)
    assert lifted.head.bias.tolist() == [0, 2.5]
    np.testing.assert_allclose(held.logits, lifted.logits(logits))
    assert not with_small_classes_lifted(model, HeldOut.of(-logits, labels), small)[0].head.bias.any()


def test_distance_counts_in_the_spread_of_each_direction():
    vectors = np.random.default_rng(0).normal(0, [1, 3], (4000, 2)) + np.repeat([[0, 0], [100, 0]], 2000, axis=0)
    familiarity = Familiarity.of(vectors, np.repeat([0, 1], 2000))
    distances = familiarity.distances(np.array([[100, 0], [2, 0], [100, 6]], dtype=np.float32))
    # The variances 1 and 9 are shrunk by a tenth towards their mean, and the mean is over two dimensions.
    assert distances == pytest.approx([0, np.sqrt(4 / 1.4 / 2), np.sqrt(36 / 8.6 / 2)], abs=0.08)


@pytest.fixture
def simulated():
    rng = np.random.default_rng(0)
    vectors, confidence = rng.normal(size=(9000, 8)), rng.uniform(0.5, 1, 9000)
    right, familiarity = rng.random(9000) < confidence, Familiarity.of(vectors[:1000], np.zeros(1000, dtype=int))
    held, new = slice(1000, 3000), slice(3000, None)
    abstention = Abstention(familiarity, confidence[held], familiarity.distances(vectors[held]), right[held])
    return abstention, confidence[new], vectors[new], right[new]


def test_about_a_tenth_of_new_ordinary_rows_abstain_and_far_ones_do(simulated):
    abstention, confidence, vectors, _ = simulated
    assert 0.06 < (abstention.doubt(confidence, vectors, None)[0] > 0).mean() < 0.11
    assert (abstention.doubt(np.ones(len(vectors)), vectors + 5, None)[0] > 0).all()


@pytest.mark.parametrize("target", [None, 0.9])
def test_rounding_does_not_change_whether_a_held_out_text_is_answered(simulated, target):
    own = simulated[0]
    for error in (-1e-6, 1e-6):
        doubt = own.doubt_at(own.confidence * (1 + error), own.distance * (1 - error), target)[0]
        assert ((doubt <= 0) == own.answered(target)).all()


def test_a_model_that_is_never_sure_still_abstains_on_a_toss_up(simulated):
    usual, _, vectors, _ = simulated
    weak = Abstention(usual.familiarity, 0.5 + (usual.confidence - 0.5) / 5, usual.distance, usual.right)
    assert (weak.doubt(np.array([0.501, 0.55]), 0 * vectors[:2], None)[0] > 0).tolist() == [True, False]


def test_a_target_accuracy_holds_on_new_rows(simulated):
    abstention, confidence, vectors, right = simulated
    answered = abstention.doubt(confidence, vectors, 0.9)[0] <= 0
    assert right[answered].mean() == pytest.approx(0.9, abs=0.025)
    assert answered.mean() > 0.25
    assert abstention.reaches(0.9)
    assert not abstention.reaches(0.9999)


def test_folds_hold_each_row_out_once_and_keep_copies_together():
    texts = [f"text {row % 12}" for row in range(24)] + ["lone"]
    parts = folds(Task.choice([*"abc"]), Examples(texts, np.array([0, 1] * 12 + [2])), 3, np.random.default_rng(0))
    assert sorted(row for _, held in parts for row in held) == list(range(24))
    assert all(len(held) == 8 and not {texts[r] for r in kept} & {texts[r] for r in held} for kept, held in parts)


def test_a_sample_takes_the_classes_in_turn():
    labels = np.array([0] * 50 + [1] * 10 + [2] * 2)
    assert np.bincount(labels[even_sample(labels, 12, np.random.default_rng(0))]).tolist() == [5, 5, 2]


@pytest.mark.parametrize("name", ["bert", "textcnn"])
def test_unfamiliar_texts_abstain_everywhere_and_after_saving(trained, name, tmp_path):
    model, ordinary = trained(name), tiny.reviews(200, seed=5)[0]
    assert model.abstains(ordinary).mean() < 0.25
    assert model.abstains(FOREIGN).all()
    texts = [*ordinary[:20], *FOREIGN, ""]
    expected = model.abstains(texts).tolist()
    assert [row["abstain"] for row in model.predict_rows(texts)] == expected
    assert [explanation.abstain for explanation in model.explain(texts)] == expected
    assert all(row["prediction"] for row in model.predict_rows(FOREIGN))
    model.save(tmp_path / "m")
    np.testing.assert_allclose(TextClassifier.load(tmp_path / "m").doubt(texts), model.doubt(texts), atol=1e-3)


def test_the_target_accuracy_can_change_after_training(backbone, cli, tmp_path):
    texts, labels = tiny.reviews(400, noise=0.2)
    model = TextClassifier(backbone("textcnn"), "none", target_accuracy=0.5, epochs=4).fit(texts, labels)
    lenient = model.evaluate(texts, labels)["coverage"]
    assert model.set_params(target_accuracy=0.99).evaluate(texts, labels)["coverage"] < 0.2 < 0.8 < lenient
    model.save(tmp_path / "m")
    _, strict, said = cli("predict", tmp_path / "m", "--input", texts[0])
    assert '"abstain": true' in strict
    assert "nearly every text abstains" in said
    assert '"abstain": false' in cli("predict", tmp_path / "m", "--input", texts[0], "--target-accuracy", 0.5)[1]
    assert "nearly every" not in cli("predict", tmp_path / "m", "--input", texts[0], "--target-accuracy", 0)[2]
    assert cli("predict", tmp_path / "m", "--input", "a", "--target-accuracy", 95)[0] == 2
    with pytest.raises(InputError, match="between 0 and 1"):
        model.set_params(target_accuracy=95).predict(["a"])
    with pytest.warns(DataWarning, match="nearly every text"):
        model.set_params(target_accuracy=0.99, epochs=1).fit(texts, labels)


@pytest.mark.parametrize("name", ["bert", "sanet"])
def test_few_rows_all_train_and_folds_calibrate_without_changing_the_model(backbone, name):
    rows = tiny.reviews(24)
    model = TextClassifier(backbone(name), "none", epochs=3, precision="fp32").fit(*rows)
    assert [model.training_[key] for key in ("rows", "validation_rows", "held_out_rows")] == [24, 0, 24]
    assert model.predictor_.calibration.temperature != 1
    plan = tiny.plan(*rows, backbone=backbone(name), epochs=3, precision="fp32")
    uncalibrated = train(build(plan, Reporter()), plan, Reporter())
    np.testing.assert_allclose(uncalibrated.encoder.represent(rows[0]), model.embed(rows[0]), atol=1e-5)


def test_out_of_fold_rows_are_not_known_by_heart(backbone):
    texts, labels = [f"word{row} other{row}" for row in range(60)], ["a", "b"] * 30
    model = TextClassifier(backbone("textcnn", dropout=0, word_dropout=0, min_count=1), "none", epochs=12).fit(
        texts, labels
    )
    assert model.training_["held_out_accuracy"] < 0.7 < 0.95 < model.score(texts, labels)


def test_a_model_that_only_guesses_is_reported(backbone):
    with pytest.warns(DataWarning, match="no better than always naming"):
        TextClassifier(backbone("textcnn"), "none", epochs=1).fit([f"word{row}" for row in range(12)], ["a", "b"] * 6)


def test_four_rows_train_without_calibration(backbone):
    model = TextClassifier(backbone("sanet"), epochs=2).fit(*tiny.reviews(4))
    assert model.abstains([*FOREIGN, " "]).tolist() == [False, False, False, True]
    assert any("only blank texts abstain" in note for note in model.notes_)


def test_twenty_to_one_does_not_collapse(backbone):
    texts, labels = tiny.reviews(800)
    rows = [row for row in range(800) if labels[row] == "good" or row < 40]
    model = TextClassifier(backbone("sanet", batch_size=32)).fit(
        [texts[row] for row in rows], [labels[row] for row in rows]
    )
    assert model.evaluate(*tiny.reviews(200, seed=1))["per_class"]["bad"]["recall"] > 0.5
    assert any("20 times as many rows" in note for note in model.notes_)
    assert any("held-out rows of rare classes" in note for note in model.notes_)


def test_two_mistyped_labels_do_not_make_a_file_imbalanced(backbone):
    texts, labels = tiny.reviews(120)
    model = TextClassifier(backbone("sanet"), epochs=1).fit(texts, ["godo", "godo", *labels[2:]])
    assert model.training_["class_weight"] is None


def test_copies_do_not_make_few_rows_many(backbone):
    texts, labels = tiny.reviews(20)
    assert TextClassifier(backbone("sanet"), epochs=1).fit(texts * 15, labels * 15).training_["validation_rows"] == 0


def test_truth_values_and_their_numbers_are_the_same_labels():
    assert class_numbers(["1", "0", "2"], [False, True]).tolist() == [1, 0, -1]
    assert class_numbers(["TRUE", "false"], [0, 1]).tolist() == [1, 0]
    assert class_numbers(["true"], [0, 1, 2]).tolist() == [-1]


@pytest.mark.parametrize(("foretells", "share_far"), [(False, 0.02), (True, 0.046)])
def test_the_share_that_abstains_goes_to_distance_only_if_that_foretells_mistakes(foretells, share_far):
    rng = np.random.default_rng(0)
    logits, distances = np.c_[np.zeros(4000), rng.uniform(0, 2, 4000)], np.exp(rng.uniform(0, 1, 4000))
    far = distances > np.quantile(distances, 0.8)
    right = rng.random(4000) < expit(logits[:, 1]) + np.where(far, -0.1 if foretells else 0.05, 0)
    held, familiarity = HeldOut.of(logits, right.astype(int), distances), Familiarity(np.eye(2), np.eye(2))
    saved = Abstention.from_arrays(abstention_of(Task.choice([0, 1]), held, familiarity).arrays())
    assert (distances > saved.limits(None)[1]).mean() == pytest.approx(share_far, abs=0.01)
    assert 1 - saved.answered(None).mean() == pytest.approx(0.09, abs=0.005)


@pytest.mark.parametrize("name", ["sanet", "textcnn"])
def test_a_text_of_mostly_unknown_words_is_unfamiliar_in_every_result(trained, name, tmp_path):
    trained(name).save(tmp_path / "m")
    model, usual = TextClassifier.load(tmp_path / "m"), tiny.reviews(160)[0][0]
    texts = [f"{usual} Wirklich?", usual + " das war wirklich ein langer Abend" * 6]
    model.predictor_ = replace(model.predictor_, calibration=Calibration())  # Nothing else can make it abstain.
    assert model.abstains(texts).tolist() == [False, True]
    for rows in (model.predict_rows(texts), model.predict_clauses(texts), map(vars, model.explain(texts))):
        assert [row["abstain_reason"] for row in rows] == [None, "unfamiliar"]
    assert model.evaluate(texts, ["good", "good"])["coverage"] == 0.5
