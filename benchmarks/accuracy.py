"""`train` with no flags, then `evaluate` on the test rows, once for each data set.

The trained models stay in work/, where the other benchmarks find them.
"""

import argparse
import json
from typing import NamedTuple

from benchmarks.common import WORK, Results, as_file, each, hardware, labelled, publish, table, timed_command


class Case(NamedTuple):
    """`goal` is what the defaults should reach; None stands for TF-IDF's score."""

    goal: float | None
    published: str = ""
    metric: str = "accuracy"
    train_rows: int | None = None
    test_rows: int | None = None


CASES = {
    "sst2": Case(92.0, "92.67, ATMIX"),
    "sst5": Case(54.5, "54.49, ATMIX"),
    "imdb": Case(90.9, "90.90, ATMIX", train_rows=5000, test_rows=2500),
    "yelp-polarity": Case(94, "92.61, ATMIX", train_rows=2800, test_rows=1500),
    "yelp-full": Case(58, "57.05, ATMIX", test_rows=2000),
    "ag-news": Case(92),
    "trec6": Case(95.5, "97.1, BERT"),
    "banking77": Case(93, "93.1, BERT"),
    "germeval2018": Case(None, metric="macro_f1"),
    "goemotions": Case(45, "46, BERT", "macro_f1"),
}
AIMS = {
    "sst2": 94,
    "sst5": 58,
    "yelp-polarity": 96,
    "yelp-full": 62,
    "ag-news": 93.5,
    "trec6": 97.5,
    "banking77": 94.2,
    "germeval2018": None,
}
"""What some preset should reach; None stands for 5 points over TF-IDF."""
KEPT = ("accuracy", "macro_f1", "ece", "coverage", "covered_accuracy")


def measure(name, preset):
    case, model = CASES[name], WORK / (name if preset == "balanced" else f"{name}-{preset}")
    flags = [] if preset == "balanced" else ["--preset", preset]
    trained = timed_command("train", as_file(name, "train", case.train_rows), "-o", model, "--json", *flags)
    training = json.loads(trained.output)
    scores = json.loads(timed_command("evaluate", model, as_file(name, "test", case.test_rows), "--json").output)
    return {
        "encoder": training["backbone"]["name"],
        "train_rows": training["rows"] + training["validation_rows"],
        "cpu_seconds": trained.cpu_seconds,
        "peak_gb": trained.peak_gb,
        "test_rows": scores["rows"],
        **{key: scores[key] for key in KEPT},
        "history": training["history"],
    }


def tfidf(name):
    from sklearn.metrics import accuracy_score, f1_score

    from clausewise.evaluate.floor import tfidf_classifier

    case = CASES[name]
    texts, gold = labelled(name, "test", case.test_rows)
    predicted = tfidf_classifier().fit(*labelled(name, "train", case.train_rows)).predict(texts)
    return {"accuracy": accuracy_score(gold, predicted), "macro_f1": f1_score(gold, predicted, average="macro")}


def run(job):
    name, _, preset = job.partition(":")
    Results("accuracy").run(job, lambda: measure(name, preset or "balanced"))
    if name != "goemotions":
        Results("accuracy").run(f"{name} tfidf", lambda: tfidf(name))


def title(name):
    return name + " (macro-F1)" * (CASES[name].metric == "macro_f1")


def verdict(score, goal):
    return "met" if score >= goal else "**missed**"


def line(name, runs):
    case, found = CASES[name], runs[name]
    score, floor = 100 * found[case.metric], runs.get(f"{name} tfidf")
    goal = case.goal or 100 * floor[case.metric]
    return [
        title(name),
        f"{found['train_rows']:,} / {found['test_rows']:,}",
        f"**{score:.1f}**",
        f"{case.goal or 'TF-IDF'}: {verdict(score, goal)}",
        f"{100 * floor[case.metric]:.1f}" if floor else "",
        case.published,
        f"{found['ece']:.3f}",
        f"{1 - found['coverage']:.0%}",
        f"{found['cpu_seconds'] / 60:.0f} min, {found['peak_gb']:.1f} GB",
    ]


def preset_line(name, runs):
    metric = CASES[name].metric

    def cell(run):
        if run is None:
            return "–"
        cost = "GPU" if run["gpu"] else f"{run['cpu_seconds'] / 60:.0f} min" + ", bfloat16" * run["bfloat16"]
        return f"{100 * run[metric]:.1f} ({cost})"

    presets = [runs.get(f"{name}:{preset}") for preset in ("fast", "best")]
    highest = max(100 * run[metric] for run in (runs[name], *presets) if run)
    aim = AIMS[name] or 100 * runs[f"{name} tfidf"][metric] + 5
    return [title(name), *map(cell, presets), f"{AIMS[name] or 'TF-IDF + 5'}: {verdict(highest, aim)}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(CASES), help="NAME or NAME:PRESET")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    each(run, arguments.jobs, arguments.workers)
    runs = Results("accuracy").runs
    jobs = [name for name in CASES if name in runs]
    header = ["Data", "Train / test rows", "Score", "Goal", "TF-IDF", "Published", "ECE", "Abstains", "One core"]
    machines = ", ".join(sorted({hardware(runs[job]) for job in jobs}))
    publish("benchmarks.md", "accuracy", f"{table(header, [line(job, runs) for job in jobs])}\n\nOn {machines}.")
    rows = [preset_line(name, runs) for name in AIMS if name in runs]
    publish("benchmarks.md", "presets", table(["Data", "`fast`", "`best`", "Aim, with any preset"], rows))


if __name__ == "__main__":
    main()
