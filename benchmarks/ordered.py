"""Ratings as ordered labels, against the same rows as unrelated classes."""

import argparse
import json

import numpy as np

from benchmarks.common import WORK, Results, labelled, timed_command
from clausewise.data import write_rows

CASES = {"sst5": (None, None), "yelp-full": (2000, 1500), "lounge-reviews": (None, None)}
"""The most training and test rows."""
NAMES = ["very negative", "negative", "neutral", "positive", "very positive"]


def rated(name, split, rows):
    """Texts and their stars, from 1 to 5."""
    texts, labels = labelled(name, split, rows)
    return texts, [NAMES.index(label) + 1 if label in NAMES else label for label in labels]


def as_file(name, split, rows):
    path = WORK / f"{name}-stars-{split}-{rows or 'all'}.jsonl"
    write_rows(({"text": text, "label": stars} for text, stars in zip(*rated(name, split, rows), strict=True)), path)
    return path


def measure(name, side):
    from sklearn.metrics import cohen_kappa_score

    from clausewise import TextClassifier

    (train_rows, test_rows), folder = CASES[name], WORK / f"{name}-{side}"
    trained = timed_command("train", as_file(name, "train", train_rows), "-o", folder, "--json")
    training, model = json.loads(trained.output), TextClassifier.load(folder)
    texts, stars = rated(name, "test", test_rows)
    probabilities = model.predict_proba(texts)
    predicted, expected = model.classes_[probabilities.argmax(1)], probabilities @ model.classes_
    np.save(folder.with_suffix(".npy"), probabilities)
    return {
        "encoder": training["backbone"]["name"],
        "train_rows": training["rows"] + training["validation_rows"],
        "test_rows": len(texts),
        "cpu_seconds": trained.cpu_seconds,
        "rmse_of_class": float(np.sqrt(np.mean((predicted - stars) ** 2))),
        "rmse": float(np.sqrt(np.mean((expected - stars) ** 2))),
        "mean_error": float(np.abs(predicted - stars).mean()),
        "within_one": float((np.abs(predicted - stars) <= 1).mean()),
        "kappa": float(cohen_kappa_score(stars, predicted, weights="quadratic")),
        "accuracy": float((predicted == stars).mean()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help="NAME:unordered or NAME:ordered")
    for job in parser.parse_args().jobs:
        Results("ordered").run(job, lambda job=job: measure(*job.split(":")))


if __name__ == "__main__":
    main()
