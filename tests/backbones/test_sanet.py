import math

import numpy as np
import pytest
import tiny
import torch

from clausewise import InputError, SANet, TextClassifier
from clausewise.backbones.sanet import positions
from clausewise.backbones.sanet_attention import SelfAttention
from clausewise.backbones.settings import resolve_backbone


def test_positions_by_hand():
    expected = [[math.sin(p), math.cos(p), math.sin(p / 100), math.cos(p / 100)] for p in (1, 2)]
    np.testing.assert_allclose(positions(2, 4), expected, atol=1e-6)


def test_bilinear_attention_by_hand():
    layer = SelfAttention(2).requires_grad_(False)
    layer.query_key.weight.copy_(torch.tensor([[0, math.log(3)], [0, 0]]).T)  # Word 1 seeks word 2.
    layer.value.weight.copy_(2 * torch.eye(2))
    states, mask = torch.tensor([[[1.0, 0], [0, 1], [50, 50]]]), torch.tensor([[True, True, False]])
    np.testing.assert_allclose(layer.matrix(states, mask)[0, :2], [[0.25, 0.75, 0], [0.5, 0.5, 0]], atol=1e-6)
    np.testing.assert_allclose(layer(states, mask)[0, :2], [[0.5, 1.5], [1, 1]], atol=1e-6)


def test_the_presets_have_the_posters_sizes():
    assert resolve_backbone("sanet") == SANet(blocks=1, hidden=128, embedding=100, word_dropout=None)
    assert resolve_backbone("sanet-big:hidden=64") == SANet(blocks=2, hidden=64, embedding=200, word_dropout=None)


@pytest.mark.parametrize("attention", [True, False])
def test_words_interact_only_through_attention(backbone, attention):
    model = TextClassifier(backbone("sanet", attention=attention), "none", epochs=1).fit(*tiny.reviews(20)).predictor_
    states, _ = tiny.network(model).encoder.hidden(model.tokenizer.tokenize(["the film", "the plot"]), 1)
    assert torch.allclose(states[0, 0], states[1, 0]) != attention


@pytest.mark.parametrize("name", ["sanet", "bert", "albert", "roberta", "distilbert", "electra"])
def test_the_attention_matrix_is_by_whole_words(trained, name):
    found = trained(name).attention("The plots, dully great")
    assert found.words == ["The", "plots", ",", "dully", "great"]
    np.testing.assert_allclose(found.matrix.sum(1), 1, atol=1e-5)
    with pytest.raises(InputError, match="Choose one from 1 to"):
        trained(name).attention("great", layer=9)


def test_textcnn_is_refused_attention_with_the_reason(trained):
    with pytest.raises(InputError, match="TextCNN has no self-attention"):
        trained("textcnn").attention("great")
    with pytest.raises(InputError, match="TextCNN has no self-attention"):
        trained("textcnn").evaluate(["great"], ["good"], attention=True)
