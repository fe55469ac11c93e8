"""A small model with and without `--teacher`, on sst2. The teacher is the sst2 model of `benchmarks.accuracy`."""

import numpy as np

from benchmarks.accuracy import default_model
from benchmarks.common import Results, each, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages

STUDENTS = ("sanet", "textcnn")
SEEDS = {False: 3, True: 2}
"""Without and with the teacher."""


def measure(backbone, seed, taught):
    from clausewise import TextClassifier

    model = TextClassifier(backbone, "none", random_state=seed)
    model.fit(*labelled("sst2", "train"), teacher=default_model("sst2") if taught else None)
    scores = {"dev": model.score(*labelled("sst2", "dev")), "accuracy": model.score(*labelled("sst2", "test"))}
    return {**scores, "teacher_rows": model.training_["teacher_rows"]}


def run(job):
    Results("distillation").run(" ".join(map(str, job)), lambda: measure(*job))


def sections():
    runs, rows = Results("distillation").runs, []
    for name in STUDENTS:
        plain, taught = (
            [100 * runs[f"{name} {seed} {way}"]["accuracy"] for seed in range(SEEDS[way])] for way in SEEDS
        )
        scores = [f"{np.mean(values):.1f} ± {np.std(values, ddof=1):.1f}" for values in (plain, taught)]
        mixes = runs[f"{name} 0 True"]["teacher_rows"]
        rows.append([f"`{name}`", *scores, f"{np.mean(taught) - np.mean(plain):+.1f}", f"{mixes:,}"])
    header = ["Student", f"Plain, {SEEDS[False]} seeds", f"With the teacher, {SEEDS[True]} seeds", "Gain", "Mixed rows"]
    yield (
        "benchmarks/accuracy.md",
        "distillation",
        paragraphs(table(header, rows), made_by("distillation", runs.values())),
    )


def main():
    each(run, [(name, seed, taught) for taught in SEEDS for seed in range(SEEDS[taught]) for name in STUDENTS], 1)
    write_pages()


if __name__ == "__main__":
    main()
