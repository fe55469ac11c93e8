"""`train` with no flags, then `evaluate` on the test rows, once for each data set.

The trained models stay in work/, where the other benchmarks find them.
"""

import argparse
import json
from typing import NamedTuple

from benchmarks.common import (
    Results,
    as_file,
    each,
    labelled,
    made_by,
    model_folder,
    paragraphs,
    table,
    timed_command,
    trained_model,
)
from benchmarks.pages import write_pages


class Case(NamedTuple):
    """A data set's published score, its usual metric, and any cap on its rows."""

    published: str = ""
    metric: str = "accuracy"
    train_rows: int | None = None
    test_rows: int | None = None


CASES = {
    "sst2": Case("92.67 (ATMIX)"),
    "sst5": Case("54.49 (ATMIX)"),
    "imdb": Case("90.90 (ATMIX)", train_rows=5000, test_rows=2500),
    "yelp-polarity": Case("92.61 (ATMIX)", train_rows=2800, test_rows=1500),
    "yelp-full": Case("57.05 (ATMIX)", test_rows=2000),
    "ag-news": Case(),
    "trec6": Case("97.1 (BERT)"),
    "banking77": Case("93.1 (BERT)"),
    "germeval2018": Case(metric="macro_f1"),
    "goemotions": Case("46 (BERT)", "macro_f1"),
}
KEPT = ("accuracy", "macro_f1", "ece", "coverage", "covered_accuracy")


def default_model(name):
    """What `train` gives on a data set with no flags. It is trained now, unless work/ has it."""
    from clausewise import TextClassifier

    return TextClassifier.load(trained_model(name, CASES[name].train_rows))


def measure(name, preset):
    case, model = CASES[name], model_folder(name, CASES[name].train_rows, "auto" if preset == "balanced" else preset)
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

    from clausewise.analysis.baseline import tfidf_classifier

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
    return f"{name} (macro-F1)" if CASES[name].metric == "macro_f1" else name


def line(name, runs):
    case, found, baseline = CASES[name], runs[name], runs.get(f"{name} tfidf")
    return [
        title(name),
        f"{found['train_rows']:,} / {found['test_rows']:,}",
        f"**{100 * found[case.metric]:.1f}**",
        f"{100 * baseline[case.metric]:.1f}" if baseline else "",
        case.published,
        f"{found['cpu_seconds'] / 60:.0f} min, {found['peak_gb']:.1f} GB",
    ]


def preset_line(name, preset, run):
    return [f"`{preset}`", title(name), f"{100 * run[CASES[name].metric]:.1f}", f"{run['cpu_seconds'] / 60:.0f} min"]


def trust_line(name, run):
    gain = 100 * (run["covered_accuracy"] - run["accuracy"])
    covered = f"{100 * run['covered_accuracy']:.1f} ({gain:+.1f})"
    return [name, f"{run['ece']:.3f}", f"{1 - run['coverage']:.0%}", covered]


def sections():
    runs, page = Results("accuracy").runs, "benchmarks/accuracy.md"
    defaults = {name: runs[name] for name in CASES if name in runs}
    origin = made_by("accuracy", defaults.values())
    header = ["Data", "Training / test rows", "clausewise", "TF-IDF", "Published", "Time, memory"]
    yield page, "accuracy", paragraphs(table(header, [line(name, runs) for name in defaults]), origin)
    jobs = {
        (name, preset): run for preset in ("fast", "best") for name in CASES if (run := runs.get(f"{name}:{preset}"))
    }
    scores = table(["Preset", "Data", "Score", "Time"], [preset_line(*job, run) for job, run in jobs.items()])
    yield page, "presets", paragraphs(scores, made_by("accuracy DATA:PRESET", jobs.values()))
    header = ["Data", "Calibration error", "Abstains on", "Accuracy on the rest (gain)"]
    rows = [trust_line(name, run) for name, run in defaults.items()]
    yield "benchmarks/trust.md", "calibration", paragraphs(table(header, rows), origin)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(CASES), help="NAME or NAME:PRESET")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    each(run, arguments.jobs, arguments.workers)
    write_pages()


if __name__ == "__main__":
    main()
