"""A saved model is never lost, and a damaged one is never used."""

import errno
import json
import pickle
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from clausewise import InputError, TextClassifier
from clausewise.core import files as lock
from clausewise.persistence import folder, manifest, store

FIXTURES = Path(__file__).parent.parent / "fixtures" / "format-1"


@pytest.fixture
def saved(model_folder, tmp_path):
    return Path(shutil.copytree(model_folder, tmp_path / "m"))


def contents(root):
    return {file.relative_to(root): file.read_bytes() for file in root.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "name", ["bert", "albert", "roberta", "distilbert", "electra", "finetuned", "sanet", "textcnn"]
)
def test_format_1_still_opens_and_predicts_the_same(name):
    expected = json.loads((FIXTURES / "expected.json").read_text())
    model = TextClassifier.load(FIXTURES / name)
    assert model.classes_.tolist() == ["bad", "good"]
    np.testing.assert_allclose(model.predict_proba(expected["texts"]), expected["probabilities"][name], atol=1e-4)


def test_a_newer_format_is_refused_by_name(saved):
    (saved / "clausewise.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        TextClassifier.load(saved)


@pytest.mark.parametrize("file", ["clausewise.json", "tokenizer.json", "backbone.safetensors", "head.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "gone"])
def test_damage_gets_a_clear_error(saved, file, damage):
    content = (saved / file).read_bytes()
    (saved / file).unlink()
    if damage == "cut":
        (saved / file).write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match=r"damaged|no clausewise\.json"):
        TextClassifier.load(saved)


def test_one_changed_byte_of_the_weights_is_noticed(saved):
    content = bytearray((saved / "backbone.safetensors").read_bytes())
    content[-3] ^= 1
    (saved / "backbone.safetensors").write_bytes(content)
    with pytest.raises(InputError, match=r"backbone\.safetensors is cut short or changed"):
        TextClassifier.load(saved)


def test_a_folder_that_is_no_model_is_left_alone(trained, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="holds no clausewise model"):
        trained("sanet").save(tmp_path)
    assert contents(tmp_path) == {Path("thesis.txt"): b"mine"}


def test_replacing_a_model_keeps_the_users_files_and_drops_the_old_weights(trained, saved):
    (saved / "notes.txt").write_text("mine")
    (saved / ".git" / "refs").mkdir(parents=True)
    trained("bert").save(saved)
    assert (saved / ".git" / "refs").is_dir()
    assert (saved / "notes.txt").read_text() == "mine"
    assert not (saved / "backbone.safetensors").exists()
    assert [path.name for path in saved.parent.iterdir()] == ["m"]


def test_a_full_disk_leaves_the_previous_model(trained, saved, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(saved.parent)
    monkeypatch.setattr("clausewise.persistence.store.save_file", full)
    with pytest.raises(InputError, match="Free some disk space"):
        trained("textcnn").save(saved)
    assert contents(saved.parent) == before


SAVE_AND_DIE = """
import os, pathlib, signal, sys
from clausewise.persistence import folder

renames, rename = [], pathlib.Path.rename
def dying(self, target):
    if len(renames) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
    renames.append(rename(self, target))
pathlib.Path.rename = dying
with folder.writing(pathlib.Path(sys.argv[1]), folder.read_manifest(pathlib.Path(sys.argv[1]))) as fresh:
    (fresh / "head.safetensors").write_bytes(b"new")
"""


@pytest.mark.parametrize("renames", [0, 1])
@pytest.mark.slow
def test_a_kill_while_saving_leaves_the_previous_model(trained, saved, renames):
    child = subprocess.run([sys.executable, "-c", SAVE_AND_DIE, saved, str(renames)])
    assert child.returncode == -signal.SIGKILL
    assert np.array_equal(TextClassifier.load(saved).embed(["great"]), trained("sanet").embed(["great"]))
    trained("textcnn").save(saved)
    assert [path.name for path in saved.parent.iterdir()] == ["m"]


def test_simultaneous_saves_take_turns_and_a_reader_sees_one_whole_model(trained, saved):
    models = [trained("sanet"), trained("textcnn")]
    expected = [model.predict_proba(["great"]).tolist() for model in models]
    with ThreadPoolExecutor(2) as pool:
        saves = [pool.submit(models[turn % 2].save, saved) for turn in range(40)]
        while not saves[-1].done():
            assert TextClassifier.load(saved).predict_proba(["great"]).tolist() in expected
    assert [save.exception() for save in saves] == [None] * 40
    assert [path.name for path in saved.parent.iterdir()] == ["m"]


def test_a_save_between_the_check_and_the_reading_is_noticed(trained, saved, monkeypatch):
    encoder, waiting = store._encoder, [trained("textcnn")]

    def overtaken(*arguments):
        if waiting:
            waiting.pop().save(saved)
        return encoder(*arguments)

    monkeypatch.setattr(store, "_encoder", overtaken)
    assert np.array_equal(TextClassifier.load(saved).embed(["great"]), trained("textcnn").embed(["great"]))


def test_a_writer_that_waits_too_long_is_refused(trained, saved, monkeypatch):
    monkeypatch.setattr(folder, "SECONDS_TO_WAIT", 0)
    with lock.locked(saved, 0, ""), ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="Another process"):
        pool.submit(trained("textcnn").save, saved).result()


def test_a_checkpoint_serves_one_run_at_a_time(tmp_path):
    model, rows = TextClassifier("sanet:hidden=8", epochs=1), (["good", "bad"] * 4, [1, 0] * 4)
    with lock.locked(tmp_path / "state", 0, ""), pytest.raises(InputError, match="Another training is running"):
        model.fit(*rows, checkpoint=tmp_path / "state")
    model.fit(*rows, checkpoint=tmp_path / "state")
    assert [path.name for path in tmp_path.iterdir()] == ["state"]


@pytest.mark.parametrize("name", ["tokenizer.json", "encoder/config.json"])
def test_a_text_file_may_change_only_its_line_ends(trained, tmp_path, name):
    trained("bert").save(tmp_path / "m")
    for file in (tmp_path / "m").rglob("*.json"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    TextClassifier.load(tmp_path / "m")
    file = tmp_path / "m" / name
    file.write_bytes(file.read_bytes().replace(b"gelu", b"relu").replace(b"great", b"grate"))
    with pytest.raises(InputError, match=f"{name} is cut short or changed"):
        TextClassifier.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("keys", "value", "said"),
    [
        (["settings", "target_accuracy"], "x", "target_accuracy"),
        (["settings", "target_accuracy"], 7, "target_accuracy"),
        (["settings", "precision"], "fp8", "precision"),
        (["settings", "colour"], "red", "setting 'colour', which is not known"),
        (["files", "../m/head.safetensors"], None, "outside the folder"),
        (["files", "/elsewhere"], None, "outside the folder"),
        (["files", "C:elsewhere"], None, "outside the folder"),
        (["temperature"], float("inf"), "temperature"),
        (["format"], "1", "format"),
        (["labels"], ["good", "good"], "twice"),
        (["task"], "multi-label", "do not fit `task`"),
        (["questions"], [{"kind": "yes-or-no", "rows": 1}] * 2, "thresholds"),
        (["questions"], [{"kind": "choice", "rows": 3}], "do not fit"),
        (["questions"], [{"kind": "riddle", "rows": 2}], "riddle"),
        (["training", "rows"], "many", "rows"),
        (["tokens", "prefix"], [10**6], "token that the tokenizer lacks"),
        (["backbone"], {}, "kind"),
    ],
)
def test_an_invalid_manifest_is_refused_by_its_key(cli, saved, keys, value, said):
    values = json.loads((saved / "clausewise.json").read_text())
    (values[keys[0]] if keys[1:] else values)[keys[-1]] = value
    (saved / "clausewise.json").write_text(json.dumps(values))
    code, _, errors = cli("predict", saved, "--input", "great")
    assert (code, said in errors) == (2, True)


def test_the_manifest_knows_every_argument_that_is_saved(saved):
    assert set(folder.read_manifest(saved).settings) == set(manifest.Arguments.__struct_fields__)


@pytest.mark.parametrize("name", ["bert", "finetuned", "sanet", "../release-0.1.0/onnx"])
def test_a_loaded_model_does_not_change_with_its_files(tmp_path, name):
    copy = shutil.copytree(FIXTURES / name, tmp_path / "m")
    model = TextClassifier.load(copy)
    before = model.predict_proba(["great"]).tolist(), model.doubt(["great"]).tolist()
    for file in contents(copy):
        with (copy / file).open("r+b") as stream:
            stream.write(bytes((copy / file).stat().st_size))
    assert (model.predict_proba(["great"]).tolist(), model.doubt(["great"]).tolist()) == before
    shutil.rmtree(copy)
    assert pickle.loads(pickle.dumps(model)).predict_proba(["great"]).tolist() == before[0]


@pytest.mark.parametrize(
    ("name", "where"),
    [
        ("sanet", "clausewise.model.engine.weights.load_file"),
        ("../format-2/dense", "transformers.AutoModel.from_pretrained"),
        ("../release-0.1.0/onnx", "onnxruntime.InferenceSession"),
    ],
)
def test_a_lack_of_memory_is_not_called_damage(cli, monkeypatch, name, where):
    import torch

    def gpu(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")

    def runtime(*_, **__):
        raise Exception("[ONNXRuntimeError] : 6 : RUNTIME_EXCEPTION : Exception during initialization: std::bad_alloc")

    for fail in (gpu, runtime, lambda *_, **__: torch.empty(2**58)):
        monkeypatch.setattr(where, fail)
        with pytest.raises(MemoryError, match=r"not enough (GPU )?memory to "):
            TextClassifier.load(FIXTURES / name)
        code, _, errors = cli("predict", FIXTURES / name, "--input", "great")
        assert (code, "not enough" in errors, "--device cpu" in errors) == (2, True, fail is gpu)


def test_format_2_opens_with_its_pooling_and_dense_layers():
    expected = json.loads((FIXTURES.with_name("format-2") / "expected.json").read_text())
    model = TextClassifier.load(FIXTURES.with_name("format-2") / "dense")
    np.testing.assert_allclose(model.predict_proba(expected["texts"]), expected["probabilities"], atol=1e-4)
