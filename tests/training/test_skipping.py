"""The backward pass skips rows with small gradients, and a step's gradient stays the same on average."""

import numpy as np
import pytest
import tiny
import torch

from clausewise import InputError, TextClassifier
from clausewise.training.skipping import chances, sampled

LENGTHS = torch.tensor([0.9, 0.0, 0.5, 0.1, 0.04, 0.02, 0.02, 0.01])


@pytest.mark.parametrize("share", [0.1, 0.5])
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


def test_a_model_learns_with_skipped_rows_and_the_setting_turns_it_off(backbone):
    def fit(**settings):
        model = TextClassifier(backbone("bert", **settings), "none", epochs=1, device="cpu")
        return model.fit(*tiny.reviews(120))

    skipping, whole, texts = fit(), fit(added_variance=0), tiny.reviews(5)[0]
    assert (skipping.training_["added_variance"], whole.training_["added_variance"]) == (0.1, 0)
    assert not np.allclose(skipping.embed(texts), whole.embed(texts), atol=1e-4)
    assert skipping.history_[0]["loss"] == pytest.approx(whole.history_[0]["loss"], rel=0.05)
    with pytest.raises(InputError, match="added_variance must be a number from 0 to 1"):
        fit(added_variance=-1)


@pytest.mark.parametrize(
    ("rows", "name", "settings"), [(20, "bert", {}), (120, "albert", {}), (120, "bert", {"dropout": 0.1})]
)
def test_no_row_is_skipped_of_few_or_where_it_would_save_nothing(backbone, rows, name, settings):
    assert tiny.plan(*tiny.reviews(rows), backbone=backbone(name, **settings)).recipe.added_variance == 0
