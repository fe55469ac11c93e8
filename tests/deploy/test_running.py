"""Starting and stopping."""

import asyncio
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest

from clausewise import InputError
from clausewise.core.errors import DataWarning

BODY = b'{"texts": ["the film was great"]}'
STUCK = """
import sys, threading
from clausewise import cli
from clausewise.server import serve
from clausewise.model.predictor import Predictor

def never(*_):
    print("working", flush=True)
    threading.Event().wait()

serve.GRACE_SECONDS, cli.serve._SECONDS_TO_EXIT, Predictor.rows = 1, 1, never
cli.main()
"""


def begin_upload(port):
    """A connection on which the server waits for BODY."""
    link = socket.create_connection(("127.0.0.1", port), timeout=60)
    head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer sesame\r\nContent-Length: {len(BODY)}"
    link.sendall(f"{head}\r\nContent-Type: application/json\r\nExpect: 100-continue\r\n\r\n".encode())
    assert b"100 Continue" in link.recv(1000)
    return link


@pytest.mark.slow
def test_sigterm_lets_a_running_request_finish(serving):
    with serving() as (client, child), begin_upload(client.base_url.port) as link:
        for _ in range(1200):  # More of a log than its unread pipe holds.
            client.head("/health")
        child.send_signal(signal.SIGTERM)
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(1)
        link.sendall(BODY)
        assert b'"prediction": "good"' in link.makefile("rb").read()
        assert re.search(r"127.0.0.1 POST /predict 200 \d+ms texts=1 tokens=4\n", child.communicate(timeout=60)[1])
        assert child.returncode == 0


@pytest.mark.slow
def test_sigterm_ends_it_despite_a_stalled_upload_and_work_that_cannot_be_interrupted(model_folder):
    command = [sys.executable, "-c", STUCK, "serve", model_folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        try:
            port = int(re.search(r"127\.0\.0\.1:(\d+)", child.stderr.readline())[1])
            with begin_upload(port) as stalled, begin_upload(port) as working:
                working.sendall(BODY)
                assert child.stdout.readline() == "working\n"
                child.send_signal(signal.SIGTERM)
                for link in (stalled, working):
                    assert link.makefile("rb").readline().split()[1] == b"503"
            assert "Traceback" not in child.communicate(timeout=60)[1]
            assert child.returncode == 0
        finally:
            child.kill()


def test_python_serves_even_inside_an_event_loop_and_gives_the_signals_back(trained, monkeypatch, capfd):
    model, before, seen = trained("sanet"), signal.getsignal(signal.SIGTERM), []
    monkeypatch.setattr("clausewise.web.guard.SILENT_SECONDS", 1)

    def ready(url):
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            seen.append(client.get("/info").status_code)
            seen.extend(client.get("/health", headers={"Host": host}).status_code for host in ("a.test", "b.test"))
            seen.append(client.get("/info", headers={"Authorization": "Bearer sesame"}).json()["name"])
            with begin_upload(client.base_url.port) as stalled:
                seen.append(stalled.makefile("rb").readline().split()[1])
        signal.raise_signal(signal.SIGTERM)

    async def notebook():
        model.serve(port=0, name="reviews", token="sesame", allow_host="a.test", ready=ready)

    capfd.readouterr()
    asyncio.run(notebook())
    assert seen == [401, 200, 400, "reviews", b"408"]
    assert signal.getsignal(signal.SIGTERM) is before
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("options", "words"), [({"max_tokens": 0}, "max_tokens must"), ({"port": 70000}, "port=")])
def test_bad_arguments_are_named(trained, options, words):
    with pytest.raises(InputError, match=words):
        trained("sanet").serve(**options)


def test_a_server_that_others_can_reach_makes_a_token(trained, monkeypatch):
    monkeypatch.delenv("CLAUSEWISE_TOKEN", raising=False)
    monkeypatch.setattr("clausewise.server.serve.is_local", lambda address: False)
    model, seen = trained("sanet"), []

    def ready(url):
        made = {"Authorization": re.search(r"Bearer [\w-]{32}", str(told[0].message))[0]}
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            asked = [("/health", {}), ("/info", {}), ("/info", made)]
            seen.extend(client.get(path, headers=headers).status_code for path, headers in asked)
        signal.raise_signal(signal.SIGTERM)

    with pytest.warns(DataWarning, match="Other machines") as told:
        model.serve(port=0, ready=ready)
    assert seen == [200, 401, 200]


FEW_FILES = """
import resource
from clausewise import cli
from clausewise.web import connections

resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
connections.HEADER_SECONDS = 2
cli.main()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on open files")
@pytest.mark.parametrize("command", ["serve", "label"])
def test_silent_clients_are_dropped_and_lock_nobody_out(command, model_folder, tmp_path):
    (tmp_path / "texts.txt").write_text("the film was long\nthe plot was dull")
    arguments = {"serve": [model_folder], "label": ["texts.txt", "-o", "project", "--model", model_folder]}[command]
    program = [sys.executable, "-c", FEW_FILES, command, *arguments, "--port", "0"]
    health = b"GET /health HTTP/1.1\r\nHost: localhost\r\n"
    with subprocess.Popen(program, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as child, ExitStack() as stack:
        stack.callback(child.kill)
        port = int(next(filter(None, (re.search(r"127\.0\.0\.1:(\d+)", line) for line in child.stderr)))[1])
        links = [stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=60)) for _ in range(140)]
        links[0].sendall(health)
        links[1].sendall(health + b"\r\n" + health)
        assert httpx.get(f"http://127.0.0.1:{port}/health", timeout=60, trust_env=False).status_code == 200
        answers = [link.makefile("rb").read().count(b"200 OK") for link in links]
        assert answers == [0, 1, *[0] * 138]
        child.terminate()
        log = child.communicate(timeout=60)[1]
    assert (log.count("Open files are running out"), "Traceback" in log) == (1, False), log
