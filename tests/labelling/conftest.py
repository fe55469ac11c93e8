"""Projects served on loopback, with tiny encoders."""

import threading
import time
from contextlib import ExitStack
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
from clausewise.web.running import listen


class Served:
    """An open project, and its routes as one tab calls them."""

    def __init__(self, folder, request, token=None, hosts=()):
        with ExitStack() as resources:
            self.session = resources.enter_context(opened(folder, request, Reporter()))
            listener = resources.enter_context(listen("127.0.0.1", 0))
            app = create_app(self.session, token, hosts)
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            resources.callback(thread.join)
            resources.callback(setattr, server, "should_exit", True)
            self.url, self.folder = f"http://127.0.0.1:{listener.getsockname()[1]}", folder
            headers = {"X-Tab": "first"} | ({"Authorization": f"Bearer {token}"} if token else {})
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

    def start(data=..., classes=("bad", "good"), token=None, hosts=(), name="texts.csv", folder="project", **options):
        if opened_here:
            opened_here.pop().close()
        data = reviews[0] if data is ... else data
        if isinstance(data, list):
            write_rows(({"text": row} if isinstance(row, str) else row for row in data), tmp_path / name, raw=True)
            data = tmp_path / name
        if "model" not in options:
            options.setdefault("backbone", str(encoder_folder("bert")))
        request = ProjectOptions(data=data, classes=classes and described(classes), **options)
        opened_here.append(Served(tmp_path / folder, request, token, hosts))
        return opened_here[0]

    yield start
    for each in opened_here:
        each.close()


@pytest.fixture
def knowing(serve, model_folder):
    """The same from a model that knows the reviews."""
    return lambda *data, **options: serve(*data, **{"classes": None, "model": str(model_folder)} | options)
