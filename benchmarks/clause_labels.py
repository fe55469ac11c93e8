"""What models do with the clauses: a label for each, and the deciding one.

Name the runs to measure only those, such as `requests` or `'evidence given'`.
"""

import argparse
import random
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.accuracy import default_model
from benchmarks.common import WORK, Results, each, labelled, made_by, paragraphs, records, table
from benchmarks.explain_data import column, scoring_reviews
from benchmarks.pages import write_pages

TRAINING_ROWS = {"hwu64": ("train-10",), "yelp-polarity": ("train", 1000)}
JOINTS = {"a joining word": [" and ", " and ", " and then ", " and also ", " then ", " also "], "a space": [" "]}
MESSAGES = 900
STARS = ["negative", "negative", "neutral", "positive", "positive"]
CUTS = {
    "given": "Sentences, cut at punctuation",
    "learned": "Sentences, cut by clausewise",
    "reviews": "Reviews, cut by clausewise",
}


def model_of(name):
    """Trained with no flags on whole texts, and kept in work/."""
    from clausewise import TextClassifier

    if not (folder := WORK / f"clauses-{name}").exists():
        TextClassifier().fit(*labelled(name, *TRAINING_ROWS[name])).save(folder)
    return TextClassifier.load(folder)


def per_piece(model, texts):
    """`predict_clauses` with cuts at punctuation, which only the internals offer."""
    from clausewise.core.result import as_json
    from clausewise.explain.clause_labels import label_clauses

    return as_json(label_clauses(replace(model.predictor_, segmenter="punctuation"), texts))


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
        wanted, ours = [{rows[at]["label"] for at in places} for places in chosen], model.predict_clauses(texts)
        found = {
            "whole": [[row["prediction"]] for row in ours],
            "punctuation": [row["found"] for row in per_piece(model, texts)],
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
    ours, gold = model.predict_clauses(texts), np.array([label for row in rows for label in row["clause_labels"]])

    def by_overlap(results):
        def label(spans, start, end):
            return max(spans, key=lambda span: min(end, span["end"]) - max(start, span["start"]))["prediction"]

        pairs = zip(rows, results, strict=True)
        return [label(result["spans"], *clause) or "neutral" for row, result in pairs for clause in row["clauses"]]

    found = {
        "stars": [STARS[row["label"]] for row in rows for _ in row["clauses"]],
        "whole": [result["prediction"] for row, result in zip(rows, ours, strict=True) for _ in row["clauses"]],
        "punctuation": by_overlap(per_piece(model, texts)),
        "clauses": by_overlap(ours),
    }
    polar = gold != "neutral"
    scores = {
        way: {"all": np.mean(gold == said), "polar": np.mean((gold == said)[polar])} for way, said in found.items()
    }
    return {"clauses_in_all": len(gold), "polar_clauses": int(polar.sum()), "scores": scores}


def evidence(cuts):
    """How often the top clause overlaps a mark, by the default method and by the two baselines."""
    rows = scoring_reviews() if cuts == "reviews" else records("sst2-evidence", "dev")
    found = default_model("sst2").evaluate(
        column(rows, "text"),
        column(rows, "label"),
        explanations=True,
        rationales=column(rows, "rationales"),
        clauses=column(rows, "clauses") if cuts == "given" else None,
    )
    return {name: scores["acc@1@1"] for name, scores in found["explanations"]["scores"].items()}


JOBS = {"requests": requests, "polarity": polarity} | {f"evidence {cuts}": partial(evidence, cuts) for cuts in CUTS}


def run(key):
    Results("clause_labels").run(key, JOBS[key])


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
        scores = table(["Messages that are right", *(f"Joined by {name}" for name in JOINTS)], rows)
        alone = f"On single requests, the model's accuracy is {run['accuracy']:.1%}."
        yield page, "requests", paragraphs(scores, alone, made_by("clause_labels", [run]))
    if run := runs.get("polarity"):
        heads = [
            "Accuracy",
            f"All {run['clauses_in_all']:,} clauses",
            f"The {run['polar_clauses']:,} that are not neutral",
        ]
        rows = [[ways[way], f"{scores['all']:.1%}", f"{scores['polar']:.1%}"] for way, scores in run["scores"].items()]
        yield page, "polarity", paragraphs(table(heads, rows), made_by("clause_labels", [run]))
    found = {title: runs[f"evidence {cuts}"] for cuts, title in CUTS.items()}
    rows = [[title, *(f"{run[way]:.1%}" for way in ("combined", "random", "longest"))] for title, run in found.items()]
    heads = ["Texts", "The top clause of `explain`", "A random clause", "The longest clause"]
    yield page, "evidence", paragraphs(table(heads, rows), made_by("clause_labels", found.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=list(JOBS), help=f"among {', '.join(JOBS)}")
    each(run, parser.parse_args().runs, workers=1)
    write_pages()
