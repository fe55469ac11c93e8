"""The ATMIX paper's experiments, as calls of `compare`: 10 epochs, 5 seeds, and every setting pinned.

Name the backbones to run. TextCNN takes some hours on two cores; BERT and ALBERT need a GPU.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from benchmarks.common import WORK, Results, data_path, each, labelled
from benchmarks.pages import write_pages

SST = ("sst2", "sst5")
TABLE_2_DATA, TABLE_3_DATA = (*SST, "imdb", "yelp-polarity", "yelp-full"), (*SST, "imdb")
PAPERS = "mixnum 2"
"""The method that the others vary, and that the control takes its steps from."""
_HISTORY = ("rows", "targets", "skipped", "mixed_rows", "top_donors", "class_ratio", "valid_accuracy")


@dataclass
class Experiment:
    """One backbone on one data set. `methods` maps a name in the docs to a method's settings."""

    name: str
    data: str
    backbone: str
    methods: dict
    controlled: tuple = (PAPERS,)
    """The methods that get a control: plain training for as many steps."""
    epochs: int | None = 10
    seeds: int = 5
    train_rows: int | None = None
    test: dict = field(default_factory=dict)
    """The arguments of `labelled` that differ from the data set's whole test split."""

    @property
    def results(self):
        return Results(f"atmix/{self.name}")


def atmix(mixnum=2, synnum=2, targets="misclassified", selection="weights", unit="punctuation", attention="vectors"):
    pinned = "donors=200,shortlist=8,max_uses=1,max_targets=none"
    return "atmix:" + ",".join([*(f"{name}={value}" for name, value in locals().items() if name != "pinned"), pinned])


def textcnn(data):
    """The paper gives no learning rate; this is Adam's usual one."""
    return (
        "textcnn:embedding=300,filters=100,dropout=0.5,max_length=128,learning_rate=0.001,batch_size=16,min_count=1,"
        "word_dropout=0,weight_decay=0"
    )


def encoder(name, dropout, batch, imdb_batch, data):
    """The paper gives no learning rates, nor BERT's batch size; these are the ones that BERT's authors advise."""
    length, batch = (256, imdb_batch) if data == "imdb" else (128, batch)
    return (
        f"{name}:pooling=cls,max_length={length},dropout={dropout},learning_rate=2e-5,batch_size={batch},"
        "frozen_layers=0,train_pieces=none,thin_beyond=none,probe=false,weight_decay=0.01"
    )


BACKBONES = {
    "textcnn": textcnn,
    "albert": partial(encoder, "albert/albert-base-v2", 0, 30, 20),
    "bert": partial(encoder, "google-bert/bert-base-uncased", 0.1, 32, 32),
}


def methods(backbone, data):
    found = {
        PAPERS: atmix(),
        "mixnum 1": atmix(1),
        "clauses": atmix(unit="clause"),
        "random": atmix(selection="random"),
    }
    if backbone != "bert":
        return found
    trees = data_path("sst-trees/train.txt.gz").as_posix() if data in SST else "none"
    found |= {
        "synnum 0": atmix(synnum=0),
        "Mixup": "mixup:alpha=0.2",
        "TMix": "tmix:alpha=0.2",
        "SSMix": "ssmix:ratio=0.1",
        "TreeMix": f"treemix:low=0.1,high=0.3,gamma=0.5,copies=2,trees={trees}",
    }
    if data in SST:
        found |= {f"mixnum {mixnum}": atmix(mixnum) for mixnum in (3, 4, 5)}
        found |= {f"targets {targets}": atmix(synnum=0, targets=targets) for targets in ("correct", "all")}
    return found


def experiment(backbone, data):
    shrunk = {"train_rows": 5000, "test": {"rows": 5000}} if data == "imdb" else {}
    return Experiment(f"{backbone}-{data}", data, BACKBONES[backbone](data), methods(backbone, data), **shrunk)


def stored():
    """The results of each experiment that has any, by method."""
    names = (f"{backbone}-{data}" for backbone in BACKBONES for data in TABLE_2_DATA)
    return {name: runs for name in names if (runs := Results(f"atmix/{name}").runs)}


def measure(experiment, method):
    """One method beside plain training and TF-IDF, whose runs all methods share."""
    from clausewise import compare

    texts, labels = labelled(experiment.data, "train", experiment.train_rows)
    result = compare(
        texts,
        labels,
        test=labelled(**{"name": experiment.data, "split": "test", **experiment.test}),
        backbones=experiment.backbone,
        augments=[experiment.methods[method]],
        controls=["steps"] if method in experiment.controlled else [],
        seeds=experiment.seeds,
        epochs=experiment.epochs,
        class_weight="none",
        runs=WORK / f"atmix-{experiment.name}.jsonl",
        verbose=True,
    )
    plain, mixed, *control, tfidf = lines = result.pop("results")
    if refusals := [line["refused"] for line in lines if line["refused"]]:
        raise SystemExit(refusals[0])
    scores = {"plain": plain, "method": mixed, "TF-IDF": tfidf} | ({"control": control[0]} if control else {})
    return result | {
        "backbone": experiment.backbone,
        "augment": experiment.methods[method],
        "classes": dict(Counter(labels)),
        "scores": {name: line["scores"] for name, line in scores.items()},
        "seconds": {name: line["seconds"] for name, line in scores.items()},
        "best_epochs": [run["training"]["best_epoch"] for run in mixed["runs"]],
        "history": [[{key: epoch.get(key) for key in _HISTORY} for epoch in run["history"]] for run in mixed["runs"]],
    }


def run(wanted, experiment):
    for method in experiment.methods:
        if not wanted or method in wanted:
            experiment.results.run(method, partial(measure, experiment, method))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backbones", nargs="+", choices=BACKBONES)
    parser.add_argument("--data", nargs="*", default=TABLE_2_DATA, help="run only these data sets")
    parser.add_argument("--methods", nargs="*", help="run only these methods")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    experiments = [
        experiment(backbone, data)
        for backbone in arguments.backbones
        for data in arguments.data
        if backbone == "bert" or data in TABLE_3_DATA
    ]
    each(partial(run, arguments.methods), experiments, arguments.workers)
    write_pages()


if __name__ == "__main__":
    main()
