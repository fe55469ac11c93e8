"""`summarize`: how far its shares are from the truth, how often its intervals hold it, and what it costs."""

import argparse
from collections import defaultdict
from functools import partial
from itertools import cycle, islice
from unittest.mock import patch

import numpy as np

from benchmarks.common import WORK, Results, each, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages
from benchmarks.updating import timed
from clausewise.model.held_out import HeldOut
from clausewise.task import Task
from clausewise.task.examples import Examples

MODELS = [
    ("sst2", 3000),
    ("ag-news", 2000),
    ("app-reviews", 1500),
    ("yahoo-questions", 3000),
    ("banking77", 4000),
    ("goemotions", 4000),
    ("sst5", 3000),
]
"""Each data set, and the rows of its model, of which a tenth is held out."""
FEW_SHOT = [("yahoo-questions", 200)]
FEW_SHOT_MODELS = 6
POOL, POOL_OF_FEW_SHOT, ROWS = 3000, 1000, 2000
DRAWS, DRAWS_OF_MANY_CLASSES, MANY_CLASSES = 350, 25, 20
CASES = {
    "No shift": (0, 0.0),
    "Small shift": (0, 0.25),
    "Large shift": (0, 1.0),
    "No shift, 500 labelled": (500, 0.0),
    "Large shift, 500 labelled": (500, 1.0),
    "Large shift, 30 labelled": (30, 1.0),
}
"""The labelled rows, or 0 for the model's own; and the part of a file that has random shares."""
TIMED = ("yahoo-questions", 3000, 20_000)
PAGE = "benchmarks/shares.md"


def cached(key, make):
    """The texts are read once and their logits resampled, which only the internals allow."""
    if not (path := WORK / f"shares-{key}.npz").exists():
        WORK.mkdir(parents=True, exist_ok=True)
        np.savez(path, **make())
    return dict(np.load(path))


def read_in_every_epoch(name, rows):
    """The test rows stand in as validation rows, so each epoch predicts them. They choose nothing."""
    from clausewise import TextClassifier
    from clausewise.training.scoring import Scores

    texts, labels = labelled(name, "train", rows - rows // 10)
    with patch("clausewise.training.loop.Scores", wraps=Scores) as scores:
        TextClassifier(preset="fast").fit(texts, labels, validation=labelled(name, "test", POOL))
    tasks, logits, pools, _ = zip(*(call.args for call in scores.of.call_args_list), strict=True)
    return {"logits": np.array(logits), "labels": pools[0].labels, "trained": tasks[0].encode(labels)}


def read_by_few_shot_model(name, rows, number):
    """Each number has other training rows."""
    from clausewise import TextClassifier

    texts, labels = (column[number * rows :] for column in labelled(name, "train", (number + 1) * rows))
    model, (pool, gold) = (
        TextClassifier(preset="fast").fit(texts, labels).predictor_,
        labelled(name, "test", POOL_OF_FEW_SHOT),
    )
    return {
        "logits": model.logits(model.encoder.represent(pool)),
        "labels": model.task.encode(gold),
        "trained": model.task.encode(labels),
        "own_logits": model.calibration.errors.logits,
        "own_labels": model.calibration.errors.labels,
    }


class Pool:
    """The test rows, from which files, held-out rows and labelled rows are all drawn, with replacement."""

    def __init__(self, read, rng):
        self.labels, self.rng = read["labels"], rng
        self.task = Task.of([*range(read["logits"].shape[-1])], multi_label=self.labels.ndim > 1)
        self.truth, self.trained = self.task.indicators(self.labels), self.task.indicators(read["trained"]).mean(0)

    def draw(self, count, shift):
        """In the training rows' shares, but for a part `shift` whose shares are uniform over all possible ones.

        With several labels a row, each label's rows weigh up to 10 times as much as usual in that part.
        """
        truth, classes = self.truth, len(self.trained)
        if self.task.multi_label:
            usual, other = np.ones(len(truth)), truth @ 10 ** self.rng.random(classes) / truth.sum(1).clip(1)
        else:
            shares = self.trained, self.rng.dirichlet(np.ones(classes))
            usual, other = (truth @ (own / truth.sum(0).clip(1)) for own in shares)
        return self.rng.choice(len(truth), count, p=(1 - shift) * usual / usual.sum() + shift * other / other.sum())

    def held_out(self, count):
        """Training holds out the same share of each class."""
        if self.task.multi_label:
            return self.draw(count, 0)
        counts = np.maximum(1, (count * self.trained).round().astype(int))
        return np.concatenate(
            [self.rng.choice(np.flatnonzero(own), n) for own, n in zip(self.truth.T, counts, strict=True)]
        )


def chosen_by(pool, epochs, held):
    """The task and the logits of the model whose epoch, temperature and thresholds these held-out rows choose."""
    from clausewise.calibration.calibrate import fit_temperature, fit_thresholds
    from clausewise.training.scoring import Scores, Standing, standing

    task, labels, leading = pool.task, pool.labels[held], []
    for logits in epochs:
        scores = Scores.of(task, logits[held], Examples([""] * len(held), labels), None)
        if (place := standing(scores, leading)) is Standing.LEADS:
            leading = scores.calibrated.tolist()
        if place is not Standing.CLEARLY_WORSE:
            kept = logits
    kept = kept / fit_temperature(task, kept[held], labels)
    probabilities, truth = task.link(kept[held]), pool.truth[held]
    return task.with_thresholds(lambda own: fit_thresholds(probabilities[:, own], truth[:, own])), kept


def redrawn_models(read, rows, rng):
    """Without end: a pool, a model's task and logits, and its held-out rows, which are new each time."""
    pool = Pool(read, rng)
    while True:
        held = pool.held_out(rows // 10)
        task, logits = chosen_by(pool, read["logits"], held)
        yield pool, task, logits, HeldOut.of(logits[held], pool.labels[held]).as_errors()


def few_shot_models(reads, rng):
    """The same for models that were trained anew, with their own out-of-fold rows."""
    pools = [Pool(read, rng) for read in reads]
    for pool, read in cycle(zip(pools, reads, strict=True)):
        yield pool, pool.task, read["logits"], HeldOut.of(read["own_logits"], read["own_labels"])


def measured(models, draws, out_of_fold):
    """One file for each case and model."""
    from clausewise.metrics.shares import Correction

    found, accuracies = defaultdict(list), []
    for pool, task, logits, own in islice(models, draws):
        decided = task.decide(task.link(logits))[0]
        predicted, corrections = task.indicators(decided), {0: Correction.of(task, own, own, out_of_fold=out_of_fold)}
        accuracies.append(task.correct(decided, pool.labels).mean())
        for case, (measuring, shift) in CASES.items():
            if measuring not in corrections:
                given = pool.draw(measuring, 0)
                errors = HeldOut.of(logits[given], pool.labels[given]).as_errors()
                corrections[measuring] = Correction.of(task, errors, own)
            rows = pool.draw(ROWS, shift)
            true, (share, low, high, _) = pool.truth[rows].mean(0), corrections[measuring].shares(logits[rows])
            counting = abs(predicted[rows].mean(0) - true)
            found[case].append([counting, abs(share - true), (low <= true) & (true <= high), high - low])
    keys = ("counting", "corrected", "covered", "width")
    means = {case: dict(zip(keys, np.mean(own, axis=(0, 2)).tolist(), strict=True)) for case, own in found.items()}
    model = {"classes": len(task.classes), "held_out_rows": len(own), "accuracy": float(np.mean(accuracies))}
    return {**model, "draws": draws, **means}


def shares(name, rows):
    rng = np.random.default_rng(0)
    if (name, rows) in FEW_SHOT:
        numbers = range(FEW_SHOT_MODELS)
        reads = [cached(f"{name}-{rows}-{n}", partial(read_by_few_shot_model, name, rows, n)) for n in numbers]
        return measured(few_shot_models(reads, rng), DRAWS, out_of_fold=True)
    read = cached(f"{name}-{rows}", partial(read_in_every_epoch, name, rows))
    draws = DRAWS if read["logits"].shape[-1] < MANY_CLASSES else DRAWS_OF_MANY_CLASSES
    return measured(redrawn_models(read, rows, rng), draws, out_of_fold=False)


def cost():
    from clausewise import TextClassifier

    name, rows, count = TIMED
    model, texts = TextClassifier(preset="fast").fit(*labelled(name, "train", rows)), labelled(name, "train", count)[0]
    (_, reading), (summary, seconds) = timed(lambda: model.predict(texts)), timed(lambda: model.summarize(texts))
    sampled = summary["unfamiliar_sampled"] + sum(found["sampled"] for found in summary["classes"].values())
    return {"reading": reading, "all": seconds, "sampled": sampled}


def run(part):
    results = Results("shares")
    if part == "cost":
        results.run("cost", cost)
    for name, rows in MODELS + FEW_SHOT:
        if part == name:
            results.run(f"{name} {rows}", lambda name=name, rows=rows: shares(name, rows))


def sections():
    runs = Results("shares").runs
    found = {f"{name}, {rows:,} rows": runs[f"{name} {rows}"] for name, rows in MODELS + FEW_SHOT}
    source = made_by("shares", found.values())
    heads = ["Trained on", "Classes", "Test accuracy", "Held-out rows", "Draws"]
    rows = [
        [name, run["classes"], f"{run['accuracy']:.1%}", run["held_out_rows"], run["draws"]]
        for name, run in found.items()
    ]
    yield PAGE, "models", paragraphs(table(heads, rows), source)
    for marker, cell in {"errors": error_cell, "intervals": interval_cell}.items():
        rows = [[name, *(cell(run[case]) for case in CASES)] for name, run in found.items()]
        yield PAGE, marker, paragraphs(table(["Trained on", *CASES], rows), source)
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
