"""`--log-requests`: a private file that the other commands read."""

import json
import signal
import stat

import httpx
import pytest
import tiny
from fastapi.testclient import TestClient

from clausewise import InputError, TextClassifier, stream
from clausewise.core.errors import DataWarning
from clausewise.core.progress import Reporter
from clausewise.discovery import encoders
from clausewise.server.app import create_app
from clausewise.server.limits import Limits
from clausewise.server.request_log import RequestLog


def logged(model, path, *requests):
    """The metrics after these requests. One that is a function is called instead."""
    log = RequestLog(path, Reporter())
    with TestClient(create_app(model.predictor_, Limits(), name="model", log=log)) as client:
        with log:
            for body in requests:
                body() if callable(body) else client.post("/predict", json=body).raise_for_status()
        return client.get("/metrics").text


def lines(path):
    return [*map(json.loads, path.read_text().splitlines())]


@pytest.mark.slow
def test_the_commands_read_what_a_server_logged(trained, model_folder, cli, tmp_path, monkeypatch, encoder_folder):
    monkeypatch.setattr(encoders, "ENGLISH", str(encoder_folder("bert")))
    path, texts = tmp_path / "logs" / "requests.jsonl", [*tiny.reviews(30, 4)[0], 'a "line"\nand\u2028你好', " "]
    texts += [f"zzz qqq {word}" for word in ["xxx", "yyy", "www", "vvv", "uuu", "ttt", "sss", "rrr", "ppp", "ooo"]]

    def ready(url):
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            client.post("/predict", json={"texts": texts})
            client.post("/explain", json={"texts": ["An explanation is not logged."]})
            client.post("/predict", json={"texts": ["Nor is a refusal."], "colour": "red"})
        signal.raise_signal(signal.SIGTERM)

    trained("sanet").serve(port=0, log_requests=path, ready=ready)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert [row.text for row in stream(path)] == texts
    assert [row["prediction"] for row in lines(path)[:30]] == [*trained("sanet").predict(texts[:30])]
    for command in (["summarize", model_folder, path, "--by", "time"], ["discover", path, "--model", model_folder]):
        code, output, errors = cli(*command, "--json")
        assert (code, "not used" in errors) == (0, False), errors
        assert "zzz" in output
    code, output, errors = cli("suggest", model_folder, path, "-n", 5)
    assert len({json.loads(line)["text"] for line in output.splitlines()} & {*texts}) == 5, errors


def test_a_record_leaves_only_its_ids_and_the_models_columns(backbone, tmp_path):
    texts, labels = tiny.reviews(40)
    rows = [{"subject": "a film", "body": text, "model": "ab"[len(text) % 2]} for text in texts]
    model, path = (
        TextClassifier(backbone("textcnn"), epochs=1).fit(rows, labels, features=["model"]),
        tmp_path / "a.jsonl",
    )
    logged(model, path, {"records": [{"Subject": None, "body": "great", "model": "a", "ticket_id": 7, "card": "4111"}]})
    (line,) = lines(path)
    assert [*line] == ["time", "ticket_id", "subject", "body", "model", "prediction", "confidence", "abstain_reason"]
    assert (line["ticket_id"], line["model"]) == (7, "a")
    assert model.predict_proba([line]).max() == pytest.approx(line["confidence"])


def test_a_log_goes_on_after_a_restart_and_after_it_is_moved_away(trained, tmp_path):
    path, moved = tmp_path / "log.jsonl", tmp_path / "old.jsonl"
    logged(trained("sanet"), path, {"texts": ["one"]})
    logged(trained("sanet"), path, {"texts": ["two"]})
    logged(trained("sanet"), path, lambda: path.rename(moved), {"texts": ["three"]})
    assert [[row["text"] for row in lines(each)] for each in (moved, path)] == [["one", "two"], ["three"]]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_log_that_cannot_be_written_fails_no_request(trained, tmp_path, caplog):
    path, body = tmp_path / "log.jsonl", {"texts": ["a", "b"]}
    metrics = logged(trained("sanet"), path, path.unlink, path.mkdir, body, body)
    assert "clausewise_texts_not_logged 4.0" in metrics
    assert caplog.text.count("cannot be logged") == 1


def test_a_full_disk_leaves_no_half_line(trained, tmp_path):
    resource, path = pytest.importorskip("resource"), tmp_path / "log.jsonl"
    model, before = trained("sanet"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        logged(model, path, {"texts": ["first"]}, {"texts": ["long " * 500]}, {"texts": ["last"]})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [row["text"] for row in lines(path)] == ["first", "last"]


@pytest.mark.parametrize(
    ("name", "words"),
    [("log.csv", "with .jsonl"), ("rows.jsonl", "other than a log"), ("rows.jsonl/log.jsonl", "cannot be written")],
)
def test_a_wrong_file_is_refused_and_left_alone(trained, tmp_path, name, words):
    (rows := tmp_path / "rows.jsonl").write_text('{"text": "a", "label": "b"}\n')
    with pytest.raises(InputError, match=words):
        trained("sanet").serve(port=0, log_requests=tmp_path / name)
    assert ([*tmp_path.iterdir()], lines(rows)) == ([rows], [{"text": "a", "label": "b"}])


def test_a_file_that_others_can_read_is_warned_of(tmp_path):
    (path := tmp_path / "log.jsonl").touch()
    path.chmod(0o644)
    with pytest.warns(DataWarning, match="Other users may read"):
        RequestLog(path, Reporter())
