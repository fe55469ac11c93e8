"""Opinion models: the F1 of pairs of a topic and a sentiment, from names alone and from labelled rows."""

import argparse
import warnings
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
from scipy.stats import spearmanr

from benchmarks.common import Results, each, made_by, paragraphs, records, table
from benchmarks.pages import write_pages
from clausewise import TextClassifier
from clausewise.task import Task
from clausewise.task.examples import Origin
from clausewise.task.opinion_scores import OpinionScores
from clausewise.task.opinions import as_opinions, pairs_of
from clausewise.text import SEGMENTERS
from clausewise.training.opinions import guesses, subjects, tuning

MAIN = ("semeval14-restaurants", "hotel-reviews")
FOREIGN = ("restaurants-spanish", "restaurants-french")
SPANS, LOUNGES = "restaurant-aspects", "lounge-reviews"
ALL = 10**6
SIZES = {0: "Names alone", 50: "50 rows", 200: "200 rows", ALL: "All rows"}
METHODS = {
    "clausewise": "clausewise",
    "unknown names": "Without the built-in subjects",
    "punctuation": "With cuts at punctuation",
    "multi-label": "A multi-label model over the pairs",
    "setfit": "SetFit's aspect model",
    "constant": "The best constant answer",
}
MIXED_ROWS, CALIBRATING_ROWS, VALIDATION_ROWS = 200, 60, 400


def opinions_of(row):
    return [(own["topic"], own.get("sentiment", own.get("polarity"))) for own in row["opinions"]]


def pair_f1(said, rows):
    """`said` has each row's pairs."""
    texts = [row["text"] for row in rows]
    predicted, truth = (as_opinions(labels, texts) for labels in (said, [*map(opinions_of, rows)]))
    task = Task.yes_or_no(sorted({each.topic for own in (*predicted, *truth) for each in own}))
    return OpinionScores.of(task, pairs_of(task, predicted)[0], truth).f1


def pairs_by(model, rows):
    found = model.predict_rows([row["text"] for row in rows])
    return [[(each["topic"], each["sentiment"]) for each in row["opinions"]] for row in found]


def ours(pool, count, seed, validation=None, **settings):
    """The first rows are labelled, and the others are not."""
    labels = [opinions_of(row) if place < count else None for place, row in enumerate(pool)]
    names = sorted({topic for row in pool for topic in row["label"]})
    model = TextClassifier(sentiment=True, random_state=seed, **settings)
    return model.fit([row["text"] for row in pool], labels, validation, classes=names)


def multi_label(rows, test, seed):
    labels = [["|".join(pair) for pair in opinions_of(row) if pair[1] != "conflict"] for row in rows]
    model = TextClassifier(random_state=seed).fit([row["text"] for row in rows], labels)
    return [[tuple(label.split("|")) for label in own] for own in model.predict([row["text"] for row in test])]


def constant(rows, test):
    """The commonest pairs, as many as do best on the training rows."""
    pairs, counts = np.unique([pair for row in rows for pair in set(opinions_of(row))], axis=0, return_counts=True)
    ranked = [tuple(pair) for pair in pairs[np.argsort(-counts)].tolist() if pair[1] != "conflict"]
    best = max(range(1, len(ranked)), key=lambda most: pair_f1([ranked[:most]] * len(rows), rows))
    return [ranked[:best]] * len(test)


def setfit(rows, test, seed):
    """It finds spans and their sentiments, so a regression on the spans' vectors gives each its topic."""
    from datasets import Dataset
    from sentence_transformers import SentenceTransformer
    from setfit import AbsaModel, AbsaTrainer, TrainingArguments
    from sklearn.linear_model import LogisticRegression

    from clausewise.discovery.encoders import ENGLISH

    spans = [
        {"text": row["text"], "span": span, "label": each["polarity"], "topic": each["topic"], "ordinal": 0}
        for row in rows
        for each in row["opinions"]
        if each["target"] and (span := row["text"][slice(*each["target"])])
    ]
    model = AbsaModel.from_pretrained(ENGLISH, spacy_model="en_core_web_sm")
    encode = SentenceTransformer(ENGLISH).encode
    topics = LogisticRegression(C=10, max_iter=500)
    topics.fit(encode([each["span"] for each in spans]), [each["topic"] for each in spans])
    settings = TrainingArguments(num_iterations=20, seed=seed, save_strategy="no", report_to="none")
    AbsaTrainer(model, settings, train_dataset=Dataset.from_list(spans).remove_columns("topic")).train()
    found = model.predict([row["text"] for row in test])
    return [[(str(topics.predict(encode([each["span"]]))[0]), each["polarity"]) for each in own] for own in found]


def shuffled(name, seed):
    pool = records(name, "train")
    return [pool[at] for at in np.random.default_rng(seed).permutation(len(pool))]


def measure(name, method, count, seed):
    pool, test = shuffled(name, seed), records(name, "test")
    peers = {"multi-label": partial(multi_label, seed=seed), "setfit": partial(setfit, seed=seed), "constant": constant}
    if method in peers:
        return {"f1": pair_f1(peers[method](pool[:count], test), test)}
    changes = {
        "unknown names": patch.object(guesses, "topic_of_each", lambda *_: np.full(len(subjects.subjects()), -1)),
        "punctuation": patch.dict(SEGMENTERS, dict.fromkeys(SEGMENTERS, SEGMENTERS["punctuation"])),
    }
    with changes.get(method, nullcontext()):
        model = ours(pool, count, seed)
        return {"f1": pair_f1(pairs_by(model, test), test)}


def mixing(name, method, seed):
    """On rows of the training file. The control reads each target again in the place of its mix."""
    pool, splices = shuffled(name, seed), tuning.splices
    valid, own, pool = pool[-VALIDATION_ROWS:], pool[MIXED_ROWS : MIXED_ROWS + CALIBRATING_ROWS], pool[:MIXED_ROWS]
    first = {row["text"]: opinions_of(row)[:1] for row in pool}

    def unmixed(*arguments):
        for number, (_, origin) in enumerate(splices(*arguments)):
            yield origin.target + " " * (1 + number), Origin(origin.target, origin.donor, [*first[origin.target][0]])

    with patch.object(tuning, "splices", unmixed) if method == "control" else nullcontext():
        validation = [row["text"] for row in own], [*map(opinions_of, own)]
        model = ours(pool, MIXED_ROWS, seed, validation=validation, augment="atmix")
    return {"f1": pair_f1(pairs_by(model, valid), valid), "mixes": len(model.mixes_)}


def lounges(rated):
    """A topic's sentiment in a review is its praise less its complaints. A rating of 0 means that none was given."""
    pool, test = records(LOUNGES, "train"), records(LOUNGES, "test")
    names = [key.removesuffix("_rating") for key in pool[0] if key.endswith("_rating")]
    stars = [row["label"] for row in pool] if rated else None
    model = TextClassifier(sentiment=True).fit([row["text"] for row in pool], classes=names, rating=stars).predictor_
    said, found = model.read_clauses([row["text"] for row in test]), {}
    sides = np.array([-1, 0, 1])[said.sentiments.argmax(1)]
    for name, named in zip(model.task.classes, said.named.T, strict=True):
        mentions, total = (np.bincount(said.rows, named * each, len(test)) for each in (1, sides))
        ratings = np.array([row[f"{name}_rating"] or 0 for row in test])
        both = (mentions > 0) & (ratings > 0)
        found[name] = spearmanr(total[both] / mentions[both], ratings[both]).statistic
    return {"correlation": float(np.mean([*found.values()])), "topics": found}


def jobs():
    """The cheap ones first."""
    yield from ((LOUNGES, rated) for rated in (False, True))
    for count in SIZES:
        seeds = range(1 if count == ALL else 3)
        yield from ((name, "clausewise", count, seed) for seed in seeds for name in MAIN)
    yield from ((name, "constant", ALL, 0) for name in (*MAIN, SPANS, *FOREIGN))
    yield from ((name, "unknown names", 0, 0) for name in MAIN)
    yield from ((name, "clausewise", count, 0) for name in FOREIGN for count in (0, 200))
    yield from ((SPANS, "clausewise", count, 0) for count in (0, 50))
    yield from ((name, "punctuation", 200, 0) for name in FOREIGN)
    yield from ((name, "multi-label", count, 0) for count in (200, ALL) for name in MAIN)
    yield from ((name, method, 0) for name in MAIN for method in ("atmix", "control"))
    yield SPANS, "setfit", 50, 0


def run(job):
    warnings.simplefilter("ignore")
    work = partial(lounges, job[1]) if job[0] == LOUNGES else partial(mixing if len(job) == 3 else measure, *job)
    Results("opinions").run("/".join(map(str, job)), work)


def _mean(runs, *key):
    found = [run["f1"] for name, run in runs.items() if name.rpartition("/")[0] == "/".join(map(str, key))]
    return f"{100 * np.mean(found):.1f}" + (f" ({len(found)})" if len(found) > 1 else "") if found else ""


def sections():
    runs, page = Results("opinions").runs, "benchmarks/opinions.md"
    rows = [
        [name, title, *cells]
        for name in (*MAIN, SPANS, *FOREIGN)
        for method, title in METHODS.items()
        if any(cells := [_mean(runs, name, method, count) for count in SIZES])
    ]
    yield page, "pairs", paragraphs(table(["Data", "Model", *SIZES.values()], rows), made_by("opinions", runs.values()))
    rated = {"Names alone": runs[f"{LOUNGES}/False"], "Names and each review's overall stars": runs[f"{LOUNGES}/True"]}
    rows = [
        [
            title,
            *(
                f"{value:.2f}"
                for value in (run["correlation"], min(run["topics"].values()), max(run["topics"].values()))
            ),
        ]
        for title, run in rated.items()
    ]
    yield page, "lounges", table(["Learned from", "Mean of the topics", "Worst topic", "Best topic"], rows)
    rows = [[name, *(_mean(runs, name, method) for method in ("atmix", "control"))] for name in MAIN]
    yield page, "mixes", table(["Data", "With mixes", "The same steps without mixes"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the runs whose name holds this")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    each(run, [job for job in jobs() if options.only in "/".join(map(str, job))], options.workers)
    write_pages()
