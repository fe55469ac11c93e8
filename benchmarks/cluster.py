"""`predict --ray` beside plain `predict` on this machine, and what 100 million rows would cost.

`steps` takes CPU time on one thread. `commands` takes wall time, so run it alone on the machine.
"""

import argparse
import os
import shutil
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from benchmarks.common import WORK, Results, labelled, made_by, paragraphs, table, timed_command, trained_model
from benchmarks.pages import write_pages
from clausewise.api.cluster.steps import Job, Source, Target
from clausewise.api.models import open_model
from clausewise.api.predict import settle
from clausewise.core.messages import current_spelling
from clausewise.core.progress import Reporter
from clausewise.data import stream, write_rows

ROWS, FILES = 200_000, 8
TEXTS = {"sentences": ("yelp-sentences", 2048), "reviews": ("yelp-polarity", 128)}
MANY_ROWS, CORES, DOLLARS_A_CORE_HOUR = 100_000_000, 256, 0.05


def as_folder(name, rows, files):
    """Parquet files with an id and a text. The texts repeat only after all have been used."""
    numbered = enumerate(islice(cycle(labelled(name, "train", rows)[0]), rows))
    folder = WORK / f"cluster-{name}-{rows}-{files}"
    for part in range(files):
        own = islice(numbered, -(-rows // files))
        write_rows(({"id": row, "text": text} for row, text in own), folder / f"{part}.parquet")
    return folder


def commands(rows):
    model, folder, seconds, answers = trained_model("sst2"), as_folder("yelp-sentences", rows, FILES), {}, {}
    shutil.rmtree(WORK / "cluster-output", ignore_errors=True)
    for arm, name, flags in (("plain", "plain.parquet", ()), ("ray", "ray", ("--ray", "local"))):
        output = WORK / "cluster-output" / name
        seconds[arm] = timed_command("predict", model, folder, "-o", output, "--fast", *flags).seconds
        answers[arm] = [(row.columns["id"], row.columns["prediction"]) for row in stream(output, text="text")]
    same = sum(ours == theirs for ours, theirs in zip(*answers.values(), strict=True))
    return {"rows": rows, **seconds, "same": same}


def steps(kind, fast):
    """The CPU seconds that a worker spends on one row, in each step."""
    (name, rows), seconds = TEXTS[kind], {}
    model, source = open_model(trained_model("sst2"), Reporter(), device="cpu", fast=fast), as_folder(name, rows, 1)
    settle(model, others := labelled(name, "test")[0])
    model.read(others[:4])
    with tempfile.TemporaryDirectory() as scratch:
        job, file = Job({}, Path(scratch), False, False, current_spelling()), Source(0, source / "0.parquet")
        batches = [*job.batches(file)]
        work = {
            "read": lambda: [*job.batches(file)],
            "predict": lambda: [job.predict(model, batch) for batch in batches],
            "write": lambda: job.write(model, Target(Path("out.parquet"), [file])),
        }
        for step, run in work.items():
            start = time.process_time()
            run()
            seconds[step] = (time.process_time() - start) / rows
    words = sum(len(text.split()) for batch in batches for text in batch.texts) / rows
    return {"words": words, **{step: 1e6 * each for step, each in seconds.items()}}


def sections():
    runs = Results("cluster").runs
    if timed := [run for key, run in runs.items() if key.startswith("commands")]:
        header = ["Rows", "`predict`", "`predict --ray`", "Ray's speed, plain = 1", "Rows with the same answer"]
        rows = [
            [
                f"{run['rows']:,}",
                *(f"{run[arm]:.0f} s" for arm in ("plain", "ray")),
                f"{run['plain'] / run['ray']:.2f}",
                f"{run['same']:,}",
            ]
            for run in timed
        ]
        yield "benchmarks/cluster.md", "commands", paragraphs(table(header, rows), made_by("cluster commands", timed))
    if each_row := {key: run for key, run in runs.items() if not key.startswith("commands")}:
        header = ["Texts", "Flag", "Read", "Predict", "Write", "Core-hours", f"On {CORES} cores", "Price"]
        rows = [cost_row(key, run) for key, run in each_row.items()]
        yield (
            "benchmarks/cluster.md",
            "cost",
            paragraphs(table(header, rows), made_by("cluster steps", each_row.values())),
        )


def cost_row(key, run):
    kind, _, flag = key.partition(" ")
    each = [run[step] for step in ("read", "predict", "write")]
    hours = sum(each) / 1e6 * MANY_ROWS / 3600
    return [
        f"{kind.capitalize()} of {run['words']:.0f} words",
        f"`{flag}`" if flag else "none",
        *(f"{micros:,.0f} µs" for micros in each),
        f"{hours:,.0f}",
        f"{60 * hours / CORES:,.0f} min",
        f"${hours * DOLLARS_A_CORE_HOUR:,.2f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["steps", "commands"])
    parser.add_argument("--rows", type=int, default=ROWS, help="of `commands`")
    arguments = parser.parse_args()
    if arguments.part != "steps":
        Results("cluster").run(f"commands {arguments.rows}", lambda: commands(arguments.rows))
    if arguments.part != "commands":
        with patch.dict(os.environ, OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false"):
            for kind, fast in ((kind, fast) for kind in TEXTS for fast in (True, False)):
                Results("cluster").run(kind + " --fast" * fast, lambda kind=kind, fast=fast: steps(kind, fast))
    write_pages()


if __name__ == "__main__":
    main()
