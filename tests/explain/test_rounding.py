"""The default method reads the words of longer texts in 8 bits, where that is close enough."""

import numpy as np
import pytest
import tiny

from clausewise.explain import combined

LONG, SHORT = " ".join(tiny.reviews(2, 1)[0]), "the film was great"


def scores(model, texts, unit="word"):
    return [np.array([span.score for span in each.spans]) for each in model.explain(texts, unit=unit)]


@pytest.fixture
def exact(trained, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(combined, "FEW_WORDS", np.inf)
        return scores(trained("bert"), [LONG, SHORT]) + scores(trained("bert"), [LONG], "clause")


def test_only_the_words_of_a_longer_text_are_rounded_and_only_a_little(trained, exact):
    long, short = scores(trained("bert"), [LONG, SHORT])
    assert 1e-4 < np.abs(long - exact[0]).max() < 0.05 * np.abs(exact[0]).max()
    np.testing.assert_allclose(short, exact[1], atol=1e-5)
    np.testing.assert_allclose(scores(trained("bert"), [LONG], "clause")[0], exact[2], atol=1e-5)


def test_other_texts_do_not_move_rounded_scores(trained):
    among = scores(trained("bert"), [*tiny.reviews(5, 3)[0], LONG])[-1]
    np.testing.assert_allclose(among, scores(trained("bert"), [LONG])[0], atol=1e-4)


def test_a_text_that_rounding_moves_too_far_stays_exact(trained, exact, monkeypatch):
    monkeypatch.setattr(combined, "MOST_ROUNDING", 0)
    np.testing.assert_allclose(scores(trained("bert"), [LONG])[0], exact[0], atol=1e-5)
