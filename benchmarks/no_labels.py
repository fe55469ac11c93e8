"""Class names alone, self-training on them, and unlabelled texts beside a few labelled rows."""

import warnings
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import product
from unittest.mock import patch

import numpy as np

from benchmarks.common import Results, each, labelled, made_by, paragraphs, table
from benchmarks.few_shot import accuracy, sample, trained
from benchmarks.pages import write_pages

TUNED_ON = ("ag-news", "sst2", "dbpedia14", "yahoo-questions", "banking77", "hwu64", "app-reviews")
UNSEEN = ("yelp-sentences", "tweet-rationales")
TEXTS, TEST_ROWS, DRAWS = 10_000, 4000, 3
BESIDE = [*product(("sst2", "ag-news", "yahoo-questions", "trec6", "app-reviews"), [8]), ("sst2", 64), ("hwu64", 3)]
TEXTS_BESIDE, TEST_ROWS_BESIDE = 3000, 1000


@contextmanager
def reading_once():
    """While no encoder trains, each text has one vector."""
    from clausewise.model.encoder import Encoder

    known, represent = {}, Encoder.represent

    def remembered(self, texts, *_):
        new = [text for text in dict.fromkeys(texts) if text not in known]
        known.update(zip(new, represent(self, new), strict=True))
        return np.array([known[text] for text in texts], dtype=np.float32).reshape(len(texts), self.width)

    with patch.object(Encoder, "represent", remembered):
        yield


def uneven(texts, labels, seed):
    """Classes whose sizes fall evenly, on a log scale, from 10 to 1. The seed says which are large."""
    classes, counts = np.unique(labels, return_counts=True)
    shares = np.geomspace(1, 0.1, len(classes))
    shares = np.roll(shares, seed) if len(classes) == 2 else np.random.default_rng(seed).permutation(shares)
    sizes = shares * np.median(counts)
    rows = np.concatenate(
        [np.flatnonzero(np.array(labels) == name)[: round(size)] for name, size in zip(classes, sizes, strict=True)]
    )
    return [texts[row] for row in rows], [labels[row] for row in rows]


def from_names(texts, classes, test):
    from clausewise import TextClassifier
    from clausewise.class_names import wordings
    from clausewise.training import self_training

    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        model = TextClassifier(precision="bf16").fit(texts, classes=classes)
    head = self_training.from_names(model.embed(texts), model.embed(wordings(model.classes_.tolist())))
    return {
        "names": accuracy(replace(model.predictor_, head=head), *test),
        "self_trained": model.score(*test),
        "confidence": float(model.predict_proba(test[0]).max(1).mean()),
        "warnings": [str(warning.message)[:60] for warning in raised],
    }


def without_labels(name):
    train, test = labelled(name, "train", TEXTS), labelled(name, "test", TEST_ROWS)
    classes = sorted(set(train[1]))
    draws = range(min(DRAWS, len(classes)))
    with reading_once():
        skewed = [from_names(uneven(*train, seed)[0], classes, uneven(*test, seed)) for seed in draws]
        return from_names(train[0], classes, test) | {"uneven": skewed}


def beside_labels(name, shots, seed):
    """Self-training changes the head alone, so one encoder serves both sides."""
    from clausewise.examples import Examples
    from clausewise.progress import Reporter
    from clausewise.training.unlabelled import improved_head

    (texts, labels), test = sample(name, shots, seed), labelled(name, "test", TEST_ROWS_BESIDE)
    model, plan = trained(texts, labels, seed)
    others = [text for text in labelled(name, "train", TEXTS_BESIDE)[0] if text not in set(texts)]
    rows = Examples(plan.train.texts, plan.train.labels)
    with reading_once():
        head = improved_head(model, others, rows, plan.valid, None, Reporter())
        return {"alone": accuracy(model, *test), "with": accuracy(replace(model, head=head), *test)}


def run(job):
    measure = partial(without_labels, job) if isinstance(job, str) else partial(beside_labels, *job)
    Results("no_labels").run(job if isinstance(job, str) else " ".join(map(str, job)), measure)


def sections():
    runs, rows = Results("no_labels").runs, []
    for name in (*TUNED_ON, *UNSEEN):
        run = runs[name]
        skewed = 100 * np.array([[draw["names"], draw["self_trained"]] for draw in run["uneven"]])
        even = (f"{100 * run[key]:.1f}" for key in ("names", "self_trained", "confidence"))
        rows.append([name, *even, *(f"{mean:.1f}" for mean in skewed.mean(0)), f"{np.diff(skewed).min():+.1f}"])
    header = ["Data", "Names", "Self-trained", "Its mean confidence", "Uneven: names", "Self-trained", "Worst draw"]
    own = [runs[name] for name in (*TUNED_ON, *UNSEEN)]
    yield "benchmarks/no-labels.md", "names", paragraphs(table(header, rows), made_by("no_labels", own))

    rows, own = [], []
    for name, shots in BESIDE:
        own += (found := [runs[f"{name} {shots} {seed}"] for seed in range(DRAWS)])
        scores = 100 * np.array([[run["alone"], run["with"]] for run in found])
        rows.append([name, shots, *(f"{mean:.1f}" for mean in scores.mean(0)), f"{np.diff(scores).min():+.1f}"])
    header = ["Data", "Rows a class", "Labelled rows alone", "With unlabelled texts", "Worst draw"]
    yield "benchmarks/no-labels.md", "beside", paragraphs(table(header, rows), made_by("no_labels", own))


if __name__ == "__main__":
    each(run, [*TUNED_ON, *UNSEEN, *((*case, seed) for seed in range(DRAWS) for case in BESIDE)], workers=1)
    write_pages()
