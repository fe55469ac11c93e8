"""Time and memory of `train` at 5,000 and 50,000 rows, and the part of it that is ATMIX's search. Run it alone."""

import json
import sys
import time

from benchmarks.common import Results, labelled, made_by, paragraphs, table, timed_module
from benchmarks.pages import write_pages

SIZES = (5000, 50_000)
CAPPED = "atmix:max_targets={targets},donors={donors}"
# A small encoder on short texts keeps this to minutes. Its frozen layers' output still passes the cache's cap.
CASES = {
    "MiniLM-L6, `atmix` with a cap": ("sentence-transformers/all-MiniLM-L6-v2:frozen_layers=5", CAPPED, None),
    "`sanet`, `atmix` on all errors": ("sanet:vectors=none,batch_size=32,min_count=2,learning_rate=0.002", "atmix", 2),
}


def train(name, rows):
    """In a process of its own: the neutral rows of goemotions against the others."""
    from clausewise import TextClassifier
    from clausewise.augment.clause_mixer import ClauseMixer
    from clausewise.cli.process import prepare_process

    prepare_process()
    found = [row for split in ("train", "dev", "test") for row in zip(*labelled("goemotions", split), strict=True)][
        :rows
    ]
    select, spent = ClauseMixer.select, []

    def timed_select(*arguments):
        start = time.perf_counter()
        selection = select(*arguments)
        spent.append(time.perf_counter() - start)
        return selection

    ClauseMixer.select = timed_select
    backbone, augment, epochs = CASES[name]
    model = TextClassifier(backbone, augment.format(targets=rows // 50, donors=min(200, rows // 40)), epochs=epochs)
    model.fit([text for text, _ in found], ["neutral" in labels for _, labels in found])
    print(json.dumps({"search_seconds": sum(spent), "targets": sum(epoch["targets"] for epoch in model.history_)}))


def measure(name, rows):
    usage = timed_module("benchmarks.scaling", name, rows)
    return {**json.loads(usage.output), "seconds": usage.seconds, "peak_gb": usage.peak_gb}


def sections():
    runs, rows = Results("scaling").runs, []
    for name in CASES:
        for size in SIZES:
            run = runs[f"{name} {size}"]
            search = f"{run['search_seconds']:.1f} s for {run['targets']:,} targets"
            rows.append([name, f"{size:,}", f"{run['seconds']:.0f} s", search, f"{run['peak_gb']:.1f} GB"])
    header = ["Model", "Rows", "Whole process", "ATMIX's search", "Peak memory"]
    yield "benchmarks/speed.md", "scaling", paragraphs(table(header, rows), made_by("scaling", runs.values()))


def main():
    for name in CASES:
        for size in SIZES:
            Results("scaling").run(f"{name} {size}", lambda name=name, size=size: measure(name, size))
    write_pages()


if __name__ == "__main__":
    train(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()
