import math

import numpy as np
import pytest
import tiny
import torch

from clausewise import InputError, SANet, TextClassifier
from clausewise.backbones import sanet_attention
from clausewise.backbones.sanet import positions
from clausewise.backbones.sanet_attention import SelfAttention
from clausewise.backbones.settings.names import resolve_backbone
from clausewise.core.progress import Reporter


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


@pytest.mark.parametrize(("name", "sizes"), [("sanet-poster", (1, 128, 100)), ("sanet-poster-big", (2, 256, 200))])
def test_the_posters_configuration_has_full_positions_one_head_and_the_authors_start(name, sizes):
    settings = resolve_backbone(name)
    assert (settings.blocks, settings.hidden, settings.embedding) == sizes
    assert (settings.position_scale, settings.heads, settings.max_distance, settings.word_dropout) == (1, 1, 0, 0)
    block = settings.create(["good food"], Reporter()).blocks[0]
    layer = block.feed_forward[0]
    assert layer.weight.std().item() == pytest.approx(settings.hidden**-0.5, rel=0.05)  # Xavier's, for a square layer.
    assert not layer.bias.any()
    assert block.attention.dropout == 0.1


def ordered(count, seed):
    """Both classes have the same words; only whether "not" comes just before "good" or "bad" tells them apart."""
    rng, texts = np.random.default_rng(seed), []
    for row in range(count):
        parts = [*rng.choice(tiny.THINGS, 6), *(["not bad", "good"] if row % 2 else ["not good", "bad"])]
        texts.append(" ".join(rng.permutation(parts)))
    return texts, [row % 2 for row in range(count)]


@pytest.mark.parametrize(("backbone", "low", "high"), [("sanet", 0.95, 1), ("sanet:attention=false", 0.4, 0.6)])
def test_only_attention_solves_a_task_of_word_order(backbone, low, high):
    assert low <= TextClassifier(backbone).fit(*ordered(300, seed=0)).score(*ordered(500, seed=1)) <= high


def test_a_distance_bias_by_hand():
    layer = SelfAttention(2, max_distance=1).requires_grad_(False)
    layer.query_key.weight.zero_()
    layer.distances.copy_(torch.tensor([[1.0, 2, 3]]).log() / sanet_attention.BIAS_RATE)
    expected = [[2 / 8, 3 / 8, 3 / 8], [1 / 6, 2 / 6, 3 / 6], [1 / 4, 1 / 4, 2 / 4]]
    np.testing.assert_allclose(layer.matrix(torch.ones(1, 3, 2), torch.ones(1, 3, dtype=bool))[0], expected, atol=1e-6)


def test_a_long_text_read_in_parts_gives_the_same_states_and_gradients(monkeypatch):
    layer, states = SelfAttention(8, heads=4, max_distance=3), torch.randn(2, 11, 8)
    mask = torch.arange(11) < torch.tensor([[11], [7]])

    def read():
        result = layer(states, mask)
        return result, *torch.autograd.grad(result.square().sum(), list(layer.parameters()))

    whole = read()
    monkeypatch.setattr(sanet_attention, "_SCORES_AT_ONCE", 3 * 4 * mask.numel())
    torch.testing.assert_close(read(), whole, atol=1e-4, rtol=1e-4)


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
