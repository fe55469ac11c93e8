import pytest
import torch
from torch.nn import functional

from clausewise.backbones import kernels


def test_the_fast_linear_layer_computes_the_stock_one(monkeypatch):
    monkeypatch.setattr(kernels, "_ONEDNN", torch.backends.mkldnn.is_available())  # Also where it is not chosen.
    layer, inputs = kernels.Linear(8, 5), torch.randn(3, 40, 8)
    with torch.no_grad():
        torch.testing.assert_close(layer(inputs), functional.linear(inputs, layer.weight, layer.bias))


def test_dropout_drops_its_share_in_every_lane_and_keeps_the_mean():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        outputs = kernels.Dropout(0.25)(torch.ones(50_000, 4))
    assert (outputs == 0).float().mean(0).tolist() == pytest.approx([0.25] * 4, abs=0.01)
    assert outputs.max() == pytest.approx(4 / 3)


def test_both_attention_paths_agree_and_ignore_padding(monkeypatch):
    monkeypatch.setattr(kernels, "CACHED_WEIGHTS", 50)  # One row at a time.
    query, key, value = torch.randn(3, 2, 2, 5, 4)
    mask = (torch.arange(5) < torch.tensor([[3], [5]]))[:, None, None]
    fused = kernels.attend(query, key, value, mask, 0.5)
    explicit = kernels.attend(query.double().requires_grad_(), key.double(), value.double(), mask, 0.5)
    torch.testing.assert_close(fused, explicit.float())
    torch.testing.assert_close(fused[0], (query[0] @ key[0, :, :3].mT / 2).softmax(-1) @ value[0, :, :3])


def test_the_maximum_skips_padding():
    states = torch.tensor([[[1.0, -2.0], [3.0, -5.0], [9.0, 9.0]]])
    pooled, where = kernels.masked_maximum(states, torch.tensor([[True, True, False]]))
    assert (pooled.tolist(), where.tolist()) == ([[3, -2]], [[1, 0]])


@pytest.mark.parametrize(
    ("name", "avx512", "stock"), [("Intel Xeon", True, True), ("AMD EPYC", False, True), ("AMD EPYC", True, False)]
)
def test_onednn_multiplies_only_where_it_has_wider_vectors_than_the_stock_product(name, avx512, stock):
    assert kernels._stock_product_is_fast({"cpu_name": name, "avx2": True, "avx512_f": avx512}) is stock
