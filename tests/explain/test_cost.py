from dataclasses import replace

import pytest
import tiny

from clausewise.api.predict import predict
from clausewise.backbones.encoder import TorchEncoder
from clausewise.explain import cost, run
from clausewise.explain.methods import EXPLAINERS, Explainer

TEXTS = [tiny.reviews(1)[0][0], " ".join(tiny.reviews(2, 1)[0]), " ".join(tiny.reviews(9, 2)[0])]


class Counting(TorchEncoder):
    """Every batch is padded once; `gradients` pads its baseline too, which stands for the backward pass."""

    tokens = 0

    def pad(self, chunks):
        self.tokens += sum(map(self.tokenizer.length, chunks))
        return super().pad(chunks)


def counting(classifier):
    return replace(classifier.predictor_, encoder=Counting(classifier.predictor_.encoder.backbone))


@pytest.mark.parametrize("unit", run.UNITS)
@pytest.mark.parametrize(
    ("name", "method"),
    [(name, method) for name in ("bert", "sanet") for method in EXPLAINERS if (name, method) != ("bert", "cam")],
)
def test_the_estimate_is_the_work_that_is_done(trained, name, method, unit):
    for text in TEXTS:
        model = counting(trained(name))
        estimate = sum(cost.of_explaining(model, text, method, unit))
        assert model.encoder.tokens == 0
        run.explain(model, [text], method=method, unit=unit)
        # The empty text is read once a call. A chunk that recurs counts 1 and is not read.
        assert model.encoder.tokens - 4 <= estimate <= 1.6 * model.encoder.tokens


@pytest.mark.parametrize("name", ["bert", "sanet"])
def test_the_estimate_of_a_prediction_is_exact(trained, name):
    model = counting(trained(name))
    predict(model, TEXTS)
    assert sum(sum(cost.of_predicting(model, text)) for text in TEXTS) == model.encoder.tokens


def test_only_a_text_that_is_read_whole_costs_its_square(trained):
    text = "the " * 5120
    assert sum(cost.of_predicting(trained("sanet").predictor_, text)) == 51200
    assert sum(cost.of_predicting(trained("bert").predictor_, text)) < 5500


def test_characters_without_tokens_are_not_free(trained):
    assert sum(cost.of_predicting(trained("bert").predictor_, "x" * 160_000)) == 10_000


def test_an_added_method_is_estimated_by_its_passes(trained, monkeypatch):
    monkeypatch.setitem(EXPLAINERS, "mine", Explainer("mine", lambda cache, subjects: [], passes=5))
    assert sum(cost.of_explaining(trained("sanet").predictor_, "the film", "mine", "word")) == 10
