"""Whole-process times of training and of a first answer, beside transformers and release 0.1.0.

Training is measured in CPU time on one thread. `start` is measured in wall time, so run it alone.
"""

import argparse
import io
import json
import os
import shutil
import subprocess
import tarfile
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.common import (
    ROOT,
    WORK,
    Results,
    as_file,
    labelled,
    made_by,
    model_folder,
    paragraphs,
    provenance,
    table,
    timed_module,
    trained_model,
)
from benchmarks.pages import write_pages
from clausewise.training.recipe import Preset

FOLDER, ENCODER, RELEASE = WORK / "speed", Preset().english, "c134117"
TRAIN_ROWS, TEST_ROWS, LONG_TEST_ROWS = 2500, 2000, 1000
SHORT, LONG = ("sst2", "trec6", "ag-news"), "imdb"
EPOCHS = (2, 4, 6)
"""The `Trainer` gets the next of these while it is clearly less accurate."""
STARTS = {
    "pipeline": "`pipeline`",
    "exact": "`predict`",
    "fast": "`predict --fast`",
    "python": "`TextClassifier.load` and `predict`",
    "help": "`--help`",
}


def encoder_config():
    from transformers import AutoConfig

    return AutoConfig.from_pretrained(ENCODER)


def trained(name, folder, module, *arguments, **place):
    """Train on one thread. `right` says which test rows the model gets right, so that two can be compared in pairs."""
    from clausewise import TextClassifier

    shutil.rmtree(folder, ignore_errors=True)
    with patch.dict(os.environ, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false"):
        usage = timed_module(module, "train", *arguments, "--output", folder, **place)
    texts, labels = labelled(name, "test", LONG_TEST_ROWS if name == LONG else TEST_ROWS)
    right = TextClassifier.load(folder).predict(texts) == labels
    return {"cpu_seconds": usage.cpu_seconds, "peak_gb": usage.peak_gb, "right": "".join(map(str, right.astype(int)))}


def train_ours(name):
    return trained(name, model_folder(name, TRAIN_ROWS), "clausewise", as_file(name, "train", TRAIN_ROWS))


def peer_key(name, epochs):
    return f"{name} Trainer {epochs}"


def train_peer(name, epochs):
    arguments = [ENCODER, as_file(name, "train", TRAIN_ROWS), "--epochs", epochs]
    arguments += ["--bf16"] if provenance()["bfloat16"] else []
    return trained(name, FOLDER / peer_key(name, epochs), "benchmarks.speed_peers", *arguments)


def train_release():
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(FOLDER / RELEASE, filter="data")
    data = as_file(LONG, "train", TRAIN_ROWS)
    return trained(LONG, FOLDER / "release", "clausewise", data, folder=FOLDER / RELEASE / "src")


def race(name):
    ours = Results("speed").run(name, partial(train_ours, name))
    if name == LONG:
        Results("speed").run(f"{name} release", train_release)
        return
    for epochs in EPOCHS:
        mean, error = gain(ours, Results("speed").run(peer_key(name, epochs), partial(train_peer, name, epochs)))
        if mean <= 2 * error:
            break


def start_up():
    """The median of five, in turns."""
    model, text = trained_model("sst2", TRAIN_ROWS), "A lovely film."
    if not (peer := FOLDER / peer_key("sst2", EPOCHS[0])).exists():
        train_peer("sst2", EPOCHS[0])
    commands = {
        "pipeline": ["benchmarks.speed_peers", "answer", peer, text],
        "exact": ["clausewise", "predict", model, "--input", text],
        "fast": ["clausewise", "predict", model, "--input", text, "--fast"],
        "python": ["benchmarks.speed_peers", "ours", model, text],
        "help": ["clausewise", "--help"],
    }
    times = np.median([[timed_module(*line).seconds for line in commands.values()] for _ in range(5)], axis=0)
    return dict(zip(commands, times.tolist(), strict=True))


def accuracy(run):
    return run["right"].count("1") / len(run["right"])


def gain(ours, other):
    """In points of accuracy, with its paired standard error."""
    gaps = 100 * (np.array([*ours["right"]], dtype=int) - np.array([*other["right"]], dtype=int))
    return gaps.mean(), gaps.std() / len(gaps) ** 0.5


def our_gain(ours, other):
    return "" if other is ours else "{:+.1f} ± {:.1f}".format(*gain(ours, other))


def trainer_table(runs):
    rows, shown = [], []
    for name in filter(runs.__contains__, SHORT):
        ours, keys = runs[name], {f"`Trainer`, {epochs} epochs": peer_key(name, epochs) for epochs in EPOCHS}
        for title, run in {
            "clausewise": ours,
            **{each: runs[key] for each, key in keys.items() if key in runs},
        }.items():
            measures = f"{run['cpu_seconds']:.0f} s", f"{run['peak_gb']:.1f} GB", f"{accuracy(run):.1%}"
            lead = "" if run is ours else f"{run['cpu_seconds'] / ours['cpu_seconds']:.1f}×"
            rows.append([name if run is ours else "", title, *measures, lead, our_gain(ours, run)])
            shown.append(run)
    header = ["Data", "Program", "CPU time", "Memory", "Accuracy", "Our speed-up", "Our gain in accuracy"]
    return paragraphs(table(header, rows), made_by("speed", shown))


def release_table(runs):
    shown = {"clausewise": runs[LONG], "Release 0.1.0": runs[f"{LONG} release"]}
    rows = [[title, f"{accuracy(run):.1%}", our_gain(runs[LONG], run)] for title, run in shown.items()]
    return paragraphs(table(["Program", "Accuracy", "Our gain in accuracy"], rows), made_by("speed", shown.values()))


def sections():
    runs = Results("speed").runs
    yield "benchmarks/speed.md", "training", trainer_table(runs)
    yield "benchmarks/speed.md", "long training", release_table(runs)
    start = runs["start"]
    ratios = {name: f"{start['pipeline'] / start[name]:.1f}×" for name in STARTS} | {"help": ""}
    rows = [[title, f"{start[name]:.2f} s", ratios[name]] for name, title in STARTS.items()]
    yield (
        "benchmarks/speed.md",
        "start",
        paragraphs(table(["Program", "Time", "Speed, `pipeline` = 1"], rows), made_by("speed", [start])),
    )


def main():
    jobs = {name: partial(race, name) for name in (*SHORT, LONG)}
    jobs["start"] = lambda: Results("speed").run("start", start_up)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(jobs), help=f"among {json.dumps(list(jobs))}")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in parser.parse_args().names:
        jobs[name]()
    write_pages()


if __name__ == "__main__":
    main()
