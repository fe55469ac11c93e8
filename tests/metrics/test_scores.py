import numpy as np
import pytest

from clausewise.analysis.evaluate import Evaluation
from clausewise.analysis.findings import EvaluatedRows
from clausewise.data.provenance import Provenance
from clausewise.metrics.attention import diagonality, gini, uniform_diagonality
from clausewise.model.predictor import Predictions
from clausewise.task import Task


def test_label_scores_by_hand():
    probabilities = np.array([[0.95, 0.05], [0.95, 0.05], [0.25, 0.75], [0.25, 0.75]])
    predictions = Predictions(
        np.log(probabilities),
        probabilities,
        probabilities.argmax(1),
        probabilities.max(1),
        np.array([-1, 1, -1, -1]),
        np.zeros(4, dtype=bool),
    )
    rows = EvaluatedRows.of(Task.choice(["a", "b"]), ["text"] * 4, ["a", "b", "b", "new"], predictions)
    scores = Evaluation.of(rows, Provenance()).to_json()
    assert (scores["coverage"], scores["covered_accuracy"]) == (0.75, 2 / 3)
    assert (scores["rows"], scores["accuracy"], scores["unseen_labels"]) == (4, 0.5, ["new"])
    assert scores["confusion"] == [[1, 0, 0], [1, 1, 0], [0, 1, 0]]
    assert scores["per_class"]["a"] == pytest.approx({"precision": 0.5, "recall": 1, "f1": 2 / 3, "support": 1})
    assert scores["macro_f1"] == pytest.approx((2 / 3 + 0.5 + 0) / 3)
    assert scores["ece"] == pytest.approx((0.45 + 0.25) / 2)


def test_gini_by_hand():
    assert gini(np.full((4, 4), 0.25)) == pytest.approx(0)
    assert gini(np.eye(4)) == pytest.approx(0.75)
    assert gini(np.array([[0.25, 0.75], [0.5, 0.5]])) == pytest.approx((-0.75 - 0.5 + 0.5 + 2.25) / 8)


def test_diagonality_by_hand():
    first_column = np.zeros((4, 4))
    first_column[:, 0] = 1
    assert [diagonality(first_column, bandwidth) for bandwidth in (1, 2, 5)] == [0.5, 0.75, 1]
    assert diagonality(np.eye(4), 1) == 1


@pytest.mark.parametrize("length", [1, 3, 20])
def test_the_uniform_value_is_that_of_a_uniform_matrix(length):
    for bandwidth in range(1, 6):
        expected = diagonality(np.ones((length, length)), bandwidth)
        assert uniform_diagonality(length, bandwidth) == pytest.approx(expected)


def test_attention_scores_are_means_over_texts(trained):
    model, texts = trained("sanet"), ["the film was great", "we took the bus , it rained all day"]
    scores = model.evaluate(texts, ["good", "bad"], attention=True)["attention"]
    matrices = [model.attention(text).matrix for text in texts]
    assert scores["gini"] == pytest.approx(np.mean([gini(matrix) for matrix in matrices]), abs=1e-5)
    assert scores["diagonality"]["2"] == pytest.approx(np.mean([diagonality(m, 2) for m in matrices]), abs=1e-5)
    assert scores["uniform"]["diagonality"]["1"] == pytest.approx((10 / 16 + 25 / 81) / 2)
