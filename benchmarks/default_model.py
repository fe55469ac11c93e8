"""`train` with no flags, then `evaluate` on the test rows: accuracy, whole-process time and peak memory.

Run it alone on the machine. The trained models stay in work/, where the explanation benchmarks find them.
"""

import argparse
import json

from benchmarks.common import WORK, Results, hardware, publish, records, table, timed_command
from clausewise.data import write_rows

# Training rows and test rows (None: all), and the best accuracy in the ATMIX paper's Table 2, with BERT-base.
DATA = {"sst2": (None, None, 92.67), "imdb": (5000, 5000, 90.90)}


def measure(name):
    files = {split: WORK / f"{name}-{split}.jsonl" for split in ("train", "test")}
    for (split, file), rows in zip(files.items(), DATA[name], strict=False):
        write_rows(records(name, split, rows), file)
    output, seconds, memory = timed_command("train", files["train"], "-o", WORK / name, "--json")
    training = json.loads(output)
    output, test_seconds, _ = timed_command("evaluate", WORK / name, files["test"], "--json")
    scores = json.loads(output)
    return {
        "train_rows": training["rows"] + training["validation_rows"],
        "train_seconds": seconds,
        "peak_gb": memory,
        "test_rows": scores["rows"],
        "test_seconds": test_seconds,
        "accuracy": scores["accuracy"],
        "ece": scores["ece"],
        "history": training["history"],
    }


def tfidf(name):
    from clausewise.evaluate.floor import tfidf_classifier

    train, test = (records(name, split, rows) for split, rows in zip(("train", "test"), DATA[name], strict=False))
    model = tfidf_classifier().fit([row["text"] for row in train], [row["label"] for row in train])
    return {"accuracy": model.score([row["text"] for row in test], [row["label"] for row in test])}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(DATA))
    results = Results("default_model")
    for name in parser.parse_args().names:
        results.run(name, lambda name=name: measure(name))
        results.run(f"{name} tfidf", lambda name=name: tfidf(name))
    runs = {name: results.runs[name] for name in DATA if name in results.runs}
    rows = [
        [
            name,
            f"{run['train_rows']:,} / {run['test_rows']:,}",
            f"**{100 * run['accuracy']:.1f}**",
            f"{100 * results.runs[f'{name} tfidf']['accuracy']:.1f}",
            f"{DATA[name][2]:.2f}",
            f"{run['train_seconds'] / 60:.1f} min",
            f"{run['peak_gb']:.1f} GB",
        ]
        for name, run in runs.items()
    ]
    header = ["Data", "Train / test rows", "Accuracy", "TF-IDF", "ATMIX paper's best", "Training time", "Peak memory"]
    machines = ", ".join(sorted({hardware(run) for run in runs.values()}))
    publish("benchmarks.md", "default model", f"{table(header, rows)}\n\nOne seed, on {machines}.")


if __name__ == "__main__":
    main()
