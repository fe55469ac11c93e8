"""What drives each class, on a model whose log-odds are a sum of word weights."""

from types import SimpleNamespace

import numpy as np
import pytest

from clausewise.analysis.drivers import find_drivers
from clausewise.analysis.findings import EvaluatedRows
from clausewise.core.progress import Reporter
from clausewise.model.predictor import Head, Predictions, Predictor
from clausewise.task import Task
from clausewise.text.phrases import Ignored

TASK = Task.choice([0, 1])


class Adding:
    tokenizer, width = SimpleNamespace(ignored=Ignored()), 2

    def __init__(self, **weights):
        self.weights, self.read = weights, 0

    def at_full_depth(self):
        return self

    def represent(self, texts, advance=None):
        self.read += sum(map(len, texts))
        sums = [sum(weight * text.lower().count(word) for word, weight in self.weights.items()) for text in texts]
        return np.array([[0.0, total] for total in sums])


def drivers(model, texts, standouts=()):
    predictor, logits = Predictor(model, Head.of(np.eye(2), np.zeros(2)), TASK), model.represent(texts)
    model.read = 0
    return {group.number: group for group in find_drivers(predictor, texts, logits, standouts, Reporter())}


def test_effect_and_pull_by_hand():
    texts = ["fine soup"] * 3 + ["Acme soup"] * 2 + ["vile soup"] * 4 + ["vile vile, fine"]
    found = drivers(Adding(fine=1, acme=3, vile=-2), texts)
    assert [(word.text, word.rows, word.other_rows) for word in found[1].words] == [("acme", 2, 0), ("fine", 3, 1)]
    assert [word.effect for word in found[1].words] == pytest.approx([3, 1])
    assert [word.pull for word in found[1].words] == pytest.approx([3 * 2 / 5, 1 * (3 / 5 - 1 / 5)])


def test_a_word_that_only_keeps_company_is_not_listed():
    found = drivers(Adding(fine=1, vile=-1), ["fine monday", "monday was fine"] * 3 + ["vile friday"] * 5)
    assert [word.text for word in found[1].words] == ["fine"]


def test_a_shortcut_shows_beside_honest_evidence_that_saturates_the_probability():
    found = drivers(Adding(fine=15, acme=20, vile=-15), ["Fine soup. Made by Acme."] * 3 + ["vile"] * 5)
    assert found[1].words[0].text == "acme"
    assert found[1].clauses[0].effect == pytest.approx(20)


@pytest.mark.parametrize("signature", ["sent by acme", "来自手机"])
def test_words_that_stand_in_for_each_other_are_tried_as_a_phrase(signature):
    class Saturating(Adding):
        def represent(self, texts, advance=None):
            return np.array([[0.0, 4.0 if signature[:2] in text or signature[-2:] in text else -1.0] for text in texts])

    dishes = ["soup", "stew", "pie", "flan", "tart"]
    found = drivers(Saturating(), [f"{dish} {signature}" for dish in dishes] + dishes)
    assert [(word.text, word.rows, word.effect) for word in found[1].words] == [(signature, 5, pytest.approx(5))]


def test_a_clause_that_occurs_once_is_listed_only_when_it_stands_out():
    model, texts = Adding(fine=1, vile=-1), ["We sat down, and the soup was fine.", "It was vile."]
    assert drivers(model, texts) == {}
    assert [clause.text for clause in drivers(model, texts, [(0, (13, 35))])[1].clauses] == ["and the soup was fine"]


def test_fillers_and_single_letters_are_not_listed():
    texts = ["it is fine", "fine it is", "is fine t", "t fine is"] + ["vile"] * 4
    assert [word.text for word in drivers(Adding(**{"fine": 1, "is": 2, "t": 2, "vile": -3}), texts)[1].words] == [
        "fine"
    ]


def test_one_predicted_class_has_no_drivers():
    assert drivers(Adding(fine=1), ["fine"] * 4) == {}


def test_long_texts_are_read_within_a_budget():
    model = Adding(fine=1, vile=-1)
    texts = [
        " ".join(np.random.default_rng(row).permutation([word, *(f"{word[0]}{place:0100}" for place in range(30))]))
        for row, word in enumerate(["fine", "vile"] * 10)
    ]
    assert drivers(model, texts)[1].words[0].text == "fine"
    assert model.read < 320_000


def test_the_sample_starts_with_the_most_confident_mistakes_and_is_bounded():
    sure = np.linspace(0.6, 0.99, 1000)
    said = Predictions(None, np.stack([1 - sure, sure], axis=1), np.ones(1000, dtype=int), sure, -sure, sure < 0)
    rows = EvaluatedRows.of(TASK, ["x" * 1000] * 1000, TASK.classes[:2] * 500, said)
    sample = rows.sample("clause")
    assert sample[:3] == [998, 996, 994]
    assert len(set(sample)) == len(sample) == 60
    assert any(place % 2 for place in sample)
