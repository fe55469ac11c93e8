"""Projects served on loopback, with tiny encoders."""

import os
import re
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import tiny
import uvicorn

from clausewise.core.progress import Reporter
from clausewise.data import write_rows
from clausewise.labelling.app import create_app
from clausewise.labelling.session import ProjectOptions, opened
from clausewise.task.class_names import described
from clausewise.web.running import listen, new_token


class Served:
    """An open project, and its routes as one tab calls them."""

    def __init__(self, folder, request, token, hosts, port):
        with ExitStack() as resources:
            self.session = resources.enter_context(opened(folder, request, Reporter()))
            listener = resources.enter_context(listen("127.0.0.1", port))
            self.token, self.port = token or new_token(), listener.getsockname()[1]
            app = create_app(self.session, self.token, hosts)
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            resources.callback(thread.join)
            resources.callback(setattr, server, "should_exit", True)
            self.url, self.folder = f"http://127.0.0.1:{self.port}", folder
            self.link = f"{self.url}/#token={self.token}"
            headers = {"X-Tab": "first", "Authorization": f"Bearer {self.token}"}
            client = httpx.Client(base_url=f"{self.url}/api/", headers=headers, timeout=120, trust_env=False)
            self.client = resources.enter_context(client)
            self.close = resources.pop_all().close

    def get(self, path, **query):
        return self.client.get(path, params=query).raise_for_status().json()

    def post(self, path, tab="first", status=200, **body):
        answer = self.client.post(path, json=body, headers={"X-Tab": tab})
        assert answer.status_code == status, answer.text
        return answer.json()

    def until(self, condition):
        deadline = time.monotonic() + 240
        while not condition(state := self.get("state")):
            assert time.monotonic() < deadline, state
            time.sleep(0.02)
        return state

    def settle(self):
        def is_idle(state):
            learner = state["learner"]
            assert not learner["problem"]
            return learner["read"] == learner["to_read"] and not (learner["learning"] or learner["auditing"])

        return self.until(is_idle)

    def ids(self):
        return {each["name"]: each["id"] for each in self.get("state")["classes"]}

    def counts(self):
        return {each["name"]: each["count"] for each in self.get("state")["classes"]}

    def label(self, row, *names, **further):
        ids, seen = self.ids(), self.get("row", id=row)["seen"]
        return self.post("label", **{"row": row, "classes": [ids[name] for name in names], "seen": seen} | further)

    def answer(self, count, labels):
        """Label so many texts as they are offered, and give their cards."""
        cards = []
        for _ in range(count):
            self.settle()
            cards.append(self.post("next", review=False)["card"])
            self.label(cards[-1]["id"], labels[cards[-1]["id"]], review=False)
        return cards

    def names(self, row):
        ids = self.get("row", id=row)["classes"]
        return ids if ids is None else [name for name, number in self.ids().items() if number in ids]

    def exported(self, kind="jsonl"):
        return Path(self.post("export", format=kind)["path"])


@pytest.fixture
def reviews():
    """Different texts, and their labels."""
    found = dict(zip(*tiny.reviews(240, seed=5), strict=True))
    return [*found], [*found.values()]


@pytest.fixture
def serve(tmp_path, encoder_folder, reviews):
    """Opens the project in `tmp_path` on a file, on rows or texts to write to one, or by default on `reviews`."""
    opened_here = []

    def start(
        data=..., classes=("bad", "good"), token=None, hosts=(), name="texts.csv", folder="project", port=0, **options
    ):
        if opened_here:
            opened_here.pop().close()
        data = reviews[0] if data is ... else data
        if isinstance(data, list):
            write_rows(({"text": row} if isinstance(row, str) else row for row in data), tmp_path / name, raw=True)
            data = tmp_path / name
        if "model" not in options:
            options.setdefault("backbone", str(encoder_folder("bert")))
        request = ProjectOptions(data=data, classes=classes and described(classes), **options)
        opened_here.append(Served(tmp_path / folder, request, token, hosts, port))
        return opened_here[0]

    yield start
    for each in opened_here:
        each.close()


@pytest.fixture
def knowing(serve, model_folder):
    """The same from a model that knows the reviews."""
    return lambda *data, **options: serve(*data, **{"classes": None, "model": str(model_folder)} | options)


@pytest.fixture
def process(tmp_path, encoder_folder):
    """Starts `label` on one project; gives a client and the process, which has its printed `link`."""
    (tmp_path / "texts.txt").write_text("\n".join(f"the film number {number} was long" for number in range(3000)))
    arguments = ["label", "texts.txt", "--classes", "a,b", "--backbone", encoder_folder("bert"), "--port", "0"]
    environment = {name: value for name, value in os.environ.items() if name != "CLAUSEWISE_TOKEN"}

    @contextmanager
    def start(project="project", program=(sys.executable, "-m", "clausewise")):
        command = [*program, *arguments, "-o", project]
        with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as child:
            try:
                links = (re.search(r"(http://[\d.:]+)/#token=(\S+)", line) for line in child.stderr)
                child.link, url, token = next(filter(None, links)).group(0, 1, 2)
                headers = {"X-Tab": "t", "Authorization": f"Bearer {token}"}
                with httpx.Client(base_url=f"{url}/api/", headers=headers, timeout=120, trust_env=False) as client:
                    yield client, child
            finally:
                child.kill()

    return start


@pytest.fixture
def visit(browser):
    """Opens a tab. In the end, no script may have failed, and nothing may have been asked of another address."""
    contexts, faults = [], []

    def open_tab(served, view="", token=True, **options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", faults.append)
        context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        context.on("request", lambda request: request.url.startswith(served.url) or faults.append(request.url))
        page = context.new_page()
        if token:  # As the link leaves it, without first showing a text.
            page.goto(f"{served.url}/health")
            page.evaluate("token => { localStorage.token = token }", served.token)
        page.goto(f"{served.url}/#{view}")
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []
