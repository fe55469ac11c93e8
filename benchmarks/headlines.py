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


def no_labels():
    runs = Results("no_labels").runs
    news, sst2, banking = (runs[name]["self_trained"] for name in ("ag-news", "sst2", "banking77"))
    return (
        f"**[With class names alone](docs/results/no-labels.md)**, accuracy is {news:.1%} on AG News, {sst2:.1%} on "
        f"SST-2 and {banking:.1%} on Banking77."
    )


def few_shots():
    five, ten = (np.mean(few_shot.published_scores("banking77", split)) for split in ("train-5", "train-10"))
    scores, seconds = (
        np.array([[run[key] for run in pair] for pair in few_shot.races()]).T for key in ("accuracy", "cpu_seconds")
    )
    return (
        f"**[Few-shot](docs/results/accuracy.md#few-shot)** accuracy on Banking77 is {five:.1f}% with 5 rows a class "
        f"and {ten:.1f}% with 10. SetFit with its defaults is more accurate in {np.sum(scores[1] > scores[0])} of "
        f"{scores.shape[1]} cases, and takes {seconds[1].sum() / seconds[0].sum():.0f} times the CPU time."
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
    lines = [wrap(line()) for line in (accuracy, no_labels, few_shots, abstention, explanations, speed)]
    yield "../README.md", "figures", "\n".join(lines)
