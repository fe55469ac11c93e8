"""A task is a list of questions: a model can hold two, and a new kind needs one class and its registration."""

from dataclasses import dataclass

import numpy as np
import pytest
import tiny
import torch
from scipy.special import expit, softmax

from clausewise import TextClassifier
from clausewise.core.progress import Reporter
from clausewise.persistence import store
from clausewise.task import Task
from clausewise.task.choice import Choice
from clausewise.task.examples import Examples
from clausewise.task.kinds import KINDS
from clausewise.task.yes_or_no import YesOrNo
from clausewise.training.options import Options
from clausewise.training.plan import make_plan
from clausewise.training.train import fit

DISHES = {"soup": "starter", "steak": "main", "cake": "dessert"}
TWO = Task([Choice(["bad", "good"]), Choice([*DISHES.values()])])
MIXED = Task([Choice([*"abc"]), YesOrNo(["x"], 0.2), YesOrNo(["y"], 0.9)])
LOGITS = np.array([[0.0, 2.0, 1.0, -1.0, 1.0]])


def orders(rows, seed=0):
    texts, feelings = tiny.reviews(rows, seed)
    dishes = np.random.default_rng(seed).choice([*DISHES], rows).tolist()
    labels = [[feeling, DISHES[dish]] for feeling, dish in zip(feelings, dishes, strict=True)]
    return [f"we had {dish}, {text}" for dish, text in zip(dishes, texts, strict=True)], labels


def train_and_load(task, texts, labels, backbone, folder):
    plan = make_plan(task, Examples(texts, task.encode(labels)), Options(backbone=backbone, epochs=8), Reporter())
    store.save(fit(plan, Reporter()), folder)
    return TextClassifier.load(folder)


@pytest.fixture(scope="module")
def model(backbone, tmp_path_factory):
    return train_and_load(TWO, *orders(400), backbone("textcnn"), tmp_path_factory.mktemp("two") / "model")


def test_one_model_answers_two_questions_after_saving(model):
    texts, labels = orders(60, 1)
    assert model.score(texts, labels) > 0.9
    probabilities, feelings = model.predict_proba(texts), np.isin(model.classes_, ["bad", "good"])
    np.testing.assert_allclose([probabilities[:, feelings].sum(1), probabilities[:, ~feelings].sum(1)], 1)
    (row,) = model.predict_rows(["we had cake, the meal was awful."])
    assert row["prediction"] == ["bad", "dessert"]
    assert row["confidence"] == pytest.approx(min(row["probabilities"]["bad"], row["probabilities"]["dessert"]))
    assert model.training_["held_out_accuracy"] > 0.8


def test_each_question_is_explained_by_its_own_clause(model):
    found = model.explain(["we had cake, the meal was awful."], "occlusion", label=["dessert", "bad"])
    assert [each.evidence for each in found] == ["we had cake,", "the meal was awful."]


def test_two_questions_are_scored_calibrated_and_summarized(model):
    texts, labels = orders(120, 2)
    scores = model.evaluate(texts, labels)
    assert [np.shape(matrix) for matrix in scores["confusion"]] == [(2, 2), (3, 3)]
    assert model.calibrate(texts, labels).predict(texts).tolist() == model.predict(texts).tolist()
    shares = [each["share"] for each in model.summarize(texts)["classes"].values()]
    assert (sum(shares[:2]), sum(shares[2:])) == (pytest.approx(1), pytest.approx(1))


def test_each_question_reads_only_its_own_rows_of_the_head():
    probabilities = MIXED.link(LOGITS)
    np.testing.assert_allclose(probabilities[0], [*softmax([0, 2, 1]), expit(-1), expit(1)])
    predicted, confidence = MIXED.decide(probabilities)
    assert MIXED.decode(predicted) == [["b", "x"]]
    assert confidence == pytest.approx(expit(-1))
    assert MIXED.log_odds(LOGITS, 1) == pytest.approx(2 - np.logaddexp(0, 1))
    assert MIXED.contrast(LOGITS[0], 4).tolist() == [0, 0, 0, 0, 1]
    assert [MIXED.allows(numbers) for numbers in ([1], [0, 3, 4], [3], [0, 1])] == [True, True, False, False]


def test_the_loss_is_the_sum_of_the_questions():
    labels = MIXED.encode([["c", "y"]])
    targets = torch.tensor(MIXED.indicators(labels), dtype=torch.float64)
    loss = MIXED.loss(torch.tensor(LOGITS), targets, torch.ones(1, 1, dtype=torch.float64), None)
    assert loss.item() == pytest.approx(-np.log(softmax([0, 2, 1])[2] * expit(1) * expit(1)))
    assert MIXED.smoothed_loss(LOGITS, labels, 0) == pytest.approx(loss.item())


@dataclass(frozen=True, eq=False)
class Cautious(Choice):
    """The example of the architecture page: the first class is the answer unless another is clearly ahead."""

    kind = "cautious"
    least: float = 0.9

    def decide(self, probabilities):
        return np.where(probabilities.max(-1) >= self.least, probabilities.argmax(-1), 0)


def test_a_new_kind_of_question_needs_only_its_class_and_its_registration(backbone, tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, Cautious.kind, Cautious)
    texts, labels = tiny.reviews(160, noise=0.3)
    model = train_and_load(
        Task([Cautious(["bad", "good"], least=0.7)]), texts, labels, backbone("textcnn"), tmp_path / "m"
    )
    good = model.predict_proba(texts)[:, 1]
    assert ((good > 0.5) & (good < 0.7)).any()
    assert (model.predict(texts) == "good").tolist() == (good >= 0.7).tolist()
