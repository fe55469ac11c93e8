"""Few-shot training on the published splits, and beside SetFit with its own defaults (see requirements.txt).

`python -m benchmarks.few_shot setfit` runs the second part, and no argument the first.
"""

import sys
import tempfile
import time
import warnings
from functools import partial
from importlib.metadata import version
from itertools import product

import numpy as np

from benchmarks.common import Results, each, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages
from clausewise import TextClassifier
from clausewise.training.recipe import Preset

ENCODER, SMALLER = Preset().english, "sentence-transformers/all-MiniLM-L6-v2"
SPLITS, SEEDS = [*product(("banking77", "hwu64"), ("train-5", "train-10"))], 3
WAYS = {"default": {}, "plain": {"augment": "none"}, "smaller": {"backbone": SMALLER}}
BESIDE_SETFIT = [("sst2", 16), ("ag-news", 16), ("trec6", 8)]
TEST_ROWS = 1076


def sample(name, shots, seed):
    texts, labels = map(np.array, labelled(name, "train"))
    rng = np.random.default_rng(seed)
    rows = np.concatenate([rng.permutation(np.flatnonzero(labels == label))[:shots] for label in np.unique(labels)])
    rng.shuffle(rows)
    return texts[rows].tolist(), labels[rows].tolist()


def published(name, split, way, seed):
    model = TextClassifier(random_state=seed, **WAYS[way]).fit(*labelled(name, split))
    return {"accuracy": model.score(*labelled(name, "test"))}


def ours(texts, labels):
    return TextClassifier(ENCODER).fit(texts, labels).predict


def setfit(texts, labels):
    """Its defaults: one epoch over all pairs."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(ENCODER)
    classes, numbers = np.unique(labels, return_inverse=True)
    with tempfile.TemporaryDirectory() as scratch:
        arguments = TrainingArguments(scratch, save_strategy="no", report_to="none", show_progress_bar=False)
        Trainer(model, arguments, Dataset.from_dict({"text": texts, "label": numbers})).train()
    return lambda tests: classes[model.predict(tests, as_numpy=True)]


def race(method, name, rows):
    train = sample(name, rows, 0)
    tests, gold = labelled(name, "test", TEST_ROWS)
    start = time.process_time()
    predict = method(*train)
    seconds = time.process_time() - start
    return {"cpu_seconds": seconds, "accuracy": np.mean(predict(tests) == np.array(gold)), "setfit": version("setfit")}


def races():
    """For each case, our run and SetFit's."""
    runs = Results("few_shot_setfit").runs
    return [[runs[f"{way} {name} {rows}"] for way in ("ours", "setfit")] for name, rows in BESIDE_SETFIT]


def published_scores(name, split, way="default"):
    """In percent, by seed."""
    runs = Results("few_shot").runs
    return [100 * runs[f"{name} {split} {way} {seed}"]["accuracy"] for seed in range(SEEDS if way == "default" else 1)]


def sections():
    rows = []
    for case in SPLITS:
        own, *others = (published_scores(*case, way) for way in WAYS)
        spread = f"{np.mean(own):.1f} ({min(own):.1f} to {max(own):.1f})"
        rows.append([case[0], case[1].removeprefix("train-"), spread, *(f"{scores[0]:.1f}" for scores in others)])
    header = ["Data", "Rows per class", "No flags", "`--augment none`", "With all-MiniLM-L6-v2"]
    source = made_by("few_shot", Results("few_shot").runs.values())
    yield "benchmarks/accuracy.md", "few-shot", paragraphs(table(header, rows), source)

    rows = [
        [name, shots]
        + [f"{100 * run['accuracy']:.1f}" for run in pair]
        + [f"{run['cpu_seconds']:,.0f} s" for run in pair]
        for (name, shots), pair in zip(BESIDE_SETFIT, races(), strict=True)
    ]
    runs = [run for pair in races() for run in pair]
    header = ["Data", "Rows per class", "clausewise", f"SetFit {runs[0]['setfit']}", "Our time", "SetFit's time"]
    yield "benchmarks/accuracy.md", "setfit", paragraphs(table(header, rows), made_by("few_shot setfit", runs))


def run_published(job):
    Results("few_shot").run(" ".join(map(str, job)), partial(published, *job))


def run_race(job):
    import setfit as _  # noqa: F401  This loads torch and transformers, so that neither side's time includes that.

    method, (name, rows) = job
    with warnings.catch_warnings(action="ignore"):
        Results("few_shot_setfit").run(f"{method.__name__} {name} {rows}", partial(race, method, name, rows))


if __name__ == "__main__":
    if sys.argv[1:] == ["setfit"]:
        each(run_race, [(method, case) for case in BESIDE_SETFIT for method in (ours, setfit)], workers=1)
    else:
        ways = [*(("default", seed) for seed in range(SEEDS)), ("plain", 0), ("smaller", 0)]
        each(run_published, [(*case, *way) for way in ways for case in SPLITS], workers=1)
    write_pages()
