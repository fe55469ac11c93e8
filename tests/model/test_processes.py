"""The engine in a forked child and in a container."""

import os
import subprocess
import sys

import pytest

from clausewise.model.engine import runtime

FORKING = """
import gc, os, sys
from clausewise import TextClassifier
model = TextClassifier.load(sys.argv[1], device="cpu")
before = model.predict_proba(["the film was great"])
if (child := os.fork()) == 0:
    same = (model.predict_proba(["the film was great"]) == before).all()
    del model
    gc.collect()
    sys.exit(0 if same else 1)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("exported", [False, True])
def test_a_forked_child_predicts_and_ends(trained, tmp_path, exported):
    (trained("bert").export if exported else trained("bert").save)(tmp_path / "m")
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", FORKING, tmp_path / "m"], env=environment, check=True, timeout=300)


def test_threads_follow_the_containers_quota_and_one_product_takes_few(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(runtime, "_usable_cores", runtime._usable_cores.__wrapped__)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib takes the least of this and the cgroup's quota.
    assert runtime.cores() == 1
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    assert (runtime.cores(), runtime.threads_a_product()) == (64, 8)
