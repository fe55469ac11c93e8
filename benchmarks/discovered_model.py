"""How often a model that is trained from the unedited file of topics gives a row the topic that `discover` gave it."""

import json
from functools import partial

import numpy as np

from benchmarks.common import WORK, Results, each, made_by, paragraphs, records, table, timed_command
from benchmarks.pages import write_pages
from clausewise import TextClassifier
from clausewise.core.values import text_key
from clausewise.data import write_rows
from clausewise.data.class_list import read_classes

SETS = {
    "banking77": ("train", 5000),
    "airline-tweets": ("train", 5000),
    "threads-reviews": ("test", 5000),
    "hotel-reviews": ("test", 300),
}


def agreement(name):
    texts = [row["text"] for row in records(name, *SETS[name])]
    data, topics, model = (WORK / f"discovered-{name}{ending}" for ending in (".jsonl", ".csv", ""))
    write_rows(({"text": text} for text in texts), data)
    found = json.loads(timed_command("discover", data, "-o", topics, "--json").output)
    timed_command("train", data, "--classes", topics, "-o", model)
    examples = {text_key(text) for group in read_classes(str(topics)).examples for text in group.texts}
    rows = zip(texts, found["assigned"], TextClassifier.load(model).predict(texts), strict=True)
    outcomes = np.array(
        [[guess == own[0], guess in own, text_key(text) in examples] for text, own, guess in rows if own]
    )
    main, any_topic, is_example = outcomes.T
    return {
        "rows": len(texts),
        "topics": len(found["topics"]),
        "topics_a_row": np.mean([len(own) for own in found["assigned"] if own]),
        "main": main.mean(),
        "any": any_topic.mean(),
        "main_beyond_examples": main[~is_example].mean() if not is_example.all() else None,
    }


def run(name):
    Results("discovered_model").run(name, partial(agreement, name))


def sections():
    runs = Results("discovered_model").runs
    header = [
        "Data",
        "Rows",
        "Topics",
        "Topics a row",
        "Any of its topics",
        "Its main topic",
        "Main topic, not examples",
    ]
    rows = [
        [name, f"{run['rows']:,}", run["topics"], f"{run['topics_a_row']:.1f}"]
        + [f"{100 * run[key]:.1f}" for key in ("any", "main", "main_beyond_examples")]
        for name, run in runs.items()
    ]
    yield (
        "benchmarks/discovery.md",
        "model",
        paragraphs(table(header, rows), made_by("discovered_model", runs.values())),
    )


if __name__ == "__main__":
    each(run, SETS, workers=1)
    write_pages()
