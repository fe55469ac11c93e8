"""Our explanations beside SHAP, LIME, Captum and Interpreto: one model and the same sentences.

Needs `pip install -r benchmarks/requirements.txt`. Run the `time` part alone on the machine, and `duel` with
OMP_NUM_THREADS=1.
"""

import argparse
import functools
import os
import sys
import time
from importlib.metadata import version
from itertools import product
from unittest.mock import patch

import numpy as np

from benchmarks.common import Results, made_by, paragraphs, publish, records, table
from benchmarks.explain_data import SMALL_FOLDER, column, small_model
from clausewise.cli.process import prepare_process
from clausewise.core.arrays import ranking
from clausewise.explain import combined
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
DUEL = [PEERS["interpreto"], "clausewise, default, without 8 bits", OURS["word auto"]]
TITLES = {f"word {name}": title for name, title in PEERS.items()} | OURS


@functools.cache
def explainers(libraries=tuple(PEERS)):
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

    found = {f"word {name}": functools.partial(theirs, getattr(peers, name)()) for name in libraries}
    return classifier, found | {key: functools.partial(ours, *key.split()) for key in OURS}


def sentences(count):
    return column(records("sst2", "test", count), "text")


def quality(key):
    classifier, functions = explainers()
    return scored(classifier, map(functions[key], sentences(SENTENCES)))


def scored(classifier, explanations):
    """From each sentence's spans and their scores."""
    rankings = [[[spans[index] for index in ranking(np.array(scores))]] for spans, scores in explanations]
    falls = faithfulness(classifier.predictor_, sentences(SENTENCES), rankings)[:, 0]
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


def duel():
    """Our default, the same without 8 bits, and the fastest peer: in turns, in CPU time, on one thread."""
    (classifier, functions), texts = explainers(("interpreto",)), sentences(SENTENCES + 1)

    def exact(text):
        with patch.object(combined, "FEW_WORDS", np.inf):
            return functions["word auto"](text)

    rivals = dict(zip(DUEL, [functions["word interpreto"], exact, functions["word auto"]], strict=True))
    seconds, found = dict.fromkeys(DUEL, 0.0), {name: [] for name in DUEL}
    for explain in rivals.values():
        explain(texts[-1])  # Warms up.
    for text, (name, explain) in product(texts[:SENTENCES], rivals.items()):
        start = time.process_time()
        found[name].append(explain(text))
        seconds[name] += (time.process_time() - start) / SENTENCES
    return {"seconds": seconds, "scores": {name: scored(classifier, own) for name, own in found.items()}}


def duel_table(run):
    seconds, falls = run["seconds"], {name: np.array(own["comprehensiveness"]) for name, own in run["scores"].items()}
    rows = [
        [
            name,
            f"{1000 * seconds[name]:.0f}",
            f"{seconds[DUEL[0]] / seconds[name]:.1f}×",
            f"{falls[name].mean():.3f}",
            gain(falls[name], falls[DUEL[0]]) if name != DUEL[0] else "",
            f"{run['scores'][name]['sufficiency']:.3f}",
        ]
        for name in DUEL
    ]
    header = ["Explainer", "One sentence (CPU ms)", "Speed", "Comprehensiveness", "Gain", "Sufficiency ↓"]
    return paragraphs(table(header, rows), made_by("explain_peers duel", [run]))


def gain(falls, reference):
    return f"{(falls - reference).mean():+.3f} ± {(falls - reference).std(ddof=1) / len(falls) ** 0.5:.3f}"


def sections():
    runs = Results("explain_peers").runs
    yield "benchmarks/explanations.md", "duel", duel_table(runs.pop("duel"))
    seconds, shap, rows = runs["time"]["seconds"], np.array(runs["word shap"]["comprehensiveness"]), []
    for key, title in TITLES.items():
        unit, falls = key.split()[0], np.array(runs[key]["comprehensiveness"])
        gap = "" if key == "word shap" else gain(falls, shap) if unit == "word" else "other unit"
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
    parser.add_argument("parts", nargs="*", default=["quality", "time"], help="any of quality, time and duel")
    parts = parser.parse_args().parts
    prepare_process()
    results = Results("explain_peers")
    for key in TITLES if "quality" in parts else []:
        results.run(key, functools.partial(quality, key))
    if "time" in parts:
        results.run("time", speed)
    if "duel" in parts:
        if os.environ.get("OMP_NUM_THREADS") != "1":
            sys.exit("The duel runs on one thread. Set OMP_NUM_THREADS=1.")
        results.run("duel", duel)
    for section in sections():
        publish(*section)


if __name__ == "__main__":
    main()
