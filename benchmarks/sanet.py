"""The SANet poster's Tables 1 and 2 and Figures 2 to 4, with its own configuration and with our default.

A cell is a data set, a model and a size. It is trained with and without attention on the same seeds, by the product's
default recipe.
"""

import argparse
import json
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks.common import WORK, Results, data_path, each, labelled, timed_command
from benchmarks.pages import write_pages

TOPICS = ["ag-news"]
SENTIMENT = ["yelp-sentences", "amazon-polarity", "sst2"]
DATA = [*TOPICS, *SENTIMENT]
MAIN = ["ag-news", "yelp-sentences"]
"""The topic and the sentiment data on which the claims are judged."""
MODELS = {
    "poster": ("sanet-poster", ""),
    "poster, GloVe": ("sanet-poster", ",vectors={glove}"),
    "default": ("sanet", ""),
    "default, random vectors": ("sanet", ",vectors=none"),
}
SIZES = {"base": "", "big": "-big"}
SEEDS = 3
ATTENTION_ROWS = 1000
# Model-written, since the data sets' own texts may not be passed on.
EXAMPLES = {
    "topics": "Why did oil prices rise on Monday as investors waited for the bank's report ?",
    "sentiment": "The food was not good and the service was never friendly , so we will not be back",
}


class Cell(NamedTuple):
    """A model on a data set."""

    data: str
    model: str
    size: str

    def key(self, attention, seed):
        return f"{self.model}, {self.size}, {'SANet' if attention else 'baseline'}, seed {seed}"

    def backbone(self, attention):
        name, settings = MODELS[self.model]
        glove = data_path("glove/glove.6B.50d.trimmed.txt.gz").as_posix()
        return f"{name}{SIZES[self.size]}:attention={attention}{settings.format(glove=glove)}"


def cells(data, models, sizes):
    return [Cell(*cell) for cell in product(data, models, sizes)]


CELLS = [
    *cells(MAIN, ["poster"], SIZES),
    *cells(MAIN, ["poster, GloVe"], ["base"]),
    *cells(MAIN, ["default"], SIZES),
    *cells(["amazon-polarity", "sst2"], ["poster", "default", "default, random vectors"], ["base"]),
]


def measure(cell, attention, seed):
    from clausewise import TextClassifier
    from clausewise.backbones.settings.names import resolve_backbone
    from clausewise.text import split_words
    from clausewise.training.recipe import from_scratch

    backbone, train = resolve_backbone(cell.backbone(attention)), labelled(cell.data, "train")
    backbone.batch_size = from_scratch(backbone, len(train[0]), 1).batch_size  # Or a GPU would get larger batches.
    model = TextClassifier(backbone, "none", random_state=seed).fit(*train)
    texts, labels = labelled(cell.data, "test")
    rng = np.random.default_rng(0)
    shuffled = [" ".join(rng.permutation(text.split())) for text in texts[:ATTENTION_ROWS]]
    result = {
        "accuracy": model.score(texts, labels),
        "same_when_shuffled": float(np.mean(model.predict(shuffled) == model.predict(texts[:ATTENTION_ROWS]))),
        "best_epoch": model.training_["best_epoch"],
        "valid_accuracy": [epoch["valid_accuracy"] for epoch in model.history_],
    }
    if attention:
        scores = model.evaluate(texts[:ATTENTION_ROWS], labels[:ATTENTION_ROWS], attention=True)
        result["attention"] = scores["attention"]
    if attention and seed == 0 and cell.size == "base" and cell.model in ("poster", "default"):
        shown = [text for text in texts[:500] if 12 <= len(split_words(text)) <= 40][:2]
        example = model.attention(EXAMPLES["topics" if cell.data in TOPICS else "sentiment"])
        result["maps"] = [model.attention(text).matrix.astype(float).round(3).tolist() for text in shown]
        result["example"] = {"words": example.words, "matrix": example.matrix.astype(float).round(3).tolist()}
    return result


def describe_data(name):
    from clausewise.analysis.baseline import tfidf_classifier
    from clausewise.text import split_words

    texts, labels = labelled(name, "train")
    lengths = [len(split_words(text)) for text in texts]
    return {
        "accuracy": tfidf_classifier().fit(texts, labels).score(*labelled(name, "test")),
        "train_rows": len(texts),
        "median_words": float(np.median(lengths)),
        "lengths": np.bincount(np.minimum(lengths, 400) // 5, minlength=81).tolist(),
    }


def run(job):
    cell, attention, seed = job
    Results(f"sanet/{cell.data}").run(cell.key(attention, seed), partial(measure, *job))


def measure_cost():
    """The time to train ag-news, and the memory to train on and read texts of 20,000 words."""
    folder, long_file = WORK / "sanet" / "timed", WORK / "long.jsonl"
    options = ["-o", folder, "--backbone", "sanet", "--augment", "none"]
    seconds = timed_command("train", data_path("ag-news/train.jsonl.gz"), *options).seconds
    words = " ".join(labelled("yelp-polarity", "train", 1000)[0]).split()
    rows = [{"text": " ".join(words[start : start + 20_000]), "label": f"class {start}"} for start in (0, 20_000)]
    long_file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    columns = ["--text", "text", "--label", "label"]
    reading = timed_command("predict", folder, long_file, *columns).peak_gb
    training = timed_command("train", long_file, *options, *columns, "--epochs", 1).peak_gb
    return {"ag_news_seconds": seconds, "long_predict_gb": reading, "long_train_gb": training}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["accuracy", "cost"], help="run `cost` alone on the machine")
    for name, choices in zip(Cell._fields, (DATA, MODELS, SIZES), strict=True):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=list(choices), help="run only these")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.step == "accuracy":
        for data in arguments.data:
            Results(f"sanet/{data}").run("TF-IDF", partial(describe_data, data))
        wanted = cells(arguments.data, arguments.model, arguments.size)
        jobs = product([cell for cell in CELLS if cell in wanted], (True, False), range(SEEDS))
        each(run, list(jobs), arguments.workers)
    else:
        Results("sanet/cost").run("cost", measure_cost)
    write_pages()


if __name__ == "__main__":
    main()
