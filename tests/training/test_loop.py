import re
from dataclasses import replace

import fresh
import numpy as np
import pytest
import tiny

from clausewise import InputError, TextClassifier
from clausewise.core.errors import DataWarning
from clausewise.model.calibration import Calibration
from clausewise.task import Task, splits
from clausewise.task.examples import Examples
from clausewise.task.labels import class_numbers
from clausewise.training.class_weights import given_weights
from clausewise.training.loop import Loop
from clausewise.training.optimizer import Optimizer
from clausewise.training.scoring import Scores

TWO = Task.choice(["a", "b"])


def hold_out(texts, labels, rng):
    return splits.hold_out(TWO, Examples(texts, labels), rng, 0.1)


def test_the_split_is_stratified_and_spares_small_classes():
    labels = np.array([0] * 100 + [1] * 20 + [2] * 5 + [3])
    kept, held = hold_out([f"text {row}" for row in range(len(labels))], labels, np.random.default_rng(0))
    assert np.bincount(labels[held], minlength=4).tolist() == [10, 2, 1, 0]
    assert sorted(kept + held) == list(range(len(labels)))


@pytest.mark.parametrize("seed", range(5))
def test_copies_never_straddle_the_split(seed):
    texts = [f"Text {row}" for row in range(40)] + [f" text  {row}" for row in range(40)]
    labels = np.array([0, 1] * 20 + [0] * 40)
    kept, held = hold_out(texts, labels, np.random.default_rng(seed))
    assert held
    assert not {row % 40 for row in kept} & {row % 40 for row in held}


def test_labels_from_another_file_find_their_class():
    assert class_numbers(["1", 2.0, "Spam ", "eggs"], [1, 2, "spam"]).tolist() == [0, 1, 2, -1]


def test_balanced_weights_by_hand():
    assert given_weights("balanced", TWO, np.array([0, 0, 0, 1])) == pytest.approx([2 / 3, 2])


def test_class_weights_move_an_undecidable_text(backbone):
    def share(weight):
        model = TextClassifier(backbone("textcnn"), "none", weight, epochs=6)
        return model.fit(["same text"] * 40, ["a"] * 36 + ["b"] * 4).predict_proba(["same text"])[0, 1]

    assert share("none") < share(None) < 0.35 < share("balanced")


@pytest.mark.parametrize("name", ["bert", "sanet"])
def test_small_data_gets_smaller_batches_and_more_epochs(backbone, name):
    few, many = (tiny.plan(*tiny.reviews(rows), backbone=backbone(name)).recipe for rows in (100, 10_000))
    assert few.epochs > many.epochs / many.parts >= 1
    assert few.batch_size < many.batch_size


@pytest.fixture
def scripted(backbone, monkeypatch, caplog):
    """Train with each epoch's logits on 60 validation rows given, and return the kept epoch and the epochs' lines."""

    def train(*epochs, augment="none"):
        valid = Examples([""] * 60, np.ones(60, dtype=int))
        scores = (Scores.of(TWO, np.c_[np.zeros(60), logits], valid, None) for logits in epochs)
        monkeypatch.setattr(Loop, "_validate", lambda _: next(scores))
        rows = tiny.reviews(60)
        with caplog.at_level("INFO", "clausewise"):
            model = TextClassifier(backbone("textcnn"), augment, epochs=len(epochs)).fit(*rows, fresh.reviews(60, 1))
        return model.training_["best_epoch"], [line for line in caplog.messages if line.startswith("Epoch")]

    return train


def wrong(*rows):
    return np.where(np.isin(np.arange(60), range(*rows)), -2.0, 2.0)


@pytest.mark.parametrize("augment", ["none", "mixup", "atmix"])
@pytest.mark.parametrize("last", [wrong(3, 6), wrong(3, 8), 2 * wrong(3, 6)], ids=["tie", "noise", "overconfident"])
def test_an_earlier_epoch_does_not_win_by_noise(scripted, augment, last):
    assert scripted(wrong(3), wrong(20), last, augment=augment)[0] == 3


@pytest.mark.parametrize("augment", ["none", "mixup", "atmix"])
def test_an_earlier_epoch_wins_if_it_is_clearly_better(scripted, augment):
    assert scripted(wrong(3), wrong(9), augment=augment)[0] == 1


def test_a_run_cannot_slide_downhill_in_steps_that_are_each_within_noise(scripted):
    assert scripted(wrong(3), wrong(3, 8))[0] == scripted(wrong(3, 8), wrong(8, 16))[0] == 2
    assert scripted(wrong(3), wrong(3, 8), wrong(8, 16))[0] == 2


def test_an_epochs_line_gives_the_figure_that_decides(scripted):
    _, lines = scripted(wrong(6), 5 * wrong(3), wrong(3, 8), wrong(20))
    first, *others = (re.search(r"validation loss (\d\.\d+)\. ?(.*)", line).groups() for line in lines)
    assert others[0][0] < first[0] < others[2][0]
    assert [verdict for _, verdict in others] == [
        "The best so far.",
        "As good as the best, as far as these rows can tell, so it is kept.",
        "Clearly worse than the best, so it is not kept.",
    ]


def test_a_contrastive_loss_above_that_of_guessing_is_no_divergence(backbone, recwarn):
    model = TextClassifier(backbone("bert")).fit(*tiny.reviews(60))
    assert model.training_["contrastive"]
    assert model.history_[-1]["loss"] > 3 * np.log(2)
    assert not [each for each in recwarn if "diverged" in str(each.message)]


def test_the_best_epochs_weights_are_kept(backbone):
    texts, labels = fresh.reviews(60, 1)
    flipped = ["good" if label == "bad" else "bad" for label in labels]
    model = TextClassifier(backbone("textcnn"), "none", epochs=5, precision="fp32")
    model.fit(*tiny.reviews(160), (texts, flipped))
    best = model.history_[model.training_["best_epoch"] - 1]
    assert best["epoch"] < 5
    uncalibrated = replace(model.predictor_, calibration=Calibration())
    chances = uncalibrated.probabilities(model.embed(texts))[np.arange(60), class_numbers(flipped, model.classes_)]
    assert -np.log(chances).mean() == pytest.approx(best["valid_loss"], abs=1e-4)


def test_splitting_a_step_into_parts_changes_nothing(backbone, monkeypatch):
    def fit():
        model = TextClassifier(backbone("bert"), "none", epochs=1, precision="fp32")
        return model.fit(*tiny.reviews(30)).predict_proba(["the film was great"])

    whole = fit()
    monkeypatch.setattr("clausewise.training.numbers.Stepping.tokens_at_once", 50)
    np.testing.assert_allclose(fit(), whole, atol=1e-3)


def test_the_epochs_with_mixes_start_a_schedule_of_their_own(backbone, monkeypatch):
    passed, step = [], Optimizer.step
    monkeypatch.setattr(Optimizer, "step", lambda self, share, rate: passed.append(share) or step(self, share, rate))
    rows = tiny.reviews(40, noise=0.3)
    model = TextClassifier(backbone("textcnn", batch_size=2), "atmix", epochs=2).fit(*rows, rows)
    first = model.history_[0]["steps"]
    assert passed[first - 1] > 0.95 > 0.05 > passed[first]
    assert passed[-1] > 0.95


def test_blank_rows_and_lone_classes_train_with_warnings(backbone):
    texts, labels = tiny.reviews(20)
    with pytest.warns(DataWarning) as caught:
        model = TextClassifier(backbone("sanet"), epochs=2).fit([*texts, " ", "a", "b"], [*labels, "good", None, "odd"])
    assert "(1 in all): 21" in str(caught[0].message)
    assert "one row" in str(caught[1].message)
    assert "1 unlabelled text is skipped" in str(caught[2].message)
    assert model.classes_.tolist() == ["bad", "good", "odd"]


def test_a_model_that_predicts_one_class_is_reported(backbone):
    with pytest.warns(DataWarning, match="gives one answer, 'a'"):
        TextClassifier(backbone("textcnn"), "none", epochs=4).fit(["same text"] * 40, ["a"] * 36 + ["b"] * 4)


def test_a_diverging_loss_is_reported(backbone):
    with pytest.raises(InputError, match=r"diverged.*learning_rate"):
        TextClassifier(backbone("textcnn", learning_rate=1e6), "none", epochs=2).fit(*tiny.reviews(200))
    with pytest.warns(DataWarning, match="diverged"):
        TextClassifier(backbone("textcnn", learning_rate=3), "none", epochs=1).fit(*tiny.reviews(80, noise=0.3))


@pytest.mark.parametrize("seed", range(12))
def test_a_much_repeated_text_does_not_empty_its_class(seed):
    texts = ["ok"] * 500 + [f"text {row}" for row in range(20)]
    assert len(hold_out(texts, np.array([0] * 510 + [1] * 10), np.random.default_rng(seed))[1]) == 2
