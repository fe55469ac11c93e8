"""No confirmed label is lost, and nobody else reaches the project."""

import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from clausewise import InputError
from clausewise.labelling import store
from clausewise.labelling.project import Project

FIXTURE = Path(__file__).parent.parent / "fixtures" / "project-1"


@pytest.fixture
def process(tmp_path, encoder_folder):
    """Starts `label` on one project; gives a client and the process."""
    (tmp_path / "texts.txt").write_text("\n".join(f"the film number {number} was long" for number in range(3000)))
    command = [sys.executable, "-m", "clausewise", "label", "texts.txt", "-o", "project", "--classes", "a,b"]
    command += ["--backbone", encoder_folder("bert"), "--port", "0"]

    @contextmanager
    def start():
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as child:
            try:
                url = next(found[0] for line in child.stderr if (found := re.search(r"http://[\d.:]+", line)))
                with httpx.Client(
                    base_url=f"{url}/api/", headers={"X-Tab": "t"}, timeout=60, trust_env=False
                ) as client:
                    yield client, child
            finally:
                child.kill()

    return start


def stored_labels(folder):
    with closing(store.Store(folder / store.FILE)) as file:
        return {row: label.classes for row, label in Project(file).labels.items()}


@pytest.mark.slow
def test_no_confirmed_label_is_missing_after_twenty_kills(process, tmp_path):
    rng, confirmed, rows = random.Random(0), {}, iter(range(3000))
    for _ in range(20):
        with process() as (client, child), suppress(httpx.TransportError):
            for count, row in enumerate(rows):
                client.post("label", json={"row": row, "classes": [1 + row % 2]}).raise_for_status()
                confirmed[row] = (1 + row % 2,)
                if not count:
                    threading.Timer(rng.uniform(0, 0.2), child.kill).start()
    assert len(confirmed) >= 20
    assert confirmed.items() <= stored_labels(tmp_path / "project").items()


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.slow
def test_a_full_disk_refuses_the_label_and_loses_none(process, tmp_path, cli):
    import resource

    with process() as (client, child):
        client.post("label", json={"row": 0, "classes": [1]}).raise_for_status()
        code, _, errors = cli("label", "-o", tmp_path / "project", "--port", client.base_url.port)
        assert (code, f"another process, at http://127.0.0.1:{client.base_url.port}/" in errors) == (2, True)

        resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
        for path, body in [
            ("label", {"row": 1, "classes": [2]}),
            ("classes", {"kind": "delete", "id": 1}),
            ("undo", {}),
        ]:
            answer = client.post(path, json=body)
            assert (answer.status_code, "Earlier labels are safe" in answer.json()["detail"]) == (507, True)
        assert "cannot be written" in client.post("export", json={"format": "csv"}).json()["detail"]
        assert [each["count"] for each in client.get("state").json()["classes"]] == [1, 0]

        resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        client.post("label", json={"row": 2, "classes": [2]}).raise_for_status()
        child.terminate()
        assert child.wait(60) == 0
    assert stored_labels(tmp_path / "project") == {0: (1,), 2: (2,)}


def test_a_project_of_schema_1_opens_whole(serve, tmp_path):
    """The fixture is never made again."""
    (tmp_path / "project").mkdir()
    shutil.copy(FIXTURE / store.FILE, tmp_path / "project")
    page, expected = serve(None, classes=None), json.loads((FIXTURE / "expected.json").read_text())
    assert page.exported().read_text(encoding="utf-8") == (FIXTURE / "labels.jsonl").read_text(encoding="utf-8")
    assert page.get("state")["classes"] == expected["classes"]
    assert page.get("accuracy")["checks"] == expected["checks"]
    actions = page.get("history")["actions"]
    assert [[each["kind"], each["undone"]] for each in actions] == expected["actions"]
    for each in actions:
        if each["kind"] in ("merge", "delete"):
            page.post("undo", action=each["id"])
    assert page.counts() == expected["counts_after_undoing"]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("PRAGMA user_version = 2", "Upgrade"), ("PRAGMA application_id = 7", "another program"), (None, "damaged")],
)
def test_a_newer_foreign_or_damaged_file_is_refused_untouched(serve, tmp_path, statement, cause):
    serve().close()
    path = tmp_path / "project" / store.FILE
    if statement:
        with closing(sqlite3.connect(path)) as file:
            file.execute(statement)
    else:
        os.truncate(path, 9000)
    before = path.read_bytes()
    with pytest.raises(InputError, match=cause):
        serve()
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "evil.example"}, 400),
        ({"Host": "evil.example", "Origin": "http://evil.example"}, 400),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Origin": "https://proxy.example"}, 200),
    ],
)
def test_host_and_origin_must_be_its_own(serve, headers, status):
    page = serve(hosts=["proxy.example"])
    assert page.client.post("label", json={"row": 0, "classes": [1]}, headers=headers).status_code == status
    assert page.get("state")["labelled"] == (status == 200)


def test_a_token_guards_all_that_holds_a_text(serve):
    page = serve(token="sesame")
    page.exported()
    files = page.get("state")["files"]
    with httpx.Client(base_url=page.url, headers={"X-Tab": "t"}, trust_env=False) as stranger:
        paths = ["/health", "/", "/api/state", "/api/row?id=0", "/files/x/labels.jsonl", f"{files}/project.sqlite"]
        assert [stranger.get(path).status_code for path in paths] == [200, 200, 401, 401, 401, 401]
    assert page.client.get(f"{page.url}{files}/labels.jsonl").status_code == 200
    for path in (f"{files}/project.sqlite", f"{files}/..%2Fproject.sqlite", "/static/..%2Fapp.py"):
        assert page.client.get(page.url + path).status_code == 404
