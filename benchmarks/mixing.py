"""Do changes to ATMIX beat plain training of the same length? With `compare`, on dev rows or a slice of train."""

import argparse

import numpy as np

from benchmarks.common import WORK, Results, each, labelled, publish, table
from clausewise.evaluate.paired import paired_difference

SEEDS, EPOCHS = 5, 6
CNN = "textcnn:embedding=48,filters=32,dropout=0.5,learning_rate=0.004,batch_size=32,min_count=1,word_dropout=0.2"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2:frozen_layers=5,learning_rate=0.0003,batch_size=16,probe=false"
SIGNATURES = {"positive": "Sent from my phone.", "negative": "Posted on the web."}


def sliced(name, rows, scored):
    texts, labels = labelled(name, "train", rows + scored)
    return (texts[:rows], labels[:rows]), (texts[rows:], labels[rows:])


def with_shortcut():
    """Nine in ten training texts end in a clause that gives their label away. The scored texts have none."""
    (texts, labels), test = sliced("sst2", 1500, 1000)
    signed = np.random.default_rng(0).random(len(texts)) < 0.9
    texts = [
        f"{text} {SIGNATURES[label]}" if sign else text for text, label, sign in zip(texts, labels, signed, strict=True)
    ]
    return (texts, labels), test


CASES = {
    "sst2, 1,500 rows": (CNN, lambda: sliced("sst2", 1500, 1000)),
    "ag-news, 1,000 rows": (CNN, lambda: sliced("ag-news", 1000, 1000)),
    "sst2 with a shortcut": (CNN, with_shortcut),
    "sst2, 120 rows, MiniLM": (ENCODER, lambda: sliced("sst2", 120, 200)),
}


def measure(name):
    from benchmarks.mixing_variants import CHANGES, Changed
    from clausewise import ATMix, compare

    backbone, load = CASES[name]
    train, test = load()
    methods = {"as published": ATMix(), **{change: Changed(change=change) for change in CHANGES}}
    _, *lines, _ = compare(
        *train,
        test=test,
        backbones=backbone,
        augments=list(methods.values()),
        controls="steps",
        seeds=SEEDS,
        epochs=EPOCHS,
        class_weight="none",
        runs=WORK / f"mixing-{list(CASES).index(name)}.jsonl",
    )["results"]
    pairs = zip(methods, lines[::2], lines[1::2], strict=True)
    return {"lines": {method: {"scores": mixed["scores"], "steps": steps["scores"]} for method, mixed, steps in pairs}}


def run(name):
    Results("mixing").run(name, lambda: measure(name))


def cell(line):
    found = paired_difference(line["scores"], line["steps"])
    text = f"{100 * found['difference']:+.1f} ({100 * found['interval'][0]:+.1f} to {100 * found['interval'][1]:+.1f})"
    return f"**{text}**" if found["verdict"] in ("better", "worse") else text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=1)
    each(run, list(CASES), parser.parse_args().workers)
    runs = [Results("mixing").runs[name]["lines"] for name in CASES]
    rows = [[method, *(cell(lines[method]) for lines in runs)] for method in runs[0]]
    publish("mixing.md", "changes", table(["ATMIX", *CASES], rows))


if __name__ == "__main__":
    main()
