"""What models do with the clauses: a label for each, and the deciding one.

`python -m benchmarks.clause_labels [requests|polarity|evidence]` writes docs/benchmarks/clauses.md.
"""

import argparse
import random
from dataclasses import replace

import numpy as np

from benchmarks.accuracy import default_model
from benchmarks.common import WORK, Results, labelled, made_by, paragraphs, publish, records, table
from benchmarks.explain_data import column, scoring_reviews

TRAINING_ROWS = {"hwu64": ("train-10",), "yelp-polarity": ("train", 1000)}
JOINTS = {"a joining word": [" and ", " and ", " and then ", " and also ", " then ", " also "], "a space": [" "]}
MESSAGES = 900
STARS = ["negative", "negative", "neutral", "positive", "positive"]


def model_of(name):
    """Trained with no flags on whole texts, and kept in work/."""
    from clausewise import TextClassifier

    if not (folder := WORK / f"clauses-{name}").exists():
        TextClassifier().fit(*labelled(name, *TRAINING_ROWS[name])).save(folder)
    return TextClassifier.load(folder)


def per_clause(model, texts, segmenter=None):
    from clausewise.explain.clause_labels import predict_clauses

    return predict_clauses(replace(model.predictor_, segmenter=segmenter or model.predictor_.segmenter), texts)


def messages(rows, joints, count=MESSAGES):
    """Texts of one, two and three requests in turn, and the places of those among the rows."""
    rng = random.Random(0)
    chosen = [rng.sample(range(len(rows)), 1 + number % 3) for number in range(count)]
    texts = [
        rows[first]["text"] + "".join(rng.choice(joints) + rows[at]["text"] for at in rest) for first, *rest in chosen
    ]
    return texts, chosen


def requests():
    model, rows = model_of("hwu64"), records("hwu64", "test")
    alone = model.predict([row["text"] for row in rows])
    result = {"accuracy": float(np.mean(alone == [row["label"] for row in rows]))}
    for name, joints in JOINTS.items():
        texts, chosen = messages(rows, joints)
        wanted, ours = [{rows[at]["label"] for at in places} for places in chosen], per_clause(model, texts)
        found = {
            "whole": [[row["prediction"]] for row in ours],
            "punctuation": [row["found"] for row in per_clause(model, texts, "punctuation")],
            "clauses": [row["found"] for row in ours],
            "perfect": [alone[places] for places in chosen],
        }
        result[name] = {
            way: float(np.mean([set(labels) == right for labels, right in zip(answers, wanted, strict=True)]))
            for way, answers in found.items()
        }
    return result


def polarity():
    model, rows = model_of("yelp-polarity"), records("spot-yelp", "test")
    texts = [row["text"] for row in rows]
    ours, gold = per_clause(model, texts), np.array([label for row in rows for label in row["clause_labels"]])

    def by_overlap(results):
        def label(spans, start, end):
            return max(spans, key=lambda span: min(end, span["end"]) - max(start, span["start"]))["prediction"]

        pairs = zip(rows, results, strict=True)
        return [label(result["spans"], *clause) or "neutral" for row, result in pairs for clause in row["clauses"]]

    found = {
        "stars": [STARS[row["label"]] for row in rows for _ in row["clauses"]],
        "whole": [result["prediction"] for row, result in zip(rows, ours, strict=True) for _ in row["clauses"]],
        "punctuation": by_overlap(per_clause(model, texts, "punctuation")),
        "clauses": by_overlap(ours),
    }
    polar = gold != "neutral"
    scores = {
        way: {"all": np.mean(gold == said), "polar": np.mean((gold == said)[polar])} for way, said in found.items()
    }
    return {"clauses_in_all": len(gold), "polar_clauses": int(polar.sum()), "scores": scores}


def evidence():
    from clausewise.metrics.explanations import agreement_scores

    model, sentences = default_model("sst2"), records("sst2-evidence", "dev")

    def top_is_marked(rows, clauses=None):
        found = model.explain(column(rows, "text"), clauses=clauses)
        _, scores = agreement_scores(found, column(rows, "rationales"), ["combined", "random", "longest"])
        return {name: values["acc@1@1"] for name, values in scores.items()}

    return {
        "given": top_is_marked(sentences, column(sentences, "clauses")),
        "learned": top_is_marked(sentences),
        "reviews": top_is_marked(scoring_reviews()),
    }


def sections():
    runs, page = Results("clause_labels").runs, "benchmarks/clauses.md"
    ways = {
        "stars": "The review's own label for every clause",
        "whole": "The prediction for the whole text",
        "punctuation": "A label for each piece between punctuation marks",
        "clauses": "**A label for each clause**",
        "perfect": "A label for each request, cut where they were joined",
    }
    if run := runs.get("requests"):
        rows = [[title, *(f"{run[name][way]:.1%}" for name in JOINTS)] for way, title in ways.items() if way != "stars"]
        shares = [
            "Clauses as a share of that",
            *(f"{run[name]['clauses'] / run[name]['perfect']:.1%}" for name in JOINTS),
        ]
        scores = table(["Exact match", *(f"Joined by {name}" for name in JOINTS)], [*rows, shares])
        alone = f"The model gets {run['accuracy']:.1%} of the single requests right."
        yield page, "requests", paragraphs(scores, alone, made_by("clause_labels", [run]))
    if run := runs.get("polarity"):
        heads = [
            "Accuracy",
            f"All {run['clauses_in_all']:,} clauses",
            f"The {run['polar_clauses']:,} that are not neutral",
        ]
        rows = [[ways[way], f"{scores['all']:.1%}", f"{scores['polar']:.1%}"] for way, scores in run["scores"].items()]
        yield page, "polarity", paragraphs(table(heads, rows), made_by("clause_labels", [run]))
    if run := runs.get("evidence"):
        titles = {
            "given": "Sentences, in the data set's own clauses",
            "learned": "Sentences, in the segmenter's clauses",
            "reviews": "Reviews, in the segmenter's clauses",
        }
        rows = [[title, *(f"{value:.3f}" for value in run[cuts].values())] for cuts, title in titles.items()]
        heads = ["ACC@1@1", "`auto`", "A random clause", "The longest clause"]
        yield page, "evidence", paragraphs(table(heads, rows), made_by("clause_labels", [run]))


if __name__ == "__main__":
    from clausewise.cli.process import prepare_process

    measures = {measure.__name__: measure for measure in (requests, polarity, evidence)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"Any of {', '.join(measures)}. By default, all.")
    prepare_process()
    for key in parser.parse_args().measures or measures:
        Results("clause_labels").run(key, measures[key])
    for section in sections():
        publish(*section)
