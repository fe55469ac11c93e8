"""Labelling what `suggest` picks, against labelling at random. The data sets' own labels answer."""

import warnings
from functools import partial

import numpy as np

from benchmarks.common import Results, each, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages
from clausewise import TextClassifier

CASES = {
    "banking77": (600, 10_003, (1000,)),
    "sst2": (60, 2000, ()),
    "trec6": (120, 2000, ()),
    "yahoo-questions": (180, 2000, ()),
}
"""The rows to label, the texts to choose from, and further sizes of random samples."""
SEEDS = {name: 3 if name == "banking77" else 2 for name in CASES}
ROUNDS, TEST_ROWS = 3, 3080


def model_of(texts, labels, rows, seed):
    """While a class has no labelled row, its name stands in."""
    given = dict(zip(rows, (labels[row] for row in rows), strict=True))
    if set(given.values()) == set(labels):
        return TextClassifier(random_state=seed).fit([texts[row] for row in rows], [*given.values()])
    with warnings.catch_warnings(action="ignore"):
        model = TextClassifier(precision="bf16", random_state=seed)
        return model.fit(texts, [*map(given.get, range(len(texts)))], classes=sorted(set(labels)))


def suggested(name, seed):
    count, pool, _ = CASES[name]
    (texts, labels), rows = labelled(name, "train", pool), []
    for _ in range(ROUNDS):
        model, done = model_of(texts, labels, rows, seed), set(rows)
        left = ["" if row in done else text for row, text in enumerate(texts)]
        rows += [each["row"] - 1 for each in model.suggest(left, count // ROUNDS, random_state=seed)]
    return scored(name, rows, seed)


def at_random(name, count, seed):
    return scored(name, np.random.default_rng(seed).permutation(CASES[name][1])[:count].tolist(), seed)


def scored(name, rows, seed):
    """Trained on the labelled rows alone."""
    texts, labels = labelled(name, "train")
    model = TextClassifier(random_state=seed).fit([texts[row] for row in rows], [labels[row] for row in rows])
    return {"accuracy": model.score(*labelled(name, "test", TEST_ROWS))}


def run(job):
    name, way, seed = job
    measure = partial(suggested, name, seed) if way == "suggested" else partial(at_random, name, way, seed)
    Results("suggest").run(f"{name} {way} {seed}", measure)


def sections():
    runs, rows = Results("suggest").runs, []

    def scores(name, way):
        return np.array([100 * runs[f"{name} {way} {seed}"]["accuracy"] for seed in range(SEEDS[name])])

    for name, (count, _, more) in CASES.items():
        for size in (count, *more):
            ours, theirs = scores(name, "suggested"), scores(name, size)
            gains = ", ".join(f"{gain:+.1f}" for gain in ours - theirs)
            rows.append([name, count, f"{ours.mean():.1f}", f"{size:,}", f"{theirs.mean():.1f}", gains])
    header = ["Data", "Suggested rows", "Accuracy", "Random rows", "Accuracy", "Gain with each seed"]
    yield "benchmarks/no-labels.md", "suggest", paragraphs(table(header, rows), made_by("suggest", runs.values()))


if __name__ == "__main__":
    ways = [(name, way) for name, (count, _, more) in CASES.items() for way in ("suggested", count, *more)]
    each(run, [(name, way, seed) for name, way in ways for seed in range(SEEDS[name])], workers=1)
    write_pages()
