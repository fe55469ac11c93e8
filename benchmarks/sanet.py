"""The SANet poster's Tables 1 and 2 and Figures 2 to 4, with its own configuration and with our default.

A cell is a data set, a configuration, a size and a kind of word vectors. It is trained with and without attention, on
the same three seeds. Every setting is pinned here.
"""

import argparse
import json
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks.common import WORK, Results, data_path, each, labelled, timed_command
from benchmarks.pages import write_pages

TOPICS = ["ag-news", "dbpedia14", "yahoo-questions"]
SENTIMENT = ["yelp-polarity", "yelp-full", "amazon-full", "amazon-polarity"]
LARGE = "yelp-sentences"
DATA = [*TOPICS, *SENTIMENT, LARGE]
CONFIGURATIONS = {
    "poster": "poster=true,heads=1,max_distance=0,position_scale=1",
    "default": "poster=false,heads=4,max_distance=8,position_scale=0.02",
}
SIZES = {"base": "blocks=1,hidden=128,embedding=100", "big": "blocks=2,hidden=256,embedding=200"}
VECTORS = ("random", "GloVe")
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
    configuration: str
    size: str
    vectors: str

    def key(self, attention, seed):
        return f"{self.configuration} {self.size} {self.vectors} {'SANet' if attention else 'baseline'} seed {seed}"

    def settings(self, attention):
        """The backbone and the epochs: what the default recipe gives at these sizes."""
        large, small = self.data == LARGE, self.data in SENTIMENT
        rate = (1e-3 if large else 5e-4) / (2 if self.size == "big" else 1)
        word_dropout = 0 if self.configuration == "poster" else 0.2 if large else 0.4
        vectors = next(data_path("glove").glob("*.txt*")).as_posix() if self.vectors == "GloVe" else "none"
        backbone = (
            f"sanet:{CONFIGURATIONS[self.configuration]},{SIZES[self.size]},attention={attention},dropout=0.1,"
            f"word_dropout={word_dropout},learning_rate={rate},batch_size={128 if large else 32 if small else 64},"
            f"weight_decay=0.01,min_count={1 if small or self.vectors == 'GloVe' else 2},vectors={vectors}"
        )
        return backbone, 4 if large else 7 if self.data == "amazon-polarity" else 5


def measure(cell, attention, seed):
    from clausewise import TextClassifier
    from clausewise.text import split_words

    backbone, epochs = cell.settings(attention)
    model = TextClassifier(backbone, "none", epochs=epochs, random_state=seed).fit(*labelled(cell.data, "train"))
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
    if attention and seed == 0 and (cell.size, cell.vectors) == ("base", "random"):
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


def run(attentions, cell):
    results = Results(f"sanet/{cell.data}")
    results.run("TF-IDF", partial(describe_data, cell.data))
    for seed, attention in product(range(SEEDS), attentions):
        results.run(cell.key(attention, seed), partial(measure, cell, attention, seed))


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
    for name, choices in zip(Cell._fields, (DATA, CONFIGURATIONS, SIZES, VECTORS), strict=True):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=list(choices), help="run only these")
    parser.add_argument("--no-baseline", action="store_true", help="leave out the models without attention")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.step == "accuracy":
        cells = [Cell(*cell) for cell in product(*(getattr(arguments, name) for name in Cell._fields))]
        each(partial(run, [True] if arguments.no_baseline else [True, False]), cells, arguments.workers)
    else:
        Results("sanet/cost").run("cost", measure_cost)
    write_pages()


if __name__ == "__main__":
    main()
