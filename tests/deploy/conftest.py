"""A real server on loopback."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest


@pytest.fixture(scope="session")
def serving(model_folder):
    """Starts `serve` with the token "sesame"; gives a client and the process."""
    command = [sys.executable, "-m", "clausewise", "serve", model_folder, "--port", "0"]
    command += ["--max-bytes", "5000", "--max-texts", "5", "--max-tokens", "3000"]
    environment, headers = os.environ | {"CLAUSEWISE_TOKEN": "sesame"}, {"Authorization": "Bearer sesame"}

    @contextmanager
    def start():
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as child:
            try:
                url = re.search(r"http://127\.0\.0\.1:\d+", child.stderr.readline())[0]
                with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                    assert client.get("/health").json() == {"status": "ok"}
                    yield client, child
            finally:
                child.kill()

    return start


@pytest.fixture(scope="session")
def client(serving):
    with serving() as (client, _):
        yield client


@pytest.fixture(scope="session")
def local():
    """From a `Predictor` and options to a client of a server in this process, to be used with `async with`."""
    from clausewise.server.app import create_app
    from clausewise.server.limits import Limits

    def make(model, token=None, hosts=None, **limits):
        app = create_app(model, Limits(**limits), name="model", token=token, hosts=hosts)
        return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")

    return make
