"""The README's figures, from the same stored results as the pages that they link to."""

import textwrap
from itertools import starmap

import numpy as np

from benchmarks import engines, few_shot, speed
from benchmarks.common import Results


def accuracy():
    runs = Results("accuracy").runs
    sst2, baseline, banking = (runs[name]["accuracy"] for name in ("sst2", "sst2 tfidf", "banking77"))
    imdb = speed.accuracy(Results("speed").runs["imdb"])
    return (
        f"**[Accuracy](docs/benchmarks/accuracy.md)** with no flags is {sst2:.1%} on SST-2, after "
        f"{runs['sst2']['cpu_seconds'] / 60:.0f} minutes on one core, where TF-IDF gets {baseline:.1%}. It is "
        f"{banking:.1%} on Banking77 and {imdb:.1%} on IMDb from {speed.TRAIN_ROWS:,} reviews."
    )


def no_labels():
    runs = Results("no_labels").runs
    news, sst2, banking = (runs[name]["self_trained"] for name in ("ag-news", "sst2", "banking77"))
    return (
        f"**[With class names alone](docs/benchmarks/no-labels.md)**, accuracy is {news:.1%} on AG News, {sst2:.1%} on "
        f"SST-2 and {banking:.1%} on Banking77."
    )


def few_shots():
    five, ten = (np.mean(few_shot.published_scores("banking77", split)) for split in ("train-5", "train-10"))
    scores, seconds = (
        np.array([[run[key] for run in pair] for pair in few_shot.races()]).T for key in ("accuracy", "cpu_seconds")
    )
    return (
        f"**[Few-shot](docs/benchmarks/accuracy.md#few-shot)** accuracy on Banking77 is {five:.1f}% with 5 rows a class "
        f"and {ten:.1f}% with 10. SetFit with its defaults is more accurate in {np.sum(scores[1] > scores[0])} of "
        f"{scores.shape[1]} cases, and takes {seconds[1].sum() / seconds[0].sum():.0f} times the CPU time."
    )


def abstention():
    def effect(name):
        run = Results("accuracy").runs[name]
        change = 100 * (run["covered_accuracy"] - run["accuracy"])
        return f"{1 - run['coverage']:.0%} of the rows changes accuracy by {change:+.1f}"

    return (
        f"**[Abstention](docs/benchmarks/trust.md).** On SST-2, abstaining on {effect('sst2')} points. On "
        f"GermEval 2018, abstaining on {effect('germeval2018')}. The SST-2 model abstains on "
        f"{Results('trust').runs['foreign_texts']['sst2']:.0%} of questions to a bank."
    )


def explanations():
    scores = Results("clause_labels").runs["evidence"]["given"]
    seconds = Results("explain_peers").runs["time"]["seconds"]
    ours, interpreto = (seconds["word shap"] / seconds[f"word {name}"] for name in ("auto", "interpreto"))
    return (
        f"**[Explanations](docs/benchmarks/explanations.md).** The top clause is the one that people's phrase labels "
        f"point to in {scores['combined']:.0%} of SST-2 sentences with several clauses, and the longest "
        f"clause in {scores['longest']:.0%}. By word, with a small model, explaining is {ours:.0f} times as "
        f"fast as SHAP, and Interpreto {interpreto:.0f} times. By clause it is faster, but that is not like for like."
    )


def predicting():
    def leads(processor, runs):
        fast, exact, pipeline = (runs[f"sst2 {name}"] for name in ("fast", "exact", "pipeline"))
        peer = min(run["seconds"] for name in engines.PEERS if (run := runs.get(f"sst2 {name}")))
        return (
            f"On an {processor}, it is {peer / fast['seconds']:.1f} times as fast as the best of those and "
            f"{pipeline['seconds'] / fast['seconds']:.1f} times as fast as `pipeline`, at {fast['accuracy']:.1%} "
            f"accuracy against {exact['accuracy']:.1%}."
        )

    start, each = Results("speed").runs["start"], " ".join(starmap(leads, engines.by_processor().items()))
    return (
        f"**[Predicting](docs/benchmarks/speed.md#predicting).** `--fast` is timed on SST-2 beside OpenVINO, ONNX Runtime "
        f"and CTranslate2, with the same model. {each} A first answer takes {start['exact']:.1f} s, and `pipeline`'s "
        f"{start['pipeline']:.1f} s."
    )


def training():
    runs = Results("speed").runs
    ours, defaults, tuned = (runs[name] for name in speed.SHORT)
    return (
        f"**[Training](docs/benchmarks/speed.md#training)** with no flags is {defaults['seconds'] / ours['seconds']:.1f} "
        f"times as fast as transformers' `Trainer` with its defaults and {tuned['seconds'] / ours['seconds']:.1f} "
        f"times as fast as a tuned one, at {speed.accuracy(ours):.1%} accuracy against "
        f"{speed.accuracy(defaults):.1%} and {speed.accuracy(tuned):.1%}."
    )


def sections():
    wrap = textwrap.TextWrapper(120, "- ", "  ", break_on_hyphens=False, break_long_words=False).fill
    lines = [wrap(line()) for line in (accuracy, no_labels, few_shots, abstention, explanations, predicting, training)]
    yield "../README.md", "figures", "\n".join(lines)
