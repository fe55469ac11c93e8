"""`summarize`: how far its shares are from the truth, how often its intervals hold it, and what it costs."""

import argparse

import numpy as np

from benchmarks.common import WORK, Results, each, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages
from benchmarks.updating import timed

MODELS = [
    ("sst2", 3000),
    ("ag-news", 2000),
    ("app-reviews", 1500),
    ("yahoo-questions", 3000),
    ("banking77", 4000),
    ("goemotions", 4000),
    ("sst5", 3000),
    ("yahoo-questions", 200),
]
"""Each data set, and the training rows of its model."""
POOL, ROWS, RESAMPLES, RESAMPLES_OF_MANY_LABELS = 4000, 2000, 200, 25
CASES = {"held-out": (0, True), "500 labelled": (500, True), "30 labelled": (30, True), "no shift": (0, False)}
"""The labelled rows, or 0 for the model's own; and whether the shares differ from training's."""
TITLES = {
    "500 labelled": "500 labelled rows",
    "30 labelled": "30 labelled rows",
    "held-out": "Held-out rows",
    "no shift": "Held-out rows, usual shares",
}
TIMED = ("yahoo-questions", 3000, 20_000)
PAGE = "benchmarks/shares.md"


def trained(name, rows):
    from clausewise import TextClassifier

    if not (folder := WORK / f"shares-{name}-{rows}").exists():
        TextClassifier(preset="fast").fit(*labelled(name, "train", rows)).save(folder)
    return TextClassifier.load(folder)


def draw(truth, shifted, multi_label, rng):
    """Rows whose shares are uniform over all possible ones; or, with several labels a row, up to 10 times as before."""
    if not shifted:
        return rng.integers(len(truth), size=ROWS)
    classes = truth.shape[1]
    factors = 10 ** rng.random(classes) if multi_label else rng.dirichlet(np.ones(classes)) / truth.sum(0).clip(1)
    weights = truth @ factors / truth.sum(1).clip(1)
    return rng.choice(len(truth), ROWS, p=weights / weights.sum())


def resampled(model, logits, labels, measuring, shifted):
    from clausewise.analysis.counting import Quantifier
    from clausewise.core.progress import Reporter
    from clausewise.metrics.shares import Correction
    from clausewise.model.held_out import HeldOut

    task, own, rng = model.task, model.calibration.errors, np.random.default_rng(0)
    truth, predicted = task.indicators(labels), task.indicators(task.decide(task.link(logits))[0])
    correction, found = Quantifier.of(model, None, Reporter()).correction, []
    for _ in range(RESAMPLES_OF_MANY_LABELS if task.multi_label else RESAMPLES):
        if measuring:
            given = rng.integers(len(labels), size=measuring)
            correction = Correction.of(task, HeldOut.of(logits[given], labels[given]).as_errors(), own)
        rows = draw(truth, shifted, task.multi_label, rng)
        true, (share, low, high, _) = truth[rows].mean(0), correction.shares(logits[rows])
        found.append(
            [abs(predicted[rows].mean(0) - true), abs(share - true), (low <= true) & (true <= high), high - low]
        )
    return dict(zip(("counting", "corrected", "covered", "width"), np.mean(found, axis=(0, 2)).tolist(), strict=True))


def shares(name, rows):
    """The texts are read once and their logits resampled, which only the internals allow."""
    model, (texts, gold) = trained(name, rows).predictor_, labelled(name, "test", POOL)
    logits = model.logits(model.encoder.with_bfloat16(True).represent(texts))
    labels = model.task.encode(gold)
    return {
        "classes": len(model.task.classes),
        "held_out_rows": len(model.calibration.errors),
        "accuracy": float(model.task.correct(model.task.decide(model.task.link(logits))[0], labels).mean()),
        **{case: resampled(model, logits, labels, *settings) for case, settings in CASES.items()},
    }


def cost():
    name, rows, count = TIMED
    model, texts = trained(name, rows), labelled(name, "train", count)[0]
    (_, reading), (summary, seconds) = timed(lambda: model.predict(texts)), timed(lambda: model.summarize(texts))
    sampled = summary["unfamiliar_sampled"] + sum(found["sampled"] for found in summary["classes"].values())
    return {"reading": reading, "all": seconds, "sampled": sampled}


def run(part):
    results = Results("shares")
    if part == "cost":
        results.run("cost", cost)
    for name, rows in MODELS:
        if part == name:
            results.run(f"{name} {rows}", lambda name=name, rows=rows: shares(name, rows))


def sections():
    runs = Results("shares").runs
    found = {f"{name}, {rows:,} rows": runs[f"{name} {rows}"] for name, rows in MODELS}
    source = made_by("shares", found.values())
    rows = [[name, run["classes"], f"{run['accuracy']:.1%}", run["held_out_rows"]] for name, run in found.items()]
    yield PAGE, "models", paragraphs(table(["Trained on", "Classes", "Test accuracy", "Held-out rows"], rows), source)
    for marker, cell in {"errors": error_cell, "intervals": interval_cell}.items():
        rows = [[name, *(cell(run[case]) for case in TITLES)] for name, run in found.items()]
        yield PAGE, marker, paragraphs(table(["Trained on", *TITLES.values()], rows), source)
    spent = runs["cost"]
    text = (
        f"On {TIMED[2]:,} rows of {TIMED[0]}, `summarize` takes {spent['all']:.0f} seconds of processor time after "
        f"loading the model, and predicting the rows takes {spent['reading']:.0f}. It looks for reasons in a "
        f"sample of {spent['sampled']:,} rows."
    )
    yield PAGE, "cost", paragraphs(text, made_by("shares cost", [spent]))


def error_cell(found):
    return f"{100 * found['counting']:.2f} → {100 * found['corrected']:.2f}"


def interval_cell(found):
    return f"{found['covered']:.1%} ({100 * found['width']:.1f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*dict(MODELS), "cost"])
    each(run, parser.parse_args().parts, 1)
    write_pages()


if __name__ == "__main__":
    main()
