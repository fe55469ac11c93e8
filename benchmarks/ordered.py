"""Ratings as ordered labels against the same rows as unrelated classes, and how well `train` finds an order."""

import argparse
import json
from functools import cache, partial
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from benchmarks.common import WORK, Results, labelled, made_by, paragraphs, table, timed_command
from benchmarks.pages import write_pages
from clausewise import TextClassifier
from clausewise.analysis.ordered_scores import quadratic_kappa
from clausewise.core.progress import Reporter
from clausewise.data import write_rows
from clausewise.heads.fit import fit_head
from clausewise.heads.probe import Encoded
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.examples import Examples, usable
from clausewise.task.scales import numeric_scale
from clausewise.training import order
from clausewise.training.options import Options

CASES = {"sst5": (None, None), "yelp-full": (2000, 1500), "lounge-reviews": (None, None)}
"""The most training and test rows."""
SIDES = {"unordered": "--no-ordered", "ordered": "--ordered"}
NAMES = ["very negative", "negative", "neutral", "positive", "very positive"]
RATED, UNRATED = ("sst5", "yelp-full", "lounge-reviews"), ("ag-news", "trec6", "dbpedia14", "banking77")
POOL, SIZES, DRAWS = 800, (100, 400), 20
READERS = {"encoder": "auto", "words": "textcnn"}


def rated(name, split, rows):
    """Texts and their stars, from 1 to 5."""
    texts, labels = labelled(name, split, rows)
    return texts, [NAMES.index(label) + 1 if label in NAMES else label for label in labels]


def measure(name, side):
    (train_rows, test_rows), folder = CASES[name], WORK / f"{name}-{side}"
    rows, path = zip(*rated(name, "train", train_rows), strict=True), WORK / f"{name}-stars.jsonl"
    write_rows(({"text": text, "label": stars} for text, stars in rows), path)
    trained = timed_command("train", path, "-o", folder, "--json", SIDES[side])
    training, model = json.loads(trained.output), TextClassifier.load(folder)
    texts, stars = rated(name, "test", test_rows)
    probabilities = model.predict_proba(texts)
    predicted, expected = model.classes_[probabilities.argmax(1)], probabilities @ model.classes_
    return {
        "encoder": training["backbone"]["name"],
        "train_rows": training["rows"] + training["validation_rows"],
        "test_rows": len(texts),
        "cpu_seconds": trained.cpu_seconds,
        "rmse_of_class": float(np.sqrt(np.mean((predicted - stars) ** 2))),
        "rmse": float(np.sqrt(np.mean((expected - stars) ** 2))),
        "mean_error": float(np.abs(predicted - stars).mean()),
        "within_one": float((np.abs(predicted - stars) <= 1).mean()),
        "kappa": quadratic_kappa(predicted, np.array(stars)),
        "accuracy": float((predicted == stars).mean()),
    }


@cache
def frozen_vectors(name):
    """So that each text is encoded once."""
    return Vectors(order.untrained_encoder(Options(), rated(name, "train", POOL)[0], Reporter()))


def heads(name):
    """The mean error of a head that is fitted to a few rows, on the rest of the pool, as a mean over draws."""
    texts, stars = rated(name, "train", POOL)
    vectors, stars = frozen_vectors(name).of([text[: order.CHARACTERS_TO_ENCODE] for text in texts]), np.array(stars)
    steps, rng = sorted({*stars.tolist()}), np.random.default_rng(0)
    tasks = {"unordered": Task.choice(steps), "ordered": Task([numeric_scale(steps)])}

    def error(task, fitted, scored):
        rows = Examples([""] * len(fitted), task.encode(stars[fitted].tolist()))
        head = fit_head(task, Encoded(rows, vectors[fitted])).head
        return np.abs(task.decode_array(head.scores(vectors[scored]).argmax(1)) - stars[scored]).mean()

    draws = [np.split(rng.permutation(len(texts)), [SIZES[0]]) for _ in range(DRAWS)]
    return {side: float(np.mean([error(task, *draw) for draw in draws])) for side, task in tasks.items()}


def finding(name):
    """How many samples get an order, by reader, size and number of classes."""
    texts, labels = rated(name, "train", POOL)
    vectors, rng = frozen_vectors(name), np.random.default_rng(0)
    classes, ranks = np.unique(labels, return_inverse=True)

    def is_found(backbone, size, count):
        numbers = np.arange(len(classes)) if name in RATED else rng.permutation(len(classes))
        rows = rng.permutation(np.flatnonzero(numbers[ranks] < count))[:size]
        sample = usable([texts[row] for row in rows], numbers[ranks[rows]])
        return bool(order.ordering(None, [], None, Options(backbone=backbone), Reporter()).applied(sample).scales)

    cells = {str(size): (size, len(classes)) for size in SIZES} | ({} if name in RATED else {"3": (SIZES[-1], 3)})
    cached = SimpleNamespace(represent=lambda texts, _: vectors.of(texts))
    with patch.object(order, "untrained_encoder", lambda *_: cached):
        return {
            reader: {key: sum(is_found(backbone, *cell) for _ in range(DRAWS)) for key, cell in cells.items()}
            for reader, backbone in READERS.items()
        }


def change(old, new):
    return f"**{new:.3f}** ({new / old - 1:+.1%})"


def line(case, plain, ordered):
    return [
        case,
        f"{plain['train_rows']:,} / {plain['test_rows']:,}",
        f"{plain['rmse_of_class']:.3f}",
        f"{plain['rmse']:.3f}",
        change(plain["rmse_of_class"], ordered["rmse"]),
        f"{plain['mean_error']:.3f}",
        change(plain["mean_error"], ordered["mean_error"]),
        f"{100 * plain['accuracy']:.1f} / {100 * ordered['accuracy']:.1f}",
    ]


def sections():
    runs, page = Results("ordered").runs, "benchmarks/ordered.md"
    pairs = {case: [runs[f"{case}:{side}"] for side in SIDES] for case in CASES if f"{case}:ordered" in runs}
    header = ["Data", "Training / test rows", "RMSE, unordered: class", "RMSE, unordered: mean under the probabilities"]
    header += ["RMSE, ordered: `expected` (against the class)", "Mean error, unordered", "Mean error, ordered"]
    lines = table([*header, "Accuracy, unordered / ordered"], [line(case, *pair) for case, pair in pairs.items()])
    if pairs:
        yield page, "ordered", paragraphs(lines, made_by("ordered", [run for pair in pairs.values() for run in pair]))

    fitted = {name: runs[f"{name}:heads"] for name in RATED if f"{name}:heads" in runs}
    lines = [
        [name, f"{run['unordered']:.3f}", change(run["unordered"], run["ordered"])] for name, run in fitted.items()
    ]
    if fitted:
        lines = table(["Data", "Mean error, unordered", "Mean error, ordered"], lines)
        yield page, "heads", paragraphs(lines, made_by("ordered", fitted.values()))

    found = {name: runs[f"{name}:finding"] for name in (*RATED, *UNRATED) if f"{name}:finding" in runs}
    keys = {**{str(size): f"{size} rows" for size in SIZES}, "3": "3 classes"}
    header = ["Data", "Has an order", *(f"By {reader}, {title}" for reader in READERS for title in keys.values())]
    lines = [
        [name, "yes" if name in RATED else "no"]
        + [f"{run[reader][key]} of {DRAWS}" if key in run[reader] else "" for reader in READERS for key in keys]
        for name, run in found.items()
    ]
    if found:
        yield page, "finding the order", paragraphs(table(header, lines), made_by("ordered", found.values()))


JOBS = {
    **{f"{name}:{side}": partial(measure, name, side) for name in CASES for side in SIDES},
    **{f"{name}:finding": partial(finding, name) for name in (*RATED, *UNRATED)},
    **{f"{name}:heads": partial(heads, name) for name in RATED},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=", ".join(JOBS))
    for job in parser.parse_args().jobs:
        Results("ordered").run(job, JOBS[job])
    write_pages()


if __name__ == "__main__":
    main()
