"""100,000 unlabelled rows through `train --classes` and `summarize`, beside encoding them. Run it alone."""

import sys
from functools import partial

from benchmarks.common import WORK, Results, labelled, made_by, paragraphs, table, timed_command, timed_module
from benchmarks.pages import write_pages
from clausewise.data import write_rows

DATA, ROWS = "yelp-sentences", 100_000
STEPS = {"encode": "Encoding the texts", "train": "`train --classes`", "summarize": "`summarize -o page.html`"}


def encode(folder):
    from clausewise import TextClassifier
    from clausewise.cli.process import prepare_process

    prepare_process()
    TextClassifier.load(folder).embed(labelled(DATA, "train", ROWS)[0])


def measure(run):
    return {name: value for name, value in run()._asdict().items() if name != "output"}


def sections():
    runs = Results("large").runs
    rows = [
        [
            title,
            f"{run['seconds']:.0f} s",
            f"{run['seconds'] / runs['encode']['seconds']:.2f}",
            f"{run['peak_gb']:.1f} GB",
        ]
        for title, run in ((title, runs[name]) for name, title in STEPS.items())
    ]
    header = [f"{ROWS:,} rows of {DATA}", "Time", "Time, encoding = 1", "Peak memory"]
    yield "benchmarks/no-labels.md", "large", paragraphs(table(header, rows), made_by("large", runs.values()))


def main():
    texts, labels = labelled(DATA, "train", ROWS)
    write_rows(({"text": text} for text in texts), file := WORK / "unlabelled.csv")
    results, model, classes = Results("large"), WORK / "from-names", ",".join(sorted(set(labels)))
    steps = {
        "train": partial(timed_command, "train", file, "--classes", classes, "-o", model),
        "summarize": partial(timed_command, "summarize", model, file, "-o", WORK / "summary.html"),
        "encode": partial(timed_module, "benchmarks.large", model),
    }
    for name, run in steps.items():
        results.run(name, partial(measure, run))
    write_pages()


if __name__ == "__main__":
    encode(sys.argv[1]) if sys.argv[1:] else main()
