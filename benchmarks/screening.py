"""How much of exact DSA's gain the shortlist keeps, for each backbone and each way to estimate a candidate's R."""

import numpy as np
import torch

from benchmarks.common import Results, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages
from clausewise import ATMix, TextClassifier
from clausewise.augment import dsa
from clausewise.core.progress import Reporter
from clausewise.extend import Backbone, Examples, MaxPooled
from clausewise.training.distributed import ProcessGroup
from clausewise.training.hooks import TrainingData
from clausewise.training.network import Network, TrainingEncoder

BACKBONES = {
    "MiniLM-L6": "sentence-transformers/all-MiniLM-L6-v2",
    "SANet": "sanet:vectors=none",
    "TextCNN": "textcnn:vectors=none",
}
ESTIMATES = {"mean": Backbone.join, "maximum": MaxPooled.join}
ROWS, TARGETS = 2000, 60


def training_data(model, texts, labels):
    """What an augmenter would get, were this trained model to train for another epoch."""
    encoder = TrainingEncoder(model.encoder.backbone, False, ProcessGroup(model.encoder.device), None)
    network = Network(encoder, torch.nn.Linear(encoder.width, len(model.task.classes)), model.task)
    network.set_head(model.head)
    examples = Examples(texts, model.task.encode(labels))
    return TrainingData(network, examples, model.tokenizer.tokenize(texts), 0, Reporter())


def measure(backbone):
    texts, labels = labelled("sst2", "train", ROWS)
    model = TextClassifier(backbone, "none", epochs=1).fit(texts, labels).predictor_
    data, represent = training_data(model, texts, labels), model.encoder.represent

    def cosine(**settings):
        mixes = (
            ATMix(unit="punctuation", max_targets=TARGETS, **settings)
            .start(data)
            .select(1, np.random.default_rng(0))
            .examples
        )
        moved, targets = represent(mixes.texts), represent([origin.target for origin in mixes.origins])
        towards = model.head.weight[mixes.labels]
        return float(np.mean([dsa.cosines(a[None], b, c) for a, b, c in zip(moved, targets, towards, strict=True)]))

    result = {"random": cosine(selection="random"), "exact": cosine(shortlist=None)}
    for name, join in ESTIMATES.items():
        model.encoder.backbone.join = join.__get__(model.encoder.backbone)
        result[name] = cosine(shortlist=8)
    return result


def sections():
    runs, rows = Results("screening").runs, []
    for name, run in runs.items():
        kept = [(run[estimate] - run["random"]) / (run["exact"] - run["random"]) for estimate in ESTIMATES]
        rows.append([name, f"{run['random']:.2f}", f"{run['exact']:.2f}", *(f"{share:.0%}" for share in kept)])
    header = ["Backbone", "Cosine, random", "Cosine, exact", "Gain kept, by the mean", "Gain kept, by the maximum"]
    yield "how-it-works/atmix.md", "screening", paragraphs(table(header, rows), made_by("screening", runs.values()))


def main():
    for name, backbone in BACKBONES.items():
        Results("screening").run(name, lambda backbone=backbone: measure(backbone))
    write_pages()


if __name__ == "__main__":
    main()
