"""A stopped run, resumed, ends with the very same model."""

import signal
import subprocess
import sys

import numpy as np
import pytest
import tiny

from clausewise import InputError, TextClassifier, TreeMix
from clausewise.data import write_rows
from clausewise.training import checkpoint
from clausewise.training.optimizer import Optimizer

DATA = tiny.reviews(48, noise=0.25)


def stop_and_keep(model, path, monkeypatch, steps, data=DATA):
    """Interrupt `fit` before its step number `steps`, with a checkpoint after every step."""
    step, taken = Optimizer.step, []

    def counted(*arguments):
        taken.append(1)
        if len(taken) > steps:
            raise KeyboardInterrupt
        return step(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
        patch.setattr(Optimizer, "step", counted)
        with pytest.raises(KeyboardInterrupt):
            model.fit(*data, checkpoint=path)


@pytest.mark.parametrize("steps", [6, 9])
@pytest.mark.parametrize(
    ("name", "augment"),
    [
        ("bert", "atmix"),
        ("sanet", "atmix"),
        ("textcnn", "ssmix"),
        ("albert", "tmix"),
        ("sanet", TreeMix(trees=tiny.tree, high=0.5)),
        ("sanet", ["atmix", "mixup"]),
    ],
)
def test_resuming_gives_the_same_model(backbone, name, augment, steps, tmp_path, monkeypatch):
    def make():
        return TextClassifier(backbone(name, dropout=0.1), augment, epochs=3)

    step, taken = Optimizer.step, []
    monkeypatch.setattr(Optimizer, "step", lambda *arguments: taken.append(1) or step(*arguments))
    whole, in_all = make().fit(*DATA), len(taken)
    stop_and_keep(make(), tmp_path / "state", monkeypatch, steps)
    taken.clear()
    resumed = make().fit(*DATA, checkpoint=tmp_path / "state", resume=True)
    assert len(taken) == in_all - steps
    assert np.array_equal(resumed.doubt(DATA[0]), whole.doubt(DATA[0]))
    assert np.array_equal(resumed.embed(DATA[0]), whole.embed(DATA[0]))
    assert (resumed.history_, resumed.mixes_) == (whole.history_, whole.mixes_)


def test_a_resumed_run_skips_the_same_rows(backbone, tmp_path, monkeypatch):
    def make():
        return TextClassifier(backbone("bert", batch_size=32), epochs=3, device="cpu")

    data = tiny.reviews(300)
    whole = make().fit(*data)
    first, second, _ = whole.history_
    assert second["rows"] < first["rows"]
    assert second["steps"] > 2
    stop_and_keep(make(), tmp_path / "state", monkeypatch, first["steps"] + 2, data)
    resumed = make().fit(*data, checkpoint=tmp_path / "state", resume=True)
    assert resumed.history_ == whole.history_
    assert np.array_equal(resumed.embed(data[0]), whole.embed(data[0]))


def test_other_data_or_settings_or_files_are_refused(backbone, tmp_path, monkeypatch):
    model, path = TextClassifier(backbone("sanet"), epochs=3), tmp_path / "state"
    stop_and_keep(model, path, monkeypatch, 2)
    with pytest.raises(InputError, match="differs in: data"):
        model.fit(DATA[0], DATA[1][::-1], checkpoint=path, resume=True)
    with pytest.raises(InputError, match="differs in: augment"):
        model.set_params(augment="mixup").fit(*DATA, checkpoint=path, resume=True)
    path.write_text("mine")
    with pytest.raises(InputError, match="is not a checkpoint"):
        model.fit(*DATA, checkpoint=path)
    assert path.read_text() == "mine"


def test_a_checkpoint_that_cannot_be_written_does_not_end_the_run(backbone, tmp_path):
    (tmp_path / "file").touch()
    model = TextClassifier(backbone("sanet"), epochs=2).fit(*DATA, checkpoint=tmp_path / "file" / "state")
    assert sum("checkpoint could not be written" in note for note in model.notes_) == 1


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_a_killed_command_resumes(cli, tmp_path, stop):
    texts, labels = tiny.reviews(200, noise=0.25)
    write_rows(({"text": t, "label": y} for t, y in zip(texts, labels, strict=True)), tmp_path / "d.csv")
    train = ["train", tmp_path / "d.csv", "--backbone", "sanet:hidden=16,embedding=8", "--epochs", "12", "-o"]
    with subprocess.Popen(
        [sys.executable, "-m", "clausewise", *train, tmp_path / "m"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background shell ignores Ctrl-C.
    ) as child:
        next(line for line in child.stderr if line.startswith("Epoch 3:"))
        child.send_signal(stop)
        rest = child.stderr.read()
    assert child.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in rest
    assert ("--resume" in rest) == (stop == signal.SIGINT)
    assert not (tmp_path / "m").exists()

    code, _, errors = cli(*train, tmp_path / "m", "--resume")
    assert (code, "Resuming" in errors, "Epoch 1:" in errors) == (0, True, False)
    assert cli(*train, tmp_path / "whole")[0] == 0
    for name in ("clausewise.json", "backbone.safetensors", "head.safetensors"):
        assert (tmp_path / "m" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["d.csv", "m", "whole"]
