"""The engine computes what the torch backbones do, without torch."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch

from clausewise import TextClassifier, Transformer
from clausewise.backbones.encoder import TorchEncoder, for_prediction
from clausewise.core.progress import Reporter
from clausewise.model.engine import packed
from clausewise.model.engine.encoders import EngineEncoder, StackEncoder
from clausewise.model.engine.small import SANetGraph
from clausewise.persistence.store import load

FIXTURES = Path(__file__).parent.parent / "fixtures"
TEXTS = [*tiny.reviews(6, seed=3)[0], "", "great", "the [PAD] was dull", " ".join(tiny.reviews(9)[0])]


def assert_as_torch(encoder):
    assert isinstance(encoder, EngineEncoder)
    np.testing.assert_allclose(encoder.represent(TEXTS), encoder.in_torch().represent(TEXTS), atol=2e-5)


def disturbed(backbone):
    """Fresh biases are zero and fresh norms are one, which would hide a part that is left out."""
    generator = torch.Generator().manual_seed(0)
    for values in backbone.parameters():
        values.data += 0.1 * torch.randn(values.shape, generator=generator)
    return backbone.eval()


def test_every_backbone_gives_the_vectors_of_torch(backbone, family):
    assert_as_torch(for_prediction(disturbed(backbone(family).create(TEXTS, Reporter()))))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("bert", {"pooling": "cls"}),
        ("sanet", {"attention": False}),
        ("sanet", {"attention": False, "poster": True}),
        ("sanet", {"poster": True, "heads": 1, "max_distance": 0}),
        ("sanet", {"blocks": 2, "heads": 4, "max_distance": 3}),
    ],
)
def test_and_so_does_each_variant(backbone, name, settings):
    assert_as_torch(for_prediction(disturbed(backbone(name, **settings).create(TEXTS, Reporter()))))


@pytest.mark.parametrize("name", tiny.FAMILIES)
def test_and_somebody_elses_classifier_also_once_it_is_saved(encoder_folder, name, tmp_path):
    model = TextClassifier.load(encoder_folder(name, ("a", "b", "c")), device="cpu")
    model.save(tmp_path / "m")
    assert_as_torch(model.predictor_.encoder)
    assert_as_torch(load(tmp_path / "m", "cpu").encoder)


def test_what_the_engine_cannot_compute_is_left_to_torch(encoder_folder, trained, monkeypatch):
    last = Transformer(encoder_folder("bert"), pooling="lasttoken").create([], Reporter())
    other = Transformer(encoder_folder("bert")).create([], Reporter())
    other.model.config.hidden_act = "silu"
    assert [type(for_prediction(each)) for each in (last, other)] == [TorchEncoder] * 2
    model = trained("sanet")
    monkeypatch.setattr(SANetGraph, "most_tokens", 20)
    monkeypatch.setattr(SANetGraph, "inputs", lambda *_: pytest.fail("the engine read a long text"))
    assert model.predict_proba(TEXTS[-1:]).shape == (1, 2)


@pytest.mark.parametrize("name", tiny.FAMILIES)
def test_in_8_bits_no_other_text_changes_a_bit(backbone, name):
    exact = for_prediction(disturbed(backbone(name).create([], Reporter())))
    assert isinstance(exact, StackEncoder)
    rounded = exact.in_8_bits()
    together = rounded.represent(TEXTS)
    np.testing.assert_array_equal(together, np.vstack([rounded.represent([text]) for text in TEXTS]))
    assert 1e-4 < np.abs(together - exact.represent(TEXTS)).max() < 0.15


@pytest.mark.parametrize("name", tiny.FAMILIES)
def test_nor_with_measured_ranges_which_hold_for_other_texts_too(backbone, name):
    exact = for_prediction(disturbed(backbone(name).create([], Reporter())))
    ranges = exact.ranges(exact.tokenizer.tokenize(tiny.reviews(40, seed=8)[0]))
    rounded = exact.with_tensors(ranges).in_8_bits()
    together = rounded.represent(TEXTS)
    np.testing.assert_array_equal(together, np.vstack([rounded.represent([text]) for text in TEXTS]))
    assert 1e-4 < np.abs(together - exact.represent(TEXTS)).max() < 0.15
    clipped = exact.with_tensors({name: sizes / 20 for name, sizes in ranges.items()}).in_8_bits()
    assert np.abs(clipped.represent(TEXTS) - together).max() > 0.15


@pytest.mark.parametrize("can_write", [True, False])
def test_overwriting_the_weights_in_place_changes_no_open_model(trained, tmp_path, monkeypatch, can_write):
    trained("bert").save(tmp_path / "m")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path if can_write else tmp_path / "absent"))
    encoder = load(tmp_path / "m", "cpu").encoder
    (tmp_path / "m" / "encoder" / "model.safetensors").write_bytes(b"other")
    assert (encoder.weights.mapped is not None, [*tmp_path.iterdir()]) == (can_write, [tmp_path / "m"])
    np.testing.assert_allclose(encoder.represent(TEXTS), trained("bert").embed(TEXTS), atol=1e-6)


def test_a_batch_may_hold_any_lengths_in_any_order_and_attend_in_parts(backbone, monkeypatch):
    encoder = for_prediction(disturbed(backbone("bert").create([], Reporter()))).in_8_bits()
    chunks = encoder.tokenizer.tokenize(["great", " ".join(TEXTS[:2]), "dull", "great fun", "dull fun"] * 40)
    alone = np.vstack([encoder.run([chunk]) for chunk in chunks[:5]] * 40)
    np.testing.assert_array_equal(encoder.run(chunks), alone)
    monkeypatch.setattr(packed, "_SCORES_AT_ONCE", 50)
    np.testing.assert_array_equal(encoder.run(chunks), alone)


def test_batches_side_by_side_give_the_same_bits(backbone, monkeypatch):
    encoder = for_prediction(disturbed(backbone("bert").create([], Reporter()))).in_8_bits()
    texts, shares = tiny.reviews(800)[0], []
    expected = encoder.represent(texts)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    np.testing.assert_array_equal(encoder.represent(texts, shares.append), expected)
    assert (len(shares) >= 4, sum(shares)) == (True, pytest.approx(800))
    assert {key[-1] for key in encoder._kept._made if key[0] == "embedding"} == {None, 1}


def test_every_call_has_the_same_threads(backbone, monkeypatch):
    """New ones would each keep a heap, so memory would grow from one part of a file to the next."""
    encoder, threads = for_prediction(backbone("bert").create([], Reporter())), set()
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(StackEncoder, "run", lambda *_: threads.add(threading.current_thread()))
    for _ in range(5):
        list(encoder.run_each([[]] * 4))
    assert len(threads) in (1, 2)
    assert threading.current_thread() not in threads


@pytest.mark.parametrize("name", ["bert", "sanet"])
def test_gradients_work_after_the_folder_is_gone_and_in_a_pickled_copy(trained, name, tmp_path):
    trained(name).save(tmp_path / "m")
    model = TextClassifier.load(tmp_path / "m", device="cpu")
    shutil.rmtree(tmp_path / "m")
    model.predict(TEXTS[:1])
    with torch.inference_mode():
        found = pickle.loads(pickle.dumps(model)).explain(TEXTS[:1], "gradients")
    expected = trained(name).explain(TEXTS[:1], "gradients")
    np.testing.assert_allclose(found[0].spans, expected[0].spans, atol=1e-3)


@pytest.mark.slow
def test_a_saved_model_answers_without_torch_and_leaves_no_telemetry(model_folder, tmp_path):
    code = """
import sys
from clausewise.cli import run
for folder in sys.argv[1:]:
    for command in (["predict"], ["predict", "--fast"], ["explain"]):
        assert run([*command, folder, "--input", "great, but dull", *DEVICE]) == 0
assert not {"torch", "transformers", "sklearn", "onnx"} & set(sys.modules)
from clausewise import TextClassifier
TextClassifier.load(sys.argv[-1], device="cpu").predict(["great"])
import clausewise.augment  # A model that was trained with an augmenter's settings gives them back.
assert not {"torch", "transformers"} & set(sys.modules)
""".replace("DEVICE", repr(["--device", "cpu"] if torch.cuda.is_available() else []))
    names = ["albert", "bert", "distilbert", "electra", "finetuned", "roberta", "sanet", "textcnn"]
    # ONNX Runtime sends nothing where it sees that it is tested, so the child gets none of these variables.
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    command = [sys.executable, "-c", code, *(FIXTURES / "format-1" / name for name in names), model_folder]
    subprocess.run(command, check=True, env=environment | {"HOME": str(tmp_path), "OMP_NUM_THREADS": "1"})
    assert list(tmp_path.iterdir()) == []  # With telemetry, it keeps a device's identifier there.
