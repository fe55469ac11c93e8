"""8 and 16 rows a class beside SetFit with the same encoder. Run it alone, after installing requirements.txt."""

import argparse
import tempfile
import time
from importlib.metadata import version

import numpy as np

from benchmarks.common import Results, hardware, labelled, publish, table
from clausewise.cli.process import prepare_process
from clausewise.models.presets import Preset

DATA, SHOTS = ("sst2", "ag-news", "banking77"), (8, 16)
TEST_ROWS, MOST_STEPS = 400, 60
ENCODER = Preset().english


def sample(name, shots, seed):
    texts, labels = map(np.array, labelled(name, "train"))
    rng = np.random.default_rng(seed)
    rows = np.concatenate([rng.permutation(np.flatnonzero(labels == label))[:shots] for label in np.unique(labels)])
    rng.shuffle(rows)
    return texts[rows].tolist(), labels[rows].tolist()


def ours(texts, labels, seed):
    from clausewise import TextClassifier

    return TextClassifier(ENCODER, random_state=seed).fit(texts, labels).predict


def setfit(texts, labels, seed):
    """SetFit's defaults, whose one epoch over all pairs is cut to MOST_STEPS."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(ENCODER)
    classes, numbers = np.unique(labels, return_inverse=True)
    unequal_pairs = (len(labels) ** 2 - np.square(np.bincount(numbers)).sum()) // 2
    steps = MOST_STEPS if 2 * unequal_pairs / 16 > MOST_STEPS else -1
    with tempfile.TemporaryDirectory() as scratch:
        quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
        arguments = TrainingArguments(scratch, max_steps=steps, seed=seed, **quiet)
        Trainer(model, arguments, Dataset.from_dict({"text": texts, "label": numbers})).train()
    return lambda tests: classes[model.predict(tests, as_numpy=True)]


def measure(method, name, shots, seed):
    train, (tests, gold) = sample(name, shots, seed), labelled(name, "test", TEST_ROWS)
    start = time.perf_counter()
    predict = method(*train, seed)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "accuracy": np.mean(predict(tests) == np.array(gold)), "setfit": version("setfit")}


def main():
    import setfit as _  # noqa: F401  Imports are not timed, for either.

    import clausewise.training.fit  # noqa: F401

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=3)
    samples = parser.parse_args().samples
    prepare_process()
    results, cases = Results("few_rows"), [(name, shots) for name in DATA for shots in SHOTS]
    found = np.empty((len(cases), 2, samples, 2))
    for seed, case, way in np.ndindex(samples, len(cases), 2):
        job = (ours, setfit)[way], *cases[case], seed
        run = results.run(f"{job[0].__name__} {job[1]} {job[2]} {seed}", lambda job=job: measure(*job))
        found[case, way, seed] = 100 * run["accuracy"], run["seconds"]
    rows = [
        [name, shots, *(f"{way[:, 0].mean():.1f}" for way in ways)] + [f"{way[:, 1].mean():.0f} s" for way in ways]
        for (name, shots), ways in zip(cases, found, strict=True)
    ]
    scores, seconds = found.mean((0, 2)).T
    rows.append(
        ["**Mean**", "", *(f"**{score:.1f}**" for score in scores), *(f"**{value:.0f} s**" for value in seconds)]
    )
    header = ["Data", "Rows a class", "Ours", "SetFit", "Our time", "SetFit's time"]
    about = f"We take {seconds[0] / seconds[1]:.2f} of the time of SetFit {run['setfit']}, on {hardware(run)}."
    publish("benchmarks.md", "few rows", f"{table(header, rows)}\n\n{about}")


if __name__ == "__main__":
    main()
