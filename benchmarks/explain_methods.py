"""Every explanation method: agreement with people, faithfulness and time. Run the `time` part alone on the machine."""

import argparse
import functools
import time

from benchmarks.common import WORK, Results, labelled, made_by, paragraphs, records, table
from benchmarks.explain_data import column, e5_model, scoring_reviews, small_model
from benchmarks.pages import write_pages
from clausewise import TextClassifier
from clausewise.cli.process import prepare_process
from clausewise.metrics.explanations import agreement_scores, faithfulness_scores
from clausewise.text import split_words

FAST, SLOW, BASELINES = ["combined", "alone", "attention"], ["occlusion", "shapley", "gradients"], ["random", "longest"]
UNITS = ["clause", "word"]
ON_SANET = ["cam", "combined"]
WORD_SENTENCES = 40
TIMED_SENTENCES = 12
FEW_REVIEWS = 10


def sanet():
    folder = WORK / "sst2-sanet"
    if not folder.exists():
        TextClassifier("sanet", "none").fit(*labelled("sst2", "train")).save(folder)
    return TextClassifier.load(folder)


MODELS = {
    "e5": functools.cache(e5_model),
    "small": functools.cache(small_model),
    "sanet": functools.cache(sanet),
}


def rows_of(data, unit):
    if data == "sentences":
        return records("sst2-evidence", "dev") if unit == "clause" else records("sst2", "test", WORD_SENTENCES)
    return scoring_reviews()[: FEW_REVIEWS if data == "few reviews" else None]


def quality(model, data, unit, method):
    """The default method's record also holds the baselines, which rank the same spans."""
    classifier, rows = MODELS[model](), rows_of(data, unit)
    found = classifier.explain(column(rows, "text"), method, unit, clauses=column(rows, "clauses"))
    names = [method, *BASELINES] if method == "combined" and model != "sanet" else [method]
    scores = {name: {} for name in names} | agreement_scores(found, column(rows, "rationales"), names)[1]
    if data == "sentences":
        for name, values in faithfulness_scores(classifier.predictor_, found, names).items():
            scores[name] |= values
    right = sum(each.prediction == row["label"] for each, row in zip(found, rows, strict=True))
    return {"rows": len(rows), "accuracy": right / len(rows), "scores": scores}


def speed(model, unit, method):
    classifier = MODELS[model]()
    text = " ".join(column(scoring_reviews(), "text"))

    def opening(words):
        return text[: split_words(text)[words][0]]

    def seconds(texts):
        start = time.perf_counter()
        classifier.explain(texts, method, unit)
        return (time.perf_counter() - start) / len(texts)

    sentences = column(records("sst2-evidence", "dev", TIMED_SENTENCES + 1), "text")
    seconds(sentences[-1:])  # Warms up.
    result = {"sentence": seconds(sentences[:-1]), "200 words": seconds([opening(200)])}
    return result | ({"3000 words": seconds([opening(3000)])} if method == "combined" else {})


def lines():
    """Each row of the table: model, unit and method."""
    for unit in UNITS:
        yield from (("e5", unit, method) for method in FAST + SLOW + BASELINES)
        yield from (("sanet", unit, method) for method in ON_SANET)


def quality_jobs():
    for model, unit, method in lines():
        if method not in BASELINES:
            yield model, "sentences", unit, method
            if method not in SLOW:
                yield model, "reviews", unit, method
    yield from (("small", "few reviews", "clause", method) for method in FAST + SLOW)


def sections():
    runs, times = Results("explain_methods").runs, Results("explain_time").runs

    def figure(model, data, unit, method, metric):
        run = runs.get(f"{model} {data} {unit} {'combined' if method in BASELINES else method}", {"scores": {}})
        value = run["scores"].get(method, {}).get(metric)
        return "–" if value is None else f"{value:.3f}"

    rows = []
    for model, unit, method in lines():
        cells = [
            figure(model, "sentences", unit, method, name) for name in ("acc@1@1", "comprehensiveness", "sufficiency")
        ]
        cells += [figure(model, "reviews", unit, method, name) for name in ("acc@1@1", "acc@3@3", "average_precision")]
        cells.append(figure("small", "few reviews", unit, method, "average_precision") if model == "e5" else "–")
        timed = times.get(f"{model} {unit} {method}")
        cells += [f"{1000 * timed['sentence']:.1f}", f"{timed['200 words']:.2f}"] if timed else ["–", "–"]
        name = f"*{method}*" if method in BASELINES else f"`{method}` (SANet)" if model == "sanet" else f"`{method}`"
        rows.append([unit, f"**{name}**" if (model, method) == ("e5", "combined") else name, *cells])
    header = ["Unit", "Method", "Sentences: ACC@1@1", "Comprehensiveness", "Sufficiency ↓", "Reviews: ACC@1@1"]
    header += ["ACC@3@3", "AP", "AP, small model", "One sentence (ms)", "200 words (s)"]
    long = [f"{times[f'e5 {unit} combined']['3000 words']:.1f} s by {unit}" for unit in UNITS]
    right = {model: runs[f"{model} reviews clause combined"]["accuracy"] for model in ("e5", "sanet")}
    yield (
        "benchmarks/explanations.md",
        "methods",
        paragraphs(
            table(header, rows),
            f"`combined` explains 3,000 words in {' and '.join(long)}.\n"
            f"The e5 model classifies {right['e5']:.0%} of the reviews correctly, and SANet {right['sanet']:.0%}.",
            made_by("explain_methods", [*runs.values(), *times.values()]),
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["quality", "time"], help="quality, time, or both")
    parts = parser.parse_args().parts
    prepare_process()
    results, times = Results("explain_methods"), Results("explain_time")
    for job in quality_jobs() if "quality" in parts else []:
        results.run(" ".join(job), functools.partial(quality, *job))
    for job in lines() if "time" in parts else []:
        if job[2] not in BASELINES:
            times.run(" ".join(job), functools.partial(speed, *job))
    write_pages()


if __name__ == "__main__":
    main()
