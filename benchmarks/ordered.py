"""Ratings as ordered labels against the same rows as unrelated classes, and how well `train` finds an order."""

import argparse
import json
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from benchmarks.common import WORK, Results, labelled, made_by, paragraphs, table, timed_command
from benchmarks.pages import write_pages
from clausewise.data import write_rows

CASES = {"sst5": (None, None), "yelp-full": (2000, 1500), "lounge-reviews": (None, None), "sst5 few": (100, None)}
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


def measure(case, side):
    from clausewise import TextClassifier
    from clausewise.analysis.ordered_scores import quadratic_kappa

    (train_rows, test_rows), name, folder = CASES[case], case.split()[0], WORK / f"{case}-{side}"
    rows, path = zip(*rated(name, "train", train_rows), strict=True), WORK / f"{case}-stars.jsonl"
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


def finding(name):
    """How many samples get an order, by reader, size and number of classes. Each text is encoded once."""
    from clausewise.core.progress import Reporter
    from clausewise.model.vectors import Vectors
    from clausewise.task.examples import usable
    from clausewise.training import order
    from clausewise.training.plan import Options

    texts, labels = rated(name, "train", POOL)
    vectors, rng = Vectors(order.untrained_encoder(Options(), texts, Reporter())), np.random.default_rng(0)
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


def line(case, plain, ordered):
    def change(old, new):
        return f"**{new:.3f}** ({new / old - 1:+.1%})"

    return [
        case.split()[0],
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
    yield page, "ordered", paragraphs(lines, made_by("ordered", [run for pair in pairs.values() for run in pair]))

    found = {name: runs[f"{name}:finding"] for name in (*RATED, *UNRATED) if f"{name}:finding" in runs}
    keys = {**{str(size): f"{size} rows" for size in SIZES}, "3": "3 classes"}
    header = ["Data", "Has an order", *(f"By {reader}, {title}" for reader in READERS for title in keys.values())]
    lines = [
        [name, "yes" if name in RATED else "no"]
        + [f"{run[reader][key]} of {DRAWS}" if key in run[reader] else "" for reader in READERS for key in keys]
        for name, run in found.items()
    ]
    yield page, "finding the order", paragraphs(table(header, lines), made_by("ordered", found.values()))


def main():
    jobs = [f"{case}:{side}" for case in CASES for side in SIDES] + [f"{name}:finding" for name in (*RATED, *UNRATED)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=jobs, help="NAME:unordered, NAME:ordered or NAME:finding")
    for job in parser.parse_args().jobs:
        name, side = job.split(":")
        Results("ordered").run(
            job, lambda name=name, side=side: measure(name, side) if side in SIDES else finding(name)
        )
    write_pages()


if __name__ == "__main__":
    main()
