"""`--watch`: swapping the model while the server answers."""

import shutil
import signal
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import numpy as np
import pytest
import tiny
from fastapi.testclient import TestClient

from clausewise import InputError, TextClassifier
from clausewise.api import models
from clausewise.model.predictor import Head
from clausewise.server.app import create_app
from clausewise.server.limits import Limits
from clausewise.server.watch import Watch


@pytest.fixture
def live(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "live")


@pytest.fixture
def watched(live):
    """A client, and a function that looks at the folder and says which backbone answers and whether a swap failed."""
    watch = Watch(live, lambda folder: TextClassifier.load(folder).predictor_)
    app = create_app(TextClassifier.load(live).predictor_, Limits(), name="live")
    with TestClient(app) as client:

        def look(times=2):
            for _ in range(times):
                watch.look(app.state.serving)
            assert client.post("/predict", json={"texts": ["great"]}).status_code == 200
            return client.get("/info").json()["backbone"], "clausewise_swap_failed 1.0" in client.get("/metrics").text

        yield client, look


def test_a_model_is_swapped_once_its_files_are_at_rest_and_the_old_one_is_freed(watched, live, trained):
    client, look = watched
    old = weakref.ref(client.app.state.serving.current.model.encoder)
    assert (look(), old() is not None) == (("sanet", False), True)
    trained("textcnn").save(live)
    assert [look(1), look(1), look(1)] == [("sanet", False), ("textcnn", False), ("textcnn", False)]
    assert old() is None


def test_a_link_is_followed_anew(watched, live, trained):
    live.rename(live.with_name("first"))
    trained("textcnn").save(live.with_name("second"))
    for name, backbone in [("second", "textcnn"), ("first", "sanet")]:
        live.unlink(missing_ok=True)
        live.symlink_to(name)
        assert watched[1]() == (backbone, False)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("words", ["cut short", "no model at", "not numbers", "clients send 'text'"])
def test_a_broken_model_leaves_the_old_one_until_it_is_mended(watched, live, trained, caplog, words):
    new = trained("textcnn").predictor_
    if words == "not numbers":
        new = replace(new, head=Head(new.head.weight * np.nan, new.head.bias))
    if words == "clients send 'text'":
        new = new.with_training(text_columns=["subject", "body"])
    models.save(new, live)
    if words == "cut short":
        (live / "head.safetensors").write_bytes(b"")
    if words == "no model at":
        shutil.rmtree(live)
    assert watched[1](4) == ("sanet", True)
    assert [words in record.getMessage() for record in caplog.records if record.levelname == "ERROR"] == [True]
    trained("textcnn").save(live)
    assert watched[1]() == ("textcnn", False)


def test_a_folder_that_cannot_be_read_does_not_end_the_watch(watched, live, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", str(path))

    with monkeypatch.context() as patched:  # Modes do not hold back root, who may run the tests.
        patched.setattr("clausewise.persistence.folder._files_of", refuse)
        assert watched[1]() == ("sanet", True)
    assert watched[1]() == ("sanet", False)


def test_a_model_with_features_can_replace_only_one_whose_clients_send_them(backbone, trained, live):
    texts, labels = tiny.reviews(40)
    rows = [{"text": text, "price": len(text), "channel": "ab"[len(text) % 2]} for text in texts]
    model = TextClassifier(backbone("textcnn"), epochs=1).fit(rows, labels, features=["price", "channel"])
    for old, fails in [(trained("sanet"), True), (model, False)]:
        watch = Watch(live, lambda folder: TextClassifier.load(folder).predictor_)
        serving = create_app(old.predictor_, Limits(), name="live").state.serving
        model.save(live)
        watch.look(serving)
        watch.look(serving)
        assert (serving.swap_failed, serving.current.model is old.predictor_) == (fails, fails)


def test_only_a_saved_model_can_be_watched(trained, cli, tmp_path):
    with pytest.raises(InputError, match="watch needs the folder of a saved model"):
        trained("sanet").serve(port=0, watch=tmp_path)
    code, _, errors = cli("serve", "owner/name", "--watch")
    assert (code, "--watch needs the folder" in errors) == (2, True)


@pytest.mark.slow
def test_no_request_is_dropped_and_each_is_answered_by_one_model(trained, live, monkeypatch):
    monkeypatch.setattr("clausewise.server.watch.SECONDS_BETWEEN_LOOKS", 0.02)
    texts, answers, done = tiny.reviews(3, 9)[0], [], []
    theirs = {name: trained(name).predict_proba(texts)[:, 1] for name in ("sanet", "textcnn")}

    def ask(client):
        while not done:
            rows = client.post("/predict", json={"texts": texts}).raise_for_status().json()["results"]
            said = [row["probabilities"]["good"] for row in rows]
            (name,) = (name for name, own in theirs.items() if np.allclose(said, own, atol=1e-5, rtol=0))
            answers.append(name)

    def ready(url):
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client, ThreadPoolExecutor(4) as pool:
            asking, deadline = [pool.submit(ask, client) for _ in range(4)], time.monotonic() + 120
            for name in ("textcnn", "sanet", "textcnn"):
                trained(name).save(live)
                while answers[-8:] != [name] * 8 and time.monotonic() < deadline:
                    time.sleep(0.01)
                swaps.append(answers[-1])
            done.append(True)
            for each in asking:
                each.result()
        signal.raise_signal(signal.SIGTERM)

    swaps = []
    trained("sanet").serve(port=0, watch=live, ready=ready)
    assert swaps == ["textcnn", "sanet", "textcnn"]
