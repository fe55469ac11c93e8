"""Accuracy against speed on sst2: small models of ours and of others, beside the engines of `benchmarks.engines`."""

import time

import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import WORK, Results, labelled, made_by, paragraphs, table, trained_model
from benchmarks.engines import by_processor, processor
from benchmarks.explain_data import SMALL
from benchmarks.pages import write_pages
from clausewise.cli.process import prepare_process


def ours(backbone):
    from clausewise import TextClassifier

    return TextClassifier.load(trained_model("sst2", None, backbone)).predict


def tfidf():
    from clausewise.analysis.baseline import tfidf_classifier

    return tfidf_classifier().fit(*labelled("sst2", "train")).predict


def fasttext():
    """With word pairs, and the number of epochs that is best on the dev rows."""
    import fasttext

    file, (texts, labels) = WORK / "fasttext.txt", labelled("sst2", "dev")
    lines = (f"__label__{label} {text.lower()}\n" for text, label in zip(*labelled("sst2", "train"), strict=True))
    file.write_text("".join(lines), encoding="utf-8")

    def trained(epochs):
        model = fasttext.train_supervised(str(file), epoch=epochs, wordNgrams=2, bucket=200_000, thread=1, verbose=0)
        return lambda texts: [row[0].removeprefix("__label__") for row in model.predict([*map(str.lower, texts)])[0]]

    return max(map(trained, (5, 10, 25, 50)), key=lambda predict: np.mean(np.array(predict(texts)) == labels))


def model2vec():
    """Its own distillation of a sentence encoder, and its own classifier with the defaults."""
    from model2vec.distill import distill
    from model2vec.train import StaticModelForClassification

    classifier = StaticModelForClassification.from_static_model(model=distill(SMALL, device="cpu"))
    return classifier.fit(*labelled("sst2", "train"), device="cpu").to_pipeline().predict


MODELS = {
    "clausewise textcnn": lambda: ours("textcnn"),
    "clausewise sanet": lambda: ours("sanet"),
    "TF-IDF and an SVM": tfidf,
    "fastText": fasttext,
    "model2vec": model2vec,
}
FROM_ENGINES = {
    "fast": "clausewise --fast",
    "exact": "clausewise",
    "openvino int8": "OpenVINO int8",
    "onnxruntime int8": "ONNX Runtime int8",
    "ctranslate2": "CTranslate2 int8",
    "pipeline": "pipeline",
}
_ABOVE, _LEFT, _RIGHT = ((0, 9), "center"), ((-8, -4), "right"), ((8, -4), "left")
_LABEL_PLACES = {"clausewise": _ABOVE, "TF-IDF and an SVM": _ABOVE, "clausewise textcnn": _LEFT}


def measure(name):
    """The median of five passes over the test rows."""
    predict, (texts, labels), times = MODELS[name](), labelled("sst2", "test"), []
    for _ in range(5):
        start = time.perf_counter()
        predicted = predict(texts)
        times.append(time.perf_counter() - start)
    return {"rows": len(texts), "seconds": np.median(times), "accuracy": np.mean(np.array(predicted) == labels)}


def sections():
    runs = Results("frontier").runs
    rows = [[name, f"{run['rows'] / run['seconds']:,.0f}", f"{run['accuracy']:.1%}"] for name, run in runs.items()]
    body = table(["Model", "Sentences a second", "Accuracy"], rows)
    yield "benchmarks/speed.md", "frontier", paragraphs(body, made_by("frontier", runs.values()))


def figures():
    small, figure = Results("frontier").runs, Figure(figsize=(8, 4.2), layout="constrained")
    (where,) = set(map(processor, small.values()))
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
    prepare_process()
    for name in MODELS:
        Results("frontier").run(name, lambda name=name: measure(name))
    write_pages()


if __name__ == "__main__":
    main()
