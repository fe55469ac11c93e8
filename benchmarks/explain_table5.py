"""The ATMIX paper's Table 5: does mixing make a model's clause attention agree more with people?"""

import argparse

from benchmarks.claims import spread
from benchmarks.common import Results, labelled, made_by, paragraphs, records, table
from benchmarks.explain_data import column, scoring_reviews, train_small
from benchmarks.pages import write_pages
from clausewise import ATMix, Mixup, SSMix, TMix
from clausewise.cli.process import prepare_process
from clausewise.metrics.explanations import agreement_scores

# Each method's settings, and the paper's three figures for BERT-base.
METHODS = {
    "Plain": ("none", "69.5 / 21.9 / 48.0"),
    "Mixup": (Mixup(alpha=0.2), "68.1 / 22.0 / 45.9"),
    "TMix": (TMix(alpha=0.2), "63.6 / 18.1 / 42.4"),
    "SSMix": (SSMix(ratio=0.1), "65.1 / 20.2 / 42.9"),
    "ATMIX": (
        ATMix(
            mixnum=2,
            synnum=0,
            targets="misclassified",
            selection="weights",
            shortlist=8,
            donors=200,
            unit="punctuation",
        ),
        "70.0 / 22.3 / 48.7",
    ),
}
COLUMNS = [("sentences", "acc@1@1"), ("reviews", "acc@1@1"), ("reviews", "acc@3@3")]


def measure(augment, seed):
    model = train_small(augment, seed)
    result = {"accuracy": model.score(*labelled("sst2", "dev")), "best_epoch": model.training_["best_epoch"]}
    for name, rows in {"sentences": records("sst2-evidence", "dev"), "reviews": scoring_reviews()}.items():
        found = model.explain(column(rows, "text"), "attention", clauses=column(rows, "clauses"))
        result[name] = agreement_scores(found, column(rows, "rationales"), ["attention"])[1]
    return result


def sections():
    stored, rows = Results("explain_table5").runs, []
    for name, (_, paper) in METHODS.items():
        runs = [run for key, run in stored.items() if key.split()[0] == name]
        scores = [spread([run[data]["attention"][metric] for run in runs]) for data, metric in COLUMNS]
        rows.append([name, len(runs), spread([run["accuracy"] for run in runs]), *scores, paper])
    header = [
        "Training",
        "Seeds",
        "sst2 dev accuracy",
        "Sentences ACC@1@1",
        "Reviews ACC@1@1",
        "Reviews ACC@3@3",
        "Paper",
    ]
    yield (
        "how-it-works/atmix.md",
        "table 5",
        paragraphs(table(header, rows), made_by("explain_table5", stored.values())),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    seeds = range(parser.parse_args().seeds)
    prepare_process()
    results = Results("explain_table5")
    for seed in seeds:
        for name, (augment, _) in METHODS.items():
            results.run(f"{name} {seed}", lambda augment=augment, seed=seed: measure(augment, seed))
    write_pages()


if __name__ == "__main__":
    main()
