"""Two real processes on loopback."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import tiny

from clausewise import TextClassifier
from clausewise.data import write_rows

# Runs `train`, then reports this process's weights, and how many chunks it encoded outside the training steps.
RANK = """
import hashlib, json, sys
from clausewise import cli
from clausewise.api import train
from clausewise.training.network import TrainingEncoder

seen, fit, run = {"chunks": 0}, train.train, TrainingEncoder.run
def counted(self, chunks):
    seen["chunks"] += len(chunks)
    return run(self, chunks)
def watched(*arguments, **options):
    model = fit(*arguments, **options)
    weights = model.encoder.backbone.state_dict().values()
    seen["weights"] = hashlib.sha256(b"".join(value.cpu().numpy().tobytes() for value in weights)).hexdigest()
    seen["mixes"] = [*map(repr, model.record.mixes)]
    return model
TrainingEncoder.run, train.train = counted, watched
print(json.dumps({"code": cli.run(sys.argv[1:]), **seen}))
"""
BACKBONE = "textcnn:filters=8,embedding=8,dropout=0,word_dropout=0,learning_rate=0.01"


@pytest.mark.slow
def test_all_ranks_end_with_the_model_of_one_process(tmp_path):
    texts, labels = tiny.reviews(400, noise=0.2)
    write_rows(({"text": t, "label": y} for t, y in zip(texts, labels, strict=True)), tmp_path / "d.csv")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    shared |= {"CUDA_VISIBLE_DEVICES": "", **({"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {})}
    command = [sys.executable, "-c", RANK, "train", "d.csv", "-o", "m", "--backbone", BACKBONE, "--epochs", "2"]
    children = [
        subprocess.Popen(
            [*command, "--augment", "atmix", "--precision", "fp32"],
            cwd=tmp_path,
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank},
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    try:
        outputs = [child.communicate(timeout=300)[0] for child in children]
    finally:
        for child in children:
            child.kill()
    first, second = (json.loads(output.splitlines()[-1]) for output in outputs)
    assert first["code"] == second["code"] == 0
    assert ["Saved" in output for output in outputs] == [True, False]
    assert first["weights"] == second["weights"]
    assert first["mixes"] == second["mixes"] != []
    assert min(first["chunks"], second["chunks"]) > 0.2 * (first["chunks"] + second["chunks"])
    alone = TextClassifier(BACKBONE, "atmix", epochs=2, precision="fp32").fit(texts, labels)
    together = TextClassifier.load(tmp_path / "m")
    np.testing.assert_allclose(together.predict_proba(texts), alone.predict_proba(texts), atol=0.05)
