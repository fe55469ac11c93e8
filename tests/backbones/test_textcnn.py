import pytest
import torch

from clausewise import TextCNN
from clausewise.core.progress import Reporter


@pytest.mark.parametrize("lengths", [[9, 4, 1], [1, 1]])
def test_the_gradient_through_the_winning_windows_is_the_convolutions_own(lengths):
    backbone = TextCNN(embedding=6, filters=5, dropout=0, word_dropout=0).create(["a b"], Reporter())
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    states, towards = torch.randn(*mask.shape, 6, requires_grad=True), torch.randn(len(lengths), 15)
    inputs = [states, *backbone.convolutions.parameters()]
    ours, stock = (
        torch.autograd.grad((backbone.train(training).from_embeddings(states, mask) * towards).sum(), inputs)
        for training in (True, False)
    )
    assert stock[0].any()
    torch.testing.assert_close(ours, stock)
