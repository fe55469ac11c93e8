"""Whole-process times of training and of a first answer, beside transformers and release 0.1.0. Run it alone."""

import argparse
import io
import json
import shutil
import subprocess
import tarfile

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
    timed_command,
    timed_module,
    trained_model,
)
from benchmarks.pages import write_pages
from clausewise.training.recipe import Preset

FOLDER, ENCODER, RELEASE = WORK / "speed", Preset().english, "c134117"
TRAIN_ROWS, EPOCHS, LONG_TEST_ROWS = 2500, 2, 1000
SHORT = {"train": "clausewise", "defaults": "`Trainer`, defaults", "tuned": "`Trainer`, tuned"}
LONG = {"imdb": "clausewise", "imdb release": "Release 0.1.0"}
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


def scored(usage, folder, name):
    """Which test rows the model gets right, as a string of digits, so that two programs can be compared in pairs."""
    from clausewise import TextClassifier

    splits = (
        [labelled(name, "test", LONG_TEST_ROWS)] if name == "imdb" else [labelled(name, "dev"), labelled(name, "test")]
    )
    model = TextClassifier.load(folder)
    right = np.concatenate([model.predict(texts) == labels for texts, labels in splits])
    return {"seconds": usage.seconds, "peak_gb": usage.peak_gb, "right": "".join(map(str, right.astype(int)))}


def train_ours(name):
    shutil.rmtree(folder := model_folder(name, TRAIN_ROWS), ignore_errors=True)
    return scored(timed_command("train", as_file(name, "train", TRAIN_ROWS), "-o", folder), folder, name)


def train_peer(name, *flags):
    data, options = as_file("sst2", "train", TRAIN_ROWS), ["--output", FOLDER / name, "--epochs", EPOCHS, *flags]
    return scored(timed_module("benchmarks.speed_peers", "train", ENCODER, data, *options), FOLDER / name, "sst2")


def train_release():
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(FOLDER / RELEASE, filter="data")
    arguments = "train", as_file("imdb", "train", TRAIN_ROWS), "-o", FOLDER / "release"
    return scored(timed_module("clausewise", *arguments, folder=FOLDER / RELEASE / "src"), FOLDER / "release", "imdb")


def start_up():
    """The median of five, in turns."""
    model, text = trained_model("sst2", TRAIN_ROWS), "A lovely film."
    if not (FOLDER / "tuned").exists():
        train_peer("tuned", "--tuned")
    commands = {
        "pipeline": ["benchmarks.speed_peers", "answer", FOLDER / "tuned", text],
        "exact": ["clausewise", "predict", model, "--input", text],
        "fast": ["clausewise", "predict", model, "--input", text, "--fast"],
        "python": ["benchmarks.speed_peers", "ours", model, text],
        "help": ["clausewise", "--help"],
    }
    times = np.median([[timed_module(*line).seconds for line in commands.values()] for _ in range(5)], axis=0)
    return dict(zip(commands, times.tolist(), strict=True))


def accuracy(run):
    return run["right"].count("1") / len(run["right"])


def race(runs, titles):
    """Ours comes first."""
    ours, rows = runs[next(iter(titles))], []
    for name, title in titles.items():
        run = runs[name]
        gaps = 100 * (np.array([*ours["right"]], dtype=int) - np.array([*run["right"]], dtype=int))
        lead = f"{run['seconds'] / ours['seconds']:.1f}×", f"{gaps.mean():+.1f} ± {gaps.std() / len(gaps) ** 0.5:.1f}"
        measures = f"{run['seconds']:.0f} s", f"{run['peak_gb']:.1f} GB", f"{accuracy(run):.1%}"
        rows.append([title, *measures, *(("", "") if run is ours else lead)])
    return table(["Program", "Time", "Memory", "Accuracy", "Our speed-up", "Our gain in accuracy"], rows)


def sections():
    runs = Results("speed").runs
    for marker, titles in (("training", SHORT), ("long training", LONG)):
        yield "benchmarks/speed.md", marker, paragraphs(race(runs, titles), made_by("speed", map(runs.get, titles)))
    start = runs["start"]
    ratios = {name: f"{start['pipeline'] / start[name]:.1f}×" for name in STARTS} | {"help": ""}
    rows = [[title, f"{start[name]:.2f} s", ratios[name]] for name, title in STARTS.items()]
    yield (
        "benchmarks/speed.md",
        "start",
        paragraphs(table(["Program", "Time", "Speed, `pipeline` = 1"], rows), made_by("speed", [start])),
    )


def main():
    jobs = {
        "train": lambda: train_ours("sst2"),
        "tuned": lambda: train_peer("tuned", "--tuned", *(["--bf16"] if provenance()["bfloat16"] else [])),
        "defaults": lambda: train_peer("defaults"),
        "start": start_up,
        "imdb": lambda: train_ours("imdb"),
        "imdb release": train_release,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(jobs), help=f"among {json.dumps(list(jobs))}")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in parser.parse_args().names:
        Results("speed").run(name, jobs[name])
    write_pages()


if __name__ == "__main__":
    main()
