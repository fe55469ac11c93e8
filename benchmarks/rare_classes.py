"""Where ATMIX pays: classes with a tenth of the rows of others. Whole calls of `fit`, with its defaults.

SANet and TextCNN have random word vectors, as they do in any language but English.

A sample has its own training rows, its own choice of the rare classes, and its own seed. Its test rows have the same
class shares.
"""

import argparse
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from benchmarks.claims import Gain, spread
from benchmarks.common import Results, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages
from clausewise import ATMix, TextClassifier
from clausewise.analysis.controls import SameSteps
from clausewise.augment.clause_mixer import ClauseMixer
from clausewise.cli.process import prepare_process
from clausewise.extend import Augmentation, Augmenter, Selection
from clausewise.training.class_weights import small_classes

ROWS = dict.fromkeys(("ag-news", "dbpedia14", "yahoo-questions"), (250, 250, 25, 25)) | {"amazon-polarity": (300, 30)}
BACKBONES = {"textcnn": "textcnn:vectors=none", "sanet": "sanet:vectors=none", "auto": "auto"}
SAMPLES, MIXNUM, MOST_TEST_ROWS_A_CLASS = 8, 4, 1000


@dataclass
class Oversample(Augmenter):
    """A control: the rare classes' rows again, as often as ATMIX mixes them."""

    key = "oversample"
    shifts_classes = True

    def plain_epochs(self, total):
        return 1

    def start(self, data):
        return Oversampler(data)


class Oversampler(Augmentation):
    """On ATMIX's schedule."""

    restart_rate = ClauseMixer.restart_rate

    def select(self, epoch, rng):
        rows = self.data.examples
        rare = np.flatnonzero(small_classes(None, self.data.network.task, rows.labels)[rows.labels])
        return Selection(rows.take(rare.tolist() * MIXNUM))


def draw(data, sample):
    """The training rows and the test rows."""
    (texts, labels), test = labelled(data, "train"), labelled(data, "test")
    order = np.random.default_rng(sample).permutation(sorted(set(labels))).tolist()
    sizes = dict(zip(order, ROWS[data], strict=False))
    scale = min(MOST_TEST_ROWS_A_CLASS, *map(test[1].count, sizes)) / max(sizes.values())

    def take(texts, labels, times):
        rows = []
        for name, size in sizes.items():
            rows += [row for row in zip(texts, labels, strict=True) if row[1] == name][: int(times * size)]
        return [list(column) for column in zip(*rows, strict=True)]

    shuffled = np.random.default_rng([sample, 1]).permutation(len(texts))
    return take([texts[row] for row in shuffled], [labels[row] for row in shuffled], 1), take(*test, scale)


def measure(data, backbone, sample):
    from sklearn.metrics import accuracy_score, f1_score

    train, (texts, labels) = draw(data, sample)
    result = {"test_rows": len(texts)}

    def fit(name, augment):
        model = TextClassifier(BACKBONES[backbone], augment, random_state=sample).fit(*train)
        found = model.predict(texts)
        result[name] = {"accuracy": accuracy_score(labels, found), "macro_f1": f1_score(labels, found, average="macro")}
        return model.history_

    history = fit("ATMIX", ATMix(targets="rare", mixnum=MIXNUM))
    fit("steps", SameSteps(rows=[epoch["mixed_rows"] for epoch in history]))
    fit("oversampling", Oversample())
    fit("plain", "none")
    return result


def cells():
    """The stored runs of each data set and backbone that has all its samples."""
    stored = Results("rare_classes").runs
    found = {
        (data, backbone): [stored.get(f"{data} {backbone} {sample}") for sample in range(SAMPLES)]
        for backbone, data in product(BACKBONES, ROWS)
    }
    return {cell: runs for cell, runs in found.items() if all(runs)}


def scores(runs, name, metric="macro_f1"):
    return [run[name][metric] for run in runs]


def sections():
    rows = [
        [
            f"`{backbone}`",
            data,
            spread(scores(runs, "ATMIX")),
            *(
                Gain.over_runs(scores(runs, "ATMIX"), scores(runs, other))
                for other in ("steps", "oversampling", "plain")
            ),
            Gain.over_runs(scores(runs, "ATMIX", "accuracy"), scores(runs, "plain", "accuracy")),
        ]
        for (data, backbone), runs in cells().items()
    ]
    header = ["Backbone", "Data", "Macro-F1", "Over the same steps", "Over oversampling", "Over plain"]
    source = made_by("rare_classes", [run for runs in cells().values() for run in runs])
    yield "how-it-works/atmix.md", "rare classes", paragraphs(table([*header, "Accuracy over plain"], rows), source)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backbones", nargs="+", choices=BACKBONES, default=BACKBONES)
    parser.add_argument("--data", nargs="+", choices=ROWS, default=list(ROWS))
    arguments = parser.parse_args()
    prepare_process()
    for backbone, data, sample in product(arguments.backbones, arguments.data, range(SAMPLES)):
        Results("rare_classes").run(f"{data} {backbone} {sample}", partial(measure, data, backbone, sample))
    write_pages()


if __name__ == "__main__":
    main()
