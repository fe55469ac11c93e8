"""No confirmed label is lost, and nobody else reaches the project."""

import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest

from clausewise import InputError
from clausewise.labelling import store
from clausewise.labelling.folder import DATABASE
from clausewise.labelling.project import Project

FIXTURE = Path(__file__).parent.parent / "fixtures" / "project-1"


def stored_labels(folder):
    with closing(store.Store(folder / DATABASE)) as file:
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
    shutil.copy(FIXTURE / DATABASE, tmp_path / "project")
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
    [("PRAGMA user_version = 3", "Upgrade"), ("PRAGMA application_id = 7", "another program"), (None, "damaged")],
)
def test_a_newer_foreign_or_damaged_file_is_refused_untouched(serve, tmp_path, statement, cause):
    serve().close()
    path = tmp_path / "project" / DATABASE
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
        ({"Host": "evil.example", "Authorization": ""}, 401),
        ({"Host": "evil.example", "Origin": "http://evil.example", "Authorization": ""}, 401),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Project": "another"}, 412),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Origin": "https://proxy.example"}, 200),
    ],
)
def test_host_origin_and_project_must_be_its_own(serve, headers, status):
    page = serve(hosts=["proxy.example"])
    assert page.client.post("label", json={"row": 0, "classes": [1]}, headers=headers).status_code == status
    assert page.get("state")["labelled"] == (status == 200)


def test_a_token_guards_all_that_holds_a_text(serve):
    page = serve()
    page.exported()
    files = page.get("state")["files"]
    export, folder = files["labels.jsonl"], files["summary.html"].rpartition("/")[0]
    with httpx.Client(base_url=page.url, headers={"X-Tab": "t"}, trust_env=False) as stranger:
        paths = ["/health", "/", "/api/state", "/api/row?id=0", "/files/x/labels.jsonl", f"{folder}/labels.jsonl"]
        assert [stranger.get(path).status_code for path in paths] == [200, 200, 401, 401, 401, 401]
        assert {stranger.get(path, headers={"Host": "evil.example"}).status_code for path in ("/", export)} == {400}
    assert page.client.get(page.url + export).status_code == 200
    for path in (f"{folder}/project.sqlite", f"{folder}/..%2Fproject.sqlite", "/static/..%2Fapp.py"):
        assert page.client.get(page.url + path).status_code == 404


def open_to_others(folder):
    paths = [folder, *folder.rglob("*")]
    return [path.name for path in paths if path.stat().st_mode & 0o077 and not path.name.endswith(".lock")]


@pytest.mark.slow
def test_each_start_has_its_own_token_which_no_other_user_can_read(process, tmp_path):
    links, folder = set(), tmp_path / "project"
    for _ in range(2):
        with process() as (client, child):
            links.add(child.link)
            assert client.get("state", headers={"Authorization": ""}).status_code == 401
            client.post("export", json={"format": "csv"}).raise_for_status()
            assert child.link in (folder / "open.html").read_text()
            assert open_to_others(folder) == []
            child.terminate()
            assert child.link.partition("=")[2] not in child.communicate(timeout=60)[1]
        assert not any(child.link.encode() in path.read_bytes() for path in folder.iterdir())
    assert len({link.partition("=")[2] for link in links}) == 2


def test_the_users_own_token_is_not_shown_and_the_browser_is_given_none(cli, tmp_path, monkeypatch, encoder_folder):
    launched = []

    def launch(path):
        launched.append((path, Path(path).read_text()))
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setenv("CLAUSEWISE_TOKEN", "sesame")
    monkeypatch.setattr(sys.modules["clausewise.cli.label"], "launch", launch)
    monkeypatch.setattr(sys.modules["clausewise.cli.label"], "sys", Mock())  # As in a terminal.
    (tmp_path / "texts.txt").write_text("the film was long\nthe plot was dull")
    arguments = tmp_path / "texts.txt", "-o", tmp_path / "project", "--backbone", encoder_folder("bert")
    code, _, errors = cli("label", *arguments, "--port", "0")
    ((path, page),) = launched
    assert (code, path, "sesame" in errors + page) == (0, str(tmp_path / "project" / "open.html"), False)


def test_an_older_project_is_made_private_and_the_users_other_files_are_left_alone(serve, tmp_path):
    folder = tmp_path / "project"
    (folder / "training").mkdir(parents=True)
    shutil.copy(FIXTURE / DATABASE, folder)
    for name in ("training/rows.jsonl", "labels.csv", "mine.txt", "../elsewhere.html"):
        (folder / name).write_text("a text")
    (folder / "summary.html").symlink_to(tmp_path / "elsewhere.html")
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    serve(None, classes=None).settle()
    assert sorted(open_to_others(folder)) == ["mine.txt", "summary.html"]


@pytest.mark.slow
def test_a_disk_that_is_really_full_refuses_the_label_and_loses_none(process, tmp_path):
    """The disk is mounted in a namespace of the server's own, and goes with it."""
    (tmp_path / "disk").mkdir()
    program = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m tmpfs disk && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*program, "true"], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("mounting is not allowed here")
    with process("disk/project", [*program, sys.executable, "-m", "clausewise"]) as (client, child):
        disk = Path(f"/proc/{child.pid}/cwd/disk")
        client.post("label", json={"row": 0, "classes": [1]}).raise_for_status()
        while (learner := client.get("state").json()["learner"])["learning"] or learner["read"] < learner["to_read"]:
            time.sleep(0.02)  # The cache of vectors would free the space of its journal.
        with pytest.raises(OSError, match="No space left"):
            (disk / "filler").write_bytes(bytes(2**23))
        answer = client.post("label", json={"row": 1, "classes": [2]})
        assert (answer.status_code, "Earlier labels are safe" in answer.json()["detail"]) == (507, True)
        assert "No space left" in client.post("export", json={"format": "csv"}).json()["detail"]
        (disk / "filler").unlink()
        client.post("label", json={"row": 2, "classes": [2]}).raise_for_status()
        shutil.copy(disk / "project" / DATABASE, tmp_path)
    assert stored_labels(tmp_path) == {0: (1,), 2: (2,)}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_job_ends_with_a_killed_server(process, tmp_path):
    with process() as (client, child):
        for row in range(10):
            client.post("label", json={"row": row, "classes": [1 + row % 2]}).raise_for_status()
        client.post("start", json={"kind": "train"}).raise_for_status()
        while not (jobs := children_of(child.pid)):
            assert client.get("state").json()["job"]["state"] == "running"
        for path in (tmp_path / "project" / "training").iterdir():
            assert not path.stat().st_mode & 0o077
        # The job would end by itself at its next report. So its pipe is kept open, as while it works in silence.
        with Path(f"/proc/{jobs[0]}/fd/1").open("rb") as reports:
            child.kill()
            assert b"Saved the model" not in reports.read()
    assert not (tmp_path / "project" / "model").exists()


def children_of(pid):
    """Those that run a job."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (
                f"PPid:\t{pid}\n" in (folder / "status").read_text()
                and "labelling.job" in (folder / "cmdline").read_text()
            ):
                found.append(folder.name)
    return found
