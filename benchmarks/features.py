"""A table's other columns as features, against the text alone, pasting them into the text, and boosted trees.

Features do not change how the encoder trains. So the runs on one text share a checkpoint, and only the first trains.
"""

import argparse
from datetime import date, timedelta

import numpy as np

from benchmarks.common import WORK, Results, each, made_by, paragraphs, records, table
from benchmarks.pages import write_pages
from clausewise.core.intervals import paired_interval

DATA, TEXT = "clothing-reviews", ["title", "text"]
OTHERS = ["age", "helpful", "department", "class"]
COLUMNS = {"with rating": ["rating", *OTHERS], "without rating": OTHERS}
NOISE = ["a number", "a category", "a date"]


def with_noise(rows, rng):
    """With three further columns, which are drawn at random."""

    def cells():
        return rng.normal(), f"shop {rng.integers(50)}", date(2022, 1, 1) + timedelta(int(rng.integers(1000)))

    return [row | dict(zip(NOISE, cells(), strict=True)) for row in rows]


def texts_of(rows):
    return ["\n".join(row[name] for name in TEXT if row.get(name)) for row in rows]


def labels_of(rows):
    return np.array([row["label"] for row in rows])


def scores(probabilities, rows):
    """`wrong` has the places of the mistakes, for paired intervals."""
    from sklearn.metrics import log_loss, roc_auc_score

    gold = labels_of(rows)
    right = probabilities.argmax(1) == gold
    return {
        "rows": len(rows),
        "accuracy": float(right.mean()),
        "auc": float(roc_auc_score(gold, probabilities[:, 1])),
        "log_loss": float(log_loss(gold, probabilities)),
        "wrong": np.flatnonzero(~right).tolist(),
    }


def fitted(texts, rows, name, features=None):
    from clausewise import TextClassifier

    WORK.mkdir(parents=True, exist_ok=True)
    checkpoint = WORK / f"features-{name}.checkpoint"
    return TextClassifier().fit(texts, labels_of(rows), features=features, checkpoint=checkpoint, resume=True)


def text_model(train):
    from clausewise import TextClassifier

    if not (folder := WORK / "features-text").exists():
        fitted(texts_of(train), train, "text").save(folder)
    return TextClassifier.load(folder)


def alone(train, test, _):
    return text_model(train).predict_proba(texts_of(test))


def as_features(train, test, columns):
    return fitted(
        [{name: row.get(name) for name in TEXT + columns} for row in train], train, "text", columns
    ).predict_proba(test)


def pasted(train, test, columns, dealt=lambda rows: rows):
    """`dealt` gives the test rows whose cells are pasted."""

    def texts(rows, sources):
        cells = (" ".join(f"{name}: {row.get(name)}." for name in columns) for row in sources)
        return [f"{own}\n{text}" for own, text in zip(cells, texts_of(rows), strict=True)]

    return fitted(texts(train, train), train, "-".join(columns)).predict_proba(texts(test, dealt(test)))


def misplaced(train, test, columns):
    """Each test row gets another row's cells. What the model keeps of its accuracy does not come from the columns."""
    return pasted(train, test, columns, lambda rows: [*rows[1:], rows[0]])


def trees(train, test, columns):
    """scikit-learn's boosted trees, with their defaults, on the trained model's vectors and the columns."""
    import pandas as pd
    from sklearn.ensemble import HistGradientBoostingClassifier

    rows = [*train, *test]
    if not (path := WORK / "features-vectors.npy").exists():
        np.save(path, text_model(train).embed(texts_of(rows)))
    frame = pd.DataFrame(rows)[columns]
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    frame = frame.join(pd.DataFrame(np.load(path)).add_prefix("r"))
    model = HistGradientBoostingClassifier(random_state=0).fit(frame[: len(train)], labels_of(train))
    return model.predict_proba(frame[len(train) :])


METHODS = {"features": as_features, "pasted": pasted, "trees": trees}
TITLES = {
    "features": "`--feature`",
    "pasted": "Pasted into the text",
    "trees": "Boosted trees",
    "misplaced": "Pasted, and tested with other rows' cells",
}
JOBS = {
    "text": (alone, []),
    **{f"{name} {case}": (method, columns) for case, columns in COLUMNS.items() for name, method in METHODS.items()},
    "misplaced without rating": (misplaced, OTHERS),
    "features of noise": (as_features, NOISE),
}


def run(job):
    method, columns = JOBS[job]
    rng = np.random.default_rng(0)
    train, test = (with_noise(records(DATA, split), rng) for split in ("train", "test"))
    Results("features").run(job, lambda: scores(method(train, test, columns), test))


def line(job, runs):
    """With the difference from the run that has the same columns as features."""
    (name, _, case), own = job.partition(" "), runs[job]
    cells = [case.capitalize() or "None", TITLES.get(name, "The text alone")]
    cells += [f"{100 * own['accuracy']:.1f}", f"{100 * own['auc']:.1f}", f"{own['log_loss']:.3f}", ""]
    if name != "features" and (ours := runs.get(f"features {case}")):
        theirs, mine = set(own["wrong"]), set(ours["wrong"])
        low, high = paired_interval(len(theirs - mine), len(mine - theirs), ours["rows"])
        cells[-1] = f"{100 * (ours['accuracy'] - own['accuracy']):+z.1f} ({100 * low:+.1f} to {100 * high:+.1f})"
    return cells


def sections():
    runs = Results("features").runs
    header = ["Columns", "Method", "Accuracy", "AUC", "Log loss", "Lead of `--feature`"]
    scored = table(header, [line(job, runs) for job in JOBS if job in runs])
    yield "benchmarks/features.md", "features", paragraphs(scored, made_by("features", runs.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    each(run, parser.parse_args().jobs, 1)
    write_pages()


if __name__ == "__main__":
    main()
