"""What chose the default: each weight of deletion against reading alone, on rows that score nothing else."""

from dataclasses import replace

from benchmarks.common import Results, publish, records, table
from benchmarks.explain_data import choosing_reviews, choosing_sentences, column, e5_model, small_model
from clausewise.cli.process import prepare_process
from clausewise.evaluate.explanations import agreement_scores, faithfulness_scores
from clausewise.explain import combined
from clausewise.explain.explanation import Explanation, ScoredSpan
from clausewise.explain.subject import prepare
from clausewise.explain.variants import Reader
from clausewise.text import split_clauses, split_words

WEIGHTS = (0, 0.5, 0.75, 1)


def sweep(classifier, rows, split, metric):
    model, texts = classifier._model, column(rows, "text")
    subjects = prepare(model, texts, [split(text) for text in texts], [True] * len(texts), None)
    terms = combined.terms(Reader(model), subjects)
    blank = Explanation("", None, None, "combined", "", None, [])
    result = {}
    for weight in WEIGHTS:
        found = []
        for subject, (single, deleted) in zip(subjects, terms, strict=True):
            scores = subject.spread(single + weight * (deleted - single), divide=False)
            spans = [ScoredSpan(*span, score) for span, score in zip(subject.spans, scores, strict=True)]
            found.append(replace(blank, text=subject.text, spans=spans))
        if metric == "comprehensiveness":
            result[str(weight)] = faithfulness_scores(model, found, ["own"])["own"][metric]
        else:
            result[str(weight)] = agreement_scores(found, column(rows, "rationales"), ["own"])[1]["own"][metric]
    return result


TRIALS = {
    "By clause: ACC@1@1 on 700 sst2 training sentences, e5 model": lambda: sweep(
        e5_model(), choosing_sentences(700), split_clauses, "acc@1@1"
    ),
    "By word: comprehensiveness on 100 sst2 dev sentences, small model": lambda: sweep(
        small_model(), records("sst2", "dev", 100), split_words, "comprehensiveness"
    ),
    "By word: average precision on dev reviews 31 to 40, e5 model": lambda: sweep(
        e5_model(), choosing_reviews(10), split_words, "average_precision"
    ),
}


def main():
    prepare_process()
    results = Results("explain_choice")
    runs = {name: results.run(name, trial) for name, trial in TRIALS.items()}
    rows = [[name, *(f"{run[str(weight)]:.3f}" for weight in WEIGHTS)] for name, run in runs.items()]
    publish("explanations.md", "choice", table(["Weight of deletion", *WEIGHTS], rows))


if __name__ == "__main__":
    main()
