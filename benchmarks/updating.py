"""New classes that join a model without its old rows, and `calibrate` on a bot's live traffic."""

import argparse
import time
import warnings
from itertools import compress

import numpy as np

from benchmarks.common import WORK, Results, each, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages

SAMPLES = range(5)
NEW_CLASSES, FEW_ROWS = 10, 10
OUT_OF_SCOPE, TARGET = "NO_NODES_DETECTED", 0.9


def numbered(name):
    """The training and test rows, with numbers for labels, so that no class's name helps. Out of scope is -1."""
    train, test = labelled(name, "train"), labelled(name, "test")
    numbers = {label: number for number, label in enumerate(sorted(set(train[1])))} | {OUT_OF_SCOPE: -1}
    return [(texts, np.array([numbers[label] for label in labels])) for texts, labels in (train, test)]


def among(rows, chosen):
    return list(compress(rows[0], chosen)), rows[1][chosen]


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def trained(name, rows, seed, preset="balanced"):
    """A model with the default encoder, kept in work/."""
    from clausewise import TextClassifier

    if not (folder := WORK / f"{name}-{preset}-{seed}").exists():
        TextClassifier(preset=preset, augment="none", random_state=seed).fit(*rows).save(folder)
    return TextClassifier.load(folder)


def of_new_classes(labels, sample):
    return np.isin(labels, np.random.default_rng(sample).choice(77, NEW_CLASSES, replace=False))


def accuracies(right, new):
    return {"old": right[~new].mean(), "new": right[new].mean(), "all": right.mean()}


def joining(preset, sample):
    train, (texts, labels) = numbered("banking77")
    new = of_new_classes(train[1], sample)
    places = np.array([np.sum(train[1][:row] == label) for row, label in enumerate(train[1])])
    old = trained("banking67", among(train, ~new), sample, preset)

    def scores(model):
        return accuracies(model.predict(texts) == labels, of_new_classes(labels, sample))

    found = {"before": scores(old)}
    for name, chosen in {"every": new, "few": new & (places < FEW_ROWS)}.items():
        model, seconds = timed(lambda chosen=chosen: old.update(*among(train, chosen)))
        told = model.training_["update"]
        found[name] = scores(model) | {
            "rows": int(chosen.sum()),
            "cpu_seconds": seconds,
            "told_change": told["old_classes"]["after"] - told["old_classes"]["before"],
            "told_new": told["new_classes"]["after"],
        }
    return found


def again(preset):
    """Training on all 77 classes has the same rows in every sample, so one model is scored on each."""
    from clausewise import TextClassifier

    train, (texts, labels) = numbered("banking77")
    model, seconds = timed(lambda: TextClassifier(preset=preset, augment="none", random_state=0).fit(*train))
    right = model.predict(texts) == labels
    samples = [accuracies(right, of_new_classes(labels, sample)) for sample in SAMPLES]
    return {"samples": samples, "rows": len(train[0]), "cpu_seconds": seconds}


def live(sample):
    train, traffic = numbered("hint3-mattress")
    half = np.random.default_rng(sample).permutation(len(traffic[0])) % 2 == 0
    model = trained("mattress", train, sample)
    tuned = model.calibrate(*among(traffic, half), out_of_scope=-1, target_accuracy=TARGET)

    def scores(model):
        found = model.evaluate(*among(traffic, ~half), out_of_scope=-1)
        return {key: found[key] for key in ("coverage", "covered_accuracy")} | {
            "rejected": found["out_of_scope"]["rejected"]
        }

    told = tuned.training_["calibration"]
    return {
        "usual": scores(model),
        "calibrated": scores(model.calibrate(*among(traffic, half), out_of_scope=-1)),
        "target": scores(model.set_params(target_accuracy=TARGET)),
        "calibrated_target": scores(tuned),
        "told": {key: told["cross_validated"][key] for key in ("coverage", "covered_accuracy")},
    }


JOBS = [
    *((live, sample) for sample in SAMPLES),
    (joining, "balanced", 0),
    *((joining, "fast", sample) for sample in SAMPLES),
    (again, "fast"),
    (again, "balanced"),
]


def key_of(job):
    return " ".join([job[0].__name__, *map(str, job[1:])])


def run(job):
    warnings.simplefilter("ignore")
    Results("updating").run(key_of(job), lambda: job[0](*job[1:]))


def stored(start):
    return [run for key, run in Results("updating").runs.items() if key.startswith(start)]


def mean_and_range(shares):
    percents = 100 * np.array(shares)
    return f"{percents.mean():.1f}" + (f" ({percents.min():.1f} to {percents.max():.1f})" if len(shares) > 1 else "")


def joining_table(preset):
    runs, retrained = stored(f"joining {preset}"), stored(f"again {preset}")

    def line(title, samples, costs):
        scores = [mean_and_range([sample[key] for sample in samples]) for key in ("old", "new", "all")]
        return [title, *(f"{np.mean([each[key] for each in costs]):,.0f}" for key in ("rows", "cpu_seconds")), *scores]

    rows = [["The old model", "", "", mean_and_range([run["before"]["old"] for run in runs]), "", ""]]
    ways = {"every": "**Updated with the new classes' rows**", "few": f"Updated with {FEW_ROWS} rows of each"}
    told = []
    for way, title in ways.items():
        found = [run[way] for run in runs]
        rows.append(line(title, found, found))
        change, new = (100 * np.mean([each[key] for each in found]) for key in ("told_change", "told_new"))
        told.append((f"{change:+z.1f}", f"{new:.1f}%"))
    rows += [line("Trained again on all rows", run["samples"][: len(runs)], [run]) for run in retrained]
    return paragraphs(
        f"With `--preset {preset}`, on {'the first sample' if len(runs) == 1 else f'{len(runs)} samples'}:",
        table(["Model", "Rows given", "Processor seconds", "67 old classes", "10 new classes", "All"], rows),
        f"Without seeing a test row, the two updates estimated a change of {told[0][0]} and {told[1][0]} points on the "
        f"old classes, and an accuracy of {told[0][1]} and {told[1][1]} on the new ones.",
        made_by("updating", runs + retrained),
    )


def live_table(runs):
    ways = {
        "usual": "As trained",
        "target": f"With a target of {TARGET:.0%}, and not calibrated",
        "calibrated": "Calibrated, with no target",
        "calibrated_target": f"**Calibrated for {TARGET:.0%}**",
    }
    keys = ("covered_accuracy", "coverage", "rejected")
    rows = [[title, *(mean_and_range([run[way][key] for run in runs]) for key in keys)] for way, title in ways.items()]
    accuracy, coverage = (np.mean([run["told"][key] for run in runs]) for key in keys[:2])
    return paragraphs(
        table(["Model", "Accuracy of its answers", "Messages answered", "Out-of-scope messages refused"], rows),
        f"For the last row, `calibrate` had estimated by cross-validation that the model would answer {coverage:.1%} "
        f"of the messages, with an accuracy of {accuracy:.1%}.",
        made_by("updating", runs),
    )


def sections():
    for preset in ("fast", "balanced"):
        if stored(f"joining {preset}"):
            yield "benchmarks/updating.md", f"joining {preset}", joining_table(preset)
    if runs := stored("live"):
        yield "benchmarks/updating.md", "live", live_table(runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("starts", nargs="*", default=[""], help="Of the runs' names, such as live or 'joining fast'.")
    starts = tuple(parser.parse_args().starts)
    each(run, [job for job in JOBS if key_of(job).startswith(starts)], 1)
    write_pages()


if __name__ == "__main__":
    main()
