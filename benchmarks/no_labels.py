"""Class names alone, self-training on them, and unlabelled texts beside a few labelled rows."""

from functools import partial
from itertools import product

import numpy as np

from benchmarks.common import Results, each, labelled, made_by, paragraphs, table
from benchmarks.few_shot import sample
from benchmarks.pages import write_pages
from clausewise import TextClassifier

TUNED_ON = ("ag-news", "sst2", "dbpedia14", "yahoo-questions", "banking77", "hwu64", "app-reviews")
UNSEEN = ("yelp-sentences", "tweet-rationales")
DATA = (*TUNED_ON, *UNSEEN)
TEXTS, TEST_ROWS, DRAWS = 10_000, 4000, 3
BESIDE = [*product(("sst2", "ag-news", "yahoo-questions", "trec6", "app-reviews"), [8]), ("sst2", 64), ("hwu64", 3)]
TEXTS_BESIDE, TEST_ROWS_BESIDE = 3000, 1000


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


def from_names(texts, classes):
    return TextClassifier(precision="bf16").fit(texts, classes=classes)


def names_alone(name):
    (texts, labels), (tests, gold) = labelled(name, "train", TEXTS), labelled(name, "test", TEST_ROWS)
    rows = from_names(texts, sorted(set(labels))).predict_rows(tests)
    return {
        "self_trained": np.mean([row["prediction"] == label for row, label in zip(rows, gold, strict=True)]),
        "confidence": np.mean([row["confidence"] for row in rows]),
    }


def before_and_after(texts, classes, test):
    """The accuracy of the head that self-training starts from, which only the internals give, and of the final one."""
    from clausewise.heads import self_training
    from clausewise.task.class_names import wordings

    model = from_names(texts, classes)
    head = self_training.from_names(model.embed(texts), model.embed(wordings(model.classes_.tolist())))
    first = model.classes_[(model.embed(test[0]) @ head.weight.T + head.bias).argmax(1)]
    return {"names": np.mean(first == test[1]), "self_trained": model.score(*test)}


def self_training_gain(name):
    train, test = labelled(name, "train", TEXTS), labelled(name, "test", TEST_ROWS)
    classes = sorted(set(train[1]))
    draws = range(min(DRAWS, len(classes)))
    skewed = [before_and_after(uneven(*train, seed)[0], classes, uneven(*test, seed)) for seed in draws]
    return before_and_after(train[0], classes, test) | {"uneven": skewed}


def beside_labels(name, shots, seed):
    (texts, labels), test = sample(name, shots, seed), labelled(name, "test", TEST_ROWS_BESIDE)
    others = [text for text in labelled(name, "train", TEXTS_BESIDE)[0] if text not in set(texts)]
    return {
        way: TextClassifier(random_state=seed).fit(texts, labels, unlabelled=unlabelled).score(*test)
        for way, unlabelled in {"alone": None, "with": others}.items()
    }


JOBS = {
    **{name: partial(names_alone, name) for name in DATA},
    **{f"{name} self-training": partial(self_training_gain, name) for name in DATA},
    **{
        f"{name} {shots} {seed}": partial(beside_labels, name, shots, seed)
        for seed in range(DRAWS)
        for name, shots in BESIDE
    },
}


def run(key):
    Results("no_labels").run(key, JOBS[key])


def sections():
    runs, page = Results("no_labels").runs, "benchmarks/no-labels.md"
    own = [runs[name] for name in DATA]
    rows = [[name, *(f"{100 * runs[name][key]:.1f}" for key in ("self_trained", "confidence"))] for name in DATA]
    yield page, "names", paragraphs(table(["Data", "Accuracy", "Mean confidence"], rows), made_by("no_labels", own))

    rows, own = [], [runs[f"{name} self-training"] for name in DATA]
    for name, found in zip(DATA, own, strict=True):
        scores = 100 * np.array([[draw["names"], draw["self_trained"]] for draw in [found, *found["uneven"]]])
        even, *skewed = scores[:, 1] - scores[:, 0]
        rows.append(
            [name, f"{even:+.1f}", f"{np.mean(skewed):+.1f} ({min(skewed):+.1f})", f"{scores[1:, 1].mean():.1f}"]
        )
    header = ["Data", "Gain", "Gain with uneven classes (worst draw)", "Accuracy with uneven classes"]
    yield page, "self-training", paragraphs(table(header, rows), made_by("no_labels", own))

    rows, own = [], []
    for name, shots in BESIDE:
        own += (found := [runs[f"{name} {shots} {seed}"] for seed in range(DRAWS)])
        scores = 100 * np.array([[run["alone"], run["with"]] for run in found])
        rows.append([name, shots, *(f"{mean:.1f}" for mean in scores.mean(0)), f"{np.diff(scores).min():+.1f}"])
    header = ["Data", "Rows per class", "Labelled rows alone", "With unlabelled texts", "Gain in the worst draw"]
    yield page, "beside", paragraphs(table(header, rows), made_by("no_labels", own))


if __name__ == "__main__":
    each(run, JOBS, workers=1)
    write_pages()
