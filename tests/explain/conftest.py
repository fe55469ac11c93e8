"""Models whose explanations can be worked out by hand."""

import functools

import numpy as np
import pytest
import tiny

from clausewise.models import vocabulary
from clausewise.models.model import Model

VALUES = {"great": 3.0, "good": 1.0, "dull": -2.0}


class Lexicon(Model):
    """A piece's log-odds of "good" are the sum of its words' values, negated by "not". It records what it reads."""

    weights = np.array([[0.0], [1.0]])
    bias = np.zeros(2)

    def __init__(self, window=None, max_length=None):
        self.tokenizer = vocabulary.learn([" ".join([*VALUES, "not a film plot , ."])], 1, max_length)
        self.tokenizer.window = window
        words = self.tokenizer.tokenizer.get_vocab()
        self.values = np.zeros(len(words))
        self.values[[words[word] for word in VALUES]] = list(VALUES.values())
        self.negation = words["not"]
        self.read = []

    def run(self, pieces):
        self.read.extend(map(len, pieces))
        return np.array([[self.values[piece].sum() * (-1 if self.negation in piece else 1)] for piece in pieces])

    def join(self, first, second, share):
        return first + second


@pytest.fixture
def lexicon():
    return Lexicon


@pytest.fixture
def scores():
    """The scores that a method gives one text on a `Lexicon`, for the class "good"."""
    from clausewise.explain.methods import explain

    def run(text, method, unit="clause", model=None, clauses=None):
        found = explain(
            model or Lexicon(), ["bad", "good"], [text], method=method, unit=unit, label=1, clauses=[clauses]
        )
        return [span.score for span in found[0].spans]

    return run


@pytest.fixture(scope="session")
def sure(backbone):
    """From a name in BACKBONES to a classifier that has learned `tiny.reviews` well, also from their clauses alone."""
    from clausewise import TextClassifier

    texts, labels = tiny.reviews(200)
    neutral = [*tiny.ASIDES, *(f"the {thing} was" for thing in tiny.THINGS), *" ".join(tiny.ASIDES).split()]
    words = {"good": tiny.GOOD, "bad": tiny.BAD}
    rows = [*zip(texts, labels, strict=True), *((word, label) for label in words for word in words[label] * 4)]
    rows += [(text, label) for label in words for text in ["...", *neutral]]

    @functools.cache
    def train(name):
        settings = backbone(name, frozen_layers=0, probe=False) if name == "bert" else backbone(name)
        model = TextClassifier(settings, "none", epochs=8, precision="fp32")
        return model.fit(*zip(*rows, strict=True), validation=tiny.reviews(60, seed=1))

    return train
