"""Every feature through each interface, in CPU time on one thread, beside its floor: encoding its texts once.

python -m benchmarks.interfaces                  # Every cell, in about half an hour.
python -m benchmarks.interfaces 'audit.*20000'   # The cells whose key matches.
python -m benchmarks.interfaces audit --try      # The same, printed and not stored.
"""

import argparse
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import date, timedelta
from functools import cache, partial
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np

from benchmarks.common import ROOT, WORK, Results, made_by, paragraphs, publish, records, table, timed_command
from clausewise import split
from clausewise.api.models import open_model
from clausewise.core.progress import Reporter
from clausewise.data import write_rows

SETS = {"short": ["yahoo-questions"], "long": ["amazon-full", "yelp-full"]}
FEW, MANY, TRAINING_ROWS, HELD_OUT, LABELS, TEXTS_A_REQUEST = 200, 20_000, 300, 100, 30, 64
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
PAGE, TOKEN = "benchmarks/interfaces.md", "benchmark"
STARS = {"very negative": 1, "negative": 2, "neutral": 3, "positive": 4, "very positive": 5}


class Feature(NamedTuple):
    """How each interface asks for it. One that trains or explains is timed on few rows alone."""

    command: str | None = None
    python: str | None = None
    server: tuple[str, dict, int] | None = None
    """The route, the rest of the body, and the texts in one request."""
    page: int | None = None
    """The labels to give, each with a mark, once every text is read."""
    model: str = "plain"
    merged: bool = False
    sizes: tuple[int, ...] = (FEW, MANY)


FEATURES = {
    "inspect": Feature("inspect DATA --label label"),
    "predict": Feature("predict MODEL DATA", "model.predict_rows(texts)", ("/predict", {}, TEXTS_A_REQUEST)),
    "predict, one text a request": Feature(server=("/predict", {}, 1), sizes=(FEW,)),
    "predict each clause": Feature(
        "predict MODEL DATA --per-clause",
        "model.predict_clauses(texts)",
        ("/predict", {"per_clause": True}, TEXTS_A_REQUEST),
    ),
    "predict opinions": Feature(
        "predict MODEL DATA", "model.predict_rows(texts)", ("/predict", {}, TEXTS_A_REQUEST), model="opinions"
    ),
    "evaluate": Feature("evaluate MODEL DATA -o out.html", "model.evaluate(texts, labels)"),
    "calibrate": Feature("calibrate MODEL DATA -o out", "model.calibrate(texts, labels)"),
    "suggest": Feature("suggest MODEL DATA --label none", "model.suggest(texts)"),
    "audit": Feature("audit DATA --label label", "clausewise.audit(texts, labels)"),
    "discover": Feature("discover DATA -o out.html", "clausewise.discover(texts)"),
    "summarize with a model": Feature(
        "summarize MODEL DATA --label none --by date -o out.html", "model.summarize(texts, by=dates)"
    ),
    "summarize with no model": Feature(
        "summarize DATA --label none --by date RATING -o out.html",
        "clausewise.summarize(texts, by=dates, rating=stars)",
    ),
    "open a project": Feature(page=0),
    f"open it, and label and mark {LABELS} texts": Feature(page=LABELS),
    "update the head": Feature("train DATA --from MODEL -o out", "model.update(texts, labels)", merged=True),
    "train from class names": Feature("train DATA --label none --classes NAMES -o out"),
    "explain by clause": Feature("explain MODEL DATA", "model.explain(texts)", ("/explain", {}, 8), sizes=(FEW,)),
    "explain by word": Feature(
        "explain MODEL DATA --unit word",
        "model.explain(texts, unit='word')",
        ("/explain", {"unit": "word"}, 8),
        sizes=(FEW,),
    ),
}
INTERFACES = Feature._fields[:4]
CONFIRMED = [
    ("audit", "command", "long", FEW),
    ("summarize with a model", "command", "short", FEW),
    ("summarize with a model", "command", "short", MANY),
]
"""The cells that are also run with the encoder itself."""
REFUSED = "summarize with no model", "short", FEW
"""So few questions, on so many subjects, show no two topics."""
NAMES = {"short": "science,health,sports,computers,politics,family", "long": "books,music,films,food,service"}


def folder():
    return WORK / "interfaces"


@cache
def rows_of(length):
    """In random order, with made-up dates. The long texts' labels are their stars."""
    parts = product(SETS[length], ["train", "test"])
    found = list(chain.from_iterable(records(name, part, MANY) for name, part in parts))
    rng, rows = np.random.default_rng(0), []
    for place in rng.permutation(len(found)):
        row = {"text": found[place]["text"], "label": STARS.get(found[place]["label"], found[place]["label"])}
        row["date"] = str(date(2024, 1, 1) + timedelta(int(rng.integers(365))))
        rows.append(row | ({"stars": row["label"]} if length == "long" else {}))
    return rows


def file_of(length, count, merged=False):
    """With two classes `merged`, one has no rows, so an update changes the head alone."""
    if not (path := folder() / f"{length}-{count}{'-merged' * merged}.jsonl").exists():
        rows = rows_of(length)[:count]
        gone, heir, *_ = sorted({row["label"] for row in rows})
        write_rows((row | {"label": heir} if merged and row["label"] == gone else row for row in rows), path)
    return path


def model_of(length, kind):
    """The default encoder after one epoch, or an opinion model from the names of topics."""
    if not (path := folder() / f"{length}-{kind}").exists():
        rows, held = (folder() / f"{length}-{part}.jsonl" for part in ("train", "valid"))
        write_rows(rows_of(length)[-TRAINING_ROWS:], rows)
        write_rows(rows_of(length)[-TRAINING_ROWS - HELD_OUT : -TRAINING_ROWS], held)
        flags = {
            "plain": ["--label", "label", "--valid", held, "--epochs", 1],
            "opinions": ["--label", "none", "--sentiment", "--classes", NAMES[length]],
        }
        timed_command("train", rows, "-o", path, *flags[kind])
    return path


@contextmanager
def metered(found, *arguments, real=False):
    """Runs a module in a folder of its own, and gives the file of its messages. Afterwards, `found` has its report."""
    if not (texts := folder() / "texts.json").exists():
        texts.write_text(json.dumps([row["text"] for each in SETS for row in rows_of(each)[-2000:]]), encoding="ascii")
    paths = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
    variables = os.environ | ONE_THREAD | {"PYTHONPATH": paths, "REAL": "1" * real}
    with tempfile.TemporaryDirectory() as own, (log := Path(own, "log")).open("w") as errors:
        command = [sys.executable, "-m", "benchmarks.metered", folder(), report := Path(own, "report"), *arguments]
        with subprocess.Popen(
            command, cwd=own, env=variables | {"CLAUSEWISE_TOKEN": TOKEN}, stdout=subprocess.DEVNULL, stderr=errors
        ) as process:
            try:
                yield process, log
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            sys.exit(f"{arguments} failed: {log.read_text(encoding='utf-8')}")
        found |= json.loads(report.read_bytes())


@contextmanager
def client_of(process, log):
    """Of the server that this process starts, which is stopped afterwards."""
    while not (address := re.search(r"http://127\.0\.0\.1:\d+", log.read_text(encoding="utf-8"))):
        if process.poll() is not None:
            sys.exit(f"The server did not start. {log.read_text(encoding='utf-8')}")
        time.sleep(0.1)
    headers = {"Authorization": f"Bearer {TOKEN}", "X-Tab": "benchmark"}
    with httpx.Client(base_url=address[0], headers=headers, timeout=600, trust_env=False) as client:
        yield client
    process.send_signal(signal.SIGINT)


def ask_the_server(client, rows, route, body, size):
    for start in range(0, len(rows), size):
        texts = [row["text"] for row in rows[start : start + size]]
        client.post(route, json={"texts": texts, **body}).raise_for_status()


def use_the_page(client, rows, labels):
    """It gives the next label only when the model has learned the last, and marks each text's middle clause."""

    def wait():
        while (state := client.get("/api/state").json()["learner"])["learning"] or state["read"] < state["to_read"]:
            if state["problem"]:
                sys.exit(state["problem"])
            time.sleep(0.5)

    wait()
    answer = client.post("/api/next", json={}).json()
    ids = {each["name"]: each["id"] for each in answer["state"]["classes"]}
    for _ in range(labels):
        row = rows[place := answer["card"]["id"]]
        clauses = split([row["text"]])[0]
        body = {"row": place, "classes": [ids[str(row["label"])]], "marks": [clauses[len(clauses) // 2][:2]]}
        answer = client.post("/api/label", json=body).raise_for_status().json()
        wait()


def arguments_of(feature, interface, length, count):
    """The module that serves this interface, and its arguments."""
    data, model = file_of(length, count, feature.merged), model_of(length, feature.model)
    if interface == "python":
        return ["benchmarks.in_python", feature.python, data, model]
    classes = ",".join(sorted({str(row["label"]) for row in rows_of(length)}))
    lines = {"server": "serve MODEL --port 0", "page": "label DATA --label none --classes CLASSES -o out --port 0"}
    words = {"DATA": [data], "MODEL": [model], "CLASSES": [classes], "NAMES": [NAMES[length]]}
    words["RATING"] = ["--rating", "stars"] if length == "long" else []
    line = shlex.split(lines.get(interface, feature.command))
    return ["clausewise", *chain.from_iterable(words.get(word, [word]) for word in line)]


def distinct_chunks(length, count):
    """Their lengths, and the CPU seconds of tokenising. The default English encoders share their vocabulary."""
    if not (path := folder() / f"{length}-{count}-chunks.json").exists():
        tokenizer = open_model(model_of(length, "plain"), Reporter()).tokenizer
        texts, start = [*{row["text"] for row in rows_of(length)[:count]}], time.process_time()
        sizes = [len(chunk) for ids in tokenizer.tokenize(texts) for chunk in tokenizer.chunks(ids)]
        path.write_text(json.dumps([sizes, time.process_time() - start]), encoding="ascii")
    sizes, seconds = json.loads(path.read_bytes())
    return np.array(sizes), seconds


def report_of(name, interface, length, count, real):
    """What `benchmarks.metered` says of one cell."""
    feature, found, rows = FEATURES[name], {}, rows_of(length)[:count]
    with metered(found, *arguments_of(feature, interface, length, count), real=real) as started:
        if interface == "server":
            with client_of(*started) as client:
                ask_the_server(client, rows, *feature.server)
        elif interface == "page":
            with client_of(*started) as client:
                use_the_page(client, rows, feature.page)
    return found


def measure(name, interface, length, count, real=False):
    """The floor is that of the exact encoder on which the feature spends most, or else of the model's."""
    found, (sizes, tokenising) = report_of(name, interface, length, count, real), distinct_chunks(length, count)
    encoders = found["encoders"]
    priced = encoders or report_of("predict", "command", length, FEW, False)["encoders"]
    prices = np.transpose(max(priced, key=lambda each: (each["exact"], each["seconds"]))["prices"])
    return {
        "floor": tokenising + float(np.interp(sizes, *prices).sum()),
        "outside": found["outside"],
        "inside": sum(each["seconds"] for each in encoders),
        "passes": sum(each["tokens"] for each in encoders) / (sizes + 2).sum(),
        "calls": sum(each["calls"] for each in encoders),
    }


def key_of(name, interface, length, count, real=False):
    return f"{name}: {interface} {length} {count}{' real' * real}"


def cells():
    """The arguments of `measure` for each."""
    for (name, feature), interface, length in product(FEATURES.items(), INTERFACES, SETS):
        if getattr(feature, interface) is not None:
            sizes = (count for count in feature.sizes if (name, length, count) != REFUSED)
            yield from ((name, interface, length, count) for count in sizes)
    yield from ((*cell, True) for cell in CONFIRMED)


def seconds_of(run):
    return run["outside"] + run["inside"]


def _cell(run):
    return f"**{seconds_of(run) / run['floor']:.2f}** × {run['floor']:.3g} s" if run else "–"


def sections():
    runs, columns, rows = Results("interfaces").runs, [*product((FEW, MANY), SETS)], []
    for name, interface in product(FEATURES, INTERFACES):
        own = [runs.get(key_of(name, interface, length, count)) for count, length in columns]
        if any(own):
            shown = [*map(_cell, own)]
            passes = (next((f"{run['passes']:.2f}" for run in own[at::2][::-1] if run), "–") for at in (0, 1))
            rows.append([name, interface.replace("python", "Python"), *shown, ", ".join(passes)])
    header = ["Feature", "Through", *(f"{count:,} {length}" for count, length in columns), "Passes: short, long"]
    yield PAGE, "interfaces", paragraphs(table(header, rows), made_by("interfaces", runs.values()))
    pairs = {cell: [runs.get(key_of(*cell, real)) for real in (False, True)] for cell in CONFIRMED}
    rows = [
        [f"{name}, {count:,} {length}", *(f"{seconds_of(run):.1f} s, {run['passes']:.2f} passes" for run in both)]
        for (name, _, length, count), both in pairs.items()
        if all(both)
    ]
    yield PAGE, "confirmed", table(["Command", "With the stand-in", "With the encoder"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--try", dest="trying", action="store_true")
    asked = parser.parse_args()
    os.environ.update(ONE_THREAD)
    folder().mkdir(parents=True, exist_ok=True)
    for cell in cells():
        if re.search(asked.pattern, key := key_of(*cell)):
            run = measure(*cell) if asked.trying else Results("interfaces").run(key, partial(measure, *cell))
            print(
                f"{key}: {seconds_of(run) / run['floor']:.2f} times {run['floor']:.1f} s. {run['passes']:.2f} passes "
                f"in {run['calls']} calls take {run['inside']:.1f} s, and the rest {run['outside']:.1f} s.",
                flush=True,
            )
    if not asked.trying:
        for section in sections():
            publish(*section)


if __name__ == "__main__":
    main()
