"""Corrected shares, on simulated logits whose truth is known."""

import numpy as np
import pytest

from clausewise.metrics.shares import Correction
from clausewise.model.held_out import UNKNOWN, HeldOut
from clausewise.task import Task
from clausewise.task.choice import Choice


def rows(counts, rng, lead=2.0):
    """Logits that are calibrated for even shares, and the labels."""
    labels = np.repeat(np.arange(len(counts)), counts)
    return lead * (lead * np.eye(len(counts))[labels] + rng.standard_normal((len(labels), len(counts)))), labels


def correction(logits, labels, **options):
    errors = HeldOut.of(logits, labels)
    return Correction.of(Task.choice(list(range(logits.shape[1]))), errors, options.pop("usual", errors), **options)


def width(shares):
    return (shares.high - shares.low).mean()


@pytest.mark.parametrize("distort", [lambda z: z, lambda z: 4 * z + [3, 0, -2]], ids=["calibrated", "distorted"])
def test_shares_are_found_whatever_the_calibration_and_the_labelled_shares(distort):
    rng, truth = np.random.default_rng(0), [0.85, 0.1, 0.05]
    labelled, labels = rows([500, 700, 2000], rng, 1.5)
    logits = distort(rows([8500, 1000, 500], rng, 1.5)[0])
    found = correction(distort(labelled), labels, usual=None).shares(logits)
    assert np.abs(np.bincount(logits.argmax(1)) / 10_000 - truth).max() > 0.05
    assert found.share == pytest.approx(truth, abs=0.025)
    assert found.share.sum() == pytest.approx(1)
    assert (found.low <= truth).all() and (truth <= found.high).all()


def test_intervals_hold_the_truth_and_are_no_wider_than_the_errors_ask():
    rng, truth = np.random.default_rng(1), np.array([0.7, 0.2, 0.1])
    runs = [correction(*rows([100] * 3, rng)).shares(rows([700, 200, 100], rng)[0]) for _ in range(80)]
    share, low, high, _ = np.array(runs).transpose(1, 0, 2)
    assert ((low <= truth) & (truth <= high)).mean() >= 0.93
    assert (high - low).mean() < 1.4 * 3.92 * (share - truth).std(0).mean()


def test_without_a_shift_the_share_is_no_worse_than_the_count():
    rng, errors = np.random.default_rng(8), []
    for _ in range(40):
        logits, labels = rows(rng.multinomial(2000, [0.2] * 5), rng, 1)
        share = correction(*rows([40] * 5, rng, 1)).shares(logits).share
        errors.append(np.abs([2000 * share, np.bincount(logits.argmax(1))] - np.bincount(labels)).mean(1))
    corrected, counted = np.mean(errors, 0)
    assert corrected <= 1.1 * counted


def test_a_small_group_is_corrected_as_the_whole_is():
    rng = np.random.default_rng(9)
    logits, own = rng.permutation(rows([3200, 800], rng, 1)[0]), correction(*rows([500, 500], rng, 1))
    whole, for_groups = own.shares(logits).share, own.around(logits, np.split(logits, 100))
    groups = np.mean([for_groups.shares(part).share for part in np.split(logits, 100)], 0)
    assert (logits.argmax(1) == 0).mean() < whole[0] - 0.08
    assert groups == pytest.approx(whole, abs=0.03)


def test_groups_with_opposite_shifts_are_corrected_although_the_whole_has_none():
    rng = np.random.default_rng(10)
    groups = [rows(counts, rng, 1)[0] for counts in ([1800, 200], [200, 1800])]
    own = correction(*rows([1000, 1000], rng, 1)).around(np.vstack(groups), groups)
    assert (groups[0].argmax(1) == 0).mean() < 0.75
    assert [own.shares(group).share[0] for group in groups] == pytest.approx([0.9, 0.1], abs=0.05)


def test_intervals_include_the_doubt_about_the_errors():
    rng = np.random.default_rng(2)
    logits, many = rows([24_000, 6000], rng)[0], rows([1500, 1500], rng)
    few, sure = correction(*rows([15, 15], rng)).shares(logits), correction(*many).shares(logits)
    assert sure.share[1] == pytest.approx(0.2, abs=0.01)
    assert width(few) > 4 * width(sure) and few.low[1] < 0.2 < few.high[1]
    assert width(correction(*many, out_of_fold=True).shares(logits)) > 2 * width(sure)


def test_labelled_rows_without_a_mistake_change_nothing_and_do_not_mean_certainty():
    rng = np.random.default_rng(3)
    found = correction(*rows([50, 50], rng, 8)).shares(rows([90, 10], rng, 8)[0])
    assert found.share == pytest.approx([0.9, 0.1], abs=1e-3)
    assert 0.01 < width(found) < 0.05


def test_many_classes_of_which_some_have_no_labelled_row_or_no_row():
    rng = np.random.default_rng(4)
    counts = np.r_[np.full(7, 200), np.full(60, 10), np.zeros(10, int)]
    logits = rows(counts, rng, 3)[0]
    usual = HeldOut.of(*rows([5] * 77, rng, 3))
    found = correction(*rows([0, 0, *[4] * 75], rng, 3), usual=usual).shares(logits)
    counted = np.bincount(logits.argmax(1), minlength=77) / 2000
    assert np.abs(found.share - counts / 2000).mean() < 0.6 * np.abs(counted - counts / 2000).mean()
    assert ((found.low <= counts / 2000) & (counts / 2000 <= found.high)).mean() > 0.9


def test_one_row_and_a_model_that_says_nothing_give_wide_intervals():
    rng = np.random.default_rng(5)
    assert width(correction(*rows([100, 100], rng, 1)).shares(np.zeros((1, 2)))) > 0.9
    blind = correction(np.zeros((200, 2)), np.arange(200) % 2).shares(np.zeros((1000, 2)))
    assert (blind.low.tolist(), blind.high.tolist()) == ([0, 0], [1, 1])


def test_each_label_has_its_own_share_and_an_unknown_answer_is_no_mistake():
    rng = np.random.default_rng(6)

    def tagged(count, shares):
        labels = rng.random((count, 2)) < shares
        return 2 * (2 * labels - 1 + rng.standard_normal(labels.shape)), labels

    logits, labels = tagged(3000, [0.5, 0.5])
    errors = HeldOut.of(logits, labels).as_errors()
    errors.labels[:1500, 1] = UNKNOWN
    new, truth = tagged(5000, [0.05, 0.7])
    found = Correction.of(Task.yes_or_no(["a", "b"]), errors, errors).shares(new)
    assert (new[:, 0] > 0).mean() > 0.17
    assert found.share == pytest.approx(truth.mean(0), abs=0.02)


def test_each_of_two_choices_has_its_own_shares():
    rng = np.random.default_rng(7)

    def both(first, second):
        (left, one), (right, other), order = rows(first, rng, 1.5), rows(second, rng, 1.5), rng.permutation(sum(first))
        return np.c_[left, right[order]], np.c_[one, other[order]]

    errors = HeldOut.of(*both([1500, 1500], [1000] * 3))
    task = Task([Choice(["a", "b"]), Choice(["x", "y", "z"])])
    found = Correction.of(task, errors, errors).shares(both([4500, 500], [500, 1000, 3500])[0])
    assert found.share == pytest.approx([0.9, 0.1, 0.1, 0.2, 0.7], abs=0.025)
    assert (found.share[:2].sum(), found.share[2:].sum()) == pytest.approx((1, 1))
