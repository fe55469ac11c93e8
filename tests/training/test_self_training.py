"""Self-training on vectors whose true classes are known."""

import numpy as np
import pytest

from clausewise.heads.fit import fit_head
from clausewise.heads.probe import Encoded
from clausewise.heads.self_training import Known, from_names, self_train
from clausewise.model.predictor import Head
from clausewise.task import Task
from clausewise.task.examples import Examples

WIDTH = 64


def world(sizes, seed=0):
    """Vectors far from the origin, as an encoder's are; their classes; and names that point only roughly at them."""
    rng = np.random.default_rng(seed)
    centres, labels = rng.normal(0, 0.55, (len(sizes), WIDTH)), np.repeat(np.arange(len(sizes)), sizes)
    vectors = 4 + centres[labels] + rng.normal(size=(len(labels), WIDTH))
    return vectors.astype(np.float32), labels, 4 + centres + rng.normal(0, 0.9, centres.shape)


def said(head, vectors):
    return (vectors @ head.weight.T + head.bias).argmax(1)


def test_the_texts_mend_what_rough_names_get_wrong():
    vectors, labels, names = world([300] * 5)
    guess = from_names(vectors, names)
    assert (said(guess, vectors) == labels).mean() < 0.85
    assert (said(self_train(guess, vectors), vectors) == labels).mean() > 0.97


@pytest.mark.parametrize("sizes", [[1000, 100], [100, 1000], [1000, 400, 200, 100]])
def test_uneven_classes_stay_uneven(sizes):
    vectors, _, names = world(sizes)
    counts = np.bincount(said(self_train(from_names(vectors, names), vectors), vectors))
    assert counts == pytest.approx(sizes, abs=0.04 * sum(sizes))


def test_many_labelled_rows_keep_their_head_and_a_few_are_helped():
    vectors, labels, names = world([400] * 3)
    guess, moved = from_names(vectors, names), []
    for step in (400, 1):
        known = Known(vectors[::step], labels[::step], np.ones(len(labels[::step])))
        moved.append((said(self_train(guess, vectors, known), vectors) != said(guess, vectors)).mean())
    assert moved[0] > 4 * moved[1]


def test_the_logits_keep_their_scale():
    vectors, _, names = world([200] * 3)
    guess = from_names(vectors, names)
    plain, tripled = (self_train(Head(times * guess.weight, times * guess.bias), vectors) for times in (1, 3))
    assert tripled.weight == pytest.approx(3 * plain.weight, abs=1e-3)


def test_texts_that_are_all_alike_give_a_finite_head():
    vectors = np.ones((20, WIDTH), dtype=np.float32)
    head = self_train(from_names(vectors, world([1, 1])[2]), vectors)
    assert np.isfinite(head.weight).all()
    assert np.isfinite(head.bias).all()


def loose_world(seed, absent):
    """Three classes, of which some texts show little; their names, and `absent` further ones."""
    rng, labels = np.random.default_rng(seed), np.arange(900) % 3
    centres = rng.normal(0, 0.3, (3 + absent, WIDTH))
    vectors = 4 + centres[labels] * rng.uniform(0, 2, (len(labels), 1)) + rng.normal(size=(len(labels), WIDTH))
    return vectors.astype(np.float32), labels, 4 + centres + rng.normal(0, 0.2, centres.shape)


def fitted(vectors, names, labels):
    """The first rows have these labels."""
    rows = Encoded(Examples([""] * len(labels), labels), vectors[: len(labels)])
    return fit_head(Task.choice([*range(len(names))]), rows, names=names, unlabelled=vectors[len(labels) :]).head


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("absent", "labelled"), [(1, 0), (2, 0), (1, 6)])
def test_a_name_that_matches_no_text_ends_up_small(seed, absent, labelled):
    vectors, labels, names = loose_world(seed, absent)
    assert (said(self_train(from_names(vectors, names), vectors), vectors) >= 3).mean() > 0.05 * absent
    predicted = said(fitted(vectors, names, labels[:labelled]), vectors)
    assert (predicted >= 3).mean() < 0.05
    without = said(fitted(vectors, names[:3], labels[:labelled]), vectors)
    assert (predicted == labels).mean() > (without == labels).mean() - 0.05


def test_a_class_that_was_kept_small_still_gets_a_text_that_matches_it():
    vectors, labels, names = loose_world(0, absent=1)
    assert said(fitted(vectors, names, labels[:0]), 4 + 1.5 * (names - 4)).tolist() == [0, 1, 2, 3]


def test_a_cluster_with_a_vague_name_keeps_its_texts():
    vectors, labels, names = world([300] * 4)
    names[0] += np.random.default_rng(1).normal(0, 1.5, WIDTH)
    assert (said(fitted(vectors, names, labels[:0]), vectors) == labels).mean() > 0.95
