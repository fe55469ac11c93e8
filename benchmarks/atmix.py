"""The ATMIX paper's experiments on SST-2 and SST-5, with every setting pinned.

Name the backbones to run. On two cores, TextCNN takes under an hour, and each of the others several hours or more.
The methods of one seed share their split and first weights, and ATMIX's variants their first epoch too.
"""

import argparse
from collections import Counter
from functools import partial
from typing import NamedTuple

from benchmarks.common import Results, data_path, each, labelled, records
from benchmarks.explain_data import column
from benchmarks.pages import write_pages

DATA = ("sst2", "sst5")
PLAIN, ATMIX, STEPS, BALANCED = "plain", "ATMIX", "same steps", "balanced"
SYNONYMS, RANDOM = "synnum 2", "random choice"
RIVALS = ("Mixup", "TMix", "SSMix", "TreeMix")
TARGETS = ("targets correct", "targets all")
MIXNUMS = ("mixnum 1", "mixnum 3", "mixnum 4", "mixnum 5")
TABLE_5 = (PLAIN, "Mixup", "TMix", "SSMix", ATMIX, BALANCED)
MARKED = {"sentences": "sst2-evidence", "reviews": "movie-rationales"}
_HISTORY = ("rows", "mixed_rows", "class_ratio", "valid_accuracy")


def atmix(**changes):
    pinned = {"mixnum": 2, "synnum": "{synnum}", "targets": "misclassified", "selection": "weights"}
    pinned |= {"attention": "vectors", "donors": 200, "shortlist": 8, "max_uses": 1, "max_targets": "none"}
    pinned |= {"unit": "punctuation", "balance": False}
    return "atmix:" + ",".join(f"{name}={value}" for name, value in (pinned | changes).items())


METHODS = {
    PLAIN: "none",
    ATMIX: atmix(),
    BALANCED: atmix(balance=True),
    SYNONYMS: atmix(synnum=2),
    RANDOM: atmix(selection="random"),
    **{name: atmix(mixnum=name.split()[1]) for name in MIXNUMS},
    **{name: atmix(targets=name.split()[1]) for name in TARGETS},
    "Mixup": "mixup:alpha=0.2",
    "TMix": "tmix:alpha=0.2",
    "SSMix": "ssmix:ratio=0.1",
    "TreeMix": "treemix:low=0.1,high=0.3,gamma=0.5,copies=2,trees={trees}",
}


class Backbone(NamedTuple):
    """Its name in the docs, its settings, and what it runs. STEPS takes its steps from ATMIX."""

    title: str
    settings: str
    methods: tuple
    seeds: int
    synnum: int = 0
    """The paper's Table 3 has 2, and its best results and ablations with BERT have 0."""
    epochs: int = 10
    """The paper's. A base-size encoder gets the 3 that BERT's authors fine-tune for, as 10 take hours on a CPU."""


def encoder(name, dropout, learning_rate, batch_size):
    """The paper gives no learning rate, and a batch size only for ALBERT. The others are usual values."""
    return (
        f"{name}:pooling=cls,dropout={dropout},learning_rate={learning_rate},batch_size={batch_size},frozen_layers=0,"
        "train_pieces=none,thin_beyond=none,added_variance=0,probe=false,weight_decay=0.01"
    )


BACKBONES = {
    "bert": Backbone(
        "BERT-base",
        encoder("google-bert/bert-base-uncased", 0.1, 2e-5, 32),
        (PLAIN, ATMIX, STEPS, BALANCED),
        3,
        epochs=3,
    ),
    "albert": Backbone("ALBERT", encoder("albert/albert-base-v2", 0, 1e-5, 30), (PLAIN, ATMIX), 1, synnum=2, epochs=3),
    "small": Backbone(
        "BERT-tiny",
        encoder("google/bert_uncased_L-2_H-128_A-2", 0.1, 3e-4, 128),
        (PLAIN, ATMIX, STEPS, BALANCED, SYNONYMS, RANDOM, *MIXNUMS, *TARGETS, *RIVALS),
        5,
    ),
    "textcnn": Backbone(
        "TextCNN",
        "textcnn:embedding=300,filters=100,dropout=0.5,learning_rate=0.0003,batch_size=16,min_count=1,word_dropout=0,"
        "weight_decay=0,vectors=none",
        (PLAIN, ATMIX, STEPS, BALANCED),
        5,
        synnum=2,
    ),
}


def results(backbone, data):
    """Under keys such as "mixnum 1, seed 0"."""
    return Results(f"atmix/{backbone}-{data}")


def key(method, seed):
    return f"{method}, seed {seed}"


def trials_of(data, epochs):
    """All of the training rows train, and the dev rows choose the epoch."""
    from clausewise.analysis.run_log import RunLog
    from clausewise.analysis.trials import Trials
    from clausewise.report.progress import make_reporter
    from clausewise.task.examples import training_examples, usable, validation_examples
    from clausewise.training.options import Options

    reporter = make_reporter(False)
    task, rows = training_examples(usable(*labelled(data, "train"), reporter), reporter)
    valid = validation_examples(labelled(data, "dev"), task, rows, reporter)
    return Trials(task, rows, None, task, valid, Options(epochs=epochs, class_weight="none"), RunLog(None), reporter)


def augmenters(backbone, data, method, seed):
    from clausewise.analysis.controls import SameSteps
    from clausewise.augment import resolve_augmenters

    if method == STEPS:
        return (SameSteps(rows=results(backbone, data).runs[key(ATMIX, seed)]["mixed_rows"]),)
    trees = data_path("sst-trees/train.txt.gz").as_posix()
    return resolve_augmenters(METHODS[method].format(synnum=BACKBONES[backbone].synnum, trees=trees))


def agreement(model, data):
    """Of clause attention with people's marks, beside that of a random and of the longest clause."""
    from clausewise.api.explain import explain
    from clausewise.metrics.explanations import agreement_scores

    rows = records(data, "dev")
    found = explain(model, column(rows, "text"), method="attention", clauses=column(rows, "clauses"))
    scores = agreement_scores(found, column(rows, "rationales"), ["attention", "random", "longest"])[1]
    return {name: {metric: own[metric] for metric in ("acc@1@1", "acc@3@3")} for name, own in scores.items()}


def measure(trials, backbone, data, method, seed):
    from clausewise.backbones.settings.names import resolve_backbone

    settings = resolve_backbone(BACKBONES[backbone].settings)
    model = trials.trained(trials.examples, settings, augmenters(backbone, data, method, seed), seed)
    texts, labels = labelled(data, "test")
    predicted = model.task.decode(model.read(texts).predicted)
    wrong = [row for row, (ours, label) in enumerate(zip(predicted, labels, strict=True)) if ours != label]
    result = {
        "accuracy": 1 - len(wrong) / len(labels),
        "best_epoch": model.record.training.run.best_epoch,
        **{name: [getattr(epoch, name) for epoch in model.record.history] for name in _HISTORY},
    }
    if backbone in ("bert", "albert"):
        result |= {"test_rows": len(labels), "wrong": wrong}
    if method != ATMIX:
        del result["class_ratio"]
    else:
        result["classes"] = Counter(model.task.decode(trials.examples.labels))
    if data == "sst2" and backbone in ("bert", "small") and method in TABLE_5:
        result |= {name: agreement(model, marked) for name, marked in MARKED.items()}
    return result


def run(wanted, job):
    backbone, data, seed = job
    trials, stored = trials_of(data, BACKBONES[backbone].epochs), results(backbone, data)
    for method in BACKBONES[backbone].methods:
        if not wanted or method in wanted or (method == ATMIX and STEPS in wanted):
            stored.run(key(method, seed), partial(measure, trials, backbone, data, method, seed))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backbones", nargs="+", choices=BACKBONES)
    parser.add_argument("--data", nargs="+", choices=DATA, default=DATA, help="run only these data sets")
    parser.add_argument("--methods", nargs="+", choices=[*METHODS, STEPS], help="run only these methods")
    parser.add_argument("--workers", type=int, default=1, help="several keep a GPU busier than one")
    arguments = parser.parse_args()
    jobs = [
        (backbone, data, seed)
        for backbone in arguments.backbones
        for seed in range(BACKBONES[backbone].seeds)
        for data in arguments.data
    ]
    each(partial(run, arguments.methods), jobs, arguments.workers)
    write_pages()


if __name__ == "__main__":
    main()
