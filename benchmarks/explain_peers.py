"""Our explanations beside SHAP, LIME, Captum and Interpreto: one run, one model, the same sentences.

Needs `pip install -r benchmarks/requirements.txt`. Run it alone on the machine.
"""

import time
from importlib.metadata import version

import numpy as np

from benchmarks.common import Results, hardware, publish, records, table
from benchmarks.explain_data import SMALL_FOLDER, column, small_model
from clausewise.cli.process import prepare_process
from clausewise.evaluate.agreement import ranked
from clausewise.evaluate.faithfulness import faithfulness
from clausewise.text import split_words

SENTENCES = 50
PEERS = {
    "shap": "SHAP, default text explainer",
    "lime": "LIME, 500 samples",
    "captum": "Captum, integrated gradients",
    "interpreto": "Interpreto, occlusion",
}
OURS = {
    "word auto": "**ours, default**",
    "word alone": "ours, `alone`",
    "word shapley": "ours, `shapley`",
    "word gradients": "ours, `gradients`",
    "clause auto": "**ours, default**",
    "clause shapley": "ours, `shapley`",
}


def measure():
    from benchmarks.explain_adapters import Peers, by_word

    classifier = small_model()
    peers = Peers(SMALL_FOLDER, classifier._model)
    texts = column(records("sst2", "test", SENTENCES + 1), "text")
    probabilities = classifier.predict_proba(texts)
    np.testing.assert_allclose(peers.probabilities(texts), probabilities, atol=1e-4)
    targets = dict(zip(texts, probabilities.argmax(1).tolist(), strict=True))
    warm_up, texts = texts[-1], texts[:-1]

    def theirs(name):
        explain = getattr(peers, name)()

        def scored(text):
            words = split_words(text)
            return words, by_word(words, explain(text, targets[text]))

        return scored

    def ours(unit, method):
        def scored(text):
            spans = classifier.explain([text], method, unit)[0].spans
            return [span[:2] for span in spans], [span.score for span in spans]

        return scored

    explainers = {f"word {name}": theirs(name) for name in PEERS} | {key: ours(*key.split()) for key in OURS}
    seconds, rankings = dict.fromkeys(explainers, 0.0), [[] for _ in texts]
    for explain in explainers.values():
        explain(warm_up)
    for text, several in zip(texts, rankings, strict=True):  # In turns, so that a slow minute slows all alike.
        for key, explain in explainers.items():
            start = time.perf_counter()
            spans, scores = explain(text)
            seconds[key] += (time.perf_counter() - start) / len(texts)
            several.append([spans[index] for index in ranked(np.array(scores))])
    falls = faithfulness(classifier._model, texts, rankings)
    gaps = falls[:, :, 0] - falls[:, :1, 0]
    return {
        "sentences": len(texts),
        "versions": {name: version(name) for name in PEERS},
        "explainers": {
            key: {
                "seconds": seconds[key],
                "comprehensiveness": falls[:, index, 0].mean(),
                "sufficiency": falls[:, index, 1].mean(),
                "gap_error": gaps[:, index].std(ddof=1) / len(texts) ** 0.5,
            }
            for index, key in enumerate(explainers)
        },
    }


def main():
    prepare_process()
    run = Results("explain_peers").run("sst2", measure)
    titles = {f"word {name}": title for name, title in PEERS.items()} | OURS
    shap, rows = run["explainers"]["word shap"], []
    for key, found in run["explainers"].items():
        unit = key.split()[0]
        gap = f"{found['comprehensiveness'] - shap['comprehensiveness']:+.3f} ± {found['gap_error']:.3f}"
        rows.append(
            [
                titles[key],
                unit,
                f"{1000 * found['seconds']:,.0f}",
                f"{shap['seconds'] / found['seconds']:.1f}×",
                f"{found['comprehensiveness']:.3f}",
                "" if found is shap else gap if unit == "word" else "other unit",
                f"{found['sufficiency']:.3f}",
            ]
        )
    header = [
        "Explainer",
        "Unit",
        "ms a sentence",
        "Speed, SHAP = 1",
        "Comprehensiveness",
        "Less SHAP's",
        "Sufficiency ↓",
    ]
    versions = ", ".join(f"{name} {number}" for name, number in run["versions"].items())
    note = f"{run['sentences']} sst2 test sentences, on {hardware(run)}; {versions}. ± is the paired standard error."
    publish("explanations.md", "peers", f"{table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
