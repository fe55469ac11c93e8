"""The bag of tokens that is the first stage of `fast`, on a vocabulary of a few words."""

import numpy as np
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from clausewise.heads.bag import fit_bag
from clausewise.model.bag import roles_of
from clausewise.model.first_stage import Glance
from clausewise.model.tokens import ChunkTokenizer
from clausewise.task import Task

WORDS = ["[UNK]", *"it is isn ' t not nicht very good bad fine , . but bus maria".split()]  # noqa: SIM905
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 8)).astype(np.float32)
ROWS = {"it is good": "good", "it is very good": "good", "it is bad": "bad", "it is very bad": "bad"}


@pytest.fixture(scope="module")
def tokenizer():
    words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "[UNK]"))
    words.normalizer, words.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.BertPreTokenizer()
    return ChunkTokenizer(words, 0, 0)


def fitted(tokenizer, texts, labels, task=None, own=None):
    task = task or Task.choice(["bad", "good"])
    known = task.encode(labels)
    roles = roles_of(tokenizer, len(WORDS))
    return fit_bag(task, tokenizer.tokenize(texts), task.targets(known), task.answered(known), roles, VECTORS, own)


@pytest.fixture(scope="module")
def glance(tokenizer):
    bag = fitted(tokenizer, [*ROWS] * 10, [*ROWS.values()] * 10)
    return lambda *texts: Glance.of(bag, tokenizer.tokenize(texts), VECTORS)


def margins(found):
    return found.logits[:, 1] - found.logits[:, 0]


@pytest.mark.parametrize("frame", ["not {}", "it is NOT very {}", "it isn't {}", "nicht {}"])
def test_a_negated_word_does_not_count_as_itself(glance, frame):
    plain, negated = glance("it is good", "it is bad"), glance(frame.format("good"), frame.format("bad"))
    assert margins(plain)[0] > 2 > -2 > margins(plain)[1]
    assert abs(np.diff(margins(negated)).item()) < np.ptp(margins(plain)) / 4
    assert negated.negation.min() > 0.2 > 0 == plain.negation.max()


@pytest.mark.parametrize("text", ["not fine, good", "not fine. good", "not fine but good", "not " + "it " * 6 + "good"])
def test_a_negation_ends(glance, text):
    assert np.diff(margins(glance(text.replace("good", "bad"), text))).item() > 0.5


def test_it_learns_what_negated_words_mean(tokenizer):
    rows = ROWS | {"it is not good": "bad", "it is not bad": "good"}
    bag = fitted(tokenizer, [*rows] * 10, [*rows.values()] * 10)
    assert bag.read(tokenizer.tokenize(["not very good", "not very bad"]), VECTORS)[1].argmax(1).tolist() == [0, 1]


def test_no_text_reaches_into_the_next(glance):
    texts = ["it is not", "good", "", "bad", "not"]
    for together, *alone in zip(glance(*texts), *map(glance, texts), strict=True):
        np.testing.assert_array_equal(together, np.concatenate(alone))


def test_novelty_is_the_share_of_new_pairs(glance):
    assert glance("it is very good", "it is good bus", "bus bus", "").novelty.tolist() == [0, 0.25, 1, 0]


def test_a_word_of_one_row_is_not_kept_even_if_a_mix_has_it_too(tokenizer):
    texts, labels = [*ROWS, "maria maria is good", "maria is bad"], [*ROWS.values(), "good", "bad"]
    bag = fitted(tokenizer, texts, labels, own=np.arange(6) < 5)
    assert (WORDS.index("good") in bag.keys, WORDS.index("maria") in bag.keys) == (True, False)
    assert WORDS.index("maria") in fitted(tokenizer, texts, labels).keys


def test_each_label_of_a_multi_label_task_is_learned(tokenizer):
    rows = {"good bus": ["good", "travel"], "bad bus": ["travel"], "good": ["good"], "bad": []}
    task = Task.yes_or_no(["good", "travel"])
    logits = fitted(tokenizer, [*rows] * 10, [*rows.values()] * 10, task).read(tokenizer.tokenize([*rows]), VECTORS)[1]
    assert task.decode(task.decide(task.link(logits))[0]) == [*rows.values()]
