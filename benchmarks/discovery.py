"""The topics that `discover` finds against people's labels, beside BERTopic's and k-means' on the same vectors."""

import argparse
import time
from functools import cache, partial
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, f1_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from benchmarks import discovery_peers
from benchmarks.common import (
    Results,
    as_file,
    each,
    labelled,
    made_by,
    paragraphs,
    records,
    table,
    timed_command,
    timed_module,
)
from benchmarks.pages import write_pages
from clausewise import TextClassifier, Transformer
from clausewise.backbones.devices import choose_device, has_bfloat16
from clausewise.backbones.encoder import for_learning
from clausewise.core.arrays import unit
from clausewise.core.progress import Reporter
from clausewise.discovery.encoders import ENGLISH
from clausewise.discovery.topics import find_topics
from clausewise.model.vectors import Vectors
from clausewise.text.content import content

SETS = {
    "insurance-requests": None,
    "banking77": None,
    "hwu64": None,
    "stackoverflow": 3000,
    "ag-news": 2000,
    "airline-tweets": None,
}
SEVERAL_TOPICS = ("hotel-reviews", "semeval14-restaurants")
SEEDS, DRAWS = 2, 10
OURS, OURS_GIVEN, K_MEANS = "clausewise", "clausewise, count given", "k-means, count given"
TRAINING_ROWS_A_CLASS, NEW_ROWS_A_CLASS, NEW_SHARE = 25, 40, 0.03
TIMED = [("threads-reviews", "test", 5000), ("goemotions", "train", 5000), ("goemotions", "train", 40_000)]
PAGE = "benchmarks/discovery.md"


@cache
def shared_vectors():
    return Vectors(for_learning(Transformer(ENGLISH).create([], Reporter()).eval(), has_bfloat16(choose_device("cpu"))))


def texts_and_labels(name):
    """The labels of airline-tweets are the reasons of the complaints that have one."""
    if name != "airline-tweets":
        return labelled(name, "test", SETS[name])
    rows = [row for row in records(name, "test") if row["reason"] not in (None, "Can't Tell")]
    return [row["text"] for row in rows], [row["reason"] for row in rows]


def matched_accuracy(labels, topics):
    """Under the best one-to-one match of topics to labels. A row without a topic is wrong."""
    counts = contingency_matrix(np.array(labels)[topics >= 0], topics[topics >= 0])
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(labels))


def one_topic(name):
    texts, labels = texts_and_labels(name)
    read, count, contents = shared_vectors(), len(set(labels)), [*map(content, texts)]
    vectors = unit(read.of(contents))
    methods = [
        lambda seed: {OURS: find_topics(texts, read, seed=seed).assigned.main()},
        partial(discovery_peers.bertopic, contents, vectors),
        lambda seed: {OURS_GIVEN: find_topics(texts, read, count=count, seed=seed).assigned.main()},
        lambda seed: {K_MEANS: discovery_peers.k_means(vectors, count, seed)},
    ]
    scores = {}
    for method in methods:
        runs, seconds = [], []
        for seed in range(SEEDS):
            start = time.process_time()
            runs.append(method(seed))
            seconds.append(time.process_time() - start)
        scores |= {way: scored(labels, [run[way] for run in runs]) | {"seconds": min(seconds)} for way in runs[0]}
    return {"rows": len(texts), "classes": count, "methods": scores}


def scored(labels, runs):
    return {
        "accuracy": float(np.mean([matched_accuracy(labels, run) for run in runs])),
        "nmi": float(np.mean([normalized_mutual_info_score(labels, run) for run in runs])),
        "left_out": float(np.mean([run < 0 for run in runs])),
        "stability": float(np.mean([adjusted_rand_score(*pair) for pair in combinations(runs, 2)])),
        "topics": float(np.mean([len(set(run[run >= 0])) for run in runs])),
    }


def several_topics(name):
    """For each of people's topics, the theme whose rows match its rows best."""
    texts, labels = labelled(name, "test")
    found, themes = find_topics(texts, shared_vectors()), {}
    for number, topic in enumerate(found.topics):
        themes.setdefault(topic.theme, np.zeros(len(texts), bool))[found.assigned.rows(number)] = True
    matches = {}
    for label in sorted({label for own in labels for label in own}):
        has = np.array([label in own for own in labels])
        f1, theme = max((f1_score(has, rows), theme) for theme, rows in themes.items())
        matches[label] = {"theme": theme, "f1": f1, "all_rows": f1_score(has, np.ones_like(has))}
    return {"topics": len(found.topics), "themes": len(themes), "matches": matches}


def new_intents(draw, split="test"):
    """The places among the topics of two intents that the model never saw. A topic is theirs if they are most of it."""
    rng, known = np.random.default_rng(draw), records("banking77", "train")
    names = sorted({row["label"] for row in known})
    new = rng.choice(names, 2, replace=False).tolist()

    def first_rows(rows, labels, count):
        return [row for label in labels for row in [row for row in rows if row["label"] == label][:count]]

    trained = first_rows(known, [name for name in names if name not in new], TRAINING_ROWS_A_CLASS)
    model = TextClassifier(Transformer(ENGLISH, frozen_layers=6), augment="none", epochs=1, random_state=draw)
    model.fit([row["text"] for row in trained], [row["label"] for row in trained])
    seen = {row["text"] for row in trained}
    rows = [row for row in records("banking77", split) if row["text"] not in seen]
    stream = first_rows(rows, new, NEW_ROWS_A_CLASS)
    stream += [row for row in rows if row["label"] not in new][: round(len(stream) * (1 / NEW_SHARE - 1))]
    found = find_topics([row["text"] for row in stream], shared_vectors(), model=model.predictor_, seed=draw)
    labels = np.array([row["label"] for row in stream])
    members = [labels[found.assigned.rows(number)] for number in range(len(found.topics))]
    places = {
        name: next((place for place, own in enumerate(members, 1) if (own == name).mean() > 0.5), None) for name in new
    }
    return {"places": places, "topics": len(found.topics)}


def speed(name, split, rows):
    file = as_file(name, split, rows)
    usages = {
        OURS: timed_command("discover", file, "--json", keep_output=False),
        "BERTopic": timed_module("benchmarks.discovery_peers", file, ENGLISH, keep_output=False),
    }
    return {way: {"seconds": usage.seconds, "peak_gb": usage.peak_gb} for way, usage in usages.items()}


def run(job):
    key, measure = job
    Results("discovery").run(key, measure)


def accuracy_tables(sets):
    ways = [*sets[0]["methods"]]

    def mean(way, score):
        return np.mean([each["methods"][way][score] for each in sets])

    def cell(scores, way):
        return f"{100 * scores['accuracy']:.1f}" + ("" if "given" in way else f" ({scores['topics']:.0f})")

    rows = [
        [f"{name} ({own['rows']:,}; {own['classes']})", *(cell(own["methods"][way], way) for way in ways)]
        for name, own in zip(SETS, sets, strict=True)
    ]
    rows.append(["Mean", *(f"{100 * mean(way, 'accuracy'):.1f}" for way in ways)])
    means = [
        [
            way,
            f"{100 * mean(way, 'nmi'):.1f}",
            f"{mean(way, 'left_out'):.1%}",
            f"{mean(way, 'stability'):.2f}",
            f"{mean(way, 'seconds'):.1f}",
        ]
        for way in ways
    ]
    header = ["Method, as a mean over the sets", "NMI", "Rows left out", "Stability", "CPU seconds"]
    return paragraphs(table(["Data (rows; classes)", *ways], rows), table(header, means))


def theme_table(runs):
    rows = [
        [name, label, match["theme"], f"{match['f1']:.2f}", f"{match['all_rows']:.2f}"]
        for name, run in zip(SEVERAL_TOPICS, runs, strict=True)
        for label, match in run["matches"].items()
    ]
    return table(["Data", "People's topic", "Best theme", "F1", "F1 of all rows"], rows)


def intent_table(draws):
    early = np.array([[place in (1, 2, 3) for place in draw["places"].values()] for draw in draws]).sum(1)
    header = ["Draws", "Both among the first three topics", "Only one", "Neither", "Topics found, on average"]
    topics = np.mean([draw["topics"] for draw in draws])
    return table(header, [[len(draws), *((early == count).sum() for count in (2, 1, 0)), f"{topics:.1f}"]])


def speed_table(runs):
    rows = [
        [
            name,
            f"{count:,}",
            *(f"{own[way]['seconds']:.0f} s, {own[way]['peak_gb']:.1f} GB" for way in (OURS, "BERTopic")),
            f"{own['BERTopic']['seconds'] / own[OURS]['seconds']:.1f}",
        ]
        for (name, _, count), own in zip(TIMED, runs, strict=True)
    ]
    return table(["Data", "Rows", OURS, "BERTopic", "Times as fast"], rows)


def sections():
    """Each table of which every run is stored."""
    stored = Results("discovery").runs
    for marker, command, keys, write in [
        ("one topic", "discovery", SETS, accuracy_tables),
        ("several topics", "discovery", SEVERAL_TOPICS, theme_table),
        ("new intents", "discovery", [f"new intents {draw}" for draw in range(DRAWS)], intent_table),
        ("speed", "discovery --speed", [f"speed {name} {rows}" for name, _, rows in TIMED], speed_table),
    ]:
        if all(key in stored for key in keys):
            runs = [stored[key] for key in keys]
            yield PAGE, marker, paragraphs(write(runs), made_by(command, runs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", action="store_true", help="time both programs from process start instead")
    if parser.parse_args().speed:
        jobs = [(f"speed {name} {rows}", partial(speed, name, split, rows)) for name, split, rows in TIMED]
    else:
        jobs = [(name, partial(one_topic, name)) for name in SETS]
        jobs += [(name, partial(several_topics, name)) for name in SEVERAL_TOPICS]
        jobs += [(f"new intents {draw}", partial(new_intents, draw)) for draw in range(DRAWS)]
    each(run, jobs, workers=1)
    write_pages()
