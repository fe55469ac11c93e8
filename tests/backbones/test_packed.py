"""The written-out layers against the library's and autograd."""

import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModel

from clausewise import Transformer
from clausewise.backbones import packed
from clausewise.core.progress import Reporter


def created(folder, **settings):
    return Transformer(str(folder), **settings).create([], Reporter())


def results(backbone, run, lengths, busy):
    """The states of the real tokens, and every gradient of a loss that only the `busy` chunks add to."""
    generator, mask = torch.Generator().manual_seed(0), torch.arange(24) < torch.tensor(lengths)[:, None]
    inputs, pulls = torch.randn(2, *mask.shape, backbone.width, generator=generator)
    states = run(inputs.requires_grad_(), mask, 0, backbone.depth)
    loss = (states * pulls * torch.tensor(busy)[:, None, None])[mask].sum()
    parameters = [values for layer in backbone.layers() for values in layer.parameters()]
    return [states[mask], *torch.autograd.grad(loss, [inputs, *parameters])]


@pytest.mark.parametrize("name", ["bert", "albert", "roberta", "distilbert"])
@pytest.mark.parametrize(
    ("lengths", "busy"),
    [([24, 3, 17, 4], [1, 1, 1, 1]), ([24, 3, 17, 1], [0, 1, 1, 0]), ([5, 2], [0, 0])],
    ids=["all", "some", "none"],
)
def test_states_and_gradients_are_autograds(encoder_folder, monkeypatch, name, lengths, busy):
    monkeypatch.setattr(packed, "CACHED_WEIGHTS", 5000)  # Attention in several parts.
    backbone = created(encoder_folder(name))
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        for values in backbone.parameters():  # No bias stays 0, and attention is far from even.
            values += 0.2 * torch.randn_like(values)
    assert backbone.packs
    ours, stock = (results(backbone, run, lengths, busy) for run in (backbone.run_in_training, backbone.run_layers))
    torch.testing.assert_close(ours, stock, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("many", [8, 128])
def test_bfloat16_only_rounds(encoder_folder, monkeypatch, many):
    monkeypatch.setattr(packed, "_MANY_KEYS", many)
    backbone, batch = created(encoder_folder("bert")), ([24, 3, 17], [1, 0, 1])
    exact = torch.cat([each.flatten() for each in results(backbone, backbone.run_layers, *batch)])
    with torch.autocast("cpu", torch.bfloat16):
        rounded = torch.cat([each.flatten() for each in results(backbone, backbone.run_in_training, *batch)])
    assert 1e-5 < (rounded - exact).norm() / exact.norm() < 0.02


@pytest.mark.parametrize("unusual", [{"inner_group_num": 2}, {"hidden_act": "relu"}])
def test_unusual_layers_are_left_to_the_library(encoder_folder, tmp_path, unusual):
    usual = encoder_folder("albert")
    folder = shutil.copytree(usual, tmp_path / "unusual")
    AutoModel.from_config(AutoConfig.from_pretrained(usual, **unusual)).save_pretrained(folder)
    assert not created(folder).packs


def test_dropout_is_left_to_the_library(encoder_folder):
    backbone, batch = created(encoder_folder("bert"), dropout=0.5).train(), ([9, 3], [1, 1])
    first, second = (results(backbone, backbone.run_in_training, *batch)[0] for _ in range(2))
    assert not torch.allclose(first, second)


def test_an_encoder_with_dropout_reads_without_padding_between_its_epochs(encoder_folder):
    backbone, batch = created(encoder_folder("bert"), dropout=0.5).eval(), ([9, 3], [1, 1])
    assert backbone.packs
    ours, stock = (results(backbone, run, *batch)[0] for run in (backbone.run_in_training, backbone.run_layers))
    torch.testing.assert_close(ours, stock, atol=2e-4, rtol=1e-4)
