"""A simulated labeller, who gives the data sets' own labels and marks through the labelling page's routes."""

import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.common import Results, each, made_by, paragraphs, records, table
from benchmarks.pages import write_pages
from clausewise.core.intervals import wilson_interval
from clausewise.data.class_list import described
from clausewise.model.encoder import Encoder

CASES = {
    "ag-news": (6000, 200, range(10, 20), 10),
    "banking77": (10_003, 600, range(10, 20), 15),
    "movie-rationales": (400, 40, range(5), 4),
}
"""The rows of the file, the labels to give, the seeds, and after how many labels to wait for the head.

The window of recent checks was chosen on the first ten seeds of the first two, so they are not used.
"""
WAYS = {"ag-news": ("page", "random"), "banking77": ("page", "random"), "movie-rationales": ("marks", "page")}
TEST_ROWS = 3080
HEADERS = {"X-Tab": "simulated", "Authorization": "Bearer simulated"}


class Remembering(Encoder):
    """Reads each text once for all runs."""

    def __init__(self, encoder):
        self.encoder, self.known = encoder, {}
        self.title, self.tokenizer, self.width = encoder.title, encoder.tokenizer, encoder.width

    def run(self, chunks):
        return self.encoder.run(chunks)

    def represent(self, texts, advance=None):
        missing = [text for text in dict.fromkeys(texts) if text not in self.known]
        self.known |= zip(missing, self.encoder.represent(missing), strict=True)
        return np.array([self.known[text] for text in texts], dtype=np.float32).reshape(len(texts), self.width)


@cache
def start():
    from clausewise.labelling.active_learning import open_start
    from clausewise.labelling.store import ProjectSettings

    model = open_start(ProjectSettings(), ["The texts are English."], "auto")
    return replace(model, encoder=Remembering(model.encoder))


@contextmanager
def page_of(texts, classes):
    """The session, and a client of its routes."""
    from fastapi.testclient import TestClient

    from clausewise.core.progress import Reporter
    from clausewise.labelling.app import create_app
    from clausewise.labelling.session import ProjectOptions, opened

    start().encoder.represent(texts)
    request = ProjectOptions(data=[{"text": text} for text in texts], classes=described(classes))
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("clausewise.labelling.active_learning.open_start", lambda *_: start()),
        opened(Path(folder), request, Reporter()) as session,
        TestClient(create_app(session, "simulated"), "http://127.0.0.1/api/", headers=HEADERS) as client,
    ):
        yield session, client


def wait_for_the_head(client):
    while True:
        learner = client.get("state").json()["learner"]
        if learner["problem"]:
            raise RuntimeError(learner["problem"])
        if not learner["learning"] and learner["read"] == learner["to_read"]:
            return
        time.sleep(0.02)


def accuracy(model, rows, ids):
    predicted = model.task.decode(model.predict(model.encoder.represent([row["text"] for row in rows])).predicted)
    return float(np.mean([ids[row["label"]] == own for row, own in zip(rows, predicted, strict=True)]))


def simulate(name, way, seed):
    """`way` is the page's own order, the same with one mark a text, or a random order."""
    size, count, _, pace = CASES[name]
    rng, rows = np.random.default_rng(seed), records(name, "train", size)
    rows = [rows[place] for place in rng.permutation(len(rows))]
    with page_of([row["text"] for row in rows], sorted({row["label"] for row in rows})) as (session, client):
        wait_for_the_head(client)
        first = client.post("next", json={}).json()
        ids, card = {each["name"]: each["id"] for each in first["state"]["classes"]}, first["card"]
        for done in range(count):
            row = done if way == "random" else card["id"]
            marks = rng.permutation(rows[row]["rationales"])[:1].tolist() if way == "marks" else []
            answer = client.post("label", json={"row": row, "classes": [ids[rows[row]["label"]]], "marks": marks})
            card = answer.raise_for_status().json()["card"]
            if way != "random" and done % pace == 0:
                wait_for_the_head(client)
        wait_for_the_head(client)
        model, project = session.learner.knowledge.model, session.project
        unseen = [rows[row] for row in np.flatnonzero(project.reserved & ~project.labelled)]
        return {
            "test": accuracy(model, records(name, "test", TEST_ROWS), ids),
            "file": accuracy(model, unseen, ids),
            "shown": client.get("accuracy").json()["accuracy"],
        }


def run(job):
    Results("labeller").run(" ".join(map(str, job)), partial(simulate, *job))


def sections():
    runs = Results("labeller").runs

    def of(name, way):
        return [runs[f"{name} {way} {seed}"] for seed in CASES[name][2]]

    titles = {"page": "in the page's order", "random": "in random order", "marks": "with one mark in each text"}
    gains, intervals = [], []
    for name, ways in WAYS.items():
        ours, other = (np.array([100 * run["test"] for run in of(name, way)]) for way in ways)
        scores = [f"{own.mean():.1f} {titles[way]}" for own, way in zip((ours, other), ways, strict=True)]
        lead = ours - other
        gains.append([name, CASES[name][1], *scores, f"{lead.mean():+.1f} ({lead.min():+.1f} to {lead.max():+.1f})"])
        if ways[0] == "page":
            shown, truth = zip(*((run["shown"], run["file"]) for run in of(name, "page")), strict=True)
            low, high = np.array([wilson_interval(each["value"], each["rows"]) for each in shown]).T
            means = [f"{100 * np.mean(own):.1f}" for own in (truth, [each["value"] for each in shown], low, high)]
            held = np.sum((low <= truth) & (truth <= high))
            intervals.append([name, *means[:2], " to ".join(means[2:]), f"{held} of {len(shown)}"])
    source = made_by("labeller", runs.values())
    header = ["Data", "Labels", "Accuracy", "Compared with", "Gain (worst to best run)"]
    yield "benchmarks/labelling.md", "labeller", paragraphs(table(header, gains), source)
    header = ["Data", "True accuracy", "Shown", "Its interval", "Intervals that hold the truth"]
    yield "benchmarks/labelling.md", "intervals", paragraphs(table(header, intervals), source)


if __name__ == "__main__":
    each(run, [(name, way, seed) for name in CASES for seed in CASES[name][2] for way in WAYS[name]], workers=2)
    write_pages()
