"""Marked evidence and ignored boilerplate, with the default encoder. Classes are called 0 and 1, which gives no help.

`python -m benchmarks.marks [PART...]` runs all parts, or those of `PARTS` that are named, or `alarms`.
"""

import sys
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from benchmarks.claims import Gain
from benchmarks.common import Results, data_path, labelled, made_by, paragraphs, records, table
from benchmarks.pages import write_pages
from clausewise import TextClassifier
from clausewise.cli.process import prepare_process
from clausewise.core.progress import Reporter
from clausewise.data.shortcuts import find_shortcuts

SAMPLES = range(5)
MOVIE_ROWS, MANY_MOVIE_ROWS, EXPLAINED_ROWS = 16, 200, 40
SHORT_ROWS, SHORT_TEST_ROWS = 48, 400
TWEET_ROWS, MANY_TWEET_ROWS, TWEET_TEST_ROWS = 32, 500, 1000
OPENING_WORDS = 18
CONFOUNDS = {
    "confound": ("uci-sentences", "ag-news", ("Business", "Sports")),
    "confound-sst2": ("sst2", "dbpedia14", ("Company", "Athlete")),
}
"""The reviews, the texts that come before them, and their two topics. The second played no part in development."""
SIGNATURE, SIGNED_SHARE = "Sent from my phone", 0.9


def rows_of(name, split):
    return [row | {"label": int(row["label"] == "positive")} for row in records(name, split)]


def sample(rows, count, seed):
    """Equally many of each class; and the other rows, shuffled."""
    shuffled = [rows[place] for place in np.random.default_rng(seed).permutation(len(rows))]
    chosen = [row for label in (0, 1) for row in [row for row in shuffled if row["label"] == label][: count // 2]]
    return chosen, [row for row in shuffled if row not in chosen]


def column(rows, name):
    return [row.get(name) for row in rows]


def trained(rows, seed, *, marks=False, mixed=True, ignore=None):
    if not mixed:
        return trained_unmixed(rows, seed)
    model, rationales = TextClassifier(augment="none", random_state=seed, ignore=ignore), column(rows, "rationales")
    return model.fit(column(rows, "text"), column(rows, "label"), rationales=rationales if marks else None)


def trained_unmixed(rows, seed):
    """The control, which `fit` does not offer. It skips calibration, which changes no prediction of even classes."""
    from clausewise.task.examples import training_examples, usable
    from clausewise.training.options import Options
    from clausewise.training.plan import make_plan
    from clausewise.training.train import build, train

    reporter, given = Reporter(), usable(column(rows, "text"), column(rows, "label"))
    task, examples = training_examples(given, reporter, rationales=column(rows, "rationales"))
    plan = make_plan(task, examples, Options(augmenters=(), random_state=seed), reporter, with_folds=False)
    plan = replace(plan, proposed=(*plan.proposed[:-1], unmixed(plan.marks, seed)))
    return train(build(plan, reporter), plan, reporter)


def unmixed(made, seed):
    """A control with the same steps, labels and weights: a mark alone, of the same class, in each splice's place."""
    rng, alone = np.random.default_rng(seed), np.array([not origin.donor for origin in made.origins])
    others = [rng.choice(np.flatnonzero(alone & (made.labels == label))) for label in made.labels]
    return replace(made, texts=[made.texts[row] for row in np.where(alone, range(len(made)), others)])


def accuracy(model, rows):
    model = getattr(model, "predictor_", model)  # The control is no estimator.
    said = model.task.decode(model.predict(model.encoder.represent(column(rows, "text"))).predicted)
    return float(np.mean(np.equal(said, column(rows, "label"))))


def top_clause(model, rows):
    """How often the top clause of the default explanation overlaps a mark, and how often any clause does."""
    top, chance = [], []
    for row, found in zip(rows, model.explain(column(rows, "text")), strict=True):
        hits = [any(span.start < end and start < span.end for start, end in row["rationales"]) for span in found.spans]
        top.append(hits[np.argmax([span.score for span in found.spans])])
        chance.append(np.mean(hits))
    return float(np.mean(top)), float(np.mean(chance))


def movies(way, seed):
    rows, others = sample(rows_of("movie-rationales", "train"), MANY_MOVIE_ROWS if way == "many" else MOVIE_ROWS, seed)
    if way == "one":
        rng = np.random.default_rng(seed)
        rows = [row | {"rationales": rng.permutation(row["rationales"])[:1].tolist()} for row in rows]
    model = trained(rows, seed, marks=way not in ("labels", "many"), mixed=way != "unmixed")
    tests = rows_of("movie-rationales", "test")
    found = {"accuracy": accuracy(model, tests)}
    if way in ("labels", "marks"):  # The test reviews are marked far more densely than the others.
        for name, unseen in (("sparse", others), ("dense", tests[seed :: len(SAMPLES)])):
            explained = [row for row in unseen if row["rationales"]][:EXPLAINED_ROWS]
            found[f"top_{name}"], found[f"any_{name}"] = top_clause(model, explained)
    return found


def after_openings(rows, seed, source, topics, *, follows):
    """Each review after the opening of another text, whose topic `follows` the label or is random."""
    rng, stories = np.random.default_rng(seed), records(source, "test")
    openings = [[row["text"].split()[:OPENING_WORDS] for row in stories if row["label"] == topic] for topic in topics]
    for row in rows:
        pool = openings[row["label"] if follows else rng.integers(2)]
        news, review = " ".join(pool[rng.integers(len(pool))]).rstrip(".,;:") + ". ", row["text"].strip()
        yield row | {"text": news + review, "rationales": [[len(news), len(news + review)]]}


def short_reviews(seed, data="uci-sentences"):
    """A sample of training rows, and the test rows."""
    rows = sample(rows_of(data, "train"), SHORT_ROWS, 100 + seed)[0]
    return rows, sample(rows_of(data, "test"), SHORT_TEST_ROWS, 0)[0]


def confound(data, source, topics, way, seed):
    rows, tests = short_reviews(seed, data)
    rows = [*after_openings(rows, seed, source, topics, follows=way != "none")]
    model = trained(rows, seed, marks=way in ("marks", "unmixed"), mixed=way != "unmixed")
    return {"accuracy": accuracy(model, [*after_openings(tests, len(SAMPLES), source, topics, follows=False)])}


def tweets(count, way, seed):
    rows = sample(rows_of("tweet-rationales", "train"), count, seed)[0]
    model = trained(rows, seed, marks=way != "labels", mixed=way != "unmixed")
    return {"accuracy": accuracy(model, rows_of("tweet-rationales", "test")[:TWEET_TEST_ROWS])}


def signature(way, seed):
    """In training nearly all of class 1 is signed, and in the test a random half of all rows."""
    (rows, tests), rng = short_reviews(seed), np.random.default_rng(seed)
    if way != "clean":
        rows = [signed(row, row["label"] and rng.random() < SIGNED_SHARE) for row in rows]
        tests = [signed(row, place % 2) for place, row in enumerate(tests)]
    named = [each.text for each in find_shortcuts(column(rows, "text"), column(rows, "label"))]
    return {
        "accuracy": accuracy(trained(rows, seed, ignore=named if way == "ignored" else None), tests),
        "named": named,
    }


def signed(row, really):
    return row | {"text": f"{row['text']} {SIGNATURE}"} if really else row


def alarms():
    """In each labelled training set as it is."""
    names = sorted(path.parent.name for path in data_path("").glob("*/train.jsonl.gz"))
    names = [name for name in names if "label" in records(name, "train", 1)[0]]
    return {"found": {name: [each.text for each in find_shortcuts(*labelled(name, "train"))] for name in names}}


PARTS = {
    "movies": (movies, ("labels", "one", "marks", "unmixed")),
    **{name: (partial(confound, *data), ("labels", "marks", "unmixed", "none")) for name, data in CONFOUNDS.items()},
    "tweets": (partial(tweets, TWEET_ROWS), ("labels", "marks", "unmixed")),
    "signature": (signature, ("clean", "signed", "ignored")),
    "tweets-many": (partial(tweets, MANY_TWEET_ROWS), ("labels", "marks")),
    "movies-many": (movies, ("many",)),
}
SETTINGS = {
    "movies": f"{MOVIE_ROWS} movie reviews",
    "confound": f"{SHORT_ROWS} misleading reviews: uci-sentences after ag-news",
    "confound-sst2": f"{SHORT_ROWS} misleading reviews: sst2 after dbpedia14",
    "tweets": f"{TWEET_ROWS} tweets",
    "tweets-many": f"{MANY_TWEET_ROWS} tweets",
}


class Stored:
    """The stored runs, by part and way. A line of a table needs all its samples."""

    def __init__(self):
        self.runs = Results("marks").runs

    def has(self, part, way):
        return all(f"{part} {way} {seed}" in self.runs for seed in SAMPLES)

    def scores(self, part, way, measure="accuracy"):
        return [self.runs[f"{part} {way} {seed}"][measure] for seed in SAMPLES]

    def mean(self, *cell):
        return f"{100 * np.mean(self.scores(*cell)):.1f}"

    def compared(self, part, control, way, measure="accuracy"):
        """Both means, and their paired difference."""
        gain = Gain.over_runs(self.scores(part, way, measure), self.scores(part, control, measure))
        return [self.mean(part, control, measure), self.mean(part, way, measure), gain]

    def source(self, *parts):
        return made_by("marks", [run for key, run in self.runs.items() if key.split()[0] in parts])


def accuracy_section(stored):
    lines = [(title, part, "marks") for part, title in SETTINGS.items()]
    lines.insert(1, ("The same, with one mark a review", "movies", "one"))
    rows = [[title, *stored.compared(part, "labels", way)] for title, part, way in lines if stored.has(part, way)]
    unconfounded = " and ".join(f"{stored.mean(part, 'none')}%" for part in CONFOUNDS)
    beside = f"If the topic is random in training too, labels alone get {unconfounded} on the two misleading sets."
    if many := stored.runs.get("movies-many many 0"):
        beside += f" The first sample of {MANY_MOVIE_ROWS} movie reviews without marks gets {many['accuracy']:.1%}."
    header = ["Training rows", "Labels alone", "With marks", "Gain"]
    return paragraphs(table(header, rows), beside, stored.source(*SETTINGS))


def reasons_section(stored):
    rows = [
        [
            title,
            stored.mean("movies", "marks", f"any_{kind}"),
            *stored.compared("movies", "labels", "marks", f"top_{kind}"),
        ]
        for kind, title in (("dense", "Test reviews"), ("sparse", "Unused training reviews"))
    ]
    header = ["Explained", "A random clause", "Labels alone", "With marks", "Gain"]
    return paragraphs(table(header, rows), stored.source("movies"))


def splices_section(stored):
    parts = [part for part in SETTINGS if stored.has(part, "unmixed")]
    rows = [[SETTINGS[part], stored.mean(part, "labels"), *stored.compared(part, "unmixed", "marks")] for part in parts]
    header = ["Training rows", "Labels alone", "Marks, not spliced", "Marks, spliced", "Gain from splicing"]
    return paragraphs(table(header, rows), stored.source(*parts))


def shortcuts_section(stored):
    named = stored.scores("signature", "signed", "named").count([SIGNATURE])
    found = stored.runs["alarms"]["found"]
    said = (
        f"The warning quotes exactly the signature in {named} of {len(SAMPLES)} samples. On {len(found)} public "
        f"training sets without an added signature, it appears {sum(map(len, found.values()))} times."
    )
    header = ["No signature anywhere", "Signed", "Signed, with `--ignore`"]
    cells = [[stored.mean("signature", way) for way in PARTS["signature"][1]]]
    return paragraphs(table(header, cells), said, stored.source("signature", "alarms"))


def sections():
    stored = Stored()
    yield "benchmarks/correcting.md", "accuracy", accuracy_section(stored)
    yield "benchmarks/correcting.md", "reasons", reasons_section(stored)
    yield "benchmarks/correcting.md", "shortcuts", shortcuts_section(stored)
    yield "how-it-works/atmix.md", "splices", splices_section(stored)


def main(parts):
    prepare_process()
    results = Results("marks")
    for part in parts or [*PARTS, "alarms"]:
        if part == "alarms":
            results.run(part, alarms)
        else:
            measure, ways = PARTS[part]
            for seed, way in product(SAMPLES, ways):
                results.run(f"{part} {way} {seed}", partial(measure, way, seed))
    write_pages()


if __name__ == "__main__":
    main(sys.argv[1:])
