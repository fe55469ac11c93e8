"""Models whose explanations can be worked out by hand."""

import functools

import numpy as np
import pytest
import tiny

from clausewise.backbones.word_table import learn_vocabulary
from clausewise.model.encoder import Encoder
from clausewise.model.predictor import Head, Predictor
from clausewise.task import Task

VALUES = {"great": 3.0, "good": 1.0, "dull": -2.0}


class Lexicon(Encoder):
    """A chunk's log-odds of "good" are the sum of its words' values, negated by "not". It records what it reads."""

    title, width = "A lexicon", 1

    def __init__(self, window=None, max_length=None):
        self.tokenizer = learn_vocabulary([" ".join([*VALUES, "not a film plot , ."])], 1, max_length)
        self.tokenizer.window = window
        words = self.tokenizer.tokenizer.get_vocab()
        self.values = np.zeros(len(words))
        self.values[[words[word] for word in VALUES]] = list(VALUES.values())
        self.negation = words["not"]
        self.read = []

    def run(self, chunks):
        self.read.extend(map(len, chunks))
        return np.array([[self.values[chunk].sum() * (-1 if self.negation in chunk else 1)] for chunk in chunks])


def lexicon_model(weights=(0, 1), classes=("bad", "good"), segmenter="punctuation", **options):
    head = Head.of(np.array(weights)[:, None], np.zeros(len(weights)))
    return Predictor(Lexicon(**options), head, Task.choice(list(classes)), segmenter=segmenter)


@pytest.fixture
def lexicon():
    return lexicon_model


@pytest.fixture
def scores():
    """The scores that a method gives one text on a `Lexicon`, for the class "good"."""
    from clausewise.explain.run import explain

    def run(text, method, unit="clause", model=None, clauses=None):
        found = explain(model or lexicon_model(), [text], method=method, unit=unit, label="good", clauses=[clauses])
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
