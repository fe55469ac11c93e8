"""Training skips rows with short gradients, and the gradient stays the same on average."""

import numpy as np
import pytest
import tiny
import torch

from clausewise import InputError, Mixup, TextClassifier
from clausewise.core.progress import Reporter
from clausewise.training.hooks import Batch
from clausewise.training.skipping import Skipping, chances, sampled
from clausewise.training.train import build

LENGTHS = torch.tensor([0.9, 0.0, 0.5, 0.1, 0.04, 0.02, 0.02, 0.01])


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_the_sample_is_unbiased_and_adds_the_share_of_variance_that_was_asked(share):
    gradients = torch.diag(LENGTHS)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        draws = torch.stack([sampled(gradients, share).diagonal() for _ in range(5000)])
    torch.testing.assert_close(draws.mean(0), LENGTHS, atol=0.015, rtol=0)
    assert draws.var(0).sum() / LENGTHS.square().sum() == pytest.approx(share, rel=0.1)
    assert (draws[:, 0] == LENGTHS[0]).all()
    assert (draws != 0).float().mean() < 0.35


def test_the_chances_do_not_depend_on_the_scale_of_the_loss():
    torch.testing.assert_close(chances(1e-12 * LENGTHS, 0.1), chances(LENGTHS, 0.1))


def test_no_gradient_stays_none_and_a_diverged_one_is_not_hidden():
    assert not sampled(torch.zeros(3, 2), 0.1).any()
    for value in (torch.nan, torch.inf):
        assert not sampled(torch.tensor([[1.0], [value]]), 0.1).isfinite().all()


def test_a_later_pass_gives_the_mean_loss_of_all_rows_on_average(backbone):
    plan = tiny.plan(*tiny.reviews(32), backbone=backbone("bert"), precision="fp32", device="cpu")
    network, rows, rng = build(plan, Reporter()), plan.train, np.random.default_rng(0)
    network.backbone.requires_grad_(False)
    network.head.bias.data = torch.tensor([3.0, 0.0])  # So the rows of one class have far longer gradients.
    texts, everything = [[ids] for ids in network.tokenizer.tokenize(rows.texts)], list(range(len(rows)))
    targets, skipping = torch.tensor(rows.targets(plan.task)), Skipping(len(rows), 0.1, plan.group)

    def summed_loss(places):
        batch = Batch(
            network, rows.take(places), [texts[at] for at in places], targets[places], torch.ones(1), None, rng
        )
        return skipping.backward(batch, places, 1.0) * len(places)

    whole = summed_loss(everything) / len(rows)
    skipping.end_step()
    skipping.end_pass()
    draws = [skipping.drawn(everything, rng) for _ in range(100)]
    assert max(map(len, draws)) < 0.8 * len(rows)
    assert set().union(*draws) == set(everything)
    assert sum(map(summed_loss, draws)) / sum(map(len, draws)) == pytest.approx(whole, rel=0.03)


def test_later_epochs_read_fewer_rows_unless_the_setting_is_0(backbone):
    def fit(**settings):
        model = TextClassifier(backbone("bert", learning_rate=3e-3, batch_size=32, **settings), epochs=3, device="cpu")
        return model.fit(*tiny.reviews(120))

    skipping, whole = fit(), fit(added_variance=0)
    assert (skipping.training_["added_variance"], whole.training_["added_variance"]) == (0.1, 0)
    rows = whole.training_["rows"]
    assert [epoch["rows"] for epoch in whole.history_] == [rows] * 3
    assert skipping.history_[0]["rows"] == rows > skipping.history_[2]["rows"] >= rows // 4
    assert skipping.history_[0]["loss"] == pytest.approx(whole.history_[0]["loss"], rel=0.1)
    with pytest.raises(InputError, match="added_variance must be a number from 0 to 1"):
        fit(added_variance=-1)


def test_no_row_is_skipped_of_few_in_small_batches_with_an_augmenter_or_in_the_librarys_layers(backbone):
    def added(rows, settings, **options):
        return tiny.plan(*tiny.reviews(rows), backbone=settings, device="cpu", **options).describe().added_variance

    large = backbone("bert", batch_size=32)
    assert added(120, large) == added(2500, backbone("bert")) == 0.1
    assert added(120, backbone("bert")) == added(20, large) == added(120, large, augmenters=(Mixup(),)) == 0
    assert added(2500, backbone("electra")) == added(2500, backbone("bert", dropout=0.1)) == 0
