"""Accuracy against speed: small models of ours and of others, beside the engines of `benchmarks.engines`.

The trained models are kept. So after `--train`, a run does nothing but the timing.
"""

import argparse
import time
from functools import partial

import joblib
import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import WORK, Results, labelled, made_by, paragraphs, table, trained_model
from benchmarks.engines import by_processor, processor
from benchmarks.explain_data import SMALL
from benchmarks.pages import write_pages
from clausewise.cli.process import prepare_process

PEERS = WORK.parent / "frontier"
"""The peers' models, which do not depend on the commit."""
_PASSES, _NETWORKS = 9, ("clausewise sanet", "clausewise textcnn")


def ours(name, backbone):
    from clausewise import TextClassifier

    return TextClassifier.load(trained_model(name, None, backbone)).predict


def tfidf(name):
    from clausewise.analysis.baseline import tfidf_classifier

    if not (file := PEERS / f"{name}-tfidf.joblib").exists():
        joblib.dump(tfidf_classifier().fit(*labelled(name, "train")), file)
    return joblib.load(file).predict


def fasttext(name):
    """With word pairs, and the number of epochs that is best on a tenth of the training rows."""
    import fasttext

    file, (texts, labels) = PEERS / f"{name}-fasttext.bin", labelled(name, "train")

    lines = [f"__label__{label} {text.lower()}\n" for text, label in zip(texts, labels, strict=True)]

    def trained(epochs, start=0):
        (rows := file.with_suffix(".txt")).write_text("".join(lines[start:]), encoding="utf-8")
        return fasttext.train_supervised(str(rows), epoch=epochs, wordNgrams=2, bucket=200_000, thread=1, verbose=0)

    def predicting(model):
        return lambda texts: [row[0].removeprefix("__label__") for row in model.predict([*map(str.lower, texts)])[0]]

    def accuracy(epochs):
        held = len(texts) // 10
        return np.mean(np.array(predicting(trained(epochs, held))(texts[:held])) == labels[:held])

    if not file.exists():
        trained(max((5, 10, 25, 50), key=accuracy)).save_model(str(file))
    return predicting(fasttext.load_model(str(file)))


def model2vec(name):
    """Its own distillation of a sentence encoder, and its own classifier with the defaults."""
    from model2vec import StaticModel
    from model2vec.inference import StaticModelPipeline

    distilled, folder = PEERS / "model2vec", PEERS / f"{name}-model2vec"
    if not folder.exists():
        from model2vec.distill import distill
        from model2vec.train import StaticModelForClassification

        if not distilled.exists():
            distill(SMALL, device="cpu").save_pretrained(distilled)
        classifier = StaticModelForClassification.from_static_model(model=StaticModel.from_pretrained(distilled))
        classifier.fit(*labelled(name, "train"), device="cpu").to_pipeline().save_pretrained(folder)
    return StaticModelPipeline.from_pretrained(folder).predict


MODELS = {
    "clausewise static": lambda name: ours(name, "static"),
    "model2vec": model2vec,
    "fastText": fasttext,
    "TF-IDF and an SVM": tfidf,
    "clausewise sanet": lambda name: ours(name, "sanet"),
    "clausewise textcnn": lambda name: ours(name, "textcnn"),
}
"""Each trains its model unless that is kept, and gives its function from texts to labels."""
CELLS = [*(("sst2", model) for model in MODELS), *(("ag-news", model) for model in [*MODELS][:3])]
FROM_ENGINES = {
    "fast": "clausewise --fast",
    "exact": "clausewise",
    "openvino int8": "OpenVINO int8",
    "onnxruntime int8": "ONNX Runtime int8",
    "ctranslate2": "CTranslate2 int8",
    "pipeline": "pipeline",
}
_ABOVE, _LEFT, _RIGHT = ((0, 9), "center"), ((-8, -4), "right"), ((8, -4), "left")
_LABEL_PLACES = {
    "clausewise": _ABOVE,
    "TF-IDF and an SVM": _ABOVE,
    "clausewise textcnn": _LEFT,
    "clausewise static": _ABOVE,
}


def measure(name, model):
    """The median of several passes over the test rows, after one over some training rows."""
    predict, (texts, labels), times = MODELS[model](name), labelled(name, "test"), []
    predict(labelled(name, "train", 1000)[0])
    for _ in range(_PASSES):
        start = time.perf_counter()
        predicted = predict(texts)
        times.append(time.perf_counter() - start)
    return {"rows": len(texts), "seconds": np.median(times), "accuracy": np.mean(np.array(predicted) == labels)}


def sections():
    runs = Results("frontier").runs
    rows = [
        [*key.split(" ", 1), f"{run['rows'] / run['seconds']:,.0f}", f"{run['accuracy']:.1%}"]
        for key, run in sorted(runs.items(), key=lambda item: (item[1]["rows"], item[1]["seconds"]))
    ]
    body = table(["Data", "Model", "Texts a second", "Accuracy"], rows)
    yield "benchmarks/speed.md", "frontier", paragraphs(body, made_by("frontier", runs.values()))


def figures():
    small = {key.removeprefix("sst2 "): run for key, run in Results("frontier").runs.items() if key.startswith("sst2 ")}
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    where = processor(max(small.values(), key=lambda run: run["committed_at"]))
    small = {title: run for title, run in small.items() if processor(run) == where}
    runs = {title: by_processor()[where][f"sst2 {name}"] for name, title in FROM_ENGINES.items()} | small
    axes = figure.subplots()
    points = {title: (run["rows"] / run["seconds"], 100 * run["accuracy"]) for title, run in runs.items()}
    # The peer engines crowd together. Their names hang below in steps, the slowest lowest, so no line crosses a name.
    hung = sorted(
        (FROM_ENGINES[name] for name in FROM_ENGINES.keys() - {"fast", "exact"}), key=points.get, reverse=True
    )
    for title, point in points.items():
        colour, marker = ("#0b62a4", "o") if title.startswith("clausewise") else ("#555555", "s")
        axes.scatter(*point, color=colour, marker=marker, zorder=2)
        place, side = _LABEL_PLACES.get(title, _RIGHT)
        if title in hung:
            foot = point[0], points["clausewise"][1] - 1.5 - hung.index(title)
            axes.plot(*zip(point, foot, strict=True), color=colour, linewidth=0.6)
            point, place = foot, (3, -2)
        axes.annotate(title, point, place, textcoords="offset points", color=colour, ha=side, fontsize=9)
    axes.set(xscale="log", xlabel=f"Sentences a second on 2 cores of an {where}", ylabel="Accuracy on SST-2 (%)")
    axes.margins(0.12)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    yield "accuracy-speed.png", figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", action="store_true", help="time nothing")
    parser.add_argument("--quick", action="store_true", help="leave out SANet and TextCNN, which train for minutes")
    options = parser.parse_args()
    prepare_process()
    PEERS.mkdir(parents=True, exist_ok=True)
    cells = [(name, model) for name, model in CELLS if not (options.quick and model in _NETWORKS)]
    for name, model in cells:
        MODELS[model](name)
    if not options.train:
        for name, model in cells:
            Results("frontier").run(f"{name} {model}", partial(measure, name, model))
        write_pages()


if __name__ == "__main__":
    main()
