"""An encoder that knows a few subjects by their words, and texts about them."""

import random
import re
import zlib

import numpy as np
import pytest

from clausewise.discovery import feelings
from clausewise.model.vectors import Vectors

SUBJECTS = {
    "parcel": ["courier", "tracking", "doorstep", "depot", "lorry", "postman"],
    "invoice": ["taxes", "receipt", "total", "billing", "overcharge", "statement"],
    "router": ["signal", "wifi", "cable", "modem", "antenna", "firmware"],
    "waiter": ["manners", "apron", "gratuity", "tray", "hostess", "barman"],
}
VAGUE = {*feelings._FEELINGS.split(), *feelings._OTHER_VAGUE.split()}


class WordEncoder:
    """A text is the sum of its words. The words of a subject share a direction, and so do the vague ones."""

    width = 128

    def __init__(self):
        self.kinds = {word: subject for subject, words in SUBJECTS.items() for word in (subject, *words)}
        self.kinds |= dict.fromkeys(VAGUE, "<vague>")
        self.directions = {}

    def direction(self, name):
        if name not in self.directions:
            self.directions[name] = np.random.default_rng(zlib.crc32(name.encode())).normal(size=self.width)
        return self.directions[name]

    def word(self, word):
        own = self.direction(word) * (0.1 if len(word) <= 3 or word == "about" else 0.7)
        return own + self.direction(f"<{self.kinds[word]}>") if word in self.kinds else own

    def represent(self, texts, advance=None):
        words = [re.findall(r"[a-zà-ÿ]+|\w", text.lower()) or [""] for text in texts]
        return np.array([sum(map(self.word, own)) for own in words], np.float32).reshape(-1, self.width)


@pytest.fixture
def vectors():
    return Vectors(WordEncoder())


@pytest.fixture
def about():
    """`about(subject, count)` gives different sentences on a subject."""
    rng = random.Random(0)

    def sentences(subject, count):
        found = {}
        while len(found) < count:
            found[
                "the {} and the {} of my {} {}".format(
                    *rng.sample(SUBJECTS[subject], 2), subject, rng.choice(SUBJECTS[subject])
                )
            ] = None
        return [*found]

    return sentences


@pytest.fixture
def requests(about):
    """Texts of three subjects, the commonest first."""
    return about("parcel", 40) + about("invoice", 30) + about("router", 20)
