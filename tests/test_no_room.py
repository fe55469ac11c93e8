"""Commands on a disk that is really full, and under a limit on a file's size."""

import json
import shutil
import subprocess
import sys

import pytest
import tiny

pytestmark = pytest.mark.slow


@pytest.fixture
def rows(tmp_path):
    pairs = zip(*tiny.reviews(400, seed=5), strict=True)
    lines = (json.dumps({"text": f"{text} Order {at}.", "label": label}) for at, (text, label) in enumerate(pairs))
    (path := tmp_path / "rows.jsonl").write_text("\n".join(lines))
    return path


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16k", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("mounting is not allowed")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_is_named_and_the_old_output_stays(cli, model_folder, rows, small_disk, name):
    (small_disk / name).write_text("old")
    code, _, said = cli("predict", model_folder, rows, "-o", small_disk / name)
    assert (code, "No space left" in said) == (2, True)
    assert {file.name: file.read_text() for file in small_disk.iterdir()} == {name: "old"}


def test_a_model_that_a_full_disk_cannot_hold_leaves_nothing(cli, model_folder, rows, small_disk):
    code, _, said = cli("calibrate", model_folder, rows, "-o", small_disk / "model")
    assert (code, "Free some disk space" in said) == (2, True)
    assert not [*small_disk.iterdir()]


def limited(*arguments):
    """Run the command line in a process that may write no file of over 4 KiB."""
    pytest.importorskip("resource")
    start = "import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); "
    command = [sys.executable, "-B", "-c", start + "runpy.run_module('clausewise', run_name='__main__')"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", ["sanet", "bert"])
def test_gradients_need_no_copy_of_the_weights_on_disk(trained, tmp_path, name):
    trained(name).save(tmp_path / "model")
    done = limited("explain", tmp_path / "model", "--method", "gradients", "--input", "it rained, the film was dull")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["prediction"] == "bad"


@pytest.mark.parametrize("command", ["calibrate", "export"])
def test_a_limit_on_a_files_size_is_named(model_folder, rows, tmp_path, command):
    done = limited(command, model_folder, rows, "-o", tmp_path / "out")
    assert (done.returncode, "File too large" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert not (tmp_path / "out").exists()
