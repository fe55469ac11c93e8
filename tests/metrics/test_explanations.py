import json

import numpy as np
import pytest
import tiny
from pytest import approx
from sklearn.metrics import auc, average_precision_score, precision_recall_curve

from clausewise.core.errors import InputError
from clausewise.core.progress import Reporter
from clausewise.core.result import as_json
from clausewise.metrics.agreement import Rationale
from clausewise.metrics.explanations import explanation_scores
from clausewise.metrics.faithfulness import faithfulness, only, without
from clausewise.text import split_clauses, split_words

TEXT = "one two, three, four five six, seven."
FAITHFULNESS = ["comprehensiveness", "sufficiency"]
AGREEMENT = ["acc@1@1", "acc@3@3", "token_f1", "auprc", "average_precision"]


@pytest.fixture(scope="module")
def model(trained):
    return trained("sanet")


def score(model, texts, rationales=None, reporter=None, **options):
    marked = rationales or [None] * len(texts)
    return as_json(
        explanation_scores(model.predictor_, model.explain(texts, **options), marked, reporter or Reporter())
    )


def test_agreement_by_hand():
    # "two" and part of "seven" are marked, so the first and the last clause count.
    marks = Rationale(TEXT, split_clauses(TEXT), [(4, 7), (33, 35)])
    found = marks.measure(np.array([3.0, 4.0, 2.0, 1.0]), share=3 / 7)
    assert found["acc@1@1"] == 0
    assert found["acc@3@3"] == 1 / 2
    assert found["token_f1"] == approx(2 * 1 / (3 + 2))
    assert found["average_precision"] == approx((1 / 3 + 2 / 7) / 2)


def test_ties_go_to_the_earlier_span():
    spans = split_clauses(TEXT)
    assert [Rationale(TEXT, spans, [span]).measure(np.zeros(4), 0.1)["acc@1@1"] for span in spans] == [1, 0, 0, 0]


def test_words_in_no_span_rank_last():
    assert Rationale("a b c d", [(2, 3)], [(2, 5)]).measure(np.array([-5.0]), 0.5)["average_precision"] == 0.75


@pytest.mark.parametrize("seed", range(5))
def test_areas_equal_scikit_learns(seed):
    rng, text = np.random.default_rng(seed), "word " * 30
    words, marked, scores = split_words(text), rng.random(30) < 0.4, rng.integers(8, size=30).astype(float)
    found = Rationale(text, words, [word for word, mark in zip(words, marked, strict=True) if mark]).measure(
        scores, 0.4
    )
    precision, recall, _ = precision_recall_curve(marked, scores)
    assert found["auprc"] == approx(auc(recall, precision))
    assert found["average_precision"] == approx(average_precision_score(marked, scores))


@pytest.mark.parametrize(
    ("text", "spans", "deleted", "kept"),
    [
        ("a b c d", [(0, 1), (4, 5)], "b d", "a c"),
        ("a b c", [(2, 3), (4, 5)], "a", "b c"),
        ("good,bad", [(0, 4), (5, 8)], ",", "good bad"),
        ("很好看", [(0, 1), (1, 2)], "看", "很好"),
        ("all", [(0, 3)], "", "all"),
    ],
)
def test_shortened_texts(text, spans, deleted, kept):
    assert (without(text, spans), only(text, spans)) == (deleted, kept)


def test_faithfulness_by_hand(model):
    text = "the film was dull, we took the bus, it rained all day."
    ranking = split_clauses(text)
    shortened = ["we took the bus, it rained all day.", "it rained all day.", text[:18], text[:35]]
    probabilities = model.predict_proba([text, *shortened])
    whole, less_one, less_two, one, two = probabilities[:, probabilities[0].argmax()]
    # Of three clauses, the top 1, 5, 10 and 20% are one, and the top 50% are two.
    expected = [whole - (4 * less_one + less_two) / 5, whole - (4 * one + two) / 5]
    assert faithfulness(model.predictor_, [text], [[ranking]])[0, 0] == approx(expected, abs=1e-5)


@pytest.mark.parametrize("unit", ["clause", "word"])
def test_without_rationales_there_is_faithfulness_alone(model, unit):
    result = json.loads(json.dumps(score(model, [*tiny.reviews(4)[0], " "], unit=unit), allow_nan=False))
    scores = result.pop("scores")
    assert result == {"method": "combined", "unit": unit, "rows": 4, "rows_with_rationales": 0}
    assert {name: list(values) for name, values in scores.items()} == dict.fromkeys(
        ["combined", "random", "longest"], FAITHFULNESS
    )


def test_baselines_rank_the_given_clauses(model):
    texts = [f"text {number} has a long clause and ends" for number in range(100, 140)]
    cuts, reporter = [(0, 8), (9, 26), (27, 35)], Reporter()
    rationales = [[(9, 12), (10, 14)]] * 37 + [[(8, 9)], [], None]
    result = score(model, texts, method="alone", clauses=[cuts] * 40, rationales=rationales, reporter=reporter)
    assert (result["rows"], result["rows_with_rationales"]) == (40, 37)
    assert list(result["scores"]["alone"]) == FAITHFULNESS + AGREEMENT
    assert result["scores"]["longest"]["acc@1@1"] == 1
    assert result["scores"]["random"]["acc@1@1"] == approx(1 / 3, abs=0.06)
    assert "of 1 row touch" in reporter.notes[0]


def test_the_order_of_rows_changes_nothing(model):
    texts = tiny.reviews(6)[0]
    first, second = (score(model, rows, rationales=[[(0, 2)]] * 6)["scores"] for rows in (texts, texts[::-1]))
    for name in first:
        assert first[name] == approx(second[name], abs=1e-5)


def test_wrong_input_is_refused(model):
    with pytest.raises(InputError, match="rationales of row 2 include"):
        model.evaluate(["great", "dull"], ["good", "bad"], explanations=True, rationales=[None, [(0, 9)]])
    with pytest.raises(InputError, match="no text"):
        score(model, ["", " "])
