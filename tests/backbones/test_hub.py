"""Downloads, from a stand-in for the hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
import tiny
from huggingface_hub import constants, hf_api, hf_hub_download

from clausewise import InputError, TextClassifier
from clausewise.backbones import hub

MAIN, OLD, CONVERTED = "a" * 40, "b" * 40, "c" * 40
DATE = "2024-01-01T00:00:00.000Z"


class Hub(BaseHTTPRequestHandler):
    """Serves `server.commits` as owner/model, or fails as `server.failure` says."""

    def do_GET(self):
        path, commits = unquote(urlsplit(self.path).path), self.server.commits
        if self.server.failure:
            return self.answer({}, *self.server.failure)
        if path.startswith("/owner/model/resolve/"):
            commit, name = path.split("/", 5)[4:]
            commit = MAIN if commit == "main" else commit
            if (content := commits[commit].get(name)) is None:
                return self.answer({}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
            return self.answer(content, 200, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(content).hexdigest()})
        route, _, revision = path.removeprefix("/api/models/owner/model").lstrip("/").partition("/")
        commit = {"": MAIN, "main": MAIN, "v1": OLD, "refs/pr/7": CONVERTED}.get(revision, revision)
        if commit not in commits:
            return self.answer({}, 404, {"X-Error-Code": "RevisionNotFound"})
        offer = {"title": "", "status": "open", "num": 7, "isPullRequest": True, "createdAt": DATE}
        offer |= {"repo": {"name": "owner/model", "type": "model"}, "author": {"name": self.server.converter}}
        entry = {"authors": [], "date": DATE, "title": "", "message": ""}
        files = commits[commit].items()
        answers = {
            "tree": [{"type": "file", "path": name, "size": len(content), "oid": commit} for name, content in files],
            "discussions": {"discussions": [offer], "count": 1, "start": 0},
            "commits": [entry | {"id": each} for each in (CONVERTED, MAIN)],
        }
        siblings = [{"rfilename": name} for name, _ in files]
        return self.answer(answers.get(route, {"id": "owner/model", "sha": commit, "siblings": siblings}))

    do_HEAD = do_GET

    def answer(self, body, status=200, headers=()):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**dict(headers), "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def served(encoder_folder, tmp_path, monkeypatch):
    def files(labels):
        return {file.name: file.read_bytes() for file in encoder_folder("bert", labels).iterdir()}

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.commits, server.failure = {MAIN: files(("no", "yes")), OLD: files(("old", "older"))}, None
        server.converter, url = "SFconvertbot", f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_ASSETS_CACHE": str(tmp_path / "assets"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets"))
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_revision_is_used_and_its_commit_recorded(served, tmp_path):
    assert TextClassifier.load("owner/model").training_ == {"revision": MAIN, "text_columns": []}
    for revision in ("v1", OLD):
        assert TextClassifier.load(f"owner/model@{revision}").classes_.tolist() == ["old", "older"]
    model = TextClassifier("owner/model@v1:probe=false", "none", epochs=1)
    model.fit(*tiny.reviews(8), validation=tiny.reviews(4)).save(tmp_path / "m")
    assert TextClassifier.load(tmp_path / "m").training_["revision"] == OLD
    with pytest.raises(InputError, match="revision that the model does not have"):
        TextClassifier.load("owner/model@v9")


def test_a_download_draws_bars_only_for_a_watcher(served, capfd, monkeypatch):
    monkeypatch.setenv("TQDM_POSITION", "-1")  # The hub's way to draw them without a terminal.
    capfd.readouterr()
    hub.locate("owner/model", "")
    assert capfd.readouterr() == ("", "")
    hub.locate("owner/model@v1", "", bars=True)
    assert "Fetching" in capfd.readouterr().err


def test_pickled_weights_come_from_the_hubs_own_conversion(served):
    whole = served.commits[MAIN]
    pickled = {name.replace("model.safetensors", "pytorch_model.bin"): content for name, content in whole.items()}
    served.commits = {MAIN: pickled, OLD: pickled, CONVERTED: pickled | whole}
    with pytest.raises(InputError, match="no safetensors weights"):  # It is a conversion of another commit.
        hub.locate("owner/model@v1", "")
    served.converter = "stranger"
    with pytest.raises(InputError, match="no safetensors weights"):
        hub.locate("owner/model", "")
    served.converter = "SFconvertbot"
    assert TextClassifier.load("owner/model").training_["revision"] == CONVERTED
    served.failure = (500,)
    assert not (hub.locate("owner/model", "") / "pytorch_model.bin").exists()


def test_a_sentence_encoders_pooling_is_downloaded(served):
    modules = [{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "1_Pooling"}]
    served.commits[MAIN]["modules.json"] = json.dumps(modules).encode()
    served.commits[MAIN]["1_Pooling/config.json"] = b'{"pooling_mode": "cls"}'
    assert tiny.plan(*tiny.reviews(4), backbone="owner/model").backbone.pooling == "cls"


def test_the_pooling_does_not_depend_on_what_another_program_left_in_the_cache(served):
    for name in served.commits[MAIN]:
        hf_hub_download("owner/model", name)
    modules = [{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "1_Pooling"}]
    served.commits[MAIN]["modules.json"] = json.dumps(modules).encode()
    served.commits[MAIN]["1_Pooling/config.json"] = b'{"pooling_mode": "cls"}'
    served.commits[MAIN]["sentence_bert_config.json"] = b'{"max_seq_length": 16}'
    backbone = tiny.plan(*tiny.reviews(4), backbone="owner/model").backbone
    assert (backbone.pooling, backbone.window) == ("cls", 16)


def test_the_hub_is_asked_only_once_for_modules_that_a_model_lacks(served):
    folder = hub.locate("owner/model", "")
    assert not hub.has_file("owner/model", folder, "modules.json")
    served.failure = (403,)
    assert not hub.has_file("owner/model", folder, "modules.json")
    with pytest.raises(InputError, match="will give you"):
        hub.has_file("owner/model", folder, "other.json")
    served.failure = (404,)  # As a mirror answers, without the hub's own code for an absent file.
    assert not hub.has_file("owner/model", folder, "other.json")


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        ((429,), "limits your requests"),
        ((500,), "HTTP 500"),
        ((403, {"X-Error-Code": "GatedRepo"}), "Accept its terms"),
        ((404, {"X-Error-Code": "RepoNotFound"}), "nor a model"),
        ("offline", "HF_HUB_OFFLINE"),
        ("cache", "could not be written to the cache"),
        ("unanswered", "Check the network"),
    ],
)
def test_a_failed_download_names_its_cause(served, monkeypatch, tmp_path, failure, said):
    if failure == "offline":
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    elif failure == "cache":
        (tmp_path / "cache").touch()
    elif failure == "unanswered":
        monkeypatch.setattr(Hub, "do_GET", lambda _: None)
    else:
        served.failure = failure
    with pytest.raises(InputError, match=said) as refusal:
        hub.locate("owner/model", "")
    assert ("network" in str(refusal.value)) == (failure == "unanswered")
