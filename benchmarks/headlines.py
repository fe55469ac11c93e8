"""The README's figures, from the same stored results as the pages that they link to."""

import textwrap

import numpy as np

from benchmarks import few_shot
from benchmarks.common import Results


def accuracy():
    runs = Results("accuracy").runs
    sst2, baseline, banking, imdb = (runs[name]["accuracy"] for name in ("sst2", "sst2 tfidf", "banking77", "imdb"))
    return (
        f"**[Accuracy](docs/results/accuracy.md)** with no flags is {sst2:.1%} on SST-2, after "
        f"{runs['sst2']['cpu_seconds'] / 60:.0f} minutes on one core, where TF-IDF gets {baseline:.1%}. It is "
        f"{banking:.1%} on Banking77 and {imdb:.1%} on a sample of IMDb."
    )


def few_shots():
    scores, seconds = few_shot.means()
    ours, theirs = scores.T
    ahead = dict.fromkeys(name for (name, _), lead in zip(few_shot.CASES, ours > theirs, strict=True) if lead)
    return (
        f"**[Few-shot](docs/results/accuracy.md#few-shot).** SetFit, capped at {few_shot.MOST_STEPS} steps, is more "
        f"accurate in {np.sum(theirs > ours)} of {len(ours)} cells, and clausewise on {' and '.join(ahead) or 'none'}. "
        f"SetFit takes {seconds[:, 1].sum() / seconds[:, 0].sum():.0f} times as long."
    )


def abstention():
    def effect(name):
        run = Results("accuracy").runs[name]
        return f"{1 - run['coverage']:.0%} of the rows gains {100 * (run['covered_accuracy'] - run['accuracy']):.1f}"

    return (
        f"**[Abstention](docs/results/trust.md).** On SST-2, abstaining on {effect('sst2')} points of accuracy. On "
        f"GermEval 2018, abstaining on {effect('germeval2018')}. The SST-2 model abstains on "
        f"{Results('trust').runs['foreign_texts']['sst2']:.0%} of questions to a bank."
    )


def explanations():
    scores = Results("clause_labels").runs["evidence"]["given"]
    seconds = Results("explain_peers").runs["time"]["seconds"]
    ours, interpreto = (seconds["word shap"] / seconds[f"word {name}"] for name in ("auto", "interpreto"))
    return (
        f"**[Explanations](docs/results/explanations.md).** The top clause is the one that people's phrase labels "
        f"point to in {scores['combined']:.0%} of SST-2 sentences with several clauses, and the longest "
        f"clause in {scores['longest']:.0%}. By word, with a small model, explaining is {ours:.0f} times as "
        f"fast as SHAP, and Interpreto {interpreto:.0f} times. By clause it is faster, but that is not like for like."
    )


def speed():
    runs = Results("speed").runs

    def ratio(peer, ours):
        return f"{runs[peer]['seconds'] / runs[ours]['seconds']:.1f}"

    ours, defaults, tuned = (f"{runs[name]['accuracy']:.1%}" for name in ("train fp32", "defaults", "tuned fp32"))
    return (
        f"**[Speed](docs/results/speed.md).** With the default recipe, training is {ratio('defaults', 'train fp32')} "
        f"times as fast as transformers' `Trainer` with its defaults and {ratio('tuned fp32', 'train fp32')} times as "
        f"fast as a tuned one, at {ours} accuracy against {defaults} and {tuned}. Predicting is "
        f"{ratio('pipeline fp32', 'predict fp32')} times as fast as `pipeline` on unsorted texts."
    )


def sections():
    wrap = textwrap.TextWrapper(120, "- ", "  ", break_on_hyphens=False, break_long_words=False).fill
    lines = [wrap(line()) for line in (accuracy, few_shots, abstention, explanations, speed)]
    yield "../README.md", "figures", "\n".join(lines)
