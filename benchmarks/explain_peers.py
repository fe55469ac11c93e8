"""Our explanations beside SHAP, LIME, Captum and Interpreto: one model and the same sentences.

Needs `pip install -r benchmarks/requirements.txt`. Run the `time` part alone on the machine.
"""

import argparse
import functools
import time
from importlib.metadata import version

import numpy as np

from benchmarks.common import Results, made_by, paragraphs, records, table
from benchmarks.explain_data import SMALL_FOLDER, column, small_model
from benchmarks.pages import write_pages
from clausewise.cli.process import prepare_process
from clausewise.core.arrays import ranking
from clausewise.metrics.faithfulness import faithfulness
from clausewise.text import split_words

SENTENCES = 40
TIMED_SENTENCES = 15
PEERS = {
    "shap": "SHAP, default text explainer",
    "lime": "LIME, 500 samples",
    "captum": "Captum, integrated gradients",
    "interpreto": "Interpreto, occlusion",
}
OURS = {
    "word auto": "**clausewise, default**",
    "word alone": "clausewise, `alone`",
    "word shapley": "clausewise, `shapley`",
    "word gradients": "clausewise, `gradients`",
    "clause auto": "**clausewise, default**",
    "clause shapley": "clausewise, `shapley`",
}
TITLES = {f"word {name}": title for name, title in PEERS.items()} | OURS


@functools.cache
def explainers():
    """The classifier, and for each explainer a function from a text to its spans and their scores."""
    from benchmarks.explain_adapters import Peers, by_word

    classifier = small_model()
    peers = Peers(SMALL_FOLDER)
    texts = sentences(SENTENCES + 1)
    probabilities = classifier.predict_proba(texts)
    np.testing.assert_allclose(peers.probabilities(texts), probabilities, atol=1e-4)
    targets = dict(zip(texts, probabilities.argmax(1).tolist(), strict=True))

    def theirs(explain, text):
        words = split_words(text)
        return words, by_word(words, explain(text, targets[text]))

    def ours(unit, method, text):
        spans = classifier.explain([text], method, unit)[0].spans
        return [span[:2] for span in spans], [span.score for span in spans]

    found = {f"word {name}": functools.partial(theirs, getattr(peers, name)()) for name in PEERS}
    return classifier, found | {key: functools.partial(ours, *key.split()) for key in OURS}


def sentences(count):
    return column(records("sst2", "test", count), "text")


def quality(key):
    (classifier, functions), texts = explainers(), sentences(SENTENCES)
    rankings = [[[spans[index] for index in ranking(np.array(scores))]] for spans, scores in map(functions[key], texts)]
    falls = faithfulness(classifier.predictor_, texts, rankings)[:, 0]
    return {"comprehensiveness": falls[:, 0].tolist(), "sufficiency": falls[:, 1].mean()}


def speed():
    functions = explainers()[1]
    seconds = dict.fromkeys(functions, 0.0)
    for explain in functions.values():
        explain(sentences(SENTENCES + 1)[-1])  # Warms up.
    for text in sentences(TIMED_SENTENCES):  # In turns, so that a slow moment slows all alike.
        for key, explain in functions.items():
            start = time.perf_counter()
            explain(text)
            seconds[key] += (time.perf_counter() - start) / TIMED_SENTENCES
    return {"seconds": seconds, "versions": {name: version(name) for name in PEERS}}


def sections():
    runs = Results("explain_peers").runs
    seconds, shap, rows = runs["time"]["seconds"], np.array(runs["word shap"]["comprehensiveness"]), []
    for key, title in TITLES.items():
        unit, falls = key.split()[0], np.array(runs[key]["comprehensiveness"])
        gap = f"{(falls - shap).mean():+.3f} ± {(falls - shap).std(ddof=1) / len(falls) ** 0.5:.3f}"
        gap = "" if key == "word shap" else gap if unit == "word" else "other unit"
        ratio = f"{seconds['word shap'] / seconds[key]:.1f}×" if unit == "word" else "other unit"
        times = [f"{1000 * seconds[key]:,.0f}", ratio]
        rows.append([title, unit, *times, f"{falls.mean():.3f}", gap, f"{runs[key]['sufficiency']:.3f}"])
    header = ["Explainer", "Unit", "One sentence (ms)", "Speed, SHAP = 1", "Comprehensiveness", "Gain over SHAP"]
    versions = ", ".join(f"{name} {number}" for name, number in runs["time"]["versions"].items())
    note = f"The libraries are {versions}."
    body = table([*header, "Sufficiency ↓"], rows)
    yield "benchmarks/explanations.md", "peers", paragraphs(body, note, made_by("explain_peers", runs.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["quality", "time"], help="quality, time, or both")
    parts = parser.parse_args().parts
    prepare_process()
    results = Results("explain_peers")
    for key in TITLES if "quality" in parts else []:
        results.run(key, functools.partial(quality, key))
    if "time" in parts:
        results.run("time", speed)
    write_pages()


if __name__ == "__main__":
    main()
