import numpy as np
import pytest
import tiny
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


def test_a_textcnn_reads_a_long_text_in_parts_and_gives_what_torch_gives(trained):
    encoder, words = trained("textcnn").predictor_.encoder, " ".join(tiny.reviews(9)[0]).split()
    filler = [["film"] * length for length in (4090, 4094, 4096, 9000)]
    texts = ["", *(" ".join([*start, *words[:7]]) for start in filler)]
    np.testing.assert_allclose(encoder.represent(texts), encoder.in_torch().represent(texts), atol=1e-5)
