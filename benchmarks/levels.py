"""Several label columns: levels on amazon-categories, and two questions on airline-tweets.

python -m benchmarks.levels [levels|flat|questions|time ...] [--rows N]
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import WORK, Results, made_by, paragraphs, publish, records, table
from clausewise import TextClassifier
from clausewise.cli.process import prepare_process
from clausewise.core.intervals import wilson_interval
from clausewise.core.progress import Reporter
from clausewise.heads.fit import fit_head
from clausewise.heads.probe import Encoded
from clausewise.task import Task
from clausewise.task.class_names import wordings
from clausewise.task.examples import Examples
from clausewise.training.class_weights import choose_weights, small_classes

LEVELS, QUESTIONS = ["category", "subcategory", "leaf"], ["label", "reason"]
TARGET = 0.9
HICLASS_C = (10, 100)
TIMED_ROWS = 500
_FLAT = "A flat model of the leaves"
RESULTS = Results("levels")


def frame(name, split, rows=None):
    found = pd.DataFrame(records(name, split, rows))
    return found.assign(text=found["title"] + "\n" + found["text"]) if "title" in found else found


def trained(name, rows, columns):
    """With no flags, on the first rows. A model of one column gets the rows that fill it."""
    if not (folder := WORK / "-".join([name, str(rows), *columns])).exists():
        data = frame(name, "train", rows).dropna(subset=columns, how="all")
        TextClassifier().fit(data["text"], data[columns]).save(folder)
    return TextClassifier.load(folder)


def said(model, vectors, target=None):
    """The rows of `predict`, from vectors, so that each text is read once."""
    predictor = model.predictor_.with_target(target)
    return predictor.rows(["text"] * len(vectors), predictor.predict(vectors))


def path_scores(predicted, train, test):
    """The accuracy of the path down to each level, that of the leaf's name, and the paths that no training row has."""
    predicted, true = np.array(predicted, dtype=object), test[LEVELS].to_numpy()
    known = set(map(tuple, train[LEVELS].to_numpy()))
    return {
        "accuracy": np.logical_and.accumulate(predicted == true, axis=1).mean(0).tolist(),
        "leaf": float((predicted[:, -1] == true[:, -1]).mean()),
        "impossible": sum(tuple(path) not in known for path in predicted),
    }


def answered(paths, true):
    """The share of rows with an answer, its accuracy, and the share at each depth. None stands where a path ends."""
    depths = np.array([sum(cell is not None for cell in path) for path in paths])
    right = np.array([path[:depth] == [*own[:depth]] for path, own, depth in zip(paths, true, depths, strict=True)])
    by_depth = np.bincount(depths, minlength=true.shape[1] + 1)[1:] / len(paths)
    return {"coverage": (depths > 0).mean(), "accuracy": right[depths > 0].mean(), "by_depth": by_depth.tolist()}


def hiclass_scores(known, new, train, test):
    """Its local classifiers on vectors that are centred and scaled as ours are. C is the best one on the test rows."""
    from hiclass import LocalClassifierPerLevel, LocalClassifierPerParentNode
    from sklearn.linear_model import LogisticRegression

    origin = known.mean(0)
    known, new = ((each - origin) / np.sqrt(np.square(known - origin).sum(1).mean()) for each in (known, new))

    def scores(kind, c):
        model = kind(LogisticRegression(C=c, max_iter=200)).fit(known, train[LEVELS].to_numpy(dtype=str))
        return path_scores(model.predict(new), train, test) | {"c": c}

    kinds = {"per parent": LocalClassifierPerParentNode, "per level": LocalClassifierPerLevel}
    return {
        name: max((scores(kind, c) for c in HICLASS_C), key=lambda run: run["leaf"]) for name, kind in kinds.items()
    }


def flat_head(model, known, new, train, test):
    """The leaf's accuracy under the head that a flat model's training ends with, on the same vectors."""
    task = Task.choice(sorted(set(train["leaf"])))
    labels = task.encode(train["leaf"].tolist())
    by_class = choose_weights(None, task, labels, small_classes(None, task, labels), Reporter())
    rows = Examples(train["text"].tolist(), labels, task.row_weights(by_class, labels).tolist())
    head = fit_head(task, Encoded(rows, known), names=model.embed(wordings(task.classes))).head
    return np.mean(task.decode(head.scores(new).argmax(1)) == test["leaf"])


def with_levels(rows):
    train, test = frame("amazon-categories", "train", rows), frame("amazon-categories", "test")
    model, true = trained("amazon-categories", rows, LEVELS), test[LEVELS].to_numpy()
    known, vectors = model.embed(train["text"]), model.embed(test["text"])
    aiming = said(model, vectors, TARGET)
    return path_scores([row.prediction for row in said(model, vectors)], train, test) | {
        "rows": [rows, len(test)],
        "paths": len(model.classes_),
        "any level": answered([row.sure_of for row in aiming], true),
        "leaves": answered([[None] * 3 if row.abstain else row.sure_of for row in aiming], true),
        "hiclass": hiclass_scores(known, vectors, train, test),
        "flat head": flat_head(model, known, vectors, train, test),
    }


def flat(rows):
    model, test = trained("amazon-categories", rows, ["leaf"]), frame("amazon-categories", "test")
    vectors = model.embed(test["text"])
    aiming = [[None if row.abstain else row.prediction] for row in said(model, vectors, TARGET)]
    leaf = np.mean([row.prediction for row in said(model, vectors)] == test["leaf"])
    return {"leaf": leaf, "leaves": answered(aiming, test[["leaf"]].to_numpy())}


def questions(rows, columns):
    """Each column's accuracy, on the test rows that fill it."""
    test = frame("airline-tweets", "test").dropna(subset=columns, how="all")
    predicted = trained("airline-tweets", rows, columns).predict(test["text"]).reshape(len(test), -1)
    right = {name: (own == test[name])[test[name].notna()] for name, own in zip(columns, predicted.T, strict=True)}
    return {"rows": rows, "scores": {name: [own.mean(), len(own)] for name, own in right.items()}}


def seconds(rows):
    """To predict the same texts with the one model and with the two: the least of three turns each."""
    texts = frame("airline-tweets", "test", TIMED_ROWS)["text"].tolist()

    def least(*columns):
        models = [trained("airline-tweets", rows, each) for each in columns]
        times = []
        for _ in range(3):
            start = time.perf_counter()
            for model in models:
                model.predict_rows(texts)
            times.append(time.perf_counter() - start)
        return min(times)

    return {"one": least(QUESTIONS), "two": least(*([name] for name in QUESTIONS))}


def points(share):
    return f"{100 * share:.1f}"


def levels_page(runs):
    ours, plain = runs["levels"], runs.get("flat")
    accuracy = [
        [name, *map(points, [*run["accuracy"], run["leaf"]]), run["impossible"]]
        for name, run in [("**Levels**", ours), *((f"HiClass, {kind}", run) for kind, run in ours["hiclass"].items())]
    ]
    leaves = {"A flat head on the same vectors": ours["flat head"], _FLAT: plain and plain["leaf"]}
    accuracy += [[name, "", "", "", points(share), ""] for name, share in leaves.items() if share]
    ways = {
        "**Levels, at the deepest that is sure**": ours["any level"],
        "Levels, leaves only": ours["leaves"],
        _FLAT: plain and plain["leaves"],
    }
    coverage = [
        [name, *map(points, [run["coverage"], run["accuracy"], *[0, 0, *run["by_depth"]][-3:]])]
        for name, run in ways.items()
        if run
    ]
    low, high = wilson_interval(ours["leaf"], ours["rows"][1])
    return paragraphs(
        f"The models train on {ours['rows'][0]:,} rows, which have {ours['paths']} paths, and are scored on "
        f"{ours['rows'][1]:,}. The 95% interval of a leaf accuracy is about ±{points((high - low) / 2)} points.",
        table(["Model", "Category", "Subcategory", "Whole path", "Leaf's name", "Impossible paths"], accuracy),
        f"With a target accuracy of {TARGET:.0%}, as shares of all test rows:",
        table(
            ["Answers", "Answered", "Right if answered", "Category only", "To the subcategory", "To the leaf"], coverage
        ),
        made_by("levels levels flat" if plain else "levels levels", filter(None, [ours, plain])),
    )


def questions_page(runs):
    both, apart = runs["both"], [runs[name] for name in QUESTIONS]
    lines = [
        [f"`{name}`", f"{both['scores'][name][1]:,}", points(both["scores"][name][0]), points(own["scores"][name][0])]
        for name, own in zip(QUESTIONS, apart, strict=True)
    ]
    parts = [
        f"The models train on {both['rows']:,} rows.",
        table(["Column", "Test rows", "One model", "Two models"], lines),
    ]
    if timed := runs.get("time"):
        parts.append(
            f"Predicting {TIMED_ROWS} tweets takes {timed['one']:.2f} s with the one model and {timed['two']:.2f} s "
            f"with the two, a ratio of {timed['one'] / timed['two']:.2f}."
        )
    return paragraphs(*parts, made_by("levels questions time", [both, *apart]))


def sections():
    if "levels" in RESULTS.runs:
        yield "benchmarks/levels.md", "levels", levels_page(RESULTS.runs)
    if QUESTIONS[-1] in RESULTS.runs:
        yield "benchmarks/levels.md", "questions", questions_page(RESULTS.runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["levels", "flat", "questions", "time"])
    parser.add_argument("--rows", type=int, default=2000)
    given = parser.parse_args()
    prepare_process()
    warnings.simplefilter("ignore")
    cells = {
        "levels": {"levels": with_levels},
        "flat": {"flat": flat},
        "questions": {"both": partial(questions, columns=QUESTIONS)}
        | {name: partial(questions, columns=[name]) for name in QUESTIONS},
        "time": {"time": seconds},
    }
    for part in given.parts:
        for key, measure in cells[part].items():
            RESULTS.run(key, partial(measure, given.rows))
    for section in sections():
        publish(*section)


if __name__ == "__main__":
    main()
