"""The effects on a rating, from probabilities whose truth is known."""

import numpy as np
import pytest
from scipy.special import expit

from clausewise.analysis.rating_effects import rating_effects, without_strays
from clausewise.core.errors import DataWarning
from clausewise.core.progress import Reporter

GAIN, DROP = np.array([0.5, 0.2, 0.0]), np.array([1.5, 0.6, 0.0])


def opinions(rows, rng):
    """Each topic is complained of, praised or not mentioned."""
    kinds = rng.choice([0, 2, 3], (rows, 3), p=[0.2, 0.3, 0.5])
    return kinds[:, :, None] == np.arange(3)


def rated(truth, rng):
    return 3.5 + truth[:, :, 2] @ GAIN - truth[:, :, 0] @ DROP + rng.normal(0, 0.5, len(truth))


def effects(said, ratings, chances=None, reporter=None):
    chances = said.astype(np.float32) if chances is None else chances
    return rating_effects(chances, said, ratings, ["food", "wifi", "view"], reporter or Reporter())


def test_known_effects_and_losses_are_found_whatever_ratings_are_blank():
    rng = np.random.default_rng(0)
    ratings = rated(truth := opinions(4000, rng), rng)
    ratings[truth[:, 0, 0] & (rng.random(4000) < 0.5)] = np.nan
    found = effects(truth, ratings)
    assert [each.effect for each in found] == pytest.approx(-GAIN - DROP, abs=0.07)
    assert [each.verdict for each in found] == ["costs", "costs", "unclear"]
    assert found[0].lost == pytest.approx(2 * truth[~np.isnan(ratings), 0, 0].mean(), abs=0.01)
    assert found[0].lost_interval[0] < found[0].lost < found[0].lost_interval[1]


def test_the_intervals_hold_19_times_in_20():
    rng, held = np.random.default_rng(1), []
    for _ in range(100):
        found = effects(truth := opinions(150, rng), rated(truth, rng))
        held += [own.interval[0] < true < own.interval[1] for own, true in zip(found, -GAIN - DROP, strict=True)]
    assert 0.92 <= np.mean(held) <= 0.99


@pytest.mark.parametrize("sharpness", [0.5, 1, 1.4])
def test_a_models_mistakes_do_not_shrink_the_effects_however_sure_it_is(sharpness):
    rng = np.random.default_rng(2)
    ratings = rated(truth := opinions(5000, rng), rng)
    logits = 2 * (rng.normal(0, 1, truth.shape) + 2 * truth - 1) + np.log([0.25, 1e-6, 0.43])
    assert effects(logits > 0, ratings)[0].effect > -1.7
    found = effects(logits > 0, ratings, expit(sharpness * logits))[0]
    assert found.effect == pytest.approx(-2, abs=0.25)
    assert found.interval[0] < -2 < found.interval[1] < 0


def test_a_topic_is_not_blamed_for_the_one_that_it_comes_with():
    rng = np.random.default_rng(3)
    truth = opinions(3000, rng)
    truth[:2000, 2] = truth[:2000, 0]
    food, _, view = effects(truth, rated(truth, rng))
    assert (food.effect, view.effect) == pytest.approx((-2, 0), abs=0.15)


def test_topics_that_always_come_together_are_named_and_neither_is_blamed():
    rng, reporter = np.random.default_rng(4), Reporter()
    truth = opinions(3000, rng)
    truth[:, 2] = truth[:, 0]
    food, wifi, view = effects(truth, rated(truth, rng), reporter=reporter)
    assert (food.verdict, wifi.verdict, view.verdict) == ("unclear", "costs", "unclear")
    assert food.interval[0] < -2 and view.interval[1] > 0
    assert "'food' and 'view' mostly come together" in reporter.notes[0]


def test_a_topic_without_praise_has_a_cost_and_one_without_complaints_has_none():
    rng = np.random.default_rng(5)
    truth = opinions(1000, rng)
    truth[:, 0, 2] = truth[:, 1, 0] = False
    food, wifi, _ = effects(truth, rated(truth, rng))
    assert (food.against, food.verdict, food.effect) == ("no mention", "costs", pytest.approx(-1.5, abs=0.1))
    assert (wifi.against, wifi.verdict, wifi.lost) == ("praise", "unclear", 0)


@pytest.mark.parametrize("rows", [1, 2, 3, 8])
def test_a_tiny_file_shows_no_cost_and_stays_on_the_scale(rows):
    rng = np.random.default_rng(rows)
    ratings = rated(truth := opinions(rows, rng), rng)
    for own in effects(truth, ratings):
        assert own.verdict == "unclear"
        assert -np.ptp(ratings) <= own.interval[0] <= own.effect <= own.interval[1] <= np.ptp(ratings)


def test_ratings_where_lower_is_better_give_the_same_costs():
    rng, reporter = np.random.default_rng(6), Reporter()
    ratings = rated(truth := opinions(500, rng), rng)
    upside_down = effects(truth, 6 - ratings, reporter=reporter)
    assert [own.lost for own in upside_down] == pytest.approx([own.lost for own in effects(truth, ratings)], abs=1e-4)
    assert "lower is taken as better" in reporter.notes[0]


@pytest.mark.parametrize("stray", [55, 99, 10, -1, -99])
def test_a_value_far_off_the_scale_counts_as_blank(stray):
    with pytest.warns(DataWarning, match=f"'{stray}', in 2 rows"):
        found = without_strays(np.array([1, 2, 3, 4, 5, 5, 5, 4, 5, np.nan, stray, stray]), Reporter())
    assert np.isnan(found).tolist() == [False] * 9 + [True] * 3


@pytest.mark.parametrize(
    "ratings",
    [
        [5] * 30 + [1],
        [0, 1, 2, 3, 5],
        [*range(11), *[2] * 40],
        [-2, -1, 0, 1, 2, 2, 2, 2, 2],
        [-1, *[1] * 9],
        [20, 100],
    ],
)
def test_any_real_scale_is_kept_whole(ratings):
    assert without_strays(np.array(ratings, dtype=float), Reporter()).tolist() == ratings
